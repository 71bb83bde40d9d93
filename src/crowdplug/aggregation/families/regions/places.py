"""What the region model asks of a model of where regions lie."""

from typing import NamedTuple, Protocol

import numpy as np

from ...._core.arrays import Floats, Mask
from ....kinds.regions import Shapes
from .choices import TYPICAL_SLIPS, WORKER_PRIOR
from .sites import Sites


class Placed(NamedTuple):
    """By site: where its region lies, the chance that this is right, and whether it was tied.

    `slip_rate` is the share of the crowd's marks that lie elsewhere than their region.
    """

    shapes: Shapes
    chance: Floats
    tied: Mask
    slip_rate: float

    @classmethod
    def at(cls, shapes: Shapes, sites: Sites, real: Floats, agrees: Mask) -> "Placed":
        """An average is wrong if most of its marks are, at the rate at which marks lie off the others."""
        weight = (real * sites.witnessed)[sites.site]
        slips = (weight @ ~agrees + WORKER_PRIOR * TYPICAL_SLIPS) / (weight.sum() + WORKER_PRIOR)
        return cls(shapes, 1 - slips ** ((sites.size + 1) / 2), np.zeros(len(sites), bool), slips)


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
