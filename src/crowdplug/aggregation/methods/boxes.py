from dataclasses import dataclass

import numpy as np

from ..._core.arrays import Floats, Mask
from ...kinds import boxes
from ...votes import Votes
from ..engine import parameters as p
from ..families.regions import Averages, Measured, Places, RegionMethod, Shapes, Sites, find_sites


@dataclass(frozen=True)
class Rectangles(Measured):
    """Upright boxes, which may mean one object from an intersection over union of `min_overlap`."""

    coordinates = ("x1", "y1", "x2", "y2")
    typical_error = 0.1

    min_overlap: float

    def extents(self, shapes: Shapes) -> Floats:
        return shapes[:, ::2]

    def similarity(self, first: Shapes, second: Shapes) -> Floats:
        overlap = boxes.intersection_over_union(first, second)
        return overlap * (overlap >= self.min_overlap)

    def same(self, first: Shapes, second: Shapes) -> Mask:
        return boxes.intersection_over_union(first, second) >= boxes.Boxes.same_overlap

    def units(self, shapes: Shapes) -> Floats:
        return np.tile(shapes[:, 2:] - shapes[:, :2], 2)

    def mended(self, shapes: Shapes) -> Shapes:
        """Each edge has weights of its own, so those of a sliver can cross."""
        near, far = shapes[:, :2], shapes[:, 2:]
        return np.hstack([np.minimum(near, far), np.maximum(near, far)])


class Boxes(RegionMethod):
    """Bounding boxes, by each worker's missed objects, false alarms, wrong classes and precision.

    A vote is a list of (x1, y1, x2, y2, class). The unit is free, and may differ between tasks and axes.
    """

    name = "boxes"
    kinds = ("boxes",)
    geometry = Rectangles
    error_column = "edge_error"

    min_overlap: float = p.number(
        0.3,
        "Intersection over union from which two boxes may be the same object.",
        low=0,
        high=1,
        usual=(0.05, 0.9),
    )

    def match(self, votes: Votes) -> tuple[Sites, Places]:
        geometry = Rectangles(self.min_overlap)
        sites = find_sites(votes, geometry)
        return sites, Averages(sites, geometry)
