"""Weighted votes on small questions that each have answers of their own, such as the pairs of an order.

A worker is right with one chance on all of them. Gold takes part as one more worker, who is never wrong.
"""

from typing import NamedTuple

import numpy as np

from ..._core.arrays import Counts, Floats, Mask
from ..._core.groups import sum_by
from ...votes import Votes

GOLD_WEIGHT = 1e4
CROWD_PRIOR = 6.0
"""Imagined answers that pull a worker's accuracy towards the crowd's."""
LEAST_WEIGHT = 0.02
"""Even a guesser breaks a tie, and nobody's answer counts against itself."""


class Voters(NamedTuple):
    """The votes and the gold, by task. The gold's worker is the last."""

    task: Counts
    worker: Counts
    label: np.ndarray
    n_workers: int

    @classmethod
    def of(cls, votes: Votes) -> "Voters":
        task = np.concatenate([votes.task, votes.gold.task], dtype=np.int64)
        worker = np.concatenate([votes.worker, np.full(len(votes.gold), votes.n_workers)], dtype=np.int64)
        label = np.concatenate([votes.label, votes.gold.label.astype(object)])
        order = np.argsort(task, kind="stable")
        return cls(task[order], worker[order], label[order], votes.n_workers + 1)

    @property
    def is_gold(self) -> Mask:
        return self.worker == self.n_workers - 1


class Ballot:
    """Claims, each that a question has some answer. A candidate is a question with one of its answers.

    Attributes
    ----------
    vote, worker, candidate : (claims,)
    question, answer : (candidates,)
        In rising order.
    rivals
        Among how many wrong answers a mistake falls.
    """

    def __init__(self, voters: Voters, vote: Counts, question: Counts, answer: Counts, rivals: float) -> None:
        size = int(answer.max(initial=0)) + 1
        keys, self.candidate = np.unique(question * size + answer, return_inverse=True)
        self.question, self.answer = np.divmod(keys, size)
        self.vote, self.worker, self.rivals = vote, voters.worker[vote], rivals
        self._n_workers = voters.n_workers
        self._starts = np.flatnonzero(np.diff(self.question, prepend=-1))
        self._sizes = np.diff(self._starts, append=len(keys))
        self._is_checked = (np.bincount(question)[question] > 1) & ~voters.is_gold[vote]
        # The claims of one vote are far from independent, so together they count as their root.
        self._worth = self._is_checked / np.sqrt(np.bincount(vote)[vote])

    def totals(self, weight: Floats | Mask) -> Floats:
        """By candidate, from a weight for each claim. Rounding keeps a tie a tie in any order of adding."""
        return sum_by(self.candidate, weight, len(self.question)).round(9)

    def chances(self, weight: Floats) -> Floats:
        """By candidate. Some chance is left for the answers that nobody gave."""
        totals = self.totals(weight)
        best = np.maximum.reduceat(totals, self._starts)
        odds = np.exp(totals - best.repeat(self._sizes))
        unseen = np.maximum(self.rivals + 1 - self._sizes, 0) * np.exp(-best)
        return odds / (np.add.reduceat(odds, self._starts) + unseen).repeat(self._sizes)

    def leaders(self, scores: Floats) -> Mask:
        """The candidates that no other for their question beats."""
        return scores == np.maximum.reduceat(scores, self._starts).repeat(self._sizes)

    def accuracy(self, chances: Floats, trust: Floats | float = 1.0) -> Floats:
        """By worker, on the questions that somebody else answered too."""
        worth = self._worth * trust
        tried = np.bincount(self.worker, worth, self._n_workers)
        right = np.bincount(self.worker, worth * chances[self.candidate], self._n_workers)
        crowd = (right.sum() + 1.6) / (tried.sum() + 2)
        return (right + CROWD_PRIOR * crowd) / (tried + CROWD_PRIOR)

    def weights(self, accuracy: Floats) -> Floats:
        """By worker: the log of how much likelier their answer is to be the right one than a given other."""
        weights = np.maximum(np.log(accuracy * self.rivals / (1 - accuracy)), LEAST_WEIGHT)
        weights[-1] = GOLD_WEIGHT
        return weights

    def first_accuracy(self) -> Floats:
        return np.full(self._n_workers, 0.8)

    def improved(self, accuracy: Floats, trust: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """One round: the candidates' chances, and the workers' accuracy by them. `trust` is by claim."""
        chances = self.chances(self.weights(accuracy)[self.worker] * trust)
        return chances, self.accuracy(chances, trust)
