"""Matching regions across votes. A mark is one vote's region; a site, the marks that mean one thing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...._core.arrays import Codes, Counts, Floats, Mask
from ...._core.regions import assign, gather, support
from ....votes import Votes
from .scores import corners

PASSES = 3


@dataclass(frozen=True, eq=False)
class Sites:
    """Sites in order of task, and the workers' marks in order of site. A vote has at most one mark in a site.

    Attributes
    ----------
    task, centre, label : (sites,)
        With the median box and the class of the most typical mark, or else those of the gold region.
    known : (sites,)
        1 for a gold region, -1 for the other sites of a gold task, and otherwise 0.
    site, vote, box, mark_label : (marks,)
    """

    votes: Votes
    task: Codes
    centre: Floats
    label: Codes
    known: NDArray[np.int8]
    site: Counts
    vote: Counts
    box: Floats
    mark_label: Codes

    def __len__(self) -> int:
        return len(self.task)

    @cached_property
    def worker(self) -> Codes:
        """Who made each mark."""
        return self.votes.worker[self.vote]

    @cached_property
    def size(self) -> Counts:
        return np.bincount(self.site, minlength=len(self))

    @cached_property
    def site_marks(self) -> Counts:
        return starts_of(self.size)

    @cached_property
    def task_sites(self) -> Counts:
        return starts_of(np.bincount(self.task, minlength=self.votes.n_tasks))

    @cached_property
    def gold(self) -> Mask:
        return self.known > 0

    @cached_property
    def witnessed(self) -> Mask:
        """Whether a site's marks can be held against something other than themselves."""
        return self.gold | (self.size > 1)

    def by_worker(self, values: Any) -> Floats:
        """A value per mark, summed by worker."""
        return np.bincount(self.worker, values, self.votes.n_workers).astype(np.float64)


def starts_of(sizes: Counts) -> Counts:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def find_sites(votes: Votes, least: float) -> Sites:
    """Seed sites at the most typical marks, then let every vote choose again among them.

    `least` is the intersection over union that a mark needs with its site. Marks are sorted by what they are
    and not by who made them, so workers' names settle nothing. Gold is matched as one more vote.
    """
    labels = [*votes.label, *votes.gold.label]
    regions = [region for label in labels for region in label]
    code = {name: code for code, name in enumerate(votes.classes)}
    vote = np.repeat(np.arange(len(labels), dtype=np.int64), [len(label) for label in labels])
    task = np.concatenate([votes.task, votes.gold.task])[vote]
    box, label = corners(regions), np.array([code[region[-1]] for region in regions], np.int32)
    order = np.lexsort((label, *box.T[::-1], task))
    vote, task, box, label = vote[order], task[order], box[order], label[order]
    is_gold = vote >= len(votes)

    group = _groups(task, box)
    groups = starts_of(np.bincount(group))
    typical_first = np.lexsort((-support(groups, box, label), ~is_gold, group))
    # A site is named after the mark that seeded it and the pass in which it did.
    name = PASSES * gather(groups, box, label, vote, typical_first, len(labels), least)
    by_vote = np.lexsort((vote, group))
    by_vote = by_vote[~is_gold[by_vote]]
    runs = np.flatnonzero(np.diff(group[by_vote] * len(labels) + vote[by_vote], prepend=-1, append=-1))
    for number in range(1, PASSES):
        seeds, site, centre = _centres(name, box, is_gold)
        reach = np.searchsorted(group[seeds], group[by_vote[runs[:-1]], None] + [0, 1])
        size = np.where(is_gold[seeds], votes.per_task[task[seeds]] + 1.0, np.bincount(site))
        chosen = assign(runs, reach, box[by_vote], label[by_vote], centre, label[seeds], size, least)
        name[by_vote] = np.where(chosen < 0, PASSES * by_vote + number, np.unique(name)[chosen])

    seeds, site, centre = _centres(name, box, is_gold)
    known = np.where(is_gold[seeds], 1, -1 * np.isin(task[seeds], votes.gold.task)).astype(np.int8)
    marks = np.flatnonzero(~is_gold)
    marks = marks[np.argsort(site[marks], kind="stable")]
    return Sites(
        votes, task[seeds], centre, label[seeds], known, site[marks], vote[marks], box[marks], label[marks]
    )


def _groups(task: Codes, box: Floats) -> Counts:
    """Number the stretches of a task, from left to right, that no mark bridges."""
    reach = pd.Series(box[:, 2]).groupby(task).cummax().to_numpy()
    first = np.ones(len(task), bool)
    first[1:] = (task[1:] != task[:-1]) | (box[1:, 0] > reach[:-1])
    return np.cumsum(first, dtype=np.int64) - 1


def _centres(name: Counts, box: Floats, is_gold: Mask) -> tuple[Counts, Counts, Floats]:
    """Each site's seed, each mark's site, and each site's box."""
    names, site = np.unique(name, return_inverse=True)
    seeds = names // PASSES
    median = pd.DataFrame(box).groupby(site).median().to_numpy()
    return seeds, site, np.ascontiguousarray(np.where(is_gold[seeds, None], box[seeds], median))
