"""A model that is written with `pymc.dims`."""

import numpy as np
import pymc as pm
import pymc.dims as pmd


def build_dims_model():
    with pm.Model(coords={"group": ["a", "b"]}) as model:
        observed = pmd.as_xtensor(np.zeros(2), dims=("group",))
        sd = pmd.LogNormal("sd", 0, 0.3)  # with mass near zero, the posterior would be a funnel
        pmd.Normal("y", pmd.Normal("mu", dims="group"), sd, observed=observed)
    return model
