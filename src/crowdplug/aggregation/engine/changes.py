"""Finding the workers who got worse, and when. It takes no fit: only how votes on one task agree."""

from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from ..._core.arrays import Counts, Floats, Mask
from ...votes import Votes

Times = NDArray[np.datetime64]

FEWEST_VOTES = 20
"""On each side of a change."""
OWN_FALL = 3.0
"""In standard errors, at the date that makes the most of it."""
ALONE, IN_COMPANY = 2.2, 3.2
"""The standard errors by which a fall must exceed the others'. Where many fell, hard tasks are likelier."""
COMPANY = 0.3
"""The share of the other workers that counts as many."""
LEAST_FALL = 0.25
"""The share of a worker's agreement beyond chance that must be gone."""
TOLERANCE = 1.25
"""Hard tasks may cost one worker this many times what they cost the others."""
HUMAN_PACE = 100_000
"""Microseconds. Nobody gives two votes in less."""
NEARBY = (-2, -1, 1, 2)
"""The places, among a partner's votes, of those that show how the partner was doing."""
CHANCE_PAIRS = 500
MAX_CELLS = 2**24
"""The largest table of tasks x classes in which votes are counted, rather than compared in pairs."""


def dated(votes: Votes) -> Counts:
    """The rows whose times are evidence, by worker and then by time.

    An import stamps its votes in a rush, in the order of a file. Equal times are only a coarse clock.
    """
    if votes.times is None:
        return np.empty(0, np.int64)
    small = np.min_scalar_type(votes.n_workers)  # a stable sort of small integers takes linear time
    clock, ends = votes.times.astype("datetime64[us]", copy=False).view(np.int64), votes.per_worker.cumsum()
    rows = np.argsort(clock)
    rows = rows[np.argsort(votes.worker.astype(small)[rows], kind="stable")]
    clock = clock[rows]
    gap, rushed = np.diff(clock), np.zeros(len(rows) + 1, bool)
    rushed[1:-1] = (gap > 0) & (gap < HUMAN_PACE)
    rushed[ends] = False
    unusable = rushed[1:] | rushed[:-1] | np.isnat(clock.view("datetime64[us]"))
    return rows[~unusable] if unusable.any() else rows


def worse_since(votes: Votes) -> Times:
    """By worker, the time of their first vote after a turn for the worse, or NaT.

    They must agree less with the others than they did, and by more than the others' agreement with each other
    accounts for. Harder tasks, or a colleague who slips, lower both.
    """
    since = np.full(votes.n_workers, np.datetime64("NaT", "us"))
    if votes.times is None or votes.per_worker.max(initial=0) < 2 * FEWEST_VOTES:
        return since
    rows = dated(votes)
    if votes.per_task.min() < 2:
        rows = rows[(votes.per_task > 1)[votes.task[rows]]]
    count = votes.per_worker if len(rows) == len(votes) else np.bincount(votes.worker[rows])
    if not len(workers := np.flatnonzero(count >= 2 * FEWEST_VOTES)):
        return since
    compared = _Comparisons(votes, rows)
    rows, count = rows[np.repeat(count >= 2 * FEWEST_VOTES, count)], count[workers]
    own, times, starts = compared.own[rows], votes.times[rows], count.cumsum() - count
    cuts = _steepest_falls(own, times, starts, count)
    fell = np.flatnonzero(_is_more_than_luck(own, starts, cuts, count))
    needed = IN_COMPANY if len(fell) - 1 > COMPANY * (len(workers) - 1) else ALONE
    for worker, start, cut, n in zip(workers[fell], starts[fell], cuts[fell], count[fell], strict=True):
        theirs, others = own[start : start + n], compared.others(rows[start : start + n])
        if _fall_beyond_others(theirs - compared.chance, others - compared.chance, cut) > needed:
            since[worker] = times[start + cut]
    return since


def _steepest_falls(agreement: Floats, times: Times, starts: Counts, count: Counts) -> Counts:
    """By worker, how many of their votes came before their clearest fall; 0 if there is none."""
    lead = np.cumsum(agreement - np.repeat(np.add.reduceat(agreement, starts) / count, count))
    before = np.arange(1.0, len(agreement) + 1) - np.repeat(starts, count)
    after = np.repeat(count, count) - before
    allowed = (before >= FEWEST_VOTES) & (after >= FEWEST_VOTES) & (lead > 1e-6)
    allowed[:-1] &= times[1:] > times[:-1]
    scores = allowed * lead**2 / np.maximum(before * after, 1)
    best = np.maximum.reduceat(scores, starts)
    places = np.flatnonzero(scores == np.repeat(np.where(best > 0, best, -1), count))
    cuts = np.zeros(len(starts), np.int64)
    np.maximum.at(cuts, np.searchsorted(starts, places, "right") - 1, before[places].astype(np.int64))
    return cuts


