import pymc as pm


def model():
    with pm.Model() as model:
        pm.Normal("y", pm.StudentT("x", nu=5), observed=[0.3, 1.2])
    return model
