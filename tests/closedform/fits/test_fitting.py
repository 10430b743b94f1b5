import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from closedform import NormalInverseGamma, fit


def test_fit_reproduces_the_linkoping_posterior(shared_data_directory):
    prior = NormalInverseGamma.from_inv_chi2([-10, 100, -100], 0.01 * np.eye(3), nu=4, s2=1)
    posterior = fit(
        "temp ~ time + I(time**2)", shared_data_directory / "linkoping/TempLinkoping.txt", prior
    ).posterior
    assert_allclose(
        [*posterior.mean, posterior.nu, posterior.s2],
        [-11.955389, 103.585783, -95.421745, 369, 26.469536],
        atol=5e-7,
        rtol=0,
    )


def test_fit_gives_the_same_summary_for_every_file_and_frame_type(frame, tmp_path):
    frame.to_csv(tmp_path / "d.csv")
    frame.set_index("k").to_parquet(tmp_path / "d.parquet")
    with pd.ExcelWriter(tmp_path / "d.xlsx") as workbook:
        frame.to_excel(workbook, startrow=2, startcol=1)
        workbook.sheets["Sheet1"]["A1"] = "A title"
    expected = fit("y ~ x + g + k", frame).summary()
    for data in (
        *tmp_path.iterdir(),
        pl.from_pandas(frame),
        pl.from_pandas(frame).lazy(),
        frame.to_dict("list"),
    ):
        pd.testing.assert_frame_equal(fit("y ~ x + g + k", data).summary(), expected, rtol=1e-11)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("formula", "is_streamed"),
    [
        ("y ~ x * g + C(k)", True),
        ("y ~ scale(x)", False),
        ("y ~ I(x - x.mean())", False),
        ("y ~ C(k > 1)", False),
        ("y ~ I(x > x.quantile(0.9))", False),
        (
            f"y ~ {' + '.join(f'sin({j} * x)' for j in range(1, 12))} + I(x > x.quantile(0.97))",
            False,
        ),
    ],
)
def test_fit_in_chunks_equals_fit_in_memory(frame, tmp_path, suffix, formula, is_streamed):
    path = tmp_path / f"d.{suffix}"
    getattr(frame, f"to_{suffix}")(path)
    prior = {"precision": 1, "a": 1, "b": 1}
    chunked = fit(formula, path, prior, weights="x", chunk_cells=50)
    in_memory = fit(formula, frame, prior, weights="x")
    assert chunked.streamed == is_streamed
    assert chunked.log_evidence == pytest.approx(in_memory.log_evidence, rel=1e-12)
    pd.testing.assert_frame_equal(chunked.summary(), in_memory.summary(), rtol=1e-11)


def test_fit_in_chunks_allocates_under_half_the_size_of_the_data(rng, tmp_path):
    pl.DataFrame(rng.normal(size=(600_000, 2)), ["x", "y"]).write_csv(tmp_path / "d.csv")
    tracemalloc.start()
    fitted = fit("y ~ x", tmp_path / "d.csv", chunk_cells=10_000)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fitted.n == 600_000
    assert peak_bytes < 600_000 * 2 * 8 / 2