def _is_more_than_luck(agreement: Floats, starts: Counts, cuts: Counts, count: Counts) -> Mask:
    """By the binomial deviance, which holds for a careful worker's rare slips where a normal curve won't."""
    first = np.maximum(cuts, 1)
    edges, sizes = np.column_stack([starts, starts + first]).ravel(), np.stack([first, count - first])
    sums, squares = (np.add.reduceat(each, edges).reshape(-1, 2).T for each in (agreement, agreement**2))
    means, mean = np.clip(sums / sizes, 0, 1), np.clip(sums.sum(axis=0) / count, 1e-9, 1 - 1e-9)
    surprise = scipy.special.rel_entr(means, mean) + scipy.special.rel_entr(1 - means, 1 - mean)
    dispersion = (squares - sums * means).sum(axis=0) / (count * mean * (1 - mean))
    return (cuts > 0) & (2 * (sizes * surprise).sum(axis=0) > OWN_FALL**2 * dispersion)


def _fall_beyond_others(own: Floats, others: Floats, cut: int) -> float:
    """In standard errors, or 0 for a fall too small to matter.

    Beyond chance, a steady worker's agreement keeps its ratio to the others' however hard the tasks are.
    """
    known = ~np.isnan(others)
    own, others, cut = own[known], others[known], int(known[:cut].sum())
    if min(cut, len(own) - cut) < FEWEST_VOTES or own[:cut].mean() <= 0:
        return 0.0
    ratio = float(np.clip(own.mean() / max(others.mean(), 1e-9), 0.5, 2))
    fall, their_fall = (each[:cut].mean() - each[cut:].mean() for each in (own, ratio * others))
    unexplained = fall - their_fall * (TOLERANCE if their_fall > 0 else 1)
    error = np.std(own - ratio * others) * np.sqrt(1 / cut + 1 / (len(own) - cut))
    matters = min(fall, unexplained) > LEAST_FALL * own[:cut].mean()
    return float(matters * unexplained / max(error, 1e-9))


class _Comparisons:
    """By vote, from 0 to 1: `own` is how well it agrees with the rest of its task."""

    def __init__(self, votes: Votes, in_order: Counts) -> None:
        self.votes, self._in_order = votes, in_order
        self._unit: float | None = None
        self._n_votes = votes.per_task[votes.task]
        countable = votes.kind.categorical and votes.n_tasks * votes.n_classes <= MAX_CELLS
        self._sums, self._pairs = self._with_all() if countable else self._with_two()
        self.own = self._sums / np.maximum(self._pairs, 1)
        self._totals = np.bincount(votes.task, self._sums) / 2

    def _with_all(self) -> tuple[Floats, Counts]:
        cell = self.votes.task * np.int64(self.votes.n_classes) + self.votes.label
        return np.bincount(cell)[cell] - 1.0, self._n_votes - 1

    def _with_two(self) -> tuple[Floats, Counts]:
        """Every pair would take quadratic time. Who meets whom differs from task to task."""
        votes, rows = self.votes, np.flatnonzero(self._n_votes > 1)
        n, task = self._n_votes[rows], votes.task[rows]
        step = 1 + np.random.default_rng(0).integers(2**31, size=votes.n_tasks)[task] % (n - 1)
        partner = votes.starts[task] + (rows - votes.starts[task] + step) % n
        alike = self._similarities(rows, partner)
        sums = np.bincount(np.concatenate([rows, partner]), np.tile(alike, 2), len(votes))
        return sums.astype(np.float64), np.full(len(votes), 2)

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
        n = self._n_votes[rows]
        rest = self._totals[self.votes.task[rows]] - self._sums[rows]
        found = rest / np.where(n > 2, self._pairs[rows] * (n / 2 - 1), np.nan)
        if (n == 2).any():
            found[n == 2] = self._with_third_parties[self._partner(rows[n == 2])]
        return found

    def _partner(self, rows: Counts) -> Counts:
        """The other vote of a task with two."""
        return 2 * self.votes.starts[self.votes.task[rows]] + 1 - rows

    @cached_property
    def _with_third_parties(self) -> Floats:
        """For a vote with one partner: how its worker agreed with other partners just before and after."""
        votes, rows = self.votes, self._in_order[self._n_votes[self._in_order] == 2]
        worker, partner, own = votes.worker[rows], votes.worker[self._partner(rows)], self.own[rows]
        total, count = np.zeros((2, len(rows)))
        for shift in NEARBY:
            usable = (np.roll(worker, shift) == worker) & (np.roll(partner, shift) != partner)
            total += usable * np.roll(own, shift)
            count += usable
        found = np.full(len(votes), np.nan)
        found[rows] = total / np.where(count > 0, count, np.nan)
        return found
