"""The geometry of spans, and the model of where a span starts and ends."""

from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...._core.arrays import Floats, Mask
from ...families.regions import Geometry, Placed, Shapes, Sites
from ...families.regions.choices import WORKER_PRIOR, Choice, Options
from .words import edge_kinds


class Stretches(Geometry):
    """Runs of characters. Any two that share one may mean the same span."""

    freehand = False

    def extents(self, shapes: Shapes) -> Floats:
        return shapes

    def similarity(self, first: Shapes, second: Shapes) -> Floats:
        """Intersection over union."""
        low, high = np.minimum(first, second), np.maximum(first, second)
        return np.maximum(low[:, 1] - high[:, 0], 0) / (high[:, 1] - low[:, 0])

    def same(self, first: Shapes, second: Shapes) -> Mask:
        return (first == second).all(axis=1)


class Edges:
    """A span's edges, by each worker's habit of starting and ending early, exactly or late.

    With texts, it also learns between which kinds of word this project's spans tend to start and end.
    """

    NEAR_MISSES = 4
    """A word too many or too few, at either end."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        given, true = (
            span[:, 0].astype(np.int64) << 32 | span[:, 1].astype(np.int64)
            for span in (sites.shape, sites.centre)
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

    def step(self, real: Floats, distrust: Floats) -> float:
        before = self.chance
        self.choice.step(real, distrust, np.log(self._prior()))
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

    def decide(self, real: Floats) -> Placed:
        n_options = np.diff(self.options.site_options)
        value, chance, tied = self.choice.decide(self.NEAR_MISSES / n_options**2, self.NEAR_MISSES)
        return Placed(cast(Shapes, _extents(value)), chance, tied, self.choice.crowd_slip_rate)

    def worker_errors(self) -> Floats:
        return self.choice.slip_rate

    def agrees_with_others(self) -> Mask:
        return self.choice.agrees_with_others()

    def ruled_out(self, shapes: Shapes, kept: Mask, confidence: Floats) -> Floats:
        """Spans may nest or overlap only where some vote has them do so. Elsewhere they are rivals."""
        sites, by = self.sites, np.zeros(len(kept))
        order = np.flatnonzero(kept & ~sites.gold)
        order = order[np.lexsort((shapes[order, 0], sites.task[order]))]
        start, end = (shapes[order] + (sites.task[order].astype(np.int64) << 32)[:, None]).T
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
        return bool(Stretches().similarity(sites.shape[a[in_a]], sites.shape[b[in_b]]).any())


def _extents(packed: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.stack(np.divmod(packed, 2**32), axis=1)
