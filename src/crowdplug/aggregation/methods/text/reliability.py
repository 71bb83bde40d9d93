"""How often each worker gets a word wrong, going by a weighted vote in every slot."""

import numpy as np

from ...._core.arrays import Floats, Mask
from ...workers.voters import GOLD_WEIGHT, Voters
from .alignment import NOTHING, Slots, Texts

ROUNDS = 3
USUAL_ERROR = 0.1
WORKER_PRIOR, VOTE_PRIOR = 15, 10
"""Imagined words that pull a worker's error rate towards the crowd's, and a vote's towards its worker's."""
SHARED_ERROR = 0.15
"""The share of the crowd's error rate that is added to everybody's, so that nobody outvotes all others."""
TEMPERING = 0.35
"""People mishear alike, so their weights are worth only this much as log odds."""


class Reliability:
    """The weight of a vote is minus the log of its error rate.

    Attributes
    ----------
    error : (workers,)
        The share of words that they get wrong, on a task of usual difficulty.
    weight, weight_here, precision, precision_here, count : (texts,)
        Sums over the text's votes: of their weights, of one over their error rates, and of the chance that
        they are opinions. Those "here" go by how the vote did on this task as well.
    chances : (candidates,)
    """

    def __init__(self, voters: Voters, texts: Texts, slots: Slots, shown: np.ndarray | None) -> None:
        self._voters, self._texts, self._slots = voters, texts, slots
        self._is_checked = (np.bincount(voters.task)[voters.task] > 1) & ~voters.is_gold
        trust = np.ones(len(voters.task)) if shown is None else self._read(voters.label == shown[voters.task])
        trust[voters.is_gold] = GOLD_WEIGHT
        self.count = np.bincount(texts.of_vote, trust).astype(np.float64)
        self.weight = self.count * -np.log(USUAL_ERROR)
        for _ in range(ROUNDS):
            usual, here = self._error_rates(slots.shares(slots.totals(self.weight)))
            self.weight = self._by_text(-trust * np.log(usual))
        self.weight_here = self._by_text(-trust * np.log(here))
        self.precision, self.precision_here = (
            self._by_text(trust * (1 - usual) / usual),
            self._by_text(trust / here),
        )
        self.count = self._by_text(trust * np.minimum(2 * (1 - usual), 1))
        self.chances = slots.shares(TEMPERING * slots.totals(self.weight))

    def _by_text(self, values: Floats) -> Floats:
        return np.bincount(self._texts.of_vote, values).astype(np.float64)

    def _error_rates(self, chances: Floats) -> tuple[Floats, Floats]:
        """By vote: its worker's, and its own."""
        voters, slots, of_vote = self._voters, self._slots, self._texts.of_vote
        wrong = (slots.by_text(1 - chances[slots.candidate]) + slots.strays)[of_vote] * self._is_checked
        length = np.bincount(slots.task[slots.slot], chances * (slots.word != NOTHING))[voters.task]
        length = np.maximum(length, 1) * self._is_checked
        wrong = np.minimum(wrong, length)
        crowd = (wrong.sum() + VOTE_PRIOR * USUAL_ERROR) / (length.sum() + VOTE_PRIOR)

        def excess(group: np.ndarray, expected: Floats, size: int = 0) -> Floats:
            """The group's errors over those expected of it."""
            prior = WORKER_PRIOR * crowd
            return (np.bincount(group, wrong, size) + prior) / (np.bincount(group, expected, size) + prior)

        # Whoever was dealt the hard tasks is not the worse for it.
        first = crowd * excess(voters.worker, crowd * length)
        difficulty = excess(voters.task, first[voters.worker] * length)[voters.task]
        self.error = np.minimum(
            crowd * excess(voters.worker, crowd * difficulty * length, voters.n_workers), 1
        )
        usual = self.error[voters.worker]
        here = (wrong + VOTE_PRIOR * usual) / (length + VOTE_PRIOR)
        return np.minimum(usual + SHARED_ERROR * crowd, 0.95), np.minimum(here + SHARED_ERROR * crowd, 0.95)

    def _read(self, untouched: Mask) -> Floats:
        """By vote, the chance that it is an opinion, and not the given text submitted unread.

        That goes by how often its worker left a text alone in which two others made the same correction.
        """
        voters, texts, slots = self._voters, self._texts, self._slots
        edits = np.bincount(texts.of_vote, ~untouched).astype(np.float64)
        corrections = slots.totals(edits) * (slots.totals(texts.copies - edits) == 0)
        needs_edit = np.bincount(slots.task[slots.slot], corrections > 1)[voters.task] > 0
        missed = np.bincount(voters.worker, untouched & needs_edit)
        made = np.bincount(
            voters.worker, ~untouched & (np.bincount(voters.task, ~untouched)[voters.task] > 2)
        )
        usual = (missed.sum() + 1) / (missed.sum() + made.sum() + 10)
        idle = (missed + usual) / (missed + made + 1)
        return np.where(untouched, 1 - idle[voters.worker], 1.0)
