"""Where the Review panel draws outlines, masks and tracks."""

import re

import numpy as np
import pandas as pd
import pytest
from crowdplug.widgets.report import report_page
from playwright.sync_api import expect

import crowdplug as cp

from .lab import Watched

PAINTED = np.zeros((100, 200), bool)
PAINTED[10:, 50:60] = PAINTED[:40, 60:150] = True  # One run goes on from the foot of a column to the next.


@pytest.fixture
def review(browser, tmp_path):
    """review(kind, *places) shows a task on which two workers marked these, and gives its consensus."""
    watched = Watched(browser)

    def review(kind, *places):
        frame = pd.DataFrame(
            {"task": 1, "worker": ["ada", "ben"], "label": [[(*each, "a") for each in places]] * 2}
        )
        (tmp_path / "report.html").write_text(report_page(cp.aggregate(frame, kind=kind)), encoding="utf-8")
        watched.page.goto((tmp_path / "report.html").as_uri())
        watched.page.get_by_role("tab", name="Review").click()
        return watched.page.locator("[data-layer=consensus] .cp-canvas")

    yield review
    watched.page.context.close()
    assert (watched.errors, watched.outside) == ([], [])


def corners(shape, canvas):
    """As shares of the canvas."""
    own, whole = (each.evaluate("node => node.getBoundingClientRect().toJSON()") for each in (shape, canvas))
    sides = ("left", "x", "width"), ("top", "y", "height"), ("right", "x", "width"), ("bottom", "y", "height")
    return [(own[edge] - whole[start]) / whole[length] for edge, start, length in sides]


@pytest.mark.parametrize(
    ("kind", "place", "ratio"),
    [
        ("polygons", ([(0, 0), (90, 10), (30, 45)],), 2),
        ("ellipses", (0, 0, 50, 10, 30), np.hypot(43.3, 5) / np.hypot(25, 8.66)),
        ("boxes", (0, 0, 50, 20, 30, 2), (86.6 + 10) / 2 / (50 + 17.3)),
    ],
)
def test_an_outline_has_its_proportions(review, kind, place, ratio):
    drawn = (
        review(kind, place).locator(".cp-region").evaluate("node => node.getBoundingClientRect().toJSON()")
    )
    assert drawn["width"] / drawn["height"] == pytest.approx(ratio, rel=0.02)


def test_a_mask_lies_where_it_was_painted(review):
    canvas = review("masks", (PAINTED,))
    assert corners(canvas.locator(".cp-region"), canvas) == pytest.approx([0.25, 0, 0.75, 1], abs=0.01)
    expect(canvas.locator(".cp-region")).to_have_attribute("data-tip", re.compile("4,500 pixels"))


def test_a_track_moves_with_the_frame_and_hides_in_its_gap(review):
    canvas = review("tracks", ([(0, 0, 0, 10, 10), (10, 40, 0, 50, 10), (11,), (20, 0, 40, 10, 50)],))
    frame, box = canvas.page.get_by_role("slider", name="Frame"), canvas.locator("rect.cp-region")
    frame.fill("15")
    expect(box).to_have_count(0)
    frame.fill("5")
    expect(box).to_have_count(1)
    assert corners(box, canvas) == pytest.approx(np.add((20, 0, 30, 10), 2.5) / 55, abs=0.01)


def test_those_who_paint_masks_are_compared_by_dice(review):
    page = review("masks", (PAINTED,)).page
    page.get_by_role("tab", name="Workers").click()
    expect(page.locator("circle[data-worker=ada]")).to_have_attribute("data-tip", re.compile("Dice 100%\n"))
