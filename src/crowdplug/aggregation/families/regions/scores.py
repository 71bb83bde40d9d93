"""How well two lists of regions agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from ...._core.arrays import Floats

Region = Sequence[Any]

SAME_BOX = 0.5
"""Two boxes of one class count as the same from this intersection over union."""


def region_f1(a: Sequence[Region], b: Sequence[Region], kind: str) -> float:
    """F1 of two lists of regions, in any order. Two empty lists agree fully."""
    total = len(a) + len(b)
    return 2 * count_matches(a, b, kind) / total if total else 1.0


def count_matches(a: Sequence[Region], b: Sequence[Region], kind: str) -> int:
    """The spans that both have, or the most boxes of one class that pair off at an IoU of 0.5."""
    if kind == "spans":
        return len(set(map(tuple, a)) & set(map(tuple, b)))
    if not len(a) or not len(b):
        return 0
    same = (overlaps(corners(a), corners(b)) >= SAME_BOX) & _same_class(a, b)
    return int(same[scipy.optimize.linear_sum_assignment(same, maximize=True)].sum())


def pair_regions(a: Sequence[Region], b: Sequence[Region], kind: str) -> list[tuple[int, int]]:
    """Positions in `a` and `b` of what is loosely the same region, one to one. Classes only settle doubts."""
    if not len(a) or not len(b):
        return []
    overlap = overlaps(corners(a), corners(b))
    overlap[overlap < (0 if kind == "spans" else SAME_BOX / 2)] = 0
    rows, columns = scipy.optimize.linear_sum_assignment(overlap * (3 + _same_class(a, b)), maximize=True)
    return [(int(i), int(j)) for i, j in zip(rows, columns, strict=True) if overlap[i, j] > 0]


def corners(regions: Sequence[Region]) -> Floats:
    """Regions x (x1, y1, x2, y2). A span is a box of height 1."""
    if len(regions) and len(regions[0]) == 3:
        return np.array([(start, 0, end, 1) for start, end, _ in regions], np.float64)
    return np.array([region[:4] for region in regions], np.float64).reshape(-1, 4)


def overlaps(a: Floats, b: Floats) -> Floats:
    """Intersection over union of every box of `a` with every box of `b`."""
    return paired_overlaps(a[:, None], b[None])


def paired_overlaps(a: Floats, b: Floats) -> Floats:
    """Intersection over union, row by row. Boxes without area match only their like."""
    sides = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    union = _area(a) + _area(b) - shared
    return np.divide(shared, union, out=(a == b).all(axis=-1).astype(np.float64), where=union > 0)


def _area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _same_class(a: Sequence[Region], b: Sequence[Region]) -> Any:
    return np.array([[first[-1] == second[-1] for second in b] for first in a])
