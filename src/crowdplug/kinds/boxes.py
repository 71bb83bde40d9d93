"""Upright rectangles on an image: (x1, y1, x2, y2, class), in any unit."""

import math
from collections.abc import Sequence

import numpy as np

from .._core.arrays import Floats
from .regions import Place, Region, RegionKind


class Boxes(RegionKind):
    name = "boxes"
    summary = "rectangles"
    default_method = "boxes"
    baseline_method = "boxes"
    samples = ([(0.0, 0.0, 10.0, 10.0, "a")], [(50.0, 50.0, 80.0, 80.0, "b")])
    example = '[[10, 20, 110, 90, "Cat"]]'
    coordinates = ("x1", "y1", "x2", "y2")
    same_overlap = 0.5
    loose_overlap = 0.25
    formats = ("coco", "yolo")

    def read_place(self, place: Place) -> Place:
        x1, y1, x2, y2 = corners = [float(corner) for corner in place]
        if not all(map(math.isfinite, corners)):
            raise ValueError("corners must be finite")
        return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)

    def overlaps(self, first: Sequence[Region], second: Sequence[Region]) -> Floats:
        a, b = (np.array([box[:4] for box in boxes], np.float64) for boxes in (first, second))
        return intersection_over_union(a[:, None], b[None])

    def random_place(self, slot: int, rng: np.random.Generator) -> Place:
        corner = 150 * np.array([slot % 4, slot // 4]) + rng.uniform(0, 50, 2)
        return (*corner, *(corner + rng.uniform(30, 90, 2)))

    def random_mark(self, place: Place, accuracy: float, rng: np.random.Generator) -> Place:
        return tuple(rng.normal(place, 10 * (1 - accuracy)))


def intersection_over_union(a: Floats, b: Floats) -> Floats:
    """Of boxes whose corners are on the last axis. Boxes without area match only their like."""
    sides = np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0)
    shared = sides[..., 0] * sides[..., 1]
    union = _area(a) + _area(b) - shared
    return np.divide(shared, union, out=(a == b).all(axis=-1).astype(np.float64), where=union > 0)


def _area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
