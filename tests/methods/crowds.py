"""Votes for the kernels' twins: ragged, with gold, repeats, a lone vote and a long task."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from crowdplug.votes import encode


def ragged(n_classes, long_task=70, n_tasks=25, n_workers=7):
    rng = np.random.default_rng(n_classes)
    task = np.repeat(np.arange(n_tasks), [1, long_task, *rng.integers(2, 7, n_tasks - 2)])
    worker, label = rng.integers(n_workers, size=len(task)), rng.integers(n_classes, size=len(task))
    frame = pd.DataFrame({"task": task, "worker": worker, "label": label})
    return encode(frame, classes=range(n_classes), duplicates="keep", gold={3: 1, 4: 0})


def summed(groups, values, size=None):
    """The sum of the values in each group."""
    totals = np.zeros((size or groups.max() + 1, *np.shape(values)[1:]))
    np.add.at(totals, groups, values)
    return totals


def settle(votes, logs):
    """The posterior and the log likelihood, from logs by task and class."""
    known = votes.gold_class[:, None]
    logs = np.where((known < 0) | (known == np.arange(logs.shape[1])), logs, -np.inf)
    totals = logsumexp(logs, axis=1, keepdims=True)
    return np.exp(logs - totals), totals.sum()


def of_votes(votes):
    return votes.starts, votes.worker, votes.label, votes.gold_class
