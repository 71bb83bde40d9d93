"""One model for every kind of region, given a geometry: which regions exist, their class and their place."""

from .averages import Averages, Measured
from .geometry import Geometry, Placed, Places, Shapes
from .matching import find_sites
from .model import RegionMethod
from .sites import Sites

__all__ = [
    "Averages",
    "Geometry",
    "Measured",
    "Placed",
    "Places",
    "RegionMethod",
    "Shapes",
    "Sites",
    "find_sites",
]
