"""Finding the workers who got worse, and when. It takes no fit: only how votes on one task agree."""

import numpy as np
import scipy
from numpy.typing import NDArray

from ..._core.arrays import Counts, Floats, Mask
from ..._core.changes import steepest_falls, unrushed
from ...votes import Votes
from .peers import Peers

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


def dated(votes: Votes) -> Counts:
    """The rows whose times are evidence, earliest first.

    An import stamps its votes in a rush, in the order of a file. Equal times are only a coarse clock.
    """
    if votes.times is None:
        return np.empty(0, np.int64)
    clock = _clock(votes.times)
    # Tasks are mostly done in the order of their ids, and only the stable sort gains from that.
    glimpse = clock[::64]
    in_order = np.count_nonzero(glimpse[1:] < glimpse[:-1]) < len(glimpse) / 100
    order = np.argsort(clock, kind="stable" if in_order else None)
    return unrushed(order, clock, votes.worker, votes.n_workers, HUMAN_PACE)


def worse_since(votes: Votes) -> Times:
    """By worker, the time of their first vote after a turn for the worse, or NaT.

    They must agree less with the others than they did, and by more than the others' agreement with each other
    accounts for. Harder tasks, or a colleague who slips, lower both.
    """
    since = np.full(votes.n_workers, np.datetime64("NaT", "us"))
    if votes.times is None or votes.per_worker.max(initial=0) < 2 * FEWEST_VOTES:
        return since
    if len(rows := dated(votes)) < 2 * FEWEST_VOTES:
        return since
    peers, clock = Peers(votes, rows), _clock(votes.times)
    cuts, whole, before = steepest_falls(rows, clock, votes.worker, peers.own, votes.n_workers, FEWEST_VOTES)
    if not (fell := _is_more_than_luck(whole, before)).any():
        return since
    n_judged = np.count_nonzero(whole[:, 0] >= 2 * FEWEST_VOTES)
    needed = IN_COMPANY if fell.sum() - 1 > COMPANY * (n_judged - 1) else ALONE
    suspect = rows[fell[votes.worker[rows]]]
    suspect = suspect[np.argsort(votes.worker[suspect], kind="stable")]
    others = peers.others(suspect)
    suspect, others = suspect[~np.isnan(others)], others[~np.isnan(others)] - peers.chance
    own, edges = (
        peers.own[suspect] - peers.chance,
        np.searchsorted(votes.worker[suspect], range(len(fell) + 1)),
    )
    for worker in np.flatnonzero(fell):
        theirs = slice(edges[worker], edges[worker + 1])
        cut = int(np.searchsorted(clock[suspect[theirs]], cuts[worker]))
        if _fall_beyond_others(own[theirs], others[theirs], cut) > needed:
            since[worker] = np.datetime64(int(cuts[worker]), "us")
    return since


def _clock(times: Times) -> Counts:
    return times.astype("datetime64[us]", copy=False).view(np.int64)


def _is_more_than_luck(whole: Floats, before: Floats) -> Mask:
    """By the binomial deviance, which holds for a careful worker's rare slips where a normal curve won't."""
    has_cut = before[:, 0] > 0
    (count, total, squares), (first, first_total) = whole[has_cut].T, before[has_cut].T
    sizes, sums = np.stack([first, count - first]), np.stack([first_total, total - first_total])
    means, mean = np.clip(sums / sizes, 0, 1), total / count
    surprise = scipy.special.rel_entr(means, mean) + scipy.special.rel_entr(1 - means, 1 - mean)
    dispersion = (squares - (sums * means).sum(axis=0)) / (count * mean * (1 - mean))
    fell = np.zeros(len(whole), bool)
    fell[has_cut] = 2 * (sizes * surprise).sum(axis=0) > OWN_FALL**2 * dispersion
    return fell


def _fall_beyond_others(own: Floats, others: Floats, cut: int) -> float:
    """In standard errors, or 0 for a fall too small to matter.

    Beyond chance, a steady worker's agreement keeps its ratio to the others' however hard the tasks are.
    """
    if min(cut, len(own) - cut) < FEWEST_VOTES or own[:cut].mean() <= 0:
        return 0.0
    ratio = float(np.clip(own.mean() / max(others.mean(), 1e-9), 0.5, 2))
    fall, their_fall = (each[:cut].mean() - each[cut:].mean() for each in (own, ratio * others))
    unexplained = fall - their_fall * (TOLERANCE if their_fall > 0 else 1)
    error = np.std(own - ratio * others) * np.sqrt(1 / cut + 1 / (len(own) - cut))
    matters = min(fall, unexplained) > LEAST_FALL * own[:cut].mean()
    return float(matters * unexplained / max(error, 1e-9))
