"""Orders: a weighted vote on each item's bucket and on each pair of items, and the plain mean of places."""

import numpy as np

from ...._core.arrays import Counts, Floats, Mask
from ....errors import InputError
from ....votes import Votes
from ...engine.base import Aggregator
from ...engine.fit import Fit
from ...engine.runtime import Progress, Runtime
from ...families.ballots import Ballot
from .crowd import ROUNDS, Crowd
from .lists import Lists, Pairs

REACH = 12
"""Items further apart than this by their mean places are not compared, which keeps long lists cheap."""
PASSES = 2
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
        crowd = Crowd(lists, _untouched(votes, lists))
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
