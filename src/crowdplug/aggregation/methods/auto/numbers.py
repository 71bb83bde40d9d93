"""`auto` for numbers: the average of two robust models of each worker's bias and noise."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...._core.arrays import Floats, Mask
from ....votes import Votes
from ...engine.fit import Fit
from ...engine.runtime import Runtime
from ...numeric import Measurements, number_fit
from .members import round_reporter

ROUNDS = 20
PRIOR_VOTES = 5.0
"""How many votes pull a worker's noise, or a task's, towards everybody's."""
OUTLIER = 3.0**2
"""Beyond three deviations, a vote counts the less the further out it lies."""
GAIN_VARIANCE = 0.1
GAINS = 0.5, 2.0
EXACT_SHARE = 0.75
LARGEST = 1e100


class Estimate(NamedTuple):
    """A value for each task, and each worker's bias and the variance of their noise."""

    values: Floats
    bias: Floats
    variance: Floats


def blend_numbers(votes: Votes, runtime: Runtime) -> Fit:
    medians = Measurements(votes).median()
    strays = np.abs(votes.label - medians[votes.task])
    if not strays.any():
        return number_fit(votes, medians)
    # From here on, a typical vote strays by 1, whatever the unit of the answers.
    centre, unit = np.median(medians), 1.5 * np.median(strays[strays > 0])
    label, known = (np.clip((x - centre) / unit, -LARGEST, LARGEST) for x in (votes.label, votes.gold.label))
    standard = replace(votes, label=label, gold=replace(votes.gold, label=known))

    tick = round_reporter(runtime, 2 * ROUNDS)
    stretched, scattered = (_fit(standard, tick, gains=gains) for gains in (True, False))
    values = centre + unit * (stretched.values + scattered.values) / 2

    # Correcting for bias neither leaves the scale nor moves an answer that was agreed.
    everything = np.concatenate([votes.label, votes.gold.label])
    values = np.clip(values, everything.min(), everything.max())
    agreed = _agreed(votes, strays == 0)
    values[agreed] = medians[agreed]
    fit = number_fit(votes, values, bias=unit * scattered.bias, noise=unit * np.sqrt(scattered.variance))
    return replace(fit, n_iter=2 * ROUNDS)


def _agreed(votes: Votes, at_median: Mask) -> Mask:
    """Tasks whose votes are all the same. Where most answers match exactly, as counts do, an odd one is a
    slip and no measurement, so a majority is enough."""
    matching, several = np.bincount(votes.task, at_median), votes.per_task > 1
    exact = matching[several].sum() >= EXACT_SHARE * votes.per_task[several].sum()
    return several & (2 * matching > votes.per_task if exact else matching == votes.per_task)


def _fit(votes: Votes, tick: Callable[[], None], gains: bool) -> Estimate:
    """A vote is gain * value + bias + noise. Either each worker has a gain, or each task scales the noise.

    Biases and gains are pulled towards 0 and 1, by as much as the workers turn out to be alike.
    """
    task, worker, label = votes.task, votes.worker, votes.label
    telling = votes.informative[task]

    def by_task(values: Floats) -> Floats:
        return np.add.reduceat(values, votes.starts[:-1])

    def by_worker(values: Floats) -> Floats:
        return np.bincount(worker, values * telling, votes.n_workers).astype(np.float64)

    seen = by_worker(np.ones(len(votes)))
    workload = seen / seen.sum()
    bias, gain, variance = np.zeros(votes.n_workers), np.ones(votes.n_workers), np.ones(votes.n_workers)
    bias_variance, gain_variance, crowd_variance = 1.0, GAIN_VARIANCE, 1.0
    strays = np.abs(label - Measurements(votes).median()[task])
    squares, scale = strays**2, np.ones(votes.n_tasks)
    if not gains:
        typical = 2 * Measurements(replace(votes, label=strays, gold=votes.gold[:0])).median()
        scale = (votes.per_task * typical**2 + PRIOR_VOTES) / (votes.per_task + PRIOR_VOTES)

    for _ in range(ROUNDS):
        weight = 1 / np.maximum(variance[worker] * scale[task], squares / OUTLIER)
        slope = gain[worker]
        doubt = 1 / by_task(weight * slope**2)
        values = doubt * by_task(weight * slope * (label - bias[worker]))
        offset = _crowd_offset(votes, values)
        values[votes.gold.task], doubt[votes.gold.task] = votes.gold.label + offset, 0
        value, unexplained = values[task], slope**2 * doubt[task]

        # Only differences between workers show in their votes, so the average vote is taken to be unbiased.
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
    return Estimate(values - offset, bias + offset, variance * (by_worker(scale[task]) + 1) / (seen + 1))


def _crowd_offset(votes: Votes, values: Floats) -> float:
    """How far the whole crowd lies above the fair gold, less what chance would explain."""
    fair = votes.gold[~votes.gold.reviewed]
    misses = values[fair.task] - fair.label
    if len(misses) < 3 or not (mean := float(misses.mean())):
        return 0.0
    return mean * max(1 - float(misses.var(ddof=1)) / len(misses) / mean / mean, 0)
