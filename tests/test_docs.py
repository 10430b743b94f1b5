"""The manual's examples. A block with a title is a file; Python and `sh` blocks must succeed."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest

from validation.cases.builtin import DATA_DIRECTORY

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
API_GENERATOR = runpy.run_path(str(ROOT / "docs" / "make_api.py"))
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(python|sh)", p.read_text("utf-8"))],
    ids=lambda p: p.stem,
)
def test_documented_examples_run_without_error(page, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(DATA_DIRECTORY / "seasonal.csv", "data.csv")
    namespace = {}
    for language, title, code in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in code.splitlines():
                status, out, err = run_cli(*shlex.split(line)[1:])
                assert status == 0, (line, out, err)
    if list(tmp_path.glob("test_*.py")):
        subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_relative_links_point_to_existing_files(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_api_reference_matches_the_docstrings():
    expected = API_GENERATOR["render_page"]()
    assert (ROOT / "docs" / "api.md").read_text("utf-8") == expected, "run: python docs/make_api.py"


def test_every_api_entry_has_a_description_that_names_each_parameter():
    entries = []
    for module_name in chain(*API_GENERATOR["MODULES_BY_SECTION"].values()):
        for path, value in API_GENERATOR["list_public_objects"](module_name).items():
            entries.append(API_GENERATOR["describe_object"](path, value))
            if isinstance(value, type):
                members = API_GENERATOR["list_members"](value)
                entries += [member._replace(name=f"{path}.{member.name}") for member in members]
    undescribed = [entry.name for entry in entries if not entry.description]
    for name, signature, description in entries:
        parameters = signature.parameters if signature else ()
        undescribed += [
            f"{name}({p})" for p in parameters if not re.search(rf"`\**{p}\b", description)
        ]
    assert len(entries) > 117
    assert not undescribed, ", ".join(undescribed)


def test_every_path_in_the_architecture_page_exists():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:closedform|pymc_models|validation|tests)/[\w/.]*)`", page)
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists()] == []
