"""Workers who copy one source agree so well that a model takes them for experts. They should count once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...._core.arrays import Floats, Mask
from ....votes import Votes
from .members import normalised, sample_of_tasks

TRUST_LEVELS = 0.6, 0.7, 0.8, 0.9
ALIKE = 0.8
"""The correlation from which workers' answers count as the same."""
MARGIN = 1.25
STANDARD_ERRORS = 2.0


class Covariance(NamedTuple):
    """That of two votes on one task, and how far off the figure may be."""

    value: float
    error: float


def find_bloc(votes: Votes, knowing: Floats) -> Mask | None:
    """The workers whom a model trusts most, if they are a minority, answer alike, and are not borne out."""
    for level in TRUST_LEVELS:
        trusted = knowing > level
        if (
            trusted.sum() > 1
            and 2 * votes.per_worker[trusted].sum() < len(votes)
            and _copying(votes, trusted)
        ):
            return trusted
    return None


def _copying(votes: Votes, trusted: Mask) -> bool:
    """When two groups follow the truth independently, the covariance between their answers is the geometric
    mean of the covariances within each. It is less if one group follows something else."""
    sampled = sample_of_tasks(votes)
    rows, n_votes = sampled[votes.task], votes.per_task[sampled]
    worker, starts = votes.worker[rows], n_votes.cumsum() - n_votes
    centred = -normalised(votes.answer_counts.astype(np.float64))[worker]
    centred[np.arange(len(worker)), votes.label[rows]] += 1
    squares = np.einsum("nk,nk->n", centred, centred)

    def summed(group: Mask) -> tuple[Floats, Floats, Covariance]:
        total, size = np.add.reduceat(centred * group[:, None], starts), np.add.reduceat(1.0 * group, starts)
        products = np.einsum("jk,jk->j", total, total) - np.add.reduceat(squares * group, starts)
        return total, size, _per_pair(products, size * (size - 1))

    inside = trusted[worker]
    total, size, within = summed(inside)
    if within.value <= within.error or within.value < ALIKE * squares[inside].mean():
        return False
    other_total, other_size, outside = summed(~inside)
    between = _per_pair(np.einsum("jk,jk->j", total, other_total), size * other_size)
    at_least = (within.value - within.error) * (outside.value - outside.error)
    return bool(MARGIN * (abs(between.value) + between.error) ** 2 < at_least)


def as_one_worker(votes: Votes, bloc: Mask) -> Votes:
    """On each task the bloc keeps one vote, for its commonest answer, or one for each in a tie."""
    rows = np.flatnonzero(bloc[votes.worker])
    cells = votes.task[rows].astype(np.int64) * votes.n_classes + votes.label[rows]
    _, first, counts = np.unique(cells, return_index=True, return_counts=True)
    rows = rows[first]
    most = np.zeros(votes.n_tasks, np.int64)
    np.maximum.at(most, votes.task[rows], counts)
    kept = ~bloc[votes.worker]
    kept[rows[counts == most[votes.task[rows]]]] = True
    worker = np.where(bloc[votes.worker], bloc.argmax(), votes.worker).astype(np.int32)
    return replace(votes, worker=worker).select(kept)


def _per_pair(products: Floats, pairs: Floats) -> Covariance:
    """The mean over pairs of votes, from sums by task."""
    n_pairs = max(pairs.sum(), 1)
    mean = products.sum() / n_pairs
    # One imagined task keeps a handful of like tasks from looking certain.
    variance = ((products - mean * pairs) ** 2).sum() + pairs.max(initial=1) ** 2 / 4
    return Covariance(mean, STANDARD_ERRORS * np.sqrt(variance) / n_pairs)
