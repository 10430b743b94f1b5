"""The stored and displayed forms of a verdict."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

from closedform import InputError
from validation import Verdict
from validation.draws.run import Run
from validation.results.check_result import CheckResult, Section, Statistic
from validation.results.status import Status
from validation.results.verdict import Cost

ROW = CheckResult(Section.MOMENTS, "x", Statistic.MEAN, np.float64(1), math.inf, finding="hidden")


def test_to_dict_has_exactly_the_keys_of_format_version_1():
    @dataclass(frozen=True)
    class ExtendedVerdict(Verdict):
        unstored: int = 0

    costs = (Cost("exact", 0, math.nan, 2, 10),)
    stored = ExtendedVerdict(Status.PASS, "Fine.", (ROW,), 0.01, costs=costs).to_dict()
    assert stored == {
        **{"format_version": 1, "status": "pass", "summary": "Fine.", "alpha": 0.01},
        **dict.fromkeys(["tolerance", "smallest_error", "needed", "cause"]),
        **{"findings": [], "notes": [], "diagnostics": {}, "ran": {}},
        "rows": [
            {"section": "moments", "subject": "x", "statistic": "mean", "exact": 1, "outcome": "ok"}
            | dict.fromkeys(["sampled", "mcse", "ess", "rhat", "z", "p"])
        ],
        "costs": [
            {"route": "exact", "compile": 0, "tune": None, "sample": 2, "ess": 10}
            | {"ess_per_second": 5}
        ],
    }
    assert type(stored["status"]) is type(stored["rows"][0]["outcome"]) is str


def test_enums_compare_and_display_as_their_strings():
    verdict = Verdict(Status.FAIL, "Wrong.", (ROW,), 0.01)
    assert (verdict.status, repr([verdict.status])) == ("fail", "['fail']")
    assert verdict.table().query("outcome == 'ok'").statistic.tolist() == ["mean"]
    assert type(verdict.table().outcome[0]) is str


def test_get_evidence_rejects_the_evidence_of_another_check():
    with pytest.raises(InputError, match="must be a Run; got NoneType"):
        Verdict(Status.PASS, "", (), 0.01).get_evidence(Run)
