"""auto's kernels against plain NumPy."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from crowdplug._core.ensemble import knowing_pass, subtype_pass
from crowdplug._core.following import source_pass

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
        self.tilt = rng.uniform(0.2, 3, (len(per_task), n_classes))
        self.share = rng.dirichlet(np.ones(n_classes * subtypes), len(per_task))
        self.prior = 1 + self.share.sum(axis=0)
        self.belief, self.fit = np.empty((len(per_task), n_classes)), np.empty(len(per_task))
        self.votes = self.starts, self.worker, self.label, self.gold, self.tilt

    def by_cell(self, per_vote):
        counts = np.zeros((N_WORKERS, self.belief.shape[1], *per_vote.shape[1:]))
        np.add.at(counts, (self.worker, self.label), per_vote)
        return counts

    def twin(self, chance_of_vote):
        """Belief, fit and share, from each vote's chance in each state."""
        prior = (self.prior - self.share) * np.repeat(
            self.tilt, len(self.prior) // self.tilt.shape[1], axis=1
        )
        logs = np.log(prior / prior.sum(axis=1, keepdims=True)) + np.add.reduceat(
            np.log(chance_of_vote), self.starts[:-1]
        )
        state_class = np.arange(logs.shape[1]) // (logs.shape[1] // self.belief.shape[1])
        allowed = (self.gold[:, None] < 0) | (state_class == self.gold[:, None])
        share = softmax(np.where(allowed, logs, -np.inf), axis=1)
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
    counted = np.ones(len(job.task))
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


@pytest.mark.parametrize("n_classes", [2, 5])
def test_source_pass(n_classes):
    job, faithful = Job(n_classes), 0.7
    starts, label, task = job.starts[:10], job.label[: job.starts[9]], job.task[: job.starts[9]]
    prior, same = job.share[:9], np.eye(n_classes)
    follow, know, guess = job.rng.dirichlet(np.ones(3), len(label)).T.copy()
    # Tables are [vote or task, truth, source's answer].
    by_source = (follow[:, None] * same[label])[:, None, :]
    by_truth = (know[:, None] * same[label])[:, :, None]
    chance = guess[:, None, None] + by_source + by_truth
    source = faithful * same + (1 - faithful) / n_classes
    joint = prior[:, :, None] * source * np.multiply.reduceat(chance, starts[:-1])
    total = joint.sum(axis=(1, 2), keepdims=True)
    joint /= total

    belief, copied, known = np.empty_like(prior), np.empty(len(label)), np.empty(len(label))
    found = source_pass(starts, label, prior, faithful, follow, know, guess, belief, copied, known)
    assert found == pytest.approx((np.log(total).sum(), (joint * faithful * same / source).sum()))
    np.testing.assert_allclose(belief, joint.sum(axis=2))
    np.testing.assert_allclose(copied, (joint[task] * by_source / chance).sum(axis=(1, 2)))
    np.testing.assert_allclose(known, (joint[task] * by_truth / chance).sum(axis=(1, 2)))


def test_source_pass_stays_finite_on_a_very_long_task():
    ways = np.full((3, 5000), [[0.5], [0.4], [0.1]])
    belief, label = np.empty((1, 3)), (np.arange(5000) % 4 == 0).astype(np.int32)
    found = source_pass(
        np.array([0, 5000]), label, np.full((1, 3), 1 / 3), 0.7, *ways, belief, *ways.copy()[:2]
    )
    assert np.isfinite(found).all()
    assert belief.sum() == pytest.approx(1)
