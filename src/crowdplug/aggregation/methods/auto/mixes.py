"""Which classes to expect: in the whole project, and on the tasks that each worker was dealt."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ...._core.arrays import Floats, Mask
from ...._core.ensemble import mix_tilts
from ...._core.groups import sum_by
from ....votes import Votes
from .tables import normalised, on_tasks, residuals, sample_of_tasks

FULL_TASK = 5
"""A task with this many votes needs no model to say what more votes would have been."""
CALLED_IN = 0.8
STANDARD_ERRORS = 2.0


def usual_shares(votes: Votes) -> Callable[[Floats], Floats]:
    """The class shares that the raw votes suggest, given a model's beliefs about the distinct tasks.

    Unless it is held near these, a model can explain a bias in the answers by letting a class die out.
    Stopping at a common answer makes it look commoner, so the beliefs stand in for the votes not asked for.
    """
    by_vote = np.repeat(np.minimum(votes.per_task, 255).astype(np.uint8), votes.per_task)
    full = min(np.quantile(by_vote[:: 1 + len(votes) // 2**16], 0.9), FULL_TASK)
    distinct, copies, _ = votes.distinct_tasks
    missing = copies * np.maximum(1 - distinct.per_task / full, 0)
    # Errors flatten the shares of the votes, so a task counts mostly for its leading class.
    soft = distinct.soft_vote()
    voted, any_short = np.einsum("j,jc->c", copies - missing, normalised(soft * soft * soft)), missing.any()

    def shares(belief: Floats) -> Floats:
        tasks = voted + np.einsum("j,jc->c", missing, belief) if any_short else voted
        # Of the differences between classes, we keep what is beyond twice the unevenness that chance gives.
        even = tasks.sum() / len(tasks)
        by_chance, found = 2 * (votes.n_classes - 1) * even, ((tasks - even) ** 2).sum()
        return normalised(1 + even + (tasks - even) * (1 - by_chance / max(found, by_chance)))

    return shares


class Mixes:
    """Each worker's mix of true classes. Without it, a team's batch would pass for its members' bias.

    `pull` imagined tasks draw each mix towards the project's.
    """

    def __init__(self, votes: Votes, pull: float) -> None:
        self.distinct, self.copies, _ = votes.distinct_tasks
        dealt, worker, n_votes = first_dealt(votes), self.distinct.worker, self.distinct.per_task
        self.counted = dealt + np.repeat(1e-3 / n_votes, n_votes)
        totals = sum_by(worker, self.counted * np.repeat(self.copies, n_votes))
        self.counted *= (votes.per_worker / totals)[worker]
        self.pull, self.say = pull, dealt / (votes.per_worker - 1 + pull)[worker]

    @classmethod
    def found_in(cls, votes: Votes) -> Self | None:
        """None where the tasks look dealt at random."""
        pull = _pull(votes)
        return cls(votes, pull) if np.isfinite(pull) else None

    def tilt(self, belief: Floats, totals: Floats) -> Floats:
        """By distinct task, how much likelier than usual each class is, by its workers' other tasks."""
        votes, tilt = self.distinct, np.zeros(belief.shape)
        imagined = np.full((votes.n_workers, len(totals)), self.pull * normalised(totals + 1))
        mix_tilts(votes.starts, votes.worker, self.copies, self.counted, self.say, belief, imagined, tilt)
        return tilt


def first_dealt(votes: Votes) -> Floats:
    """By vote of the distinct tasks, the chance that this is the worker to whom the task was first dealt."""
    distinct = votes.distinct_tasks[0]
    first = ~called_in(votes, distinct)
    return first / sum_by(distinct.task, first)[distinct.task]


def called_in(votes: Votes, part: Votes) -> Mask:
    """By vote of `part`, which has the same workers, whether it is a second look.

    A worker whose tasks have more votes than their colleagues' is called in for those. The first answer
    brought them to the task, so their mix would count that answer twice.
    """
    alone = sum_by(votes.worker, np.repeat(1 / votes.per_task, votes.per_task)) / votes.per_worker
    if alone.min() >= CALLED_IN * alone.max():
        return np.zeros(len(part), bool)
    alone = alone[part.worker]
    return alone < np.repeat(CALLED_IN * np.maximum.reduceat(alone, part.starts[:-1]), part.per_task)


def _pull(votes: Votes) -> float:
    """The variance of answers within workers' tasks over that between workers, or infinity if there is none.

    It goes by what the other voters on a worker's tasks said, since their own answers may only be their bias.
    """
    sampled = sample_of_tasks(votes)
    if not sampled.any():
        return np.inf
    part = on_tasks(votes, sampled)
    shares, n_votes = part.shares(), part.per_task
    usual = part.answer_counts.sum(axis=0) / len(part)
    others = residuals(part, shares * (n_votes / (n_votes - 1))[:, None] - usual, -1 / (n_votes - 1))
    # Products of two tasks of one worker: zero on average if the tasks were dealt at random.
    products = others.products / part.per_worker
    # Colleagues see the same answers, so their products are not independent.
    colleagues = min((n_votes**2).sum() / len(part), 3)
    noise = np.sqrt(2 * others.squared_covariance * (part.per_worker > 1).sum() * colleagues)
    between = (products.sum() - STANDARD_ERRORS * noise) / max(len(part) - part.n_workers, 1)
    return float(others.squares.sum() / len(part) / between) if between > 1e-9 else np.inf
