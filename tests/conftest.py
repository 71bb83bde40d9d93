import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from .bundle import assert_bundle_is_current

pytest_plugins = ["tests.labelstudio.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

UNWANTED = "gpu", "quic", "background-networking", "component-update", "sync"
QUIET = ["--no-first-run", *(f"--disable-{feature}" for feature in UNWANTED)]
MARK_BY_FIXTURE = {"label_studio": "server", "browser": "browser", "data_dir": "data"}


def pytest_configure():
    """The tests already keep every core busy. The processes that run them inherit this setting."""
    for name in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
        os.environ.setdefault(name, "1")


@pytest.hookimpl(tryfirst=True)  # `-m` selects in this hook too, and must find the marks in place
def pytest_collection_modifyitems(items):
    """A test is marked by the fixtures that it uses. One with none of these marks, nor `slow`, is quick."""
    for item in items:
        for fixture in MARK_BY_FIXTURE.keys() & item.fixturenames:
            item.add_marker(MARK_BY_FIXTURE[fixture])
        if not any(map(item.get_closest_marker, [*MARK_BY_FIXTURE.values(), "slow"])):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("CROWDPLUG_DATA"):
        pytest.skip("set CROWDPLUG_DATA to a folder with the public data sets")
    return Path(os.environ["CROWDPLUG_DATA"])


@pytest.fixture(scope="session")
def public_set(data_dir):
    """public_set(name) gives the votes and the truth by task."""

    def read(name):
        truth = pd.read_csv(data_dir / name / "truth.csv", index_col="task")["label"]
        return pd.read_csv(data_dir / name / "labels.csv"), truth

    return read


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("install Chromium to run the browser tests")
    from playwright.sync_api import sync_playwright

    assert_bundle_is_current()  # or the browser would test the scripts as they were
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)
