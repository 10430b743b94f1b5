"""What the checks know of a model: four roles, and the description of variables that they share."""

from validation.roles.protocols import (
    Correlations,
    DerivedQuantity,
    ErrorHypothesis,
    ModelSpec,
    Quantities,
    Reference,
    Simulator,
    Target,
)
from validation.roles.variables import ModelVariables

__all__ = [
    "Correlations",
    "DerivedQuantity",
    "ErrorHypothesis",
    "ModelSpec",
    "ModelVariables",
    "Quantities",
    "Reference",
    "Simulator",
    "Target",
]
