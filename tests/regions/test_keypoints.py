"""Keypoints, from a table or from Label Studio's items to a consensus and back."""

import pickle

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp
from benchmarks.regions import majority, pooled_f1, simulate_keypoints
from crowdplug.errors import InputError
from crowdplug.labelstudio.codecs import Unreadable

from ..labelstudio.helpers import export_of, item
from .test_codecs import IMAGE, OPTIONS, codec_on, pushed
from .test_methods import one_task

POINTS = f'<KeyPointLabels name="marks" toName="text">{OPTIONS}</KeyPointLabels>'


def point(x, y, name="A", size=(2000, 100)):
    sizes = {"original_width": size[0], "original_height": size[1]} if size else {}
    return item("marks", "keypointlabels", {"x": x, "y": y, "width": 0.3, "keypointlabels": [name]}, **sizes)


@pytest.mark.parametrize("n_votes", [3, 5])
def test_a_simulated_crowd_beats_the_majority_and_gives_up_its_precision(n_votes):
    frame, truth, errors = simulate_keypoints(200, votes_per_task=n_votes)
    result = cp.aggregate(frame, kind="keypoints")
    ours, plain = (
        pooled_f1(each, truth, result.votes.kind) for each in (result.labels, majority(result.votes))
    )
    assert ours > plain + 0.02
    assert result.workers["point_error"].corr(errors) > 0.9
    assert result.workers["point_error"].mean() == pytest.approx(errors.mean(), rel=0.3)


def test_the_unit_does_not_matter_and_the_tolerance_travels_with_the_votes():
    frame = simulate_keypoints(30)[0]
    small = frame.assign(
        label=[[(x / 1000, y / 1000, name) for x, y, name in each] for each in frame["label"]]
    )
    first, second = (cp.aggregate(each, kind="keypoints") for each in (frame, small))
    assert first.regions["label"].tolist() == second.regions["label"].tolist()
    np.testing.assert_allclose(first.regions[["x", "y"]] / 1000, second.regions[["x", "y"]], atol=1e-4)
    assert pickle.loads(pickle.dumps(second.votes)).kind.tolerance == second.votes.kind.tolerance < 1


def test_neighbouring_points_of_two_classes_stay_two():
    left, right = (300, 200, "left eye"), (306, 200, "right eye")
    votes = [left, right], [(301, 201, left[2]), (305, 199, right[2])], [(299, 199, left[2]), right], [right]
    found = cp.aggregate(one_task(*votes), kind="keypoints").labels["t"]
    assert [(round(x), round(y), name) for x, y, name in found] == [left, right]


@pytest.mark.parametrize("label", [[(1, "a")], [(1, 2, 3, 4, "a")], [(np.nan, 2, "a")]])
def test_what_is_no_point_is_refused(label):
    with pytest.raises(InputError, match="Nose"):
        cp.aggregate(one_task(label), kind="keypoints")


@pytest.mark.parametrize(("x", "read"), [(50, 50), (-1, 0), (103, 100)])
def test_a_point_on_an_image_of_unknown_size_stays_in_percent_and_on_the_image(x, read):
    codec, unit = codec_on(IMAGE + POINTS)
    assert codec.label_of([point(x, 20, size=None)], unit) == [(read, 20, "A")]
    assert codec.in_percent(unit)
    with pytest.raises(Unreadable, match="off the image"):
        codec.label_of([point(640, 20, size=None)], unit)


def test_distances_are_in_pixels(tmp_path):
    """On this wide image, 4% of the height is 4 pixels and 4% of the width is 80."""
    tasks = [
        [[point(50, 46)], [point(50, 50)], [point(50, 54)]],
        [[point(46, 50)], [point(50, 50)], [point(54, 50)]],
        *[[[point(90, 48)], [point(90.2, 50)], [point(90.1, 53)]]] * 3,
    ]
    results = export_of(tmp_path, POINTS, *tasks, shown=IMAGE).aggregate()
    first, second, *_ = results["marks"].labels
    assert first == [(1000, pytest.approx(50, abs=2), "A")]
    assert second == []
    [written] = pushed(results)[0]
    assert written["value"] == {"x": 50, "y": pytest.approx(50, abs=2), "width": 0.5, "keypointlabels": ["A"]}
    assert (written["original_width"], written["original_height"]) == (2000, 100)

    cp.dataset(results, tmp_path / "points.jsonl")
    assert pd.read_json(tmp_path / "points.jsonl", lines=True)["marks"][0][0]["x"] == 1000
