"""auto's kernels against plain NumPy."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from crowdplug._core.ensemble import knowing_pass, subtype_pass

N_WORKERS = 7


class Job:
    """Tasks that are lone, short, a block long and very long, some with gold, and their last shares."""

    def __init__(self, n_classes, subtypes=1):
        self.rng = rng = np.random.default_rng(n_classes)
        per_task = np.array([1, 1, 2, 3, 5, 11, 12, 13, 24, 3000, 4])
        self.starts = np.concatenate([[0], per_task.cumsum()])
        self.task = np.repeat(np.arange(len(per_task)), per_task)
        self.worker = rng.integers(N_WORKERS, size=len(self.task), dtype=np.int32)
        self.label = rng.integers(n_classes, size=len(self.task), dtype=np.int32)
        self.gold = np.full(len(per_task), -1, np.int32)
        self.gold[[1, 4, 7]] = 1, 0, 1
        self.telling = (per_task > 1) | (self.gold >= 0)
        self.share = rng.dirichlet(np.ones(n_classes * subtypes), len(per_task)) * self.telling[:, None]
        self.prior = 1 + self.share.sum(axis=0)
        self.belief, self.fit = np.empty((len(per_task), n_classes)), np.empty(len(per_task))
        self.votes = self.starts, self.worker, self.label, self.gold, self.telling.view(np.uint8)

    def by_cell(self, per_vote):
        counts = np.zeros((N_WORKERS, self.belief.shape[1], *per_vote.shape[1:]))
        np.add.at(counts, (self.worker, self.label), per_vote)
        return counts

    def twin(self, chance_of_vote):
        """Belief, fit and share, from each vote's chance in each state."""
        logs = np.log(self.prior - self.share) + np.add.reduceat(np.log(chance_of_vote), self.starts[:-1])
        state_class = np.arange(logs.shape[1]) // (logs.shape[1] // self.belief.shape[1])
        allowed = (self.gold[:, None] < 0) | (state_class == self.gold[:, None])
        share = softmax(np.where(allowed, logs, -np.inf), axis=1) * self.telling[:, None]
        return (
            softmax(logs, axis=1).reshape(*self.belief.shape, -1).sum(axis=2),
            logsumexp(logs, axis=1),
            share,
        )

    def check(self, belief, fit, share):
        for found, expected in (self.belief, belief), (self.fit, fit), (self.share, share):
            np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(("n_classes", "subtypes"), [(2, 1), (2, 3), (5, 1), (9, 2)])
def test_subtype_pass(n_classes, subtypes):
    job = Job(n_classes, subtypes)
    own = job.share[job.task]
    table = job.by_cell(own)
    table += job.rng.uniform(0.01, 3, table.shape)
    sizes, counts = table.sum(axis=1), np.zeros_like(table)
    belief, fit, share = job.twin((table[job.worker, job.label] - own) / (sizes[job.worker] - own))

    subtype_pass(*job.votes, table, sizes, job.prior, job.share, job.belief, job.fit, counts)
    job.check(belief, fit, share)
    np.testing.assert_allclose(counts, job.by_cell(share[job.task]), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("n_classes", [2, 3, 20])
def test_knowing_pass(n_classes):
    job = Job(n_classes)
    counted = 1.0 * job.telling[job.task]
    known = job.rng.random(len(counted)) * counted
    guessed = counted - known
    knows, tries = job.by_cell(known).sum(axis=1) + 3, job.by_cell(counted).sum(axis=1) + 5
    habit = job.by_cell(guessed) + 2
    guesses, counts = habit.sum(axis=1), np.zeros_like(habit)
    knowing = (knows[job.worker] - known) / (tries[job.worker] - counted)
    guess = (1 - knowing) * (habit[job.worker, job.label] - guessed) / (guesses[job.worker] - guessed)
    belief, fit, share = job.twin(guess[:, None] + knowing[:, None] * np.eye(n_classes)[job.label])
    expected = share[job.task, job.label] * knowing / (knowing + guess)

    tables = knows, tries, habit, guesses, job.prior, known
    knowing_pass(*job.votes, *tables, job.share, job.belief, job.fit, counts)
    job.check(belief, fit, share)
    np.testing.assert_allclose(known, expected, rtol=1e-8, atol=1e-12)
    np.testing.assert_allclose(counts, job.by_cell(expected), rtol=1e-8, atol=1e-10)
