"""Points on an image: (x, y, class), in pixels or any unit that both axes share."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Self

import numpy as np
import scipy

from .._core.arrays import Codes, Floats
from .images import Footprint, Form, ImageKind
from .regions import Place, Region, Regions, Shapes

USUAL_GAPS = 3.0
"""Two points count as the same within this many times the usual gap between two workers' points."""
SHARES = 0.002, 0.02, 0.05
"""The least tolerance, that without any evidence, and the most, as shares of the picture's size."""
MOST_VOTES, MOST_PAIRS = 6, 2000


class Keypoints(ImageKind):
    """`tolerance` is the distance up to which two points are the same. It is learnt from the votes."""

    name = "keypoints"
    summary = "points on an image"
    default_method = "keypoints"
    baseline_method = "keypoints"
    samples = ([(10.0, 10.0, "a")], [(250.0, 180.0, "b")])
    example = '[[120, 85, "Nose"]]'
    coordinates = ("x", "y")
    same_overlap = 0.5
    loose_overlap = 0.01

    tolerance = 10.0

    def read_place(self, place: Place) -> Place:
        point = tuple(map(float, place))
        if not all(map(math.isfinite, point)):
            raise ValueError("x and y must be finite")
        return point

    def extents(self, shapes: Shapes) -> Floats:
        return shapes[:, [0, 0, 1, 1]] + self.tolerance * np.array([-1, 1, -1, 1])

    def overlaps(self, first: Shapes, second: Shapes) -> Floats:
        """1 for equal points, a half at the tolerance, and 0 at twice it."""
        return np.maximum(1 - np.hypot(*(first - second).T) / (2 * self.tolerance), 0)

    def footprint(self, place: Place) -> Footprint:
        return Footprint(Form.POINT, np.array([place]))

    def scaled_to(self, task: Codes, answers: np.ndarray) -> Self:
        size = max((abs(value) for answer in answers for point in answer for value in point[:2]), default=0)
        if not size:
            return self
        marked = defaultdict(list)
        for code, answer in zip(task.tolist(), answers, strict=True):
            if answer:
                marked[code].append(answer)
        pairs = [pair for own in marked.values() for pair in combinations(_sample(own), 2)]
        gaps = [gap for a, b in pairs[:: 1 + len(pairs) // MOST_PAIRS] for gap in _gaps(a, b) if gap]
        least, usual, most = (share * size for share in SHARES)
        scaled = copy.copy(self)
        scaled.tolerance = min(max(USUAL_GAPS * float(np.median(gaps)), least), most) if gaps else usual
        return scaled

    def random_place(self, slot: int, rng: np.random.Generator) -> Place:
        return tuple(150 * np.array([slot % 4, slot // 4]) + rng.uniform(30, 80, 2))

    def random_mark(self, place: Place, accuracy: float, rng: np.random.Generator) -> Place:
        return tuple(rng.normal(place, 10 * (1 - accuracy)))


def _sample(answers: list[Regions]) -> list[Regions]:
    """A few of a task's answers, chosen by what they are, so that workers' names settle nothing."""
    ordered = sorted(answers, key=lambda answer: [point[:2] for point in answer])
    return ordered[:: 1 + (len(ordered) - 1) // MOST_VOTES]


def _gaps(first: Sequence[Region], second: Sequence[Region]) -> list[float]:
    """The distances between points of one class, in two answers, that are each other's nearest."""
    a, b = Keypoints.shapes(first), Keypoints.shapes(second)
    nearest, back = (np.asarray(scipy.spatial.cKDTree(y).query(x)[1]) for x, y in ((a, b), (b, a)))
    gaps = np.hypot(*(a - b[nearest]).T)
    return [gaps[i] for i, j in enumerate(nearest) if back[j] == i and first[i][-1] == second[j][-1]]
