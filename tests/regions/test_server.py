"""The sample projects on a real Label Studio, and their consensus in its editor."""

import base64
import io
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from ..labelstudio.fixtures import duplicate, open_task, submit
from ..labelstudio.helpers import Trial, email, rebuild
from .test_codecs import BOXES, IMAGE, box
from .test_keypoints import POINTS, point

BLACK = '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="480"><path d="M0 0H640V480H0"/>{}</svg>'


def with_local_images(task):
    pages = (BLACK.format(f"<desc>{page}</desc>").encode() for page in range(2))
    return task | {
        "data": {"images": [f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}" for svg in pages]}
    }


@pytest.fixture(scope="module")
def spans(label_studio):
    trial = rebuild(label_studio, "multi", overlap=2)
    trial.before = trial.others_work()
    trial.report = trial.sync()
    return trial


@pytest.fixture(scope="module")
def boxes(label_studio):
    trial = rebuild(label_studio, "boxes", overlap=2, change=with_local_images)
    trial.before = trial.others_work()
    trial.report = trial.sync()
    return trial


def items(trial, old_task, control):
    return [
        each for each in trial.predictions()[trial.old[old_task]]["result"] if each["from_name"] == control
    ]


def test_spans_sync_with_their_choices(spans):
    assert spans.report.created == 5
    entities = items(spans, 1032, "entities")
    assert [each["value"] for each in entities] == [
        {"start": 10, "end": 16, "text": "teapot", "labels": ["Product"]},
        {"start": 22, "end": 27, "text": "Oakby", "labels": ["Place"]},
    ]
    [tone] = items(spans, 1032, "tone")
    assert (tone["id"], tone["value"]["choices"]) == (entities[0]["id"], ["Good"])
    assert items(spans, 1031, "entities")[0]["value"]["text"] == "kettle"


def test_boxes_sync_to_their_own_images(boxes):
    assert (boxes.report.created, boxes.report.held) == (4, {})
    cat, dog = items(boxes, 1044, "boxes")
    assert [(each["item_index"], each["value"]["rectanglelabels"]) for each in (cat, dog)] == [
        (0, ["Cat"]),
        (1, ["Dog"]),
    ]
    assert [dog["value"][key] for key in ("x", "y", "width", "height")] == pytest.approx(
        [51, 19, 30.5, 40], abs=1
    )
    assert (dog["original_width"], dog["original_height"]) == (640, 480)


@pytest.mark.parametrize("name", ["spans", "boxes"])
@pytest.mark.usefixtures("label_studio")
def test_a_second_sync_changes_nothing(request, name):
    trial = request.getfixturevalue(name)
    again = trial.sync()
    assert (again.created, again.updated, again.unchanged) == (0, 0, trial.report.created)
    assert trial.others_work() == trial.before


def assert_drawn(page, corners):
    """The pixels that are not black cover these corners, in percent of the image."""
    deadline = time.monotonic() + 60
    while True:
        image = page.locator("img[alt=image]").bounding_box()
        canvas = page.locator(".konvajs-content").bounding_box()
        # After a turn of the page, the editor may crop the canvas to a smaller frame.
        frame = page.locator(".lsf-image").locator("..").bounding_box()
        inside = {axis: canvas[axis] + 4 for axis in ("x", "y")}
        inside |= {side: min(canvas[side], frame[side]) - 8 for side in ("width", "height")}
        y, x = np.nonzero(np.array(Image.open(io.BytesIO(page.screenshot(clip=inside))).convert("L")) > 10)
        drawn = [
            100 * (edge(pixels) + inside[axis] - image[axis]) / image[side]
            for edge in ((np.min, np.max) if len(x) else ())
            for pixels, axis, side in ((x, "x", "width"), (y, "y", "height"))
        ]
        if drawn == pytest.approx(corners, abs=0.5):
            return
        assert time.monotonic() < deadline, f"drawn at {drawn}, not at {corners}"


def test_the_editor_draws_the_spans_after_an_emoji_and_shows_their_choice(label_studio_page, spans):
    page = open_task(label_studio_page, spans.id, spans.old[1032])
    highlights = page.locator(".htx-highlight")
    expect(highlights).to_have_text(["teapot", "Oakby"], timeout=60_000)
    highlights.first.click()
    expect(page.locator("input[name=Good]")).to_be_checked(timeout=60_000)


def test_the_editor_draws_each_box_on_its_image(label_studio_page, boxes):
    labels = boxes.connect().pull().aggregate()["boxes"].labels
    task = boxes.old[1044]
    page = open_task(label_studio_page, boxes.id, task)
    assert_drawn(page, labels[f"{task}#0"][0][:4])
    page.locator(".lsf-pagination__btn_arrow-right").first.click()
    assert_drawn(page, labels[f"{task}#1"][0][:4])


def test_a_box_on_its_side_is_pushed_where_the_editor_drew_it_and_does_not_vote_again(
    label_studio_page, label_studio
):
    turned = {
        "completed_by": email("ada"),
        "result": [box(50.1, 40.3, 15, 40, rotation=90, id="r", size=(640, 480))],
    }
    task = {"data": {"text": with_local_images({})["data"]["images"][0]}, "annotations": [turned]}
    trial = Trial(label_studio, [task], f"<View>{IMAGE}{BOXES}</View>", overlap=1)
    trial.sync(min_votes=1)
    for author in "ada", "crowdplug":
        page = open_task(label_studio_page, trial.id, trial.tasks[0], author)
        assert_drawn(page, (20.1, 40.3, 50.1, 60.3))

    duplicate(page)
    submit(page)
    assert len(trial.annotations(0)) == 2
    assert dict(trial.connect().pull().encode()["marks"].left_out) == {"accepted from our own prediction": 1}


def test_a_point_made_in_the_editor_votes_and_the_consensus_is_drawn_and_does_not_vote_again(
    label_studio_page, label_studio
):
    annotations = [
        {"completed_by": email(name), "result": [point(x, 60, size=(640, 480)) | {"id": name}]}
        for name, x in (("ada", 24.7), ("ben", 25.3))
    ]
    task = {"data": {"text": with_local_images({})["data"]["images"][0]}, "annotations": annotations}
    trial = Trial(label_studio, [task], f"<View>{IMAGE}{POINTS}</View>", overlap=1)
    page = open_task(label_studio_page, trial.id, trial.tasks[0], "ada")
    page.get_by_role("button", name="Create an annotation").click()
    page.locator(".lsf-label", has_text="A").first.click()
    image = page.locator("img[alt=image]").bounding_box()
    page.mouse.click(image["x"] + 0.25 * image["width"], image["y"] + 0.6 * image["height"])
    submit(page)

    regions = trial.connect().pull().aggregate()["marks"].regions
    assert regions[["x", "y", "n_votes"]].to_numpy().tolist() == [pytest.approx([160, 288, 3], abs=0.9)]
    assert trial.sync(min_votes=1).created == 1
    assert trial.sync(min_votes=1).unchanged == 1
    page = open_task(label_studio_page, trial.id, trial.tasks[0])
    assert_drawn(page, (24.5, 59.3, 25.5, 60.7))
    duplicate(page)
    submit(page)
    assert dict(trial.connect().pull().encode()["marks"].left_out) == {"accepted from our own prediction": 1}
