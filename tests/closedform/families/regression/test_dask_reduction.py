import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from closedform import InputError, NormalInverseGamma, fit
from validation import Case


def test_update_and_fit_on_a_cluster_equal_the_in_memory_results(cluster, rng):
    import dask.array
    import dask.dataframe
    from distributed import get_task_stream

    X = rng.normal(size=(900, 2))
    y = rng.normal(size=900)
    prior = NormalInverseGamma(np.ones(2), 3, 2, 2).update(X[:5], y[:5])
    with get_task_stream(cluster) as stream:
        actual = prior.update(dask.array.from_array(X, (200, 1)), dask.array.from_array(y, 130))
    assert any("update" in str(task["key"]) for task in stream.data)
    expected = prior.update(X, y)
    assert_allclose([*actual.mean, actual.b], [*expected.mean, expected.b], rtol=1e-12)

    frame = pd.DataFrame({"x": X[:, 0], "y": y, "g": np.repeat(list("cab"), 300)})
    in_memory_fit = fit("y ~ x + g", frame)
    partitioned_fit = fit("y ~ x + g", dask.dataframe.from_pandas(frame, 5))
    pd.testing.assert_frame_equal(in_memory_fit.summary(), partitioned_fit.summary(), rtol=1e-11)


def test_update_accepts_dask_frames_and_rejects_different_indexes(rng):
    import dask.dataframe

    frame = pd.DataFrame(rng.normal(size=(90, 3)), columns=["a", "b", "y"])
    partitioned = dask.dataframe.from_pandas(frame, 4)
    prior = NormalInverseGamma.ridge(2, 1, 2, 2)
    expected = prior.update(frame[["a", "b"]], frame.y)
    for X, y in [(partitioned, partitioned.y), (partitioned, frame.y), (frame, partitioned.y)]:
        actual = prior.update(X[["a", "b"]], y)
        assert actual.names == ("a", "b")
        assert_allclose([*actual.mean, actual.b], [*expected.mean, expected.b], rtol=1e-12)
    assert Case.regression(partitioned[["a", "b"]], partitioned.y, prior).posterior.n == 90
    with pytest.raises(InputError, match="different indexes"):
        prior.update(partitioned[["a", "b"]], frame.y.sort_values())
