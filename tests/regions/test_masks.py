"""Masks: their encoding, the vote on their pixels, and workers who divide their paint differently."""

import numpy as np
import pandas as pd
import pytest
import scipy
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco

import crowdplug as cp
from benchmarks import shapes
from crowdplug.errors import InputError
from crowdplug.kinds import kind_named
from crowdplug.kinds.pixels import Pixels, transposed, united

from .test_methods import one_task

MASKS = kind_named("masks")


def paint(*columns, rows=(10, 40)):
    array = np.zeros((50, 200), bool)
    for left, right in columns:
        array[slice(*rows), left:right] = True
    return array


def windows(*votes):
    result = cp.aggregate(one_task(*([(each, "car") for each in vote] for vote in votes)), kind="masks")
    return sorted(mask.window[:2] for mask, _ in result.labels["t"]), result


@given(arrays(bool, (5, 7)), arrays(bool, (5, 7)))
def test_runs_do_what_arrays_do(a, b):
    one, other = Pixels.of_array(a), Pixels.of_array(b)
    assert one.counts == coco.encode(np.asfortranarray(a))["counts"].decode()
    assert (one.to_array() == a).all()
    assert (one.area, one.shared(other)) == (a.sum(), (a & b).sum())
    found = united([one, other]), one.within(other), one.without(other)
    assert found == tuple(map(Pixels.of_array, (a | b, a & b, a & ~b)))
    assert not a.any() or len(set(one.part_of_runs())) <= scipy.ndimage.label(a, np.ones((3, 3)))[1]
    assert Pixels.of_runs(7, 5, transposed(one.edges, 5, 7)) == Pixels.of_array(a.T)


def test_a_mask_may_be_given_in_any_of_its_forms():
    array = paint((20, 60), (150, 200), rows=(3, 50))
    mask = Pixels.of_array(array)
    runs = np.diff(mask.edges.ravel(), prepend=0).tolist()
    forms = array, 255 * array.astype(np.uint8), array.tolist(), list(mask), mask.to_coco()
    forms += coco.encode(np.asfortranarray(array)), {"size": [50, 200], "counts": runs}
    assert {MASKS.read([(form, 1)]) for form in forms} == {MASKS.read(array)} == {((mask, 1),)}
    assert MASKS.read(3 * array + 7 * paint((0, 5))) == MASKS.read([(array, 3), (paint((0, 5)), 7)])
    assert MASKS.read(paint()) == ()


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        (np.linspace(0, 1, 6).reshape(2, 3), "whole numbers"),
        ([(np.linspace(0, 1, 6).reshape(2, 3), "a")], "threshold"),
        ([(np.ones((2, 3, 3)), "a")], "height x width"),
        ([({"size": [2, 3], "counts": [1, 2]}, "a")], "not those of 2 x 3"),
        ([({"size": [2, 3], "counts": "é~"}, "a")], "COCO"),
        ([({"size": [10**6, 10**6], "counts": [0, 10**12]}, "a")], "pixels"),
        ([({"counts": [1]}, "a")], "a size and counts"),
    ],
)
def test_what_is_no_mask_is_refused(label, cause):
    with pytest.raises(InputError, match=cause):
        MASKS.read(label)


def test_masks_of_one_task_have_one_size():
    with pytest.raises(InputError, match="differ in height or width in 1 task"):
        cp.aggregate(one_task([(paint((0, 9)), "a")], [(paint((0, 9))[:30], "a")]), kind="masks")


def test_two_workers_meet_in_the_middle():
    assert windows([paint((20, 60))], [paint((24, 64))])[0] == [(22, 62)]


def test_a_thin_line_that_most_painted_stays():
    line = paint((60, 190), rows=(20, 21))
    [(mask, _)] = windows(*([paint((20, 60 + n)) | (line & (n < 2))] for n in range(3)))[1].labels["t"]
    assert mask.to_array()[line].all()


CARS = (10, 40), (70, 110), (150, 190)
APART, TOGETHER = [paint(car) for car in CARS], [paint(*CARS)]


@pytest.mark.parametrize(
    ("votes", "found"),
    [
        ([APART, APART, TOGETHER], CARS),
        ([APART, TOGETHER, TOGETHER], [(10, 190)]),
        ([APART, TOGETHER], CARS),
        ([APART, TOGETHER, [paint(*CARS[:2]), APART[2]]], None),
        ([APART, APART, [paint((10, 25)), paint((25, 40)), *APART[1:]]], CARS),
    ],
)
def test_workers_who_divide_the_same_paint_differently_agree(votes, found):
    regions, result = windows(*votes)
    assert found is None or regions == list(found)
    assert united([mask for mask, _ in result.labels["t"]]) == Pixels.of_array(paint(*CARS))
    assert (result.regions["n_votes"] == len(votes)).all()
    assert result.tasks["agreement"]["t"] == 1


def test_objects_that_touch_or_overlap_stay_apart():
    for pair in [(10, 50), (50, 90)], [(10, 70), (30, 90)]:
        assert windows(*[[paint(each) for each in pair]] * 3)[0] == pair


def test_gold_says_how_the_paint_is_divided():
    frame = one_task(*[[(TOGETHER[0], "car")]] * 2)
    result = cp.aggregate(frame, kind="masks", gold={"t": [(each, "car") for each in APART]})
    assert (result.workers[["gold_accuracy", "recall"]] == 1).all(axis=None)


@pytest.mark.slow
@pytest.mark.parametrize("name", shapes.PIXEL_CROWDS)
def test_the_pixels_are_nearer_the_truth_than_those_of_a_majority(name):
    frame, truth = shapes.pixel_crowd(15, **shapes.PIXEL_CROWDS[name])
    ours = cp.aggregate(frame, kind="masks").labels.map(shapes.painted)
    plain = pd.Series(
        {task: np.mean(list(own), axis=0) >= 0.5 for task, own in frame.groupby("task")["label"]}
    )
    assert shapes.pixel_overlap(ours, truth) > shapes.pixel_overlap(plain, truth) - 0.005


@pytest.mark.slow
def test_twenty_votes_on_twelve_megapixels_fit_in_a_gigabyte():
    assert shapes.large_image()[0] < 1000


def test_dice_tells_apart_workers_who_all_find_every_object():
    rows = [
        (task, worker, [(paint((20 + task, 120 + task + wider)), "organ")])
        for task in range(5)
        for worker, wider in enumerate([0, 0, 0, 10, -20])
    ]
    frame = pd.DataFrame([*rows, (5, 0, [(paint((0, 9)), "organ")])], columns=["task", "worker", "label"])
    workers = cp.aggregate(frame, kind="masks").workers
    assert (workers["accuracy"] == 1).all()
    assert workers["dice"].tolist() == pytest.approx([1, 1, 1, 200 / 210, 160 / 180], abs=0.005)


def test_dice_counts_a_missed_class_as_0_and_goes_by_gold():
    car, bus = (paint((10, 40)), "car"), (paint((70, 110)), "bus")
    result = cp.aggregate(one_task([car], [car], [car, bus]), kind="masks", gold={"t": [car, bus]})
    assert result.workers["dice"].tolist() == [0.5, 0.5, 1]


@pytest.mark.slow
def test_heavy_noise_is_not_taken_for_many_small_objects():
    frame, truth = shapes.pixel_crowd(seed=2, votes_per_task=5, specks=True)
    assert shapes.pixel_overlap(cp.aggregate(frame, kind="masks").labels.map(shapes.painted), truth) > 0.95
