"""Remakes the pictures in docs/images from simulated crowds: python -m tests.widgets.screenshots"""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.drift import Team

from ..conftest import QUIET
from .lab import START, Notebook, jupyter_lab

ROOT = Path(__file__).parents[2]
SCALE = 1.5
CROWD = """
classes = ["billing", "delivery", "returns", "other"]
options = {"spammers": 0.12, "biased": 0.05, "accuracy": (0.68, 0.96), "workload_skew": 0.9}
frame, _ = cp.datasets.simulate(2000, 45, classes=classes, **options)
frame["worker"] = frame["worker"].map("worker-{:02}".format)
"""
SPANS = """
spans = cp.datasets.simulate_spans(60, 6, votes_per_task=3)
Explorer(spans.frame, kind="spans", texts=spans.texts).panel("review")
"""
LEADERBOARD = f"""
from crowdplug.widgets import Leaderboard
Leaderboard(cp.rank({str(ROOT / "examples" / "judgements.csv")!r}, models=["judge-large", "judge-small"]))
"""


def save(notebook, name, down_to=None, only=None):
    notebook.page.mouse.move(0, 0)
    png = (only or notebook.rest()).screenshot(animations="disabled")
    whole = Image.open(io.BytesIO(png)).convert("RGB")
    if down_to:
        frame, last = notebook.rest().bounding_box(), down_to.bounding_box()
        whole = whole.crop((0, 0, whole.width, round(SCALE * (last["y"] + last["height"] + 10 - frame["y"]))))
    small = whole.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=50, dither=Image.Dither.NONE)
    small.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def take_over_time(notebook):
    frame, _ = Team(n_workers=4, guessers=1, late_votes=120).votes(0)
    view = notebook.explore(
        frame.assign(worker=frame["worker"].map(["ben", "ada", "cleo", "dev"].__getitem__))
    )
    save(notebook, "over-time", only=view.locator(".cp-card:has([data-history])"))


def take(notebook):
    take_over_time(notebook)
    notebook.run(f"{START}{CROWD}Explorer(frame)")
    save(notebook, "explorer", down_to=notebook.page.get_by_role("group", name="Confusion matrix"))
    notebook.run(f"Explorer({str(ROOT / 'examples' / 'reviews.json')!r}).panel('review')")
    save(notebook, "review", down_to=notebook.page.locator(".cp-review"))
    notebook.run(SPANS)
    save(notebook, "spans", down_to=notebook.page.locator(".cp-review"))
    notebook.run(LEADERBOARD)
    save(notebook, "leaderboard")
    notebook.theme("Dark")
    notebook.run("Explorer(frame, 'mace', alpha=2, beta=5).panel('priors')")
    save(notebook, "priors")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        jupyter_lab(Path(scratch)) as lab,
        sync_playwright() as tools,
    ):
        browser = tools.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text", *QUIET]
        )
        screen = {"viewport": {"width": 1200, "height": 1800}, "device_scale_factor": SCALE}
        take(Notebook(browser, Path(scratch), *lab, **screen))
