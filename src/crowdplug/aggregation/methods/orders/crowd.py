"""Learning whom to believe about an order, and which untouched lists are opinions."""

import numpy as np

from ...._core.arrays import Counts, Floats, Mask
from ...families.ballots import Ballot
from .lists import Lists, Pairs

ROUNDS = 10
USUALLY_IDLE = 0.1
"""The share of lists that are submitted unread, before any vote is seen."""


class Crowd:
    """What is known of the workers so far.

    Attributes
    ----------
    on_pairs, on_buckets, idle : (workers,)
        Their accuracy, and the share of lists that they submit unread.
    read : (votes,)
        The chance that a vote is an opinion.
    shown_is_right
        The share of tasks whose list needs no change.
    omission
        How far leaving an item out says that it is worse: 1 in top-k lists, 0 if it was not shown.
    """

    def __init__(self, lists: Lists, untouched: Mask) -> None:
        self.lists, self.untouched, self.omission = lists, untouched, 0.5
        self.shown_is_right = 0.2
        self.on_pairs = self.on_buckets = lists.placing.first_accuracy()
        self.idle = np.full(lists.voters.n_workers, USUALLY_IDLE * untouched.any())
        self.read = np.where(untouched, 1 - USUALLY_IDLE, 1.0)

    def vote_weights(self) -> Floats:
        return self.lists.placing.weights(self.on_pairs)[self.lists.voters.worker] * self.read

    def buckets(self) -> tuple[Counts, Floats, Mask]:
        placing = self.lists.placing
        if len(self.lists.buckets) == 1:
            return self.lists.best_buckets(np.ones(len(placing.question)))
        return self.lists.best_buckets(placing.improved(self.on_buckets, self.read[placing.vote])[0])

    def learn(self, pairs: Pairs) -> Floats:
        """One round. Returns each pair's chance of being the right way round."""
        ballot, placing, trust = pairs.ballot, self.lists.placing, self._trust(pairs)
        chances, accuracy = ballot.improved(self.on_pairs, trust)
        odds = self._odds(ballot, chances, self.on_pairs, trust, pairs.adjacent)
        self.on_pairs = accuracy
        if len(self.lists.buckets) > 1:
            trust = self.read[placing.vote]
            placed, accuracy = placing.improved(self.on_buckets, trust)
            odds *= self._odds(placing, placed, self.on_buckets, trust, True)
            self.on_buckets = accuracy
        if self.untouched.any():
            self._learn_idleness(odds)
        if pairs.omitted.any():
            self._learn_omission(pairs)
        return pairs.ahead(chances)

    def neighbours(self, pairs: Pairs) -> tuple[Counts, Floats]:
        """Neighbours are harder to tell apart than other pairs, so accuracy is learnt again on them alone."""
        accuracy, trust = self.on_pairs, self._trust(pairs)
        for _ in range(ROUNDS):
            chances, accuracy = pairs.ballot.improved(accuracy, trust)
        return pairs.first, np.nan_to_num(pairs.ahead(chances), nan=0.5)

    def _trust(self, pairs: Pairs) -> Floats:
        return self.read[pairs.ballot.vote] * np.where(pairs.omitted, self.omission, 1)

    def _odds(
        self, ballot: Ballot, chances: Floats, accuracy: Floats, trust: Floats, among: Mask | bool
    ) -> Floats:
        """Four chances by untouched vote, each question taken alone: that it is right by luck, that it is
        right by the other votes, that its worker gives it then, and that they give it in any case."""
        rows = np.flatnonzero(self.untouched[ballot.vote] & among)
        worker, chance = ballot.worker[rows], chances[ballot.candidate[rows]]
        right = chance * np.exp(-ballot.weights(accuracy)[worker] * trust[rows])
        right = (right / (right + (1 - chance))).clip(1e-9, 1 - 1e-9)
        given = right * accuracy[worker] + (1 - right) * (1 - accuracy[worker]) / ballot.rivals
        parts = np.full(len(rows), 1 / (ballot.rivals + 1)), right, accuracy[worker], given
        return np.exp([np.bincount(ballot.vote[rows], np.log(part), len(self.read)) for part in parts])

    def _learn_idleness(self, odds: Floats) -> None:
        """An untouched list was read, unless its worker would hardly have left it so on reading."""
        voters = self.lists.voters
        by_luck, right, if_right, given = odds.clip(1e-200, 1 - 1e-9)
        boost = np.maximum(self.shown_is_right / (1 - self.shown_is_right) * (1 - by_luck) / by_luck, 1)
        whole = 1 + (boost - 1) * right
        given = (given + (boost - 1) * right * if_right) / whole
        idle = self.idle[voters.worker]
        submitted = idle + (1 - idle) * given
        unread = self.untouched * idle / submitted
        checked = (self.lists.n_votes[voters.task] > 1) & ~voters.is_gold
        found, tried = (np.bincount(voters.worker, x, voters.n_workers) for x in (checked * unread, checked))
        usual = (found.sum() + 2 * USUALLY_IDLE) / (tried.sum() + 2)
        self.idle, self.read = (found + 2 * usual) / (tried + 2), np.maximum(1 - unread, 1e-6)
        is_right = self.untouched * boost * right / whole * (idle + (1 - idle) * if_right) / submitted
        by_task = np.maximum.reduceat(is_right, self.lists.n_votes.cumsum() - self.lists.n_votes)
        self.shown_is_right = by_task[self.lists.n_votes > 1].sum() / ((self.lists.n_votes > 1).sum() + 2)

    def _learn_omission(self, pairs: Pairs) -> None:
        """It goes by how often those who ranked both items put the omitted one lower."""
        ballot = pairs.ballot
        ranked = ballot.totals(~pairs.omitted)
        support = ranked[ballot.candidate[pairs.omitted]].sum()
        total = np.bincount(ballot.question, ranked)[ballot.question[ballot.candidate[pairs.omitted]]].sum()
        self.omission = float(np.clip(2 * (2 * (support + 2) / (total + 2) - 1), 1e-3, 1))
