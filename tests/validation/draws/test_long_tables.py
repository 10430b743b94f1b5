"""Tables in long format, and stacked samples."""

import arviz as az

from tests.support.chains import sample_correct_chains
from tests.support.draws import assert_loads_as, build_frame


def test_load_run_reads_long_tables_and_stacked_samples(seasonal_case, rng, tmp_path):
    draws = sample_correct_chains(seasonal_case, rng, 2, 30)
    tree = az.from_dict({"posterior": draws}, dims={"beta": ["i"]}, coords={"i": [1, 2, 3]})
    extracted = az.extract(tree)
    extracted.reset_index("sample").to_netcdf(tmp_path / "stacked.nc")
    indexed_frame = tree.posterior.to_dataset().to_dataframe().reset_index()
    indexed_frame = indexed_frame.rename(columns={"chain": ".chain", "draw": ".iteration"})
    melted_frame = indexed_frame.melt(
        [".chain", ".iteration", "i"], var_name=".variable", value_name=".value"
    )
    melted_frame = melted_frame.assign(
        i=melted_frame.i.where(melted_frame[".variable"] == "beta")
    ).drop_duplicates()
    melted_frame.to_csv(tmp_path / "melted.csv", na_rep="NA")
    for source in (
        extracted,
        extracted.isel(sample=rng.permutation(60)),
        extracted.to_dataframe(),
        tmp_path / "stacked.nc",
        indexed_frame,
        tmp_path / "melted.csv",
        build_frame(draws).melt(["chain", "draw"], var_name="Parameter"),
    ):
        assert_loads_as(seasonal_case, source, draws)
