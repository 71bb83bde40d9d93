"""Votes that give every moment, or every pixel, one class."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crowdplug as cp

from .test_methods import one_task


def as_segments(classes, step=0):
    edges = np.flatnonzero(np.diff(classes, prepend=-1, append=-1))
    return [(a, b - step, classes[a]) for a, b in pairwise(edges)]


def cover(label, size, step=0):
    """Classes x seconds or pixels: how many regions of that class are there."""
    table = np.zeros((6, size), int)
    for *place, name in label:
        if len(place) == 1:
            table[name] += place[0].to_array().T.ravel()
        else:
            table[name] += (place[0] <= np.arange(size) + 0.4) & (np.arange(size) + 0.4 < place[1] + step)
    return table


FORMS = {
    "seconds": ("segments", as_segments, 0),
    "frames": ("segments", lambda classes: as_segments(classes, 1), 1),
    "label maps": ("masks", lambda classes: classes.reshape(6, -1).T, 0),
}


def crowd(accuracies, n_tasks=20, size=120, first=1):
    """Each worker gets each second or pixel right with their own chance. True stretches last ten."""
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=(n_tasks, size // 10)).repeat(10, axis=1)
    slips = rng.random((len(accuracies), *truth.shape)) > np.array(accuracies)[:, None, None]
    return first + truth, first + (truth + slips * rng.integers(1, 4, slips.shape)) % 4


def aggregate(given, form, **options):
    kind, draw, step = FORMS[form]
    rows = [(task, worker, draw(vote)) for worker, own in enumerate(given) for task, vote in enumerate(own)]
    result = cp.aggregate(pd.DataFrame(rows, columns=["task", "worker", "label"]), kind=kind, **options)
    return result, np.array([cover(label, given.shape[2], step) for label in result.labels])


def by_majority(given):
    return (given[..., None] == np.arange(6)).sum(axis=0).argmax(axis=-1)


@pytest.mark.parametrize("form", FORMS)
def test_what_every_vote_covers_once_the_label_covers_once_and_as_well_as_a_majority(form):
    truth, given = crowd([0.83] * 5)
    _, covered = aggregate(given, form)
    assert (covered.sum(axis=1) == 1).all()
    assert (covered.argmax(axis=1) == truth).mean() >= (by_majority(given) == truth).mean() > 0.97


@pytest.mark.parametrize("form", FORMS)
def test_two_careful_workers_outweigh_three_who_guess(form):
    truth, given = crowd([0.95, 0.95, 0.25, 0.25, 0.25])
    _, covered = aggregate(given, form)
    assert (covered.argmax(axis=1) == truth).mean() > (by_majority(given) == truth).mean() + 0.05


def test_label_maps_with_a_background_get_no_holes_and_no_pixel_with_two_classes():
    truth, given = crowd([0.83] * 5, first=0)
    _, covered = aggregate(given, "label maps")
    assert covered.sum(axis=1).max() == 1
    assert (covered.sum(axis=1)[(given > 0).all(axis=0)] == 1).all()
    assert (covered.argmax(axis=1) == truth).mean() > 0.97


@pytest.mark.slow
@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(1, 3), min_size=6, max_size=6), min_size=2, max_size=5),
    st.sampled_from(["seconds", "label maps"]),
)
def test_any_partitions_give_a_partition_whoever_made_them(votes, form):
    given = np.array(votes).repeat(3, axis=1)[:, None]
    result, covered = aggregate(given, form)
    assert (covered.sum(axis=1) == 1).all()
    assert (given == covered.argmax(axis=1)).any(axis=0).all()
    assert (covered == aggregate(given[::-1], form)[1]).all()
    assert result.regions["confidence"].between(0, 1).all()


def segments(*votes, **options):
    return cp.aggregate(one_task(*votes), kind="segments", **options)


def test_two_voters_meet_in_the_middle():
    [first, second] = segments(*([(0, cut, "a"), (cut, 60, "b")] for cut in (28, 32))).labels["t"]
    assert (first, second) == ((0, 30, "a"), (30, 60, "b"))


def test_a_class_that_lost_is_listed_as_dropped_and_lowers_the_confidence():
    plain, split = [(0, 40, "a"), (40, 60, "b")], [(0, 10, "a"), (10, 20, "c"), (20, 40, "a"), (40, 60, "b")]
    result = segments(plain, plain, split)
    assert result.labels["t"] == plain
    assert result.dropped_regions[["start", "end", "label"]].to_numpy().tolist() == [[10, 20, "c"]]
    assert result.fit.confidence[0] < segments(plain, plain, plain).fit.confidence[0]


def test_two_different_mistakes_leave_no_sliver_where_they_meet():
    right, early, late = (
        [(0, 30, "a"), (30, 60, "b")],
        [(0, 31, "c"), (31, 60, "b")],
        [(0, 29, "a"), (29, 60, "c")],
    )
    assert [name for *_, name in segments(right, early, late).labels["t"]] == ["a", "b"]


def test_votes_that_fill_a_recording_by_hand_leave_no_hole_where_all_differ():
    votes = [
        [(0, 20 + n / 7, "a"), (20.2, 40 - n / 9, name), (40.1, 60, "b")] for n, name in enumerate("cde")
    ]
    assert (cover([(*each[:2], 0) for each in segments(*votes).labels["t"]], 60)[0] == 1).all()


def test_neighbours_of_one_class_stay_apart():
    turns = [(0, 20, "a"), (20, 40, "a"), (40, 60, "b")]
    assert segments(turns, turns, [(0, 40, "a"), (40, 60, "b")]).labels["t"] == turns
    columns = np.tile(np.arange(60), (20, 1))
    votes = [
        [((a + n * (a > 0) <= columns) & (columns < b + n), name) for a, b, name in turns] for n in range(3)
    ]
    label = cp.aggregate(one_task(*votes), kind="masks").labels["t"]
    assert sorted((*mask.window[:2], name) for mask, name in label) == [
        (0, 21, "a"),
        (21, 41, "a"),
        (41, 60, "b"),
    ]


def test_gold_stays_and_shows_whom_to_follow():
    truth, given = crowd([1, 0.5])
    gold = {task: as_segments(truth[task]) for task in range(10)}
    result, covered = aggregate(given, "seconds", gold=gold)
    assert result.labels[0] == gold[0]
    assert (covered.argmax(axis=1) == truth).mean() > 0.95
