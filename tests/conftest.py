import json
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

from tests.support.environment import report_missing
from validation import load_case
from validation.cli import main

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def open_page():
    """Open a page in Chromium, as on a phone. It must fit, log no error and request nothing."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        report_missing("Chromium")
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_path(path):
            page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", problems.append)
            page.on(
                "request",
                lambda request: request.url == path.as_uri() or problems.append(request.url),
            )
            page.goto(path.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.alt)")
            assert page.locator("script").count() == 0
            return page

        yield open_path
    assert problems == []


@pytest.fixture
def shared_data_directory():
    """Other people's data, which lie beside the checkout."""
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        report_missing("../shared/data")
    return directory


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def seasonal_case():
    return load_case("seasonal")


@pytest.fixture(scope="session")
def tiny_case():
    return load_case("tiny")


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client

    with Client(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as client:
        yield client


@pytest.fixture
def run_cli(capsys, monkeypatch):
    """Run the command. Return its exit status, its output (parsed, under --json) and its errors."""
    monkeypatch.setenv("PYTHONWARNINGS", "ignore")

    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments else out, err

    return run_command
