import gzip
import json
import os
import subprocess
import threading

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from closedform import InputError, fit, read_table
from tests.support.command import COMMAND
from tests.support.sample_tables import LINEAR_CSV


@pytest.fixture
def long_csv(rng):
    return pd.DataFrame(rng.normal(size=(5000, 2)), columns=["x", "y"]).to_csv(index=False)


def test_fit_reads_every_row_of_standard_input(long_csv):
    command = [COMMAND, "fit", "/dev/stdin", "--formula", "y ~ x", "--json"]
    output = subprocess.check_output(command, input=long_csv, text=True)
    assert json.loads(output)["rows"] == 5000


def test_fit_streams_a_named_pipe_in_several_passes(long_csv, write_file, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[long_csv], daemon=True).start()
    actual = fit("y ~ x", pipe, {"g": 9, "a": 1, "b": 1}, chunk_cells=1000)
    expected = fit("y ~ x", write_file(long_csv), {"g": 9, "a": 1, "b": 1})
    assert (actual.n, actual.streamed) == (5000, True)
    assert_allclose(actual.posterior.mean, expected.posterior.mean, rtol=1e-11)


def test_read_table_decompresses_gzip_and_rejects_a_truncated_archive(long_csv, write_file):
    archive = gzip.compress(long_csv.encode())
    assert_array_equal(
        read_table(write_file(archive, "d.csv.gz")), read_table(write_file(long_csv))
    )
    with pytest.raises(InputError, match=r"cannot read .*cut\.csv\.gz"):
        read_table(write_file(archive[:-500], "cut.csv.gz"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_fit_command_accepts_an_encoding_and_names_the_option_in_errors(
    run_cli, write_file, encoding
):
    arguments = [
        "fit",
        write_file(LINEAR_CSV.replace("x", "år").encode(encoding)),
        "--formula",
        "y ~ år",
    ]
    status, _, errors = run_cli(*arguments)
    assert (status, "--encoding" in errors) == (2, True)
    assert run_cli(*arguments, "--encoding", encoding, "--json")[1]["rows"] == 5
    assert "'klingon'" in run_cli(*arguments, "--encoding", "klingon")[2]
