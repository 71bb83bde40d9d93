"""A robust model of each worker's bias and noise. A typical vote strays by 1 from its task's value."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ....._core.arrays import Codes, Counts, Floats, Mask
from ....._core.weighting import sort_answers
from .....votes import Votes

ROUNDS = 20
PRIOR_VOTES = 5.0
"""How many votes pull a worker's noise, or a task's, towards everybody's."""
OUTLIER = 3.0**2
"""Beyond three deviations, a vote counts the less the further out it lies."""
GAIN_VARIANCE = 0.1
GAINS = 0.5, 2.0
BY_CHANCE = 0.0005
"""How often chance alone may give a bias that begins to count as established."""
ODD_WORKER = 6.0
"""From this many median deviations, a worker's habit has little say in what is typical of the team."""
SELECTED = 2.5
"""The z-score from which a worker's checked votes are no random sample of their votes."""


class Estimate(NamedTuple):
    """A value for each task, and each worker's bias and the variance of their noise.

    `zero_error` is the standard error of the point from which the biases of the worker's team are measured.
    """

    values: Floats
    bias: Floats
    variance: Floats
    zero_error: Floats


def fit_workers(votes: Votes, start: Floats, learn: Mask, tick: Callable[[], None], gains: bool) -> Estimate:
    """A vote is gain * value + bias + noise. Either each worker has a gain, or each task scales the noise.

    Biases and gains are pulled towards 0 and 1, by as much as the workers turn out to be alike. They are
    learnt from the votes in `learn`.
    """
    task, worker, label = votes.task, votes.worker, votes.label

    def by_task(values: Floats) -> Floats:
        return np.add.reduceat(values, votes.starts[:-1])

    def by_worker(values: Floats) -> Floats:
        return np.bincount(worker, values * learn, votes.n_workers).astype(np.float64)

    seen = by_worker(np.ones(len(votes)))
    workload = seen / seen.sum()
    bias, gain, variance = np.zeros(votes.n_workers), np.ones(votes.n_workers), np.ones(votes.n_workers)
    bias_variance, gain_variance, crowd_variance = 1.0, GAIN_VARIANCE, 1.0
    strays = np.abs(label - start[task])
    squares, scale = strays**2, np.ones(votes.n_tasks)
    if not gains:
        typical = 2 * task_medians(votes, strays)
        scale = (votes.per_task * typical**2 + PRIOR_VOTES) / (votes.per_task + PRIOR_VOTES)

    for _ in range(ROUNDS):
        weight = 1 / np.maximum(variance[worker] * scale[task], squares / OUTLIER)
        slope = gain[worker]
        doubt = 1 / by_task(weight * slope**2)
        values = doubt * by_task(weight * slope * (label - bias[worker]))
        values[votes.gold.task], doubt[votes.gold.task] = votes.gold.label, 0
        value, unexplained = values[task], slope**2 * doubt[task]

        # Only differences between workers show in their votes, so the biases are kept at a mean of 0.
        bias = by_worker(weight * (label - slope * value)) / (by_worker(weight) + 1 / bias_variance)
        shift = (workload * bias).sum()
        bias, value = bias - shift, value + shift
        precision = by_worker(weight * np.maximum(1 - weight * unexplained, 0)) + 1 / bias_variance
        bias_variance = float(np.mean(bias**2 + 1 / precision))
        if gains:
            precision = by_worker(weight * value**2) + 1 / gain_variance
            gain = (by_worker(weight * value * (label - bias[worker])) + 1 / gain_variance) / precision
            gain = np.clip(gain, *GAINS)
            stretch = (workload * gain).sum()
            gain, value = gain / stretch, value * stretch
            gain_variance = float(np.mean((gain - 1) ** 2 + 1 / precision))

        squares = (label - gain[worker] * value - bias[worker]) ** 2 + unexplained
        total = by_worker(np.minimum(squares / scale[task], OUTLIER * variance[worker]))
        crowd_variance = 1 / (workload * (seen + PRIOR_VOTES) / (total + PRIOR_VOTES * crowd_variance)).sum()
        variance = (total + PRIOR_VOTES * crowd_variance) / (seen + PRIOR_VOTES)
        if not gains:
            relative = squares / variance[worker]
            inlying = (scale[task] / np.maximum(relative / OUTLIER, scale[task])) ** 2
            scale = (by_task(inlying * relative) + PRIOR_VOTES) / (by_task(inlying) + PRIOR_VOTES)
        tick()

    # One worker who is far off must not drag the others, so a team's typical worker is taken to be right.
    team = _teams(votes)
    (shift, unsure), (stretch, _) = (
        _typical(bias, team, worker[learn], 1.0),
        _typical(gain - 1, team, worker[learn], 0.1),
    )
    of_task = worker[votes.starts[:-1]]
    values = values * (1 + stretch[of_task]) + shift[of_task]
    return Estimate(values, bias - shift, variance * (by_worker(scale[task]) + 1) / (seen + 1), unsure)


