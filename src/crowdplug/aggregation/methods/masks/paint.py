"""The geometry of masks, and the vote on their pixels."""

import numpy as np
import scipy

from ...._core.arrays import Floats
from ....kinds.pixels import Pixels, Window, window_around
from ...families.regions.blends import Blended

REACH = 2.0
"""A pixel's neighbours are those within this many times the usual gap between two outlines."""
OWN = 0.3
"""How far a pixel goes by its own share of the vote, and not by that of its neighbours."""


class Paint(Blended[Pixels]):
    def blend(self, shapes: list[Pixels], weights: Floats) -> Pixels:
        """The pixels with most of the weighted vote, where neighbours settle what is close.

        That takes away specks, and puts an edge midway between the workers' rather than on one of them.
        A pixel that everybody or nobody painted stays so.
        """
        height, width, _ = shapes[0]
        left, right, top, bottom = window_around(shapes)
        window = Window(max(left - 1, 0), min(right + 1, width), max(top - 1, 0), min(bottom + 1, height))
        say = np.sqrt(weights) / np.sqrt(weights).sum()
        share = np.zeros(window.shape, np.float32)
        for mask, part in zip(shapes, say.astype(np.float32), strict=True):
            np.add(share, part, out=share, where=mask.painted(window))
        most = share > 0.5 - 1e-6
        perimeter = sum(np.count_nonzero(np.diff(most, axis=axis)) for axis in (0, 1))
        gap = 2 * float(np.einsum("xy,xy->", share, 1 - share, dtype=np.float64)) / max(perimeter, 1)
        score = scipy.ndimage.uniform_filter(share, 2 * int(REACH * gap) + 3, mode="nearest")
        score *= 1 - OWN
        score += OWN * share
        chosen = (share > 1 - 1e-5) | ((share > 0) & (score > 0.5))
        return Pixels.of_runs(height, width, window.runs(chosen, height)) if chosen.any() else shapes[0]
