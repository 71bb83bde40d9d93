"""Where a site's region lies: a span's edges, or a box's corners."""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...._core.arrays import Floats, Mask
from ...._core.regions import place_boxes
from .choices import WORKER_PRIOR, Choice, Options
from .scores import SAME_BOX, paired_overlaps
from .sites import Sites
from .words import edge_kinds


class Placed(NamedTuple):
    """By site: the region's numbers, the chance that they are right, and whether they were tied."""

    numbers: NDArray[Any]
    chance: Floats
    tied: Mask


class Places(Protocol):
    def step(self, real: Floats) -> float:
        """Improve the places, given each site's chance of being real, and give the mean change of a site."""

    def decide(self) -> Placed: ...

    def habits(self) -> dict[str, Floats]: ...

    def agrees_with_others(self) -> Mask:
        """Whether each mark lies where the site's other marks, or gold, put it."""

    def ruled_out(self, numbers: NDArray[Any], kept: Mask, confidence: Floats) -> Floats:
        """For a kept site that can't stand beside a surer one, that one's confidence; otherwise 0."""


class Edges:
    """A span's edges, by each worker's habit of starting and ending early, exactly or late.

    With texts, it also learns between which kinds of word this project's spans tend to start and end.
    """

    NEAR_MISSES = 4
    """A word too many or too few, at either end."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        given, true = (
            box[:, 0].astype(np.int64) << 32 | box[:, 2].astype(np.int64) for box in (sites.box, sites.centre)
        )
        self.options = options = Options(sites, given, true)
        extents = _extents(options.value)
        early_or_late = np.sign(_extents(given)[options.pair_mark] - extents[options.pair_option]) + 1
        answer = early_or_late @ (3, 1)
        self.choice = Choice(sites, options, np.zeros_like(answer), answer, 9)
        self.chance = np.zeros(len(extents))

        self.contested = np.flatnonzero(np.diff(options.site_options)[options.site] > 1)
        texts = sites.votes.texts
        kinds = [
            edge_kinds(texts[task], *extent) if texts is not None and texts[task] else ("", "")
            for task, extent in zip(
                sites.task[options.site[self.contested]], extents[self.contested].tolist(), strict=True
            )
        ]
        self.kinds = [pd.factorize(np.array([kind[side] for kind in kinds], object))[0] for side in (0, 1)]
        self.appeal = [np.ones(kind.max(initial=-1) + 1) for kind in self.kinds]

    def step(self, real: Floats) -> float:
        before = self.chance
        self.choice.step(real, np.log(self._prior()))
        self.chance = self.choice.chance
        weight = real[self.options.site]
        for kind, appeal in zip(self.kinds, self.appeal, strict=True):
            chosen, expected = (
                np.bincount(kind, (weight * c)[self.contested]) for c in (self.chance, self._prior())
            )
            appeal *= (chosen + WORKER_PRIOR) / (expected + WORKER_PRIOR * appeal)
        return float(np.abs(self.chance - before).sum() / len(real))

    def _prior(self) -> Floats:
        prior = np.ones(len(self.chance))
        prior[self.contested] = self.appeal[0][self.kinds[0]] * self.appeal[1][self.kinds[1]]
        return prior / np.bincount(self.options.site, prior)[self.options.site]

    def decide(self) -> Placed:
        n_options = np.diff(self.options.site_options)
        value, chance, tied = self.choice.decide(self.NEAR_MISSES / n_options**2, self.NEAR_MISSES)
        return Placed(_extents(value), chance, tied)

    def habits(self) -> dict[str, Floats]:
        return {"loose_edges": self.choice.slip_rate}

    def agrees_with_others(self) -> Mask:
        return self.choice.agrees_with_others()

    def ruled_out(self, numbers: NDArray[Any], kept: Mask, confidence: Floats) -> Floats:
        """Spans may nest or overlap only where some vote has them do so. Elsewhere they are rivals."""
        sites, by = self.sites, np.zeros(len(kept))
        order = np.flatnonzero(kept & ~sites.gold)
        order = order[np.lexsort((numbers[order, 0], sites.task[order]))]
        start, end = (numbers[order] + (sites.task[order].astype(np.int64) << 32)[:, None]).T
        last = np.searchsorted(start, end)
        rank = np.argsort(np.argsort(-confidence[order].round(9), kind="stable"))
        clashes = [
            sorted([(rank[i], order[i]), (rank[j], order[j])])
            for i in np.flatnonzero(last > np.arange(len(order)) + 1).tolist()
            for j in range(i + 1, last[i])
        ]
        for (_, winner), (_, loser) in sorted(clashes):
            if not by[winner] and not by[loser] and not self._overlap_in_a_vote(winner, loser):
                by[loser] = confidence[winner]
        return by

    def _overlap_in_a_vote(self, *pair: int) -> bool:
        sites = self.sites
        a, b = (np.arange(sites.site_marks[site], sites.site_marks[site + 1]) for site in pair)
        _, in_a, in_b = np.intersect1d(sites.vote[a], sites.vote[b], assume_unique=True, return_indices=True)
        return bool(paired_overlaps(sites.box[a[in_a]], sites.box[b[in_b]]).any())


def _extents(packed: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.stack(np.divmod(packed, 2**32), axis=1)


class Corners:
    """A box's corners: its marks' mean, weighted by each worker's precision, with wild edges discounted."""

    TAIL = 4.0
    TYPICAL_ERROR = 0.1
    EDGES_PRIOR = 4 * WORKER_PRIOR

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self.centre = sites.centre.copy()
        self.variance = np.full(sites.votes.n_workers, self.TYPICAL_ERROR**2)
        self.weight = np.full_like(sites.box, 1 / self.TYPICAL_ERROR**2)

    def step(self, real: Floats) -> float:
        sites, before, prior = self.sites, self.centre.copy(), self.EDGES_PRIOR
        squares, freedom = place_boxes(
            sites.site_marks,
            sites.worker,
            sites.box,
            sites.known,
            real,
            self.variance,
            self.TAIL,
            self.centre,
            self.weight,
        )
        crowd = (squares.sum() + prior * self.TYPICAL_ERROR**2) / (freedom.sum() + prior)
        self.variance = (squares + prior * crowd) / (freedom + prior)
        return float((real * (1 - paired_overlaps(before, self.centre))).mean())

    def decide(self) -> Placed:
        # Each edge has weights of its own, so those of a sliver could cross.
        near, far = self.centre[:, :2], self.centre[:, 2:]
        numbers = np.hstack([np.minimum(near, far), np.maximum(near, far)])
        return Placed(numbers, np.ones(len(numbers)), np.zeros(len(numbers), bool))

    def habits(self) -> dict[str, Floats]:
        return {"edge_error": np.sqrt(self.variance)}

    def agrees_with_others(self) -> Mask:
        sites = self.sites
        total = np.stack([np.bincount(sites.site, weight) for weight in self.weight.T], axis=1)[sites.site]
        shared = (~sites.gold & sites.witnessed)[sites.site, None]
        share = np.divide(
            self.weight,
            total - self.weight,
            out=np.zeros_like(self.weight),
            where=shared & (total > self.weight),
        )
        centre = self.centre[sites.site]
        return paired_overlaps(sites.box, centre + share * (centre - sites.box)) >= SAME_BOX

    def ruled_out(self, numbers: NDArray[Any], kept: Mask, confidence: Floats) -> Floats:
        return np.zeros(len(kept))
