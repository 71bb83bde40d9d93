"""Regions as teams deal them out. The default must hold its own against the majority on every one."""

import numpy as np
import pytest

import crowdplug as cp
from benchmarks.region_projects import PROJECTS, Habits, dealt_public, project, scores
from benchmarks.regions import read_public
from crowdplug.aggregation.families.regions import find_sites
from crowdplug.aggregation.families.regions.dependence import measure_dependence
from crowdplug.aggregation.methods.spans.edges import Stretches


def expect_sound(found):
    assert found["F1"] >= found["majority F1"] - 1
    assert found["flagged"] <= 3
    assert not found["of them right"] < 93  # it is NaN where hardly any task is accepted


def made(**options):
    return project(np.random.default_rng(0), "spans", **options)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["spans", "boxes"])
@pytest.mark.parametrize("name", PROJECTS)
def test_simulated_projects(name, kind):
    expect_sound(scores(*PROJECTS[name](np.random.default_rng(7), kind)))


@pytest.mark.parametrize("name", ["ner", "boxes"])
def test_public_sets_dealt_out_unevenly(data_dir, name):
    votes, truth = read_public(data_dir, name)
    found = {way: scores(each, truth) for way, each in dealt_public(votes).items()}
    for each in found.values():
        expect_sound(each)
    whole = found["all votes"]
    assert whole["region conf."] == pytest.approx(whole["precision"], abs=6)
    assert whole["task conf."] == pytest.approx(whole["tasks right"], abs=6)
    assert found["two votes"]["F1"] > found["two votes"]["majority F1"] + 10


def test_a_careful_team_has_most_tasks_accepted_and_its_confidence_is_a_chance():
    found = scores(*made())
    assert found["accepted"] > 50
    assert found["task conf."] == pytest.approx(found["tasks right"], abs=4)


def test_followers_of_one_source_are_told_from_independent_workers():
    def dependence(followers):
        return measure_dependence(
            find_sites(made(n_tasks=200, n_votes=6, followers=followers)[0], Stretches())
        )

    assert dependence(0).shared < 0.3
    assert not dependence(0).by_task.any()
    assert dependence(2).by_task.min() == 1


def test_a_lone_mark_of_two_votes_is_kept_where_voters_stop_half_way():
    votes, truth = made(n_tasks=200, n_votes=2, regions=6, habits=Habits(0.02, 0.05, 0, 0))
    frame = votes.to_frame()
    frame["label"] = [label[:1] if row % 5 == 0 else label for row, label in enumerate(frame["label"])]
    found = scores(cp.aggregate(frame, kind="spans").votes, truth)
    assert found["F1"] > 97 > 85 > found["majority F1"]


def test_a_worker_who_marks_at_random_is_flagged_and_one_who_finds_little_is_not():
    frame = made(n_tasks=150, regions=4)[0].to_frame()
    labels = frame["label"].tolist()
    frame["label"] = [
        {0: labels[row - 30], 1: labels[row][:1]}.get(worker, labels[row])
        for row, worker in enumerate(frame["worker"])
    ]
    flags = cp.aggregate(frame, kind="spans").workers["flag"]
    assert flags[flags != ""].to_dict() == {0: "guesses"}


def test_boxes_that_two_of_three_copy_from_a_model_are_not_accepted_on_their_word():
    options = {"n_workers": 3, "followers": 2, "regions": 0.3, "habits": Habits(0.3, 0.1, 0.01, 0.2)}
    found = scores(*project(np.random.default_rng(0), "boxes", **options))
    expect_sound(found)
    assert found["region conf."] < 90
