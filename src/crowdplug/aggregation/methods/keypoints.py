from dataclasses import dataclass
from typing import cast

import numpy as np

from ..._core.arrays import Floats, Mask
from ...kinds import keypoints
from ...votes import Votes
from ..families.regions import Averages, Measured, Places, RegionMethod, Shapes, Sites, find_sites


@dataclass(frozen=True)
class Points(Measured):
    """Points, which are the same answer within `tolerance`, and may mean one thing within twice that."""

    coordinates = ("x", "y")
    typical_error = 0.2

    tolerance: float

    def extents(self, shapes: Shapes) -> Floats:
        return shapes[:, :1] + self.tolerance * np.array([-1, 1])

    def similarity(self, first: Shapes, second: Shapes) -> Floats:
        return keypoints.closeness(first, second, self.tolerance)

    def same(self, first: Shapes, second: Shapes) -> Mask:
        return self.similarity(first, second) >= keypoints.Keypoints.same_overlap

    def units(self, shapes: Shapes) -> Floats:
        return np.full(shapes.shape, self.tolerance)


class Offsets(Averages):
    """The same averages, with each worker's error given in the points' own unit."""

    def worker_errors(self) -> Floats:
        return super().worker_errors() * cast(Points, self.geometry).tolerance


class Keypoints(RegionMethod):
    """Points on an image, by each worker's missed points, false alarms, wrong classes and precision.

    A vote is a list of (x, y, class), in pixels or any unit that both axes share.
    """

    name = "keypoints"
    kinds = ("keypoints",)
    geometry = Points
    error_column = "point_error"

    def match(self, votes: Votes) -> tuple[Sites, Places]:
        geometry = Points(cast(keypoints.Keypoints, votes.kind).tolerance)
        sites = find_sites(votes, geometry)
        return sites, Offsets(sites, geometry)
