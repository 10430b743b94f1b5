"""Reading netCDF and text files."""

import tracemalloc

import h5netcdf
import pytest
import xarray as xr

from closedform import InputError
from tests.support.cases import load_case_run
from tests.support.chains import sample_correct_chains
from tests.support.draws import SEASONAL_TERMS, assert_loads_as, build_frame, build_tree
from validation import compare, read_draws


def test_read_draws_rejects_file_truncated_inside_last_number(tiny_case, rng, tmp_path):
    text = build_frame(sample_correct_chains(tiny_case, rng)).to_csv(index=False).rstrip()
    path = tmp_path / "draws.csv"
    path.write_text(text)
    assert load_case_run(tiny_case, path).shape == (4, 1000)
    path.write_text(text[:-14])
    with pytest.raises(InputError, match="truncated"):
        read_draws(path)


def test_read_draws_keeps_netcdf_labels_and_rejects_truncated_file(seasonal_case, rng, tmp_path):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    variables = {
        "beta": (("k", "draw", "chain"), draws["beta"].T[::-1]),
        "sigma": (("chain", "draw"), draws["sigma2"] ** 0.5),
    }
    path = tmp_path / "draws.nc"
    xr.DataTree.from_dict(
        {"posterior": xr.Dataset(variables, {"k": SEASONAL_TERMS[::-1]})}
    ).to_netcdf(path)
    assert_loads_as(seasonal_case, path, draws)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="netCDF"):
        read_draws(path)


def test_compare_loads_only_tested_netcdf_variables_within_limit(tiny_case, rng, tmp_path):
    path = tmp_path / "draws.nc"
    oversized_path = tmp_path / "long.nc"
    build_tree(sample_correct_chains(tiny_case, rng)).to_netcdf(path)
    with h5netcdf.File(path, "a") as file:
        file["posterior"].dimensions["row"] = 50_000
        file["posterior"].create_variable(
            "mu", ("chain", "draw", "row"), float, chunks=(1, 10, 1000)
        )
    with h5netcdf.File(oversized_path, "w") as file:
        file.dimensions = {"chain": 4, "draw": 10_000_000, "k": 2}
        file.create_variable("beta", ("chain", "draw", "k"), float, chunks=(1, 1000, 2))
        file.create_variable("sigma2", ("chain", "draw"), float, chunks=(1, 1000))
    tracemalloc.start()
    assert compare(tiny_case, path)
    assert tracemalloc.get_traced_memory()[1] < 50e6
    with pytest.raises(InputError, match="50,000,000 values"):
        compare(tiny_case, oversized_path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 4 * 10_000_000 * 8  # the size of sigma2 alone


def test_read_draws_rejects_an_empty_list_of_paths():
    with pytest.raises(InputError, match="at least one file"):
        read_draws()
