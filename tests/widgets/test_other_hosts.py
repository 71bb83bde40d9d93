"""The main path in Notebook 7, and in Firefox."""

import shutil

import pytest
from crowdplug.widgets.report import report_page
from playwright.sync_api import expect

import crowdplug as cp

from . import crowds
from .firefox import firefox, until
from .lab import KERNEL_IS_IDLE, START, Notebook, write_notebook

CELL = f"""{START}frame = cp.datasets.simulate(60, 6, classes=3, spammers=0.2)[0]
explorer = Explorer(frame)
explorer"""


def test_notebook_7(browser, lab):
    notebook = Notebook(browser, *lab, name="seven.ipynb", route="notebooks")
    view = notebook.run(CELL)
    assert notebook.page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    worker = view.locator("[data-record]").get_attribute("data-record")
    notebook.press("Exclude")
    task = notebook.open("Review").locator("[data-open]").get_attribute("data-open")
    notebook.type("2")
    expect(view.locator("[data-stat=gold] strong")).to_have_text("1")
    assert notebook.value(
        f"[int(explorer.result.labels[{task}]), {worker} in explorer.result.workers.index]"
    ) == [1, False]
    notebook.open("Method").locator("[data-method=mace]").click()
    expect(view.get_by_text("Fit of mace")).to_be_visible()
    notebook.page.context.close()
    # Notebook trips over its own settings as it starts. Our modules are named crowdplug/... in a stack.
    assert [error for error in notebook.errors if "crowdplug/" in error] == notebook.outside == []


@pytest.mark.browser
def test_firefox(lab, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("install Firefox to run this test")
    folder, url, token = lab
    write_notebook(folder / "firefox.ipynb", CELL.replace("(frame)", "(frame, autosave=None)"))
    (tmp_path / "report.html").write_text(report_page(cp.aggregate(crowds.classes())), encoding="utf-8")
    with firefox(program, tmp_path / "profile") as tab:
        tab.goto(f"{url}lab/tree/firefox.ipynb?token={token}&reset")
        until(lambda: tab.evaluate(f"({KERNEL_IS_IDLE})()"))
        tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        tab.click(".cp-card:has([data-record]) .cp-button")
        assert "1 excluded" in tab.text("[data-stat=flagged]")
        tab.click(".cp [role=tab]:nth-child(2)")
        first = tab.text("[data-open]")
        tab.click(".cp-answer")
        assert tab.text("[data-stat=gold] strong") == "1"
        tab.press("2")
        assert tab.text("[data-stat=gold] strong") == "2"
        for left in "1", "0":
            tab.press("u")
            assert tab.text("[data-stat=gold] strong") == left
        assert tab.text("[data-open]") == first

        tab.goto((tmp_path / "report.html").as_uri())
        assert "wrong of" in tab.text(".cp-trainee")
        tab.click(".cp [role=tab]:nth-child(2)")
        assert tab.text("[data-open]").startswith("Task")
    assert tab.errors == []
