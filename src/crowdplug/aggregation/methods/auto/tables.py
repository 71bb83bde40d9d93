"""Small operations on the tables of auto's models."""

import numpy as np
import scipy

from ...._core.arrays import Floats, Mask
from ....votes import Votes

SAMPLE_CELLS = 2**21
TINY = 1e-300


def normalised(values: Floats, axis: int = -1) -> Floats:
    return values / values.sum(axis=axis, keepdims=True)


def logs_of(chances: Floats) -> Floats:
    return np.log(np.maximum(chances, TINY))


def sums(group: np.ndarray, values: np.ndarray, size: int = 0) -> Floats:
    return np.asarray(np.bincount(group, values, size), np.float64)


def on_tasks(votes: Votes, tasks: Mask) -> Votes:
    return votes.select(tasks[votes.task]).answered()


def sum_by_worker(votes: Votes, rows: Floats) -> Floats:
    """Workers x columns, from a row for each vote."""
    owners = np.ones(len(votes)), votes.worker, np.arange(len(votes) + 1)
    return np.asarray(scipy.sparse.csc_array(owners, (votes.n_workers, len(votes))) @ rows)


def squared_covariance(rows: Floats) -> float:
    """The sum of squares of the covariances between columns of mean zero; with many, of their variances."""
    products = np.einsum("nk,nl->kl" if rows.shape[1] <= 30 else "nk,nk->k", rows, rows)
    return float(((products / len(rows)) ** 2).sum())


def sample_of_tasks(votes: Votes) -> Mask:
    """Evenly spaced tasks with several votes, few enough for a table of their votes x classes."""
    several = votes.per_task > 1
    stride = 1 + int(votes.per_task[several].sum()) * votes.n_classes // SAMPLE_CELLS
    return several & ((several.cumsum() - 1) % stride == 0)


def by_task_and_worker(votes: Votes, per_vote: Floats) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array((per_vote, votes.worker, votes.starts), (votes.n_tasks, votes.n_workers))


def by_task_and_answer(votes: Votes, per_vote: Floats) -> Floats:
    cell = votes.task * np.int64(votes.n_classes) + votes.label
    return sums(cell, per_vote, votes.n_tasks * votes.n_classes).reshape(votes.n_tasks, -1)
