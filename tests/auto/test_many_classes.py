"""With many classes, memory follows the votes, and the tables by class are built only when asked for."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr

import crowdplug as cp
from benchmarks.many_class_crowds import CROWDS, Crowd
from crowdplug._core.distractors import distractor_pass
from crowdplug.aggregation.engine.scores import SparseScores
from crowdplug.votes import encode

from ..comparing import assert_allclose

METHODS = "auto", "majority_vote"
SMALL = Crowd(n_classes=300, n_tasks=400, n_workers=8, votes=(1, 2, 3, 4), skew=0.5, neighbour=0.5)


@pytest.fixture(scope="module")
def vast():
    """A table of its tasks x classes would take 3 GB, and one of its workers x classes 0.3 GB."""
    return encode(Crowd(n_classes=60_000, n_tasks=15_000, n_workers=1500).draw()[0])


def test_the_pass_sums_over_every_pair_of_classes():
    rng, n_classes, per_task = np.random.default_rng(0), 9, np.array([1, 2, 3, 3, 5, 16, 400])
    task = np.arange(len(per_task)).repeat(per_task)
    frame = pd.DataFrame({"task": task, "worker": range(len(task)), "label": rng.integers(6, size=len(task))})
    votes = encode(frame, classes=range(n_classes))
    listed = SparseScores.of_votes(votes)
    firsts = listed.task.searchsorted(np.arange(votes.n_tasks + 1))
    prior, errors = rng.dirichlet(np.ones(n_classes), 2)
    odds, miss = rng.uniform(0.1, 50, len(votes)), rng.uniform(0.01, 0.5, (len(votes), 2))
    shares, gold = np.array([0.8, 0.2]), np.array([-1, -1, 0, firsts[4] - firsts[3], -1, -1, -1])
    candidate = listed.places(votes.task, votes.label)
    model = prior[listed.code], errors[listed.code], odds, miss, shares
    belief, types, by_vote = distractor_pass(votes.starts, votes.worker, candidate, firsts, gold, *model)

    for j in range(votes.n_tasks):
        rows, own = task == j, listed.code[listed.task == j]
        is_voted = np.isin(np.arange(n_classes), own)
        gave = (votes.label[rows, None] == np.arange(n_classes))[:, None]
        # [vote, type, true class, distractor]
        right = (odds[rows, None, None] * (1 - miss[rows, :, None]) * gave)[..., None]
        near = (odds[rows, None, None] * miss[rows, :, None] * gave)[:, :, None]
        joint = ((1 + right + near) ** min(1, 16 / per_task[j])).prod(axis=0)
        joint *= shares[:, None, None] * np.outer(prior, errors) * (1 - np.diag(is_voted))
        if gold[j] >= 0:
            joint *= (~is_voted if gold[j] == len(own) else np.arange(n_classes) == own[gold[j]])[:, None]
        joint /= joint.sum()
        rights, nears = ((joint * each / (1 + right + near)).sum(axis=(2, 3)) for each in (right, near))
        assert_allclose(belief[listed.task == j], joint.sum((0, 2))[own])
        assert_allclose(types[j], joint.sum(axis=(1, 2)))
        assert_allclose(by_vote[:, rows], [(rights + nears).sum(1), (rights + nears)[:, 0], nears[:, 0]])


@pytest.mark.filterwarnings("ignore:Gold uses a class")
@pytest.mark.parametrize("method", METHODS)
def test_sparse_scores_read_as_their_table_does(method):
    frame, truth = SMALL.draw()
    frame.loc[frame["task"] < 3, "label"] = None
    result = cp.aggregate(frame, method, gold=truth[2:40])
    fit, dense = result.fit, result.fit.dense()
    assert fit.scores is None
    assert np.isnan(dense.scores[:2]).all()
    table, tasks = dense.scores[2:], np.arange(2, len(truth))
    assert_allclose(table.sum(axis=1), 1)
    assert_allclose(table[tasks - 2, fit.labels[2:]], fit.confidence[2:])
    assert result.labels[2:40].equals(truth[2:40].astype(result.labels.dtype))
    assert_allclose(result.tasks["entropy"][2:], entr(table).sum(axis=1) / np.log(2), atol=1e-9)
    classes = np.random.default_rng(0).integers(result.votes.n_classes, size=len(tasks))
    assert_allclose(fit.by_class.at(tasks, classes), dense.by_class.at(tasks, classes))
    assert_allclose(table[38:], (result.probas if method == "auto" else result.shares)[40:])
    suspects = result.suspects
    assert (suspects["suggested"] != suspects["label"]).all()
    whole = cp.Consensus(result.votes, dense, result.method)
    assert_allclose(result.confusion(0, counts=True), whole.confusion(0, counts=True))


def test_the_majority_is_the_same_among_many_classes_as_among_few():
    frame = replace(SMALL, n_classes=20).draw()[0]
    names = sorted(set(frame["label"]))
    few, many = (
        cp.aggregate(frame, "majority_vote", classes=[*names, *map(str, range(n))]) for n in (0, 200)
    )
    columns = ["label", "confidence", "tied", "entropy", "action"]
    pd.testing.assert_frame_equal(many.tasks[columns], few.tasks[columns], check_categorical=False)


def test_row_order_leaves_no_trace():
    frame = SMALL.draw()[0]
    assert cp.aggregate(frame).tasks.equals(cp.aggregate(frame.sample(frac=1, random_state=0)).tasks)


@pytest.mark.parametrize("name", CROWDS)
@pytest.mark.filterwarnings("ignore:Gold uses a class")
def test_auto_is_no_worse_than_the_majority_and_not_too_sure(name):
    crowd = CROWDS[name]
    frame, truth = replace(crowd, n_tasks=min(crowd.n_tasks, 2000)).draw(seed=1)
    votes = encode(frame, gold=truth[: crowd.gold] if crowd.gold else None)
    ours, plain = (cp.aggregate(votes, method) for method in METHODS)
    right = (ours.labels == truth).mean()
    assert right > (plain.labels == truth).mean() - 0.01
    assert ours.fit.confidence.mean() < right + 0.06


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_memory_follows_the_votes(vast, method):
    cp.aggregate(SMALL.draw()[0], method).summary()  # so that no import is counted
    tracemalloc.start()
    try:
        result = cp.aggregate(replace(vast), method)
        found = result.summary(), result.review, result.workers, result.suspects, result.next_votes(5)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(found[1]) == vast.n_tasks
    assert peak < 1000 * len(vast)


@pytest.mark.parametrize("table", ["probas", "posterior", "shares", "distribution"])
def test_a_table_that_cannot_fit_is_refused(vast, table):
    with pytest.raises(cp.InputError, match="table of tasks x classes would need"):
        getattr(cp.aggregate(vast), table)


@pytest.mark.parametrize("method", ["dawid_skene", "ebcc", "kos"])
def test_a_refusal_names_only_methods_that_fit(vast, method):
    with pytest.raises(cp.InputError, match="auto") as refusal:
        cp.aggregate(vast, method)
    assert "'mace'" not in str(refusal.value)
    assert "'bcc'" not in str(refusal.value)
