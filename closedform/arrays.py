"""Array types, and conversion of arguments to float arrays and random generators."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from closedform.errors import InputError

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
type Draws = Mapping[str, FloatArray]
type Seed = int | np.random.SeedSequence | np.random.Generator | None


class IndependentDraws(dict[str, FloatArray]):
    """Draws by parameter name, marked as having no chain axis and no autocorrelation."""

    # The overloads of dict.__or__ accept values of any type; this class holds arrays only.
    def __or__(self, other: Draws) -> IndependentDraws:  # type: ignore[override]
        return IndependentDraws({**self, **other})

    def copy(self) -> IndependentDraws:
        """Return a shallow copy that is also marked as independent."""
        return IndependentDraws(self)


def as_name_list(names: Iterable[str] | str) -> list[str]:
    """Return `names` as a list. A string is a single name."""
    return [names] if isinstance(names, str) else list(names)


def to_float_array(value: ArrayLike, name: str) -> FloatArray:
    """Return `value` as a float64 array, without copying one. `name` labels it in errors."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    try:
        if np.ma.is_masked(value) or np.iscomplexobj(value):
            raise TypeError("masked and complex values are not supported")
        return np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold real numbers only: {error}") from None


def validate_finite(value: ArrayLike, name: str) -> FloatArray:
    """Return `value` as a float64 array; raise `InputError` at its first NaN or infinity."""
    array = to_float_array(value, name)
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        description = "NaN" if np.isnan(array[tuple(index)]) else "infinite"
        raise InputError(f"{name}{index or ''} is {description}; every value must be finite")
    return array


def make_read_only(array: FloatArray) -> FloatArray:
    """Clear the writeable flag of `array` in place, and return it."""
    array.setflags(write=False)
    return array


def create_generator(rng: Seed) -> np.random.Generator:
    """Return `rng` if it is a generator, or else seed one on SFC64, NumPy's fastest algorithm."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.Generator(np.random.SFC64(rng))


def select_evenly_spaced(n: int, count: int) -> NDArray[np.intp]:
    """Return at most `count` indices, evenly spaced from 0 to `n` − 1."""
    return np.linspace(0, n - 1, min(count, n)).round().astype(np.intp)
