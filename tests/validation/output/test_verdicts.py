"""The arguments of `write_report`."""

import pytest

from closedform import InputError
from validation import write_report


def test_write_report_rejects_case_without_verdicts(tiny_case, tmp_path):
    with pytest.raises(InputError, match="result of run_suite or check_upgrade; got <Case tiny"):
        write_report(tmp_path, tiny_case)
