"""How each vote agrees with the rest of its task, and how the rest agree without it."""

from functools import cached_property

import numpy as np

from ..._core.arrays import Counts, Floats
from ..._core.records import alike_votes
from ...votes import Votes

NEARBY = (-2, -1, 1, 2)
"""The places, among a partner's votes, of those that show how the partner was doing."""
CHANCE_PAIRS = 500


class Peers:
    """Agreement runs from 0 to 1. `own` is each vote's, and NaN for a lone one.

    `dated` are the rows whose times are evidence, earliest first.
    """

    def __init__(self, votes: Votes, dated: Counts) -> None:
        self.votes, self._dated = votes, dated
        self._unit: float | None = None
        n = votes.per_task
        # By task, the number of votes that each is compared with.
        self._compared = np.where(n > 1, n - 1 if votes.kind.categorical else 2, np.nan)
        self._sums = self._with_all() if votes.kind.categorical else self._with_two()
        self.own: Floats = self._sums / np.repeat(self._compared, n)

    def _with_all(self) -> np.ndarray:
        return alike_votes(self.votes.starts, self.votes.label, self.votes.n_classes)

    def _with_two(self) -> np.ndarray:
        """Every pair would take quadratic time. Who meets whom differs from task to task."""
        votes = self.votes
        rows = np.flatnonzero((votes.per_task > 1)[votes.task])
        task = votes.task[rows]
        n, first = votes.per_task[task], votes.starts[task]
        step = 1 + np.random.default_rng(0).integers(2**31, size=votes.n_tasks)[task] % (n - 1)
        partner = first + (rows - first + step) % n
        alike = self._similarities(rows, partner)
        return np.bincount(np.concatenate([rows, partner]), np.tile(alike, 2), len(votes))

    def _similarities(self, first: Counts, second: Counts) -> Floats:
        """A gap between numbers counts as half a match if it is typical of two votes on one task."""
        kind, label = self.votes.kind, self.votes.label
        distances = kind.distances(label[first], label[second])
        if not kind.numeric:
            return 1 - distances
        if self._unit is None:
            self._unit = float(np.median(distances[distances > 0])) if distances.any() else 1.0
        return self._unit / (self._unit + distances)

    @cached_property
    def chance(self) -> float:
        """How well any two votes agree."""
        if self.votes.kind.categorical:
            return float(((np.bincount(self.votes.label) / len(self.votes)) ** 2).sum())
        pairs = np.random.default_rng(0).integers(len(self.votes), size=(2, CHANCE_PAIRS))
        return float(self._similarities(*pairs).mean())

    def others(self, rows: Counts) -> Floats:
        """How well the others agree without each of these votes; NaN where nothing shows it."""
        task = self.votes.task[rows]
        n, totals = self.votes.per_task[task], np.bincount(self.votes.task, self._sums) / 2
        found = (totals[task] - self._sums[rows]) / np.where(
            n > 2, self._compared[task] * (n / 2 - 1), np.nan
        )
        if (n == 2).any():
            found[n == 2] = self._with_third_parties()[self._partner(rows[n == 2])]
        return found

    def _partner(self, rows: Counts) -> Counts:
        """The other vote of a task with two."""
        return 2 * self.votes.starts[self.votes.task[rows]] + 1 - rows

    def _with_third_parties(self) -> Floats:
        """For a vote with one partner: how its worker agreed with other partners just before and after."""
        votes = self.votes
        rows = self._dated[(votes.per_task == 2)[votes.task[self._dated]]]
        rows = rows[np.argsort(votes.worker[rows], kind="stable")]
        worker, partner, own = votes.worker[rows], votes.worker[self._partner(rows)], self.own[rows]
        total, count = np.zeros((2, len(rows)))
        for shift in NEARBY:
            usable = (np.roll(worker, shift) == worker) & (np.roll(partner, shift) != partner)
            total += usable * np.roll(own, shift)
            count += usable
        found = np.full(len(votes), np.nan)
        found[rows] = total / np.where(count > 0, count, np.nan)
        return found
