"""Orders: a weighted vote on each item's bucket and on each pair of items, and the plain mean of places."""

import numpy as np

from ...._core.arrays import Counts, Floats, Mask
from ....errors import InputError
from ....votes import Votes
from ...engine.base import Aggregator
from ...engine.fit import Fit
from ...engine.runtime import Progress, Runtime
from ...families.ballots import Ballot
from .lists import Lists, Pairs

REACH = 12
"""Items further apart than this by their mean places are not compared, which keeps long lists cheap."""
PASSES, ROUNDS = 2, 10
USUALLY_IDLE = 0.1
"""The share of lists that are submitted unread, before any vote is seen."""
ARBITRARY = 0.58
"""If two workers agree on fewer of the pairs in a bucket than this, they did not rank within buckets."""


class Borda(Aggregator):
    """Items by their mean place, each in its commonest bucket. Confidence is the votes' mean similarity."""

    name = "borda"
    kinds = ("orders",)
    probabilistic = False
    splits = False

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        lists = _lists(votes)
        bucket, _, torn = lists.best_buckets(lists.placing.totals(np.ones(len(lists.placing.vote))))
        line, means = lists.line_up(np.ones(len(lists.voters.task)), bucket, omission=1)
        near = lists.neighbours(line, bucket)
        torn[line[near[means[line[near]] == means[line[near + 1]]]]] = True
        labels = lists.labels(line, bucket)
        alike = np.bincount(votes.task, votes.kind.similarities(votes.label, labels[votes.task]))
        return Fit(labels, alike / votes.per_task, np.bincount(lists.task, torn) > 0)


class Orders(Aggregator):
    """Orders, by each worker's accuracy on pairs of items and their habit of leaving a list untouched.

    A vote is a list of items from best to worst, or of (bucket, item). `options` are the lists as shown.
    """

    name = "orders"
    kinds = ("orders",)
    splits = False

    def estimate(self, votes: Votes, runtime: Runtime) -> Fit:
        lists = _lists(votes)
        crowd = _Crowd(lists, _untouched(votes, lists))
        for number in range(PASSES):
            bucket = crowd.buckets()[0]
            line, _ = lists.line_up(crowd.vote_weights(), bucket, crowd.omission)
            pairs = lists.pairs(line, bucket, REACH)
            for step in range(ROUNDS):
                ahead = crowd.learn(pairs)
                runtime.report(Progress(self.name, 1, 1, number * ROUNDS + step + 1, PASSES * ROUNDS))
        bucket, chance, torn = crowd.buckets()
        line = np.lexsort((_places(line, pairs, ahead), bucket, lists.task))
        if lists.buckets == [None] or _agreement(pairs.ballot) >= ARBITRARY:
            near, ahead = crowd.neighbours(lists.pairs(line, bucket, 1))
            chance[line[near]] *= ahead
            torn[line[near]] |= np.isclose(ahead, 0.5, rtol=0, atol=1e-9)
        confidence = np.exp(np.bincount(lists.task, np.log(np.maximum(chance, 1e-300))))
        columns = {"weight": pairs.ballot.weights(crowd.on_pairs)[:-1]}
        if votes.options is not None:
            columns["unread_share"] = crowd.idle[:-1]
        tied = np.bincount(lists.task, torn) > 0
        return Fit(lists.labels(line, bucket), confidence, tied, worker_columns=columns)


class _Crowd:
    """What is known of the workers so far.

    Attributes
    ----------
    on_pairs, on_buckets, idle : (workers,)
        Their accuracy, and the share of lists that they submit unread.
    read : (votes,)
        The chance that a vote is an opinion.
    omission
        How far leaving an item out says that it is worse: 1 in top-k lists, 0 if it was not shown.
    """

    def __init__(self, lists: Lists, untouched: Mask) -> None:
        self.lists, self.untouched, self.omission = lists, untouched, 0.5
        self.on_pairs = self.on_buckets = lists.placing.first_accuracy()
        self.idle = np.full(lists.voters.n_workers, USUALLY_IDLE)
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
        expected = self._expected(ballot, chances, self.on_pairs, trust, pairs.adjacent)
        self.on_pairs = accuracy
        if len(self.lists.buckets) > 1:
            trust = self.read[placing.vote]
            placed, accuracy = placing.improved(self.on_buckets, trust)
            expected *= self._expected(placing, placed, self.on_buckets, trust, True)
            self.on_buckets = accuracy
        self._learn_idleness(expected)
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

    def _expected(
        self, ballot: Ballot, chances: Floats, accuracy: Floats, trust: Floats, among: Mask | bool
    ) -> Floats:
        """By untouched vote, the chance that its worker would give it on reading, by the other votes."""
        rows = np.flatnonzero(self.untouched[ballot.vote] & among)
        worker, chance = ballot.worker[rows], chances[ballot.candidate[rows]]
        without = chance * np.exp(-ballot.weights(accuracy)[worker] * trust[rows])
        without /= without + (1 - chance)
        given = without * accuracy[worker] + (1 - without) * (1 - accuracy[worker]) / ballot.rivals
        return np.exp(np.bincount(ballot.vote[rows], np.log(given), len(self.read)))

    def _learn_idleness(self, expected: Floats) -> None:
        voters = self.lists.voters
        idle = self.idle[voters.worker]
        unread = self.untouched * idle / (idle + (1 - idle) * expected)
        checked = (self.lists.n_votes[voters.task] > 1) & ~voters.is_gold
        found, tried = (np.bincount(voters.worker, x, voters.n_workers) for x in (checked * unread, checked))
        usual = (found.sum() + 2 * USUALLY_IDLE) / (tried.sum() + 2)
        self.idle, self.read = (found + 2 * usual) / (tried + 2), np.maximum(1 - unread, 1e-6)

    def _learn_omission(self, pairs: Pairs) -> None:
        """It goes by how often those who ranked both items put the omitted one lower."""
        ballot = pairs.ballot
        ranked = ballot.totals(~pairs.omitted)
        support = ranked[ballot.candidate[pairs.omitted]].sum()
        total = np.bincount(ballot.question, ranked)[ballot.question[ballot.candidate[pairs.omitted]]].sum()
        self.omission = float(np.clip(2 * (2 * (support + 2) / (total + 2) - 1), 1e-3, 1))


def _lists(votes: Votes) -> Lists:
    lists = Lists(votes)
    if None in lists.buckets and len(lists.buckets) > 1:
        raise InputError("Some orders have buckets and some have none. Give every item a bucket, or none.")
    return lists


def _untouched(votes: Votes, lists: Lists) -> Mask:
    voters = lists.voters
    if votes.options is None:
        return np.zeros(len(voters.task), bool)
    return (voters.label == votes.options[voters.task]) & ~voters.is_gold


def _places(line: Counts, pairs: Pairs, ahead: Floats) -> Floats:
    """By item, its place in the line, moved by the pairs that it wins and loses. Chances settle a circle."""
    swapped = np.nan_to_num((ahead < 0.5 - 1e-9) + (0.5 - ahead) / (4 * REACH))
    moves = np.bincount(pairs.first, swapped, len(line)) - np.bincount(pairs.second, swapped, len(line))
    places = np.empty(len(line))
    places[line] = np.arange(len(line)) + moves.round(6)
    return places


def _agreement(ballot: Ballot) -> float:
    """How often two claims on one question are the same."""
    count = np.bincount(ballot.candidate)
    total = np.bincount(ballot.question, count)
    return float((count @ (count - 1) + 8) / (total @ (total - 1) + 10))
