"""How far the people's own votes settle a class, which the models must be measured through."""

import numpy as np
import scipy

from ..._core.arrays import Floats
from ...votes import Votes

ROUNDS = 60
HONEST = 4.0
"""Imagined votes that were known. People whom nobody checks are thus taken at their word."""
LIKE_THE_CROWD = 8.0
"""Imagined votes that pull a person's record towards the crowd's."""
LIKE_THE_SIMPLE = 20.0
"""Imagined votes on each class that pull a person's confusion matrix towards knowing or guessing."""
TABLE_ROUNDS, MOST_CELLS = 10, 1_000_000
SUREST = 0.999
RULED_OUT = -50.0
"""The log likelihood of a class that gold contradicts."""


class People:
    """Each person either knows a task's class, or guesses by their own habit."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.knowing = np.full(votes.n_workers, 0.7)
        self.habits = np.full((votes.n_workers, votes.n_classes), 1 / votes.n_classes)
        self.shares = np.ones(votes.n_classes)
        self.confusions: Floats | None = None

    def evidence(self) -> Floats:
        """Tasks x classes: the log likelihood of the votes and gold, up to a constant for each task."""
        votes = self.votes
        cell = votes.task * np.int64(votes.n_classes) + votes.label
        sums = np.bincount(cell, np.log1p(self._odds.ravel()[votes.cell]), votes.n_tasks * votes.n_classes)
        return self._with_gold(sums.astype(np.float64).reshape(votes.n_tasks, votes.n_classes))

    def best_evidence(self, beliefs: Floats) -> Floats:
        """The same by a confusion matrix for each person, if those explain the votes better than luck would.

        They do where people use a scale in their own ways. `beliefs` are the method's, to start from.
        """
        votes, size = self.votes, self.votes.n_classes
        if votes.n_workers * size**2 > MOST_CELLS or not votes.informative.any():
            return self.evidence()
        given = scipy.sparse.csr_array(
            (np.ones(len(votes)), votes.cell, votes.starts), (votes.n_tasks, self.habits.size)
        )

        def explained(tables: Floats, shares: Floats) -> tuple[Floats, Floats]:
            """From workers x answers x true classes: the evidence, and that with the classes' shares."""
            logs = self._with_gold(given @ np.log(tables).reshape(-1, size))
            return logs, (logs + np.log(shares / shares.sum()))[votes.informative]

        knowing, checked = self.knowing[:, None], given[np.flatnonzero(votes.informative)]
        simple = knowing[:, :, None] * np.eye(size) + ((1 - knowing) * self.habits)[:, :, None]
        beliefs = beliefs[votes.informative]
        for _ in range(TABLE_ROUNDS):
            counts = (checked.T @ beliefs).reshape(simple.shape) + LIKE_THE_SIMPLE * simple
            tables = counts / counts.sum(axis=1, keepdims=True)
            logs, joint = explained(tables, beliefs.sum(axis=0) + 1)
            beliefs = scipy.special.softmax(joint, axis=1)
        gain = np.sum(
            scipy.special.logsumexp([joint, explained(simple, self.shares)[1]], axis=2) * [[1], [-1]]
        )
        n_free = min(votes.n_workers * size * (size - 2), checked.nnz / 10)
        if gain <= max(n_free, 2) / 2:
            return self.evidence()
        self.confusions = np.average(tables, 0, votes.per_worker)
        return logs

    def next_vote(self, beliefs: Floats) -> Floats:
        """Tasks x classes: what one more person would likely say. Without confusions, that is the truth."""
        return beliefs if self.confusions is None else beliefs @ self.confusions.T

    def _with_gold(self, logs: Floats) -> Floats:
        gold = self.votes.gold
        known = logs[gold.task, gold.label]
        logs[gold.task] = known[:, None] + RULED_OUT
        logs[gold.task, gold.label] = known
        return logs

    def learn_from_each_other(self) -> None:
        """The models have no say in this, or people would be blamed for the errors that models share."""
        votes, checked = self.votes, self.votes.informative[self.votes.task]
        for _ in range(ROUNDS):
            beliefs = scipy.special.softmax(self.evidence() + np.log(self.shares), axis=1)
            self.shares, before = beliefs[votes.informative].sum(axis=0) + 1, self.knowing
            self.knowing, self.habits = self._records(beliefs, checked)
            if np.abs(self.knowing - before).max(initial=0) < 1e-4:
                break

    def take_credit(self, log_priors: Floats) -> None:
        """The models can show people to be better than they look to each other, but never worse.

        People look worse than they are if they were asked for a second vote where the first seemed wrong.
        """
        least, everything = self.knowing, np.ones(len(self.votes), bool)
        for _ in range(ROUNDS // 4):
            beliefs = scipy.special.softmax(self.evidence() + log_priors, axis=1)
            self.knowing = np.maximum(self._records(beliefs, everything)[0], least)

    @property
    def _odds(self) -> Floats:
        """Workers x classes: that an answer which is right was known rather than guessed."""
        knowing = self.knowing[:, None]
        return knowing / ((1 - knowing) * self.habits)

    def _records(self, beliefs: Floats, counted: np.ndarray) -> tuple[Floats, Floats]:
        votes = self.votes
        odds = self._odds.ravel()[votes.cell]
        knew = counted * beliefs[votes.task, votes.label] * odds / (1 + odds)
        known, given = (np.bincount(votes.worker, x, votes.n_workers) for x in (knew, counted))
        crowd = (known.sum() + HONEST) / (given.sum() + HONEST)
        knowing = np.minimum((known + LIKE_THE_CROWD * crowd) / (given + LIKE_THE_CROWD), SUREST)
        guesses = np.bincount(votes.cell, counted - knew, self.habits.size).reshape(self.habits.shape)
        usual = guesses.sum(axis=0) + LIKE_THE_CROWD
        guesses = guesses + LIKE_THE_CROWD * usual / usual.sum()
        return knowing, guesses / guesses.sum(axis=1, keepdims=True)
