"""Small operations on the tables of auto's models."""

from typing import NamedTuple

import numpy as np

from ...._core.arrays import Floats, Mask
from ...._core.groups import sum_by
from ...._core.residuals import residuals_by_worker
from ...._core.tally import row_shares
from ....votes import Votes

SAMPLE_CELLS = 2**21
TINY = 1e-300


def normalised(values: Floats, axis: int = -1) -> Floats:
    if values.ndim == 2 and axis == -1:
        return row_shares(np.ascontiguousarray(values, np.float64))
    return values / values.sum(axis=axis, keepdims=True)


def logs_of(chances: Floats) -> Floats:
    return np.log(np.maximum(chances, TINY))


def on_tasks(votes: Votes, tasks: Mask) -> Votes:
    return votes if tasks.all() else votes.select_tasks(tasks)


class Residuals(NamedTuple):
    """What tells whether a worker's residuals point the same way on different tasks. Their mean is zero.

    By worker, `products` is the sum of the dot products of two of their residuals, and `squares` that of each
    with itself. `squared_covariance` sums over pairs of columns; with many, over each with itself.
    """

    products: Floats
    squares: Floats
    squared_covariance: float


def residuals(votes: Votes, base: Floats, step: Floats) -> Residuals:
    """A vote's residual is its task's row of `base`, plus the task's `step` in the column of its answer."""
    totals, squares, columns = residuals_by_worker(
        votes.starts, votes.worker, votes.label, base, step, votes.n_workers, votes.n_classes <= 30
    )
    products = np.einsum("wk,wk->w", totals, totals) - squares
    return Residuals(products, squares, float(((columns / len(votes)) ** 2).sum()))


def sample_of_tasks(votes: Votes) -> Mask:
    """Evenly spaced tasks with several votes, few enough for a quick look at their votes x classes."""
    several = votes.per_task > 1
    stride = 1 + int(votes.per_task[several].sum()) * votes.n_classes // SAMPLE_CELLS
    return several & ((several.cumsum() - 1) % stride == 0)


def by_task_and_answer(votes: Votes, per_vote: Floats) -> Floats:
    cell = votes.task * np.int64(votes.n_classes) + votes.label
    return sum_by(cell, per_vote, votes.n_tasks * votes.n_classes).reshape(votes.n_tasks, -1)
