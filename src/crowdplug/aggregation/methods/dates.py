from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..._core.arrays import Floats
from ...votes import Votes
from ..engine import parameters as p
from ..engine.base import Aggregator
from ..engine.fit import Fit
from ..engine.loop import Iterative, Round
from ..engine.runtime import Runtime
from ..families.ballots import Ballot, Voters

USUAL_RIVALS = 5.0
BETWEEN = 0.8
"""The log odds in favour of a date that lies between two others, since slips go both ways."""


class Commonest(Aggregator):
    """The most frequent date. Its confidence is that date's share of the votes."""

    name = "commonest"
    kinds = ("dates",)
    probabilistic = False

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        ballot, dates = _ballot(votes)
        counts = ballot.totals(ballot.worker < votes.n_workers)
        return _fit(ballot, dates, counts / votes.per_task[ballot.question])


class Dates(Iterative):
    """Dates and times, by each worker's accuracy and by how often two workers make the same slip."""

    name = "dates"
    kinds = ("dates",)

    n_iter: int = p.n_iter(100)
    tol: float = p.tol(1e-4)

    def rounds(self, votes: Votes, rng: np.random.Generator, runtime: Runtime) -> Iterator[Round]:
        ballot, dates = _ballot(votes)
        accuracy, bonus = ballot.first_accuracy(), BETWEEN * _lies_between(ballot)

        def fit(chances: Floats, accuracy: Floats) -> Fit:
            return replace(
                _fit(ballot, dates, chances), worker_columns={"weight": ballot.weights(accuracy)[:-1]}
            )

        while True:
            chances = ballot.chances(ballot.weights(accuracy)[ballot.worker] + bonus)
            before, accuracy = accuracy, ballot.accuracy(chances)
            ballot.rivals = _rivals(ballot, chances)
            yield Round(np.abs(accuracy - before).max(), accuracy.mean(), partial(fit, chances, accuracy))


def _ballot(votes: Votes) -> tuple[Ballot, np.ndarray]:
    voters = Voters.of(votes)
    codes, dates = pd.factorize(voters.label, sort=True)
    return Ballot(voters, np.arange(len(codes)), voters.task, codes, USUAL_RIVALS), dates


def _lies_between(ballot: Ballot) -> Floats:
    """By claim. Those on a date that is neither its task's first nor its last add up to 1."""
    steps = np.diff(ballot.question, prepend=-1, append=-1) == 0
    return ((steps[:-1] & steps[1:]) / np.bincount(ballot.candidate))[ballot.candidate]


def _rivals(ballot: Ballot, chances: Floats) -> float:
    """One over the chance that two wrong answers to a task are the same, whichever answer is right."""
    count = np.bincount(ballot.candidate)
    n_votes, same = np.bincount(ballot.question, count), np.bincount(ballot.question, count * (count - 1))
    wrong = n_votes[ballot.question] - count
    pairs = chances @ (wrong * (wrong - 1))
    alike = chances @ (same[ballot.question] - count * (count - 1))
    return float((pairs + 4 * USUAL_RIVALS) / (alike + 4))


def _fit(ballot: Ballot, dates: np.ndarray, scores: Floats) -> Fit:
    """Of several dates that tie, the middle one wins."""
    leaders = np.flatnonzero(ballot.leaders(scores))
    count = np.bincount(ballot.question[leaders])
    chosen = leaders[count.cumsum() - count + (count - 1) // 2]
    return Fit(dates[ballot.answer[chosen]], scores[chosen], count > 1)
