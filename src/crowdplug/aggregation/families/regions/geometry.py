"""What a kind of region supplies to the region model."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...._core.arrays import Counts, Floats, Mask

Region = tuple[Hashable, ...]
"""A region's coordinates, then its class."""

Shapes = NDArray[np.float64]
"""Regions x coordinates. A geometry may hold them as integers, or as objects such as tuples of points."""


class Geometry(ABC):
    """How regions of one kind are compared. It is all that matching knows of them.

    Attributes
    ----------
    coordinates
        The names of what comes before a region's class. They become columns of `result.regions`.
    dtype
        The type of those columns.
    freehand
        Whether shapes are drawn by hand, so that two equal ones must be copies.
    """

    coordinates: ClassVar[tuple[str, ...]]
    dtype: ClassVar[type] = np.float64
    freehand: ClassVar[bool] = True

    @abstractmethod
    def extents(self, shapes: Shapes) -> Floats:
        """Shapes x (low, high) along any one axis. Shapes whose extents don't touch are never compared."""

    @abstractmethod
    def similarity(self, first: Shapes, second: Shapes) -> Floats:
        """Row by row: 1 for equal shapes, less for unlike ones, and 0 where they can't mean one region."""

    @abstractmethod
    def same(self, first: Shapes, second: Shapes) -> Mask:
        """Row by row, whether two shapes are close enough to count as the same answer."""

    def centres(self, shapes: Shapes, site: Counts) -> Shapes:
        """A typical shape for each site, given each shape's site. By default, each coordinate's median."""
        return pd.DataFrame(shapes).groupby(site).median().to_numpy()

    @classmethod
    def shapes(cls, regions: Sequence[Region]) -> Shapes:
        values: Shapes = np.fromiter((value for region in regions for value in region[:-1]), cls.dtype)
        return values.reshape(-1, len(cls.coordinates))


class Placed(NamedTuple):
    """By site: where its region lies, the chance that this is right, and whether it was tied.

    `slip_rate` is the share of the crowd's marks that lie elsewhere than their region.
    """

    shapes: Shapes
    chance: Floats
    tied: Mask
    slip_rate: float


class Places(Protocol):
    """A model of where each site's region lies, and of how exactly each worker draws."""

    def step(self, real: Floats, distrust: Floats) -> float:
        """Improve the places, given each site's chance of being real, and give the mean change of a site.

        `distrust` says, by worker, how far their own record must give way to the crowd's.
        """

    def decide(self, real: Floats) -> Placed: ...

    def worker_errors(self) -> Floats:
        """How loosely each worker places a region."""

    def agrees_with_others(self) -> Mask:
        """Whether each mark lies where the site's other marks, or gold, put it."""

    def ruled_out(self, shapes: Shapes, kept: Mask, confidence: Floats) -> Floats:
        """For a kept site that can't stand beside a surer one, that one's confidence; otherwise 0."""
