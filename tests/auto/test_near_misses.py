"""Wrong votes that gather on a similar class must not pass for proof, however many classes there are."""

import numpy as np
import pandas as pd
import pytest

import crowdplug as cp
from benchmarks.many_class_crowds import Crowd
from benchmarks.many_classes import CUTS, STAND_INS, stand_in
from benchmarks.timing import THIRTEEN_SETS, accuracy
from crowdplug.aggregation.methods.auto import near_misses

N_TASKS = 3000


def confused_pairs(n_classes, n_votes, skill):
    """Every wrong vote goes to the other class of a pair. Gives the tasks, and which labels are right."""
    rng = np.random.default_rng(0)
    truth, task = rng.integers(n_classes, size=N_TASKS), np.arange(N_TASKS).repeat(n_votes)
    worker = rng.permuted(np.tile(np.arange(5), (N_TASKS, 1)), axis=1)[:, :n_votes].ravel()
    label = truth[task] ^ (rng.random(len(task)) > skill)
    tasks = cp.aggregate(pd.DataFrame({"task": task, "worker": worker, "label": label}), kind="classes").tasks
    return tasks, tasks["label"].astype(int) == truth


@pytest.mark.parametrize("n_classes", [20, 90, 500])
@pytest.mark.parametrize("n_votes", [2, 3])
def test_votes_that_agree_may_share_a_mistake(n_classes, n_votes):
    tasks, is_right = confused_pairs(n_classes, n_votes, 0.8)
    sure = tasks["confidence"] > 0.7
    assert tasks["confidence"][sure].mean() < is_right[sure].mean() + 0.01


@pytest.mark.parametrize("n_classes", [20, 90, 500])
def test_a_careful_teams_labels_are_accepted(n_classes):
    tasks, is_right = confused_pairs(n_classes, 2, 0.97)
    accepted = tasks["action"] == "accept"
    assert accepted.mean() > 0.9
    assert is_right[accepted].mean() > 0.99


@pytest.mark.parametrize("n_classes", [3, 30])
@pytest.mark.parametrize("skew", [0, 1])
def test_random_errors_are_not_taken_for_near_misses(n_classes, skew, monkeypatch):
    frame = Crowd(n_classes=n_classes, n_tasks=1000, skew=skew).draw()[0]
    found = cp.aggregate(frame).probas
    monkeypatch.setattr(near_misses, "MIN_WEIGHT", np.inf)
    assert found.equals(cp.aggregate(frame).probas)


def test_probabilities_sum_to_one_where_every_class_has_a_vote():
    rng, (task, worker) = np.random.default_rng(0), np.indices((300, 30)).reshape(2, -1)
    near = rng.integers(4, size=300)[task] ^ (rng.random(len(task)) < 0.3)
    label = np.where(rng.random(len(task)) < 0.05, rng.integers(4, size=len(task)), near)
    result = cp.aggregate(pd.DataFrame({"task": task, "worker": worker, "label": label}), kind="classes")
    assert (result.shares > 0).all(axis=1).any()
    assert (result.probas.sum(axis=1) - 1).abs().max() < 1e-12


@pytest.mark.parametrize("cut", CUTS)
def test_few_wrong_labels_are_accepted_on_real_votes(data_dir, cut):
    excess = []
    for name in STAND_INS:
        frame, truth = stand_in(data_dir / name, *CUTS[cut])
        tasks = cp.aggregate(frame, kind="classes").tasks.join(truth.rename("truth"), how="inner")
        accepted = tasks[tasks["action"] == "accept"]
        wrong = (accepted["label"].astype(str) != accepted["truth"]).sum()
        excess.append(max(wrong - 0.05 * len(accepted), 0) / len(tasks))
    assert np.mean(excess) < 0.015


@pytest.mark.parametrize("name", THIRTEEN_SETS)
def test_dozens_of_classes_are_labelled_about_as_well_as_by_the_majority(data_dir, name):
    frame, truth = stand_in(data_dir / name, *CUTS["10 copies, three votes"])
    ours, plain = (cp.aggregate(frame, each, kind="classes").labels for each in ("auto", "majority_vote"))
    assert accuracy(ours, truth) > accuracy(plain, truth) - 2
