"""The kernels of agreement and of the workers' records, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crowdplug._core import records

N_WORKERS, N_CLASSES = 5, 4
RNG = np.random.default_rng(0)
PER_TASK = np.array([2, 3, 2, 7, 400, 2, 5])
STARTS, TASK = np.concatenate([[0], PER_TASK.cumsum()]), np.repeat(np.arange(len(PER_TASK)), PER_TASK)
WORKER, LABEL = (RNG.integers(size, size=len(TASK), dtype=np.int32) for size in (N_WORKERS, N_CLASSES))
CHANCES = RNG.dirichlet(np.ones(N_CLASSES), len(PER_TASK))
ANSWERS, BY_WORKER = np.eye(N_CLASSES)[LABEL], np.eye(N_WORKERS)[WORKER].T
TALLY = np.add.reduceat(ANSWERS, STARTS[:-1])
ALIKE = (TALLY[TASK, LABEL] - 1).astype(np.int32)


def test_alike_votes():
    assert records.alike_votes(STARTS, LABEL, N_CLASSES).tolist() == ALIKE.tolist()


@pytest.mark.parametrize("groups", [1, 3, 7])
def test_answer_sums(groups):
    c, n = TALLY, PER_TASK[:, None]
    by_task = np.stack([c / n, c, c * (n - c) / n / (n - 1), c * (n - c) / (n - 1)], axis=-1)
    expected = [by_task[group::groups].sum(axis=0) for group in range(groups)]
    assert_allclose(records.answer_sums(STARTS, LABEL, ALIKE, PER_TASK, groups, N_CLASSES), expected)


def test_colleagues_leads():
    others = PER_TASK[TASK] - 1
    usually = (BY_WORKER @ (ALIKE / others) / BY_WORKER.sum(axis=1))[WORKER]
    lead = (np.bincount(TASK, usually)[TASK] - usually - ALIKE) / others
    assert_allclose(
        records.colleagues_leads(STARTS, WORKER, ALIKE, N_WORKERS), [BY_WORKER @ lead, BY_WORKER @ lead**2]
    )


def test_right_votes():
    right = CHANCES[TASK, LABEL]
    found, variance = records.right_votes(STARTS, WORKER, LABEL, CHANCES, N_WORKERS)
    assert_allclose(found, BY_WORKER @ (ANSWERS * right[:, None]))
    assert_allclose(variance, BY_WORKER @ (right * (1 - right)))


def test_surprises():
    boost, skills = np.random.default_rng(1).uniform(0.3, 9, (N_WORKERS, N_CLASSES)), np.array([0.1, 0.9])
    answers = (BY_WORKER @ ANSWERS).astype(np.int64)
    without = CHANCES[TASK] / boost[WORKER] ** ANSWERS
    without /= without.sum(axis=1, keepdims=True)
    seen = answers.sum(axis=1)[WORKER]
    usual = (BY_WORKER @ without)[WORKER, LABEL] / seen
    surprise = ((without * ANSWERS).sum(axis=1) - usual) / (answers[WORKER, LABEL] / seen)
    logs = np.log(np.maximum(1 + surprise[:, None] * skills, 0.05))
    found = records.surprises(STARTS, WORKER, LABEL, CHANCES, boost, answers, skills)
    for one, per_vote in zip(found, (surprise, surprise**2, logs), strict=True):
        assert_allclose(one, BY_WORKER @ per_vote, atol=1e-10)
