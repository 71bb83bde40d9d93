"""The geometry of masks, and the vote on their pixels."""

import numpy as np
import scipy

from ...._core.arrays import Floats, Mask
from ....kinds.boxes import intersection_over_union
from ....kinds.pixels import Pixels, Window, window_around
from ...families.regions import Shapes
from ...families.regions.blends import Blended

REACH = 2.0
"""A pixel's neighbours are those within this many times the usual gap between two outlines."""
OWN = 0.3
"""How far a pixel goes by its own share of the vote, and not by that of its neighbours."""
SPECK = 16
"""Fewer pixels than this may be noise."""
HALF = 0.5 + 1e-4
SAME_BOX = 0.8


class Paint(Blended[Pixels]):
    def similarity(self, first: Shapes, second: Shapes) -> Floats:
        """Thin or speckled masks of one object share few pixels, so any will do if their boxes are alike."""
        overlap = self.overlaps(first, second)
        boxes = (self.extents(side)[:, [0, 2, 1, 3]] for side in (first, second))
        return overlap * ((overlap >= self.min_overlap) | (intersection_over_union(*boxes) >= SAME_BOX))

    def blend(self, shapes: list[Pixels], weights: Floats) -> Pixels | None:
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
        most = share > HALF
        perimeter = sum(np.count_nonzero(np.diff(most, axis=axis)) for axis in (0, 1))
        gap = 2 * float(np.einsum("xy,xy->", share, 1 - share, dtype=np.float64)) / max(perimeter, 1)
        size = 2 * int(REACH * gap) + 3
        score = (1 - OWN) * scipy.ndimage.uniform_filter(share, size, mode="nearest") + OWN * share
        chosen = _with_thin_parts((share > 1 - 1e-5) | ((share > 0) & (score > HALF)), most, size)
        if not chosen.any() and most.sum() > HALF * min(mask.area for mask in shapes):
            chosen = most
        return Pixels.of_runs(height, width, window.runs(chosen, height)) if chosen.any() else None


def _with_thin_parts(smoothed: Mask, most: Mask, size: int) -> Mask:
    """Neighbours may move an edge, but may not outvote a line or a slit that leads away from it."""
    changed = smoothed ^ most
    far = changed & (
        scipy.ndimage.maximum_filter(smoothed, size) == scipy.ndimage.minimum_filter(smoothed, size)
    )
    if not far.any():
        return smoothed
    part = scipy.ndimage.label(changed, np.ones((3, 3), bool))[0]
    sizes = np.bincount(part[changed])
    restored = (sizes >= SPECK) & (np.bincount(part[far], minlength=len(sizes)) > 0)
    return smoothed ^ restored[part]
