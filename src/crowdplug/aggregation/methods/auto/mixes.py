"""Which classes to expect: in the whole project, and on the tasks that each worker was dealt."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ...._core.arrays import Floats
from ....votes import Votes
from .tables import (
    by_task_and_worker,
    normalised,
    on_tasks,
    sample_of_tasks,
    squared_covariance,
    sum_by_worker,
)

FULL_TASK = 5
"""A task with this many votes needs no model to say what more votes would have been."""
CALLED_IN = 0.8
STANDARD_ERRORS = 2.0


def usual_shares(votes: Votes) -> Callable[[Floats], Floats]:
    """The class shares that the raw votes suggest, given a model's beliefs about the tasks.

    Unless it is held near these, a model can explain a bias in the answers by letting a class die out.
    Stopping at a common answer makes it look commoner, so the beliefs stand in for the votes not asked for.
    """
    full = min(
        np.quantile(np.repeat(votes.per_task, votes.per_task)[:: 1 + len(votes) // 2**16], 0.9), FULL_TASK
    )
    missing = np.maximum(1 - votes.per_task / full, 0)
    # Errors flatten the shares of the votes, so a task counts mostly for its leading class.
    voted = np.einsum("j,jc->c", 1 - missing, normalised(votes.soft_vote() ** 3))
    short = np.flatnonzero(missing)

    def shares(belief: Floats) -> Floats:
        tasks = voted + np.einsum("j,jc->c", missing[short], belief[short])
        # Of the differences between classes, we keep what is beyond twice the unevenness that chance gives.
        even = tasks.mean()
        by_chance, found = 2 * (votes.n_classes - 1) * even, ((tasks - even) ** 2).sum()
        return normalised(1 + even + (tasks - even) * (1 - by_chance / max(found, by_chance)))

    return shares


class Mixes:
    """Each worker's mix of true classes. Without it, a team's batch would pass for its members' bias.

    `pull` imagined tasks draw each mix towards the project's.
    """

    def __init__(self, votes: Votes, pull: float) -> None:
        dealt, worker = first_dealt(votes), votes.worker
        counted = dealt + 1e-3 / votes.per_task[votes.task]
        counted *= (votes.per_worker / np.bincount(worker, counted))[worker]
        say = dealt / (votes.per_worker - 1 + pull)[worker]
        self.pull, self.own_part = pull, np.bincount(votes.task, say * counted)[:, None]
        self.counted, self.say = by_task_and_worker(votes, counted).T, by_task_and_worker(votes, say)

    @classmethod
    def found_in(cls, votes: Votes) -> Self | None:
        """None where the tasks look dealt at random."""
        pull = _pull(votes)
        return cls(votes, pull) if np.isfinite(pull) else None

    def tilt(self, belief: Floats) -> Floats:
        """Tasks x classes: how much likelier than usual each class is, by its workers' other tasks."""
        usual = normalised(np.einsum("jc->c", belief) + 1)
        mix = self.say @ (self.counted @ belief + self.pull * usual) - self.own_part * belief
        mix = normalised(np.maximum(mix, 1e-9))
        return mix / mix.mean(axis=0)


def first_dealt(votes: Votes) -> Floats:
    """By vote, the chance that this is the worker to whom the task was first dealt.

    A worker whose tasks have more votes than their colleagues' is called in for second looks. The first
    answer brought them to the task, so their mix would count that answer twice.
    """
    alone = (np.bincount(votes.worker, 1 / votes.per_task[votes.task]) / votes.per_worker)[votes.worker]
    first = alone >= CALLED_IN * np.maximum.reduceat(alone, votes.starts[:-1])[votes.task]
    return first / np.bincount(votes.task, first)[votes.task]


def _pull(votes: Votes) -> float:
    """The variance of answers within workers' tasks over that between workers, or infinity if there is none.

    It goes by what the other voters on a worker's tasks said, since their own answers may only be their bias.
    """
    sampled = sample_of_tasks(votes)
    if not sampled.any():
        return np.inf
    part = on_tasks(votes, sampled)
    n_votes = part.per_task[part.task, None]
    others = part.shares()[part.task] * n_votes
    others[np.arange(len(part)), part.label] -= 1
    others /= n_votes - 1
    others -= others.mean(axis=0)
    squares = np.einsum("nk,nk->n", others, others)
    totals = sum_by_worker(part, others)
    # Products of two tasks of one worker: zero on average if the tasks were dealt at random.
    products = (np.einsum("wk,wk->w", totals, totals) - np.bincount(part.worker, squares)) / part.per_worker
    # Colleagues see the same answers, so their products are not independent.
    noise = np.sqrt(2 * squared_covariance(others) * (part.per_worker > 1).sum() * min(n_votes.mean(), 3))
    between = (products.sum() - STANDARD_ERRORS * noise) / max(len(part) - part.n_workers, 1)
    return float(squares.mean() / between) if between > 1e-9 else np.inf
