import subprocess
import sys


def list_loaded_modules(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_importing_a_family_and_the_cli_loads_no_heavy_library():
    modules = list_loaded_modules(
        "import validation.cli; from closedform import NormalInverseGamma"
    )
    assert "closedform.families.regression.normal_inverse_gamma" in modules
    assert not modules & {"pymc", "arviz", "matplotlib", "scipy.stats", "pandas", "formulaic"}


def test_importing_the_package_and_its_errors_loads_no_numpy():
    modules = list_loaded_modules("import closedform.errors; from closedform import InputError")
    assert "closedform.errors" in modules
    assert "numpy" not in modules