def established(bias: Floats, error: Floats, n_votes: Counts | Floats | int) -> Floats:
    """0 for a bias that chance could give at this standard error, and all of one half as large again."""
    by_chance = error * scipy.special.stdtrit(np.maximum(n_votes - 1, 1), 1 - BY_CHANCE / 2)
    return np.sign(bias) * np.clip(3 * (np.abs(bias) - by_chance), 0, np.abs(bias))


def established_biases(votes: Votes, estimate: Estimate, learn: Mask) -> Floats:
    """The part of each bias that can be trusted beyond the tasks on which it was seen.

    Where a high answer is what gets a task its second look, its worker seems to answer high. So a bias
    counts only if the worker's checked votes rank among all their votes as a random sample would.
    """
    worker, size = votes.worker, votes.n_workers
    seen = np.maximum(np.bincount(worker, learn, size), 1)
    rank = pd.Series(votes.label).groupby(worker).rank().to_numpy() / (votes.per_worker[worker] + 1)
    selection = np.bincount(worker, scipy.special.ndtri(rank) * learn, size) / np.sqrt(seen)
    # A bias is seen against other workers, so their noise is in it too.
    variance = estimate.variance + np.average(estimate.variance, weights=seen)
    error = np.sqrt(variance / seen + estimate.zero_error**2)
    return established(estimate.bias, error, seen) * (np.abs(selection) < SELECTED)


def task_medians(votes: Votes, values: Floats) -> Floats:
    """Each task's median of a value per vote."""
    rising = sort_answers(votes.starts, votes.worker, values)[1]
    low = rising[votes.starts[:-1] + (votes.per_task - 1) // 2]
    high: Floats = rising[votes.starts[:-1] + votes.per_task // 2]
    return (low + high) / 2


def _teams(votes: Votes) -> Codes:
    """Number the groups of workers who are linked by shared tasks."""
    first = votes.worker[votes.starts[:-1]][votes.task]
    links = scipy.sparse.coo_array((np.ones(len(votes)), (first, votes.worker)), (votes.n_workers,) * 2)
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1]


def _typical(habit: Floats, team: Codes, voter: Codes, slight: float) -> tuple[Floats, Floats]:
    """By worker: the mean of a habit over their team's votes, without odd workers, and its standard error.

    A difference of `slight` makes nobody odd.
    """

    def team_median(values: Floats) -> Floats:
        medians = pd.Series(values[voter]).groupby(team[voter]).median()
        return np.asarray(medians.reindex(team, fill_value=0.0), np.float64)

    def team_sum(values: Floats) -> Floats:
        return np.bincount(team, values).astype(np.float64)[team]

    gap = np.abs(habit - team_median(habit))
    usual = team_median(gap)
    weight = np.bincount(voter, minlength=len(team)) / (1 + (gap / (ODD_WORKER * usual + slight)) ** 4)
    share = weight / np.maximum(team_sum(weight), 1e-9)
    return team_sum(share * habit), usual * np.sqrt(team_sum(share**2))
