"""Building environments from requirements, offline, with stub wheels of PyMC."""

import subprocess
import zipfile

import pytest

from validation import SamplerError
from validation.workers.environments import resolve_interpreter

OVERRIDE_SETTING = 'override-dependencies = ["pymc==2"]'


def write_wheel(directory, version):
    """Write a wheel of `pymc` that prints `version` when it is imported."""
    info = f"pymc-{version}.dist-info"
    with zipfile.ZipFile(directory / f"pymc-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("pymc.py", f"print({version})")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: pymc\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture(autouse=True)
def uv_settings(tmp_path, monkeypatch):
    """The user's uv.toml. It makes `tmp_path`, which has version 1, the only source of packages."""
    path = tmp_path / "config/uv/uv.toml"
    path.parent.mkdir(parents=True)
    path.write_text(f"no-index = true\noffline = true\nfind-links = [{str(tmp_path)!r}]\n")
    monkeypatch.setenv("UV_CONFIG_FILE", str(path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_wheel(tmp_path, 1)
    return path


@pytest.fixture
def project_directory(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def test_resolve_interpreter_caches_environment_by_resolved_versions(tmp_path):
    assert resolve_interpreter("pymc >= 1") == resolve_interpreter("pymc==1")
    write_wheel(tmp_path, 2)
    assert subprocess.check_output([resolve_interpreter("pymc>=1"), "-c", "import pymc"]) == b"2\n"


def test_resolve_interpreter_raises_on_unsatisfiable_requirement():
    with pytest.raises(SamplerError, match=r"uv cannot build 'pymc==3'.*No solution"):
        resolve_interpreter("pymc==3")


def test_resolve_interpreter_ignores_overrides_of_project_and_environment(
    tmp_path, project_directory, monkeypatch
):
    write_wheel(tmp_path, 2)
    expected = resolve_interpreter("pymc==1")
    (project_directory / "pyproject.toml").write_text(f"[tool.uv]\n{OVERRIDE_SETTING}")
    (project_directory / "overrides.txt").write_text("pymc==2")
    monkeypatch.chdir(project_directory)
    monkeypatch.delenv("UV_CONFIG_FILE")
    monkeypatch.setenv("UV_OVERRIDE", str(project_directory / "overrides.txt"))
    assert resolve_interpreter("pymc==1") == expected


def test_resolve_interpreter_raises_when_user_settings_override_version(
    tmp_path, uv_settings, monkeypatch
):
    write_wheel(tmp_path, 2)
    monkeypatch.delenv("UV_CONFIG_FILE")
    uv_settings.write_text(uv_settings.read_text() + OVERRIDE_SETTING)
    with pytest.raises(SamplerError, match="pymc==1 was requested, but uv installed pymc 2"):
        resolve_interpreter("pymc==1")


def test_resolve_interpreter_raises_when_pythonpath_shadows_package(project_directory, monkeypatch):
    (project_directory / "pymc.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(project_directory))
    with pytest.raises(SamplerError, match="check PYTHONPATH"):
        resolve_interpreter("pymc==1")
