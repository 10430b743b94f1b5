"""Transforms that restrict a variable to part of its support, which forward draws ignore."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pymc as pm
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.op import RandomVariable

if TYPE_CHECKING:  # older releases have another name for this class
    from pymc.logprob.transforms import Transform


def may_restrict_support(model: pm.Model, rv: TensorVariable) -> bool:
    """Return whether `rv` has a transform whose range may be smaller than its support."""
    transform = model.rvs_to_transforms[rv]
    if transform is None:
        return False
    if hasattr(rv.type, "dims"):
        # PyMC does not expose the default transforms of pymc.dims, so the cheap ones are checked.
        return transform.name in ("log", "logodds", "interval", "ordered", "chain")
    empty_model = pm.Model(model=None)
    rv_copy = rv.owner.clone().outputs[rv.index]
    empty_model.register_rv(rv_copy, "copy")
    default_transform = empty_model.rvs_to_transforms[rv_copy]
    return type(transform) is not type(default_transform) or transform.name in ("interval", "chain")


def build_range_check(rv: TensorVariable, transform: Transform) -> TensorVariable:
    """Return a graph that is true if a round trip through `transform` preserves `rv`."""
    restored = transform.backward(transform.forward(rv, *rv.owner.inputs), *rv.owner.inputs)
    return (abs(restored - rv) <= 1e-8 * (1 + abs(rv).max())).all()


def find_ordered_transform(transform: Transform | None) -> Transform | None:
    """Return the `ordered` transform that `transform` is or chains, or None if there is none."""
    if transform is None:
        return None
    components = getattr(transform, "transform_list", [transform])
    return next((component for component in components if component.name == "ordered"), None)


def is_exchangeable(rv: TensorVariable) -> bool:
    """Return whether the elements along the last axis are independent with equal parameters."""
    op = rv.owner.op
    if not isinstance(op, RandomVariable) or op.ndim_supp:
        return False
    first_parameter_index = len(rv.owner.inputs) - len(op.ndims_params)
    for parameter in rv.owner.inputs[first_parameter_index:]:
        if parameter.ndim and not parameter.type.broadcastable[-1]:
            values = getattr(parameter, "data", None)
            if values is None or (values != values[..., :1]).any():
                return False
    return True
