"""Where one person marks a long segment, another marks its pieces. Votes must agree on that to be matched."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...._core.arrays import Counts, Floats
from ....votes import Votes

REACHES = 1.5, 0.25
"""A segment bridges a break if it goes on for this many tolerances, or half a piece, on both sides.

A break that nearly all make needs only be in roughly one place. One that is in dispute must be so closely.
"""


class Breaks(NamedTuple):
    """The spaces between a vote's successive segments of one class. `left` is the segment before."""

    left: Counts
    start: Floats
    end: Floats
    before: Floats
    after: Floats


def with_same_breaks(votes: Votes, tolerance: float) -> Votes:
    """The votes, joined over the breaks that more voters bridge than make, and split at the others."""
    code = {name: code for code, name in enumerate(votes.classes)}
    rows = [
        (vote, code[name], start, end)
        for vote, label in enumerate(votes.label)
        for start, end, name in label
        if start < end
    ]
    table = np.array(sorted(rows), np.float64).reshape(-1, 4)
    (vote, label), (start, end) = table[:, :2].T.astype(np.int64), table[:, 2:].T
    track = votes.task[vote].astype(np.int64) * votes.n_classes + label

    owner = vote * votes.n_classes + label
    breaks, close = (_breaks(owner, start, end, tolerance, reach) for reach in REACHES)
    breaking, bridging = _count(breaks, track, start, end)
    lead = np.subtract(*_count(close, track, start, end))
    is_long = breaks.end - breaks.start > tolerance
    stands = (breaking > 2 * bridging) | (lead > 0) | ((lead == 0) & is_long)

    changed: dict[int, list[tuple[float, float]]] = {}
    contested = Breaks(*(column[stands & (bridging > 0)] for column in breaks))
    cuts = _typical(contested, track[contested.left])
    keys = track[cuts.left] + 1j * cuts.before
    first, last = np.searchsorted(keys, track + 1j * start), np.searchsorted(keys, track + 1j * end)
    for row in np.flatnonzero(last > first).tolist():
        own = first[row] + np.flatnonzero(cuts.after[first[row] : last[row]] <= end[row])
        changed[row] = list(zip([start[row], *cuts.end[own]], [*cuts.start[own], end[row]], strict=True))
    joined = set(breaks.left[~stands].tolist())

    labels = votes.label.copy()
    for each in np.unique(vote[[*changed, *joined]]).tolist():
        segments = [segment for segment in labels[each] if segment[0] == segment[1]]
        for row in range(*np.searchsorted(vote, [each, each + 1])):
            (begin, finish), *rest = changed.get(row, [(start[row], end[row])])
            begin = segments.pop()[0] if row - 1 in joined else begin
            segments += [(*piece, votes.classes[label[row]]) for piece in [(begin, finish), *rest]]
        labels[each] = votes.kind.read([segment for segment in segments if segment[0] <= segment[1]])
    return replace(votes, label=labels)


def _breaks(owner: Counts, start: Floats, end: Floats, tolerance: float, how_far: float) -> Breaks:
    """Pieces may overlap by a slip of the hand. Those that overlap further are separate things."""
    half = (end - start) / 2
    reach, slip = (
        np.minimum(how_far * tolerance, half),
        np.minimum(tolerance, np.minimum(half[:-1], half[1:])),
    )
    left = np.flatnonzero((owner[:-1] == owner[1:]) & (start[1:] > end[:-1] - slip))
    low, high = np.minimum(end[left], start[left + 1]), np.maximum(end[left], start[left + 1])
    return Breaks(left, low, high, low - reach[left], high + reach[left + 1])


def _count(breaks: Breaks, track: Counts, start: Floats, end: Floats) -> tuple[Counts, Counts]:
    """For each break, how many segments of its track end or start there, and how many run through it."""
    # Complex numbers sort by their real part first, which keeps the tracks apart.
    before, after = (track[breaks.left] + 1j * time for time in (breaks.before, breaks.after))
    starts, ends = np.sort(track + 1j * start), np.sort(track + 1j * end)
    started, ended = np.searchsorted(starts, before, "right"), np.searchsorted(ends, before, "right")
    starting, ending = np.searchsorted(starts, after) - started, np.searchsorted(ends, after) - ended
    return np.maximum(starting, ending), np.maximum(started - ended - ending, 0)


def _typical(breaks: Breaks, track: Counts) -> Breaks:
    """One break for each run of those that several voters made at one place, in order of track and time."""
    middle = (breaks.start + breaks.end) / 2
    order = np.lexsort((breaks.end, middle, track))
    is_new = (track[order][1:] != track[order][:-1]) | (middle[order][1:] > breaks.after[order][:-1])
    firsts = np.flatnonzero(np.concatenate([[True], is_new])[: len(order)])
    chosen = order[firsts + np.diff(firsts, append=len(order)) // 2]
    chosen = chosen[np.lexsort((breaks.before[chosen], track[chosen]))]
    return Breaks(*(column[chosen] for column in breaks))
