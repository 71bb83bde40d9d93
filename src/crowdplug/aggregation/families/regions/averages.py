"""Placing a region whose coordinates are measurements, such as the corners of a box."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from ...._core.arrays import Floats, Mask
from ...._core.regions import average_marks
from .choices import TYPICAL_SLIPS, WORKER_PRIOR
from .geometry import Geometry, Placed, Shapes
from .sites import Sites

TAIL = 4.0
"""The degrees of freedom of the Student's t that a coordinate's error follows."""


class Measured(Geometry):
    """A geometry whose coordinates can be averaged.

    Attributes
    ----------
    typical_error
        The error of a coordinate, in `units`, that is expected before the votes are seen.
    """

    typical_error: ClassVar[float]

    @abstractmethod
    def units(self, shapes: Shapes) -> Floats:
        """Shapes x coordinates: the length in which an error of each coordinate is measured."""

    def mended(self, shapes: Shapes) -> Shapes:
        """Averaged shapes, made valid again."""
        return shapes


class Averages:
    """The mean of a site's marks, weighted by each worker's precision, with wild coordinates discounted."""

    def __init__(self, sites: Sites, geometry: Measured) -> None:
        self.sites, self.geometry = sites, geometry
        self.centre = sites.centre.copy()
        self.variance = np.full(sites.votes.n_workers, geometry.typical_error**2)
        self.weight = np.full_like(sites.shape, 1 / geometry.typical_error**2)

    def step(self, real: Floats, distrust: Floats) -> float:
        sites, geometry, before = self.sites, self.geometry, self.centre.copy()
        squares, freedom = average_marks(
            sites.site_marks,
            sites.worker,
            sites.shape,
            sites.known,
            real,
            np.ascontiguousarray(geometry.units(before)),
            self.variance,
            TAIL,
            self.centre,
            self.weight,
        )
        prior = WORKER_PRIOR * len(geometry.coordinates)
        crowd = (squares.sum() + prior * geometry.typical_error**2) / (freedom.sum() + prior)
        own = (squares + prior * crowd) / (freedom + prior)
        self.variance = (1 - distrust) * own + distrust * crowd
        return float((real * (1 - geometry.similarity(before, self.centre))).mean())

    def decide(self, real: Floats) -> Placed:
        """A place is wrong if most of its marks are, at the rate at which marks lie off the others."""
        sites = self.sites
        weight = (real * sites.witnessed)[sites.site]
        slips = (weight @ ~self.agrees_with_others() + WORKER_PRIOR * TYPICAL_SLIPS) / (
            weight.sum() + WORKER_PRIOR
        )
        chance = 1 - slips ** ((sites.size + 1) / 2)
        return Placed(self.geometry.mended(self.centre), chance, np.zeros(len(sites), bool), slips)

    def worker_errors(self) -> Floats:
        return np.sqrt(self.variance)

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
        return self.geometry.same(sites.shape, centre + share * (centre - sites.shape))

    def ruled_out(self, shapes: Shapes, kept: Mask, confidence: Floats) -> Floats:
        return np.zeros(len(kept))
