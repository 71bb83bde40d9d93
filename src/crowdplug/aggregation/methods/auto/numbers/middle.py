"""The vote in the middle of each task, and the slips that lie far from it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....._core.arrays import Counts, Floats, Mask
from ....._core.groups import starts_of
from ....._core.weighting import sort_answers
from .....votes import Votes
from .scale import Scale

TAIL = 4.0
"""The degrees of freedom of the Student's t that stands for the values of all tasks."""
CLEAR_ODDS = 10.0
FAR_VOTES = 8.0
"""A slip lies this many times as far from its task's middle vote as the median vote does."""
FAR_TASKS, FEW_TASKS = 4.0, 20
"""It may also be this many standard deviations of the tasks' values away, given enough tasks to tell."""


class Middle(NamedTuple):
    """By task: the median; the likelier of the two votes that it lies between; and whether that one is
    clearly better than the other, or too far from it for anything between them to be right."""

    median: Floats
    vote: Floats
    clear: Mask


def middle_of(votes: Votes, scale: Scale) -> Middle:
    """Of two votes, the likelier is the more usual value, from the worker who is less often at odds."""
    worker, label = sort_answers(votes.starts, votes.worker, votes.label)
    pair = votes.starts[:-1] + np.stack([(votes.per_task - 1) // 2, votes.per_task // 2])
    values, (low, high) = scale.forward(label), label[pair]
    chosen = (values[pair] / 2).sum(axis=0)
    spread, several = spread_of(chosen) or 1.0, (votes.per_task > 1)[votes.task]
    reach = min(4 * np.median(np.abs(values - chosen[votes.task])[several]), spread) if several.any() else 0
    unusual = np.log(np.hypot(TAIL**0.5, (values[pair] - np.median(values)) / spread)) * (TAIL + 1)
    # A value that several workers gave beats one that fewer did, whatever else is known.
    more = repeats(votes, high) - repeats(votes, low)

    # At first both votes of a pair that differ count as odd, and then only the one that lost.
    for _ in range(2):
        far = np.abs(values - chosen[votes.task]) > reach
        seen, odd = (np.bincount(worker, which, votes.n_workers) for which in (several, far))
        record = np.log((odd + 2 * (odd.sum() + 1) / (seen.sum() + 2)) / (seen + 2))[worker[pair]]
        lead = np.sign(np.where(more, more, (record[0] + unusual[0] - record[1] - unusual[1]).round(9)))
        chosen = np.select([lead > 0, lead < 0], [values[pair[1]], values[pair[0]]], chosen)

    median = np.where(low == high, low, low / 2 + high / 2)
    apart = np.ptp(values[pair], axis=0) > 2 * spread
    clear = (more != 0) | apart | (lead * (record[0] - record[1]) > np.log(CLEAR_ODDS))
    return Middle(median, np.select([lead > 0, lead < 0], [high, low], median), clear)


def without_slips(votes: Votes, scale: Scale, middle: Middle) -> Votes:
    """The votes and gold that can be taken for measurements of their task. Workers keep their codes.

    A slip is far from its task's middle vote, by the usual distance or by how far tasks lie apart. The
    second catches typos where they are most of what was checked. Gold is a slip if it is far from every vote.
    """
    values, centres = scale.forward(votes.label), scale.forward(middle.vote)
    gaps = np.abs(values - centres[votes.task])
    reach = FAR_TASKS * spread_of(centres) if votes.n_tasks >= FEW_TASKS else np.inf
    for _ in range(2):
        if len(near := gaps[(gaps > 0) & (gaps <= reach)]):
            reach = min(reach, FAR_VOTES * np.median(near))
    reach = max(reach, 2 * scale.end)
    kept = gaps <= np.maximum(reach, np.minimum.reduceat(gaps, votes.starts[:-1]))[votes.task]

    known = np.full(votes.n_tasks, np.inf)
    known[votes.gold.task] = scale.forward(votes.gold.label)
    borne_out = np.minimum.reduceat(np.abs(values - known[votes.task]), votes.starts[:-1]) <= reach
    starts = starts_of(np.bincount(votes.task[kept]))
    gold = votes.gold[borne_out[votes.gold.task]]
    worker, label = votes.worker[kept], votes.label[kept]
    return replace(votes, starts=starts, worker=worker, label=label, gold=gold, seconds=None, times=None)


def repeats(votes: Votes, values: Floats) -> Counts:
    """How many of each task's votes are exactly its value."""
    return np.bincount(votes.task[votes.label == values[votes.task]], minlength=votes.n_tasks)


def spread_of(values: Floats) -> float:
    """A standard deviation that wild values don't sway. Values at the median don't count."""
    gaps = np.abs(values - np.median(values))
    return 1.5 * float(np.median(gaps[gaps > 0])) if gaps.any() else 0.0
