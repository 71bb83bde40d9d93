"""One model for every kind of region, given a geometry: which regions exist, their class and their place."""

from .averages import Averages, Measured
from .geometry import Geometry, Placed, Places, Shapes
from .matching import find_sites
from .model import RegionMethod
from .scores import count_matches, pair_regions, region_f1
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
    "count_matches",
    "find_sites",
    "pair_regions",
    "region_f1",
]
