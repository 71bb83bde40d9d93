from ...votes import Votes
from ..engine import parameters as p
from ..families.regions.model import RegionMethod
from ..families.regions.places import Corners, Places
from ..families.regions.sites import Sites, find_sites


class Boxes(RegionMethod):
    """Bounding boxes, by each worker's missed objects, false alarms, wrong classes and precision.

    A vote is a list of (x1, y1, x2, y2, class). The unit is free, and may differ between tasks and axes.
    """

    name = "boxes"
    kinds = ("boxes",)
    coordinates = ("x1", "y1", "x2", "y2")
    place_habit = "edge_error"

    min_overlap: float = p.number(
        0.3,
        "Intersection over union from which two boxes may be the same object.",
        low=0,
        high=1,
        usual=(0.05, 0.9),
    )

    def match(self, votes: Votes) -> tuple[Sites, Places]:
        sites = find_sites(votes, self.min_overlap)
        return sites, Corners(sites)
