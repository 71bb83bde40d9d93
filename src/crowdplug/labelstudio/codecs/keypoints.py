"""KeyPointLabels on an Image. Labels are in pixels, so that a distance means the same on both axes."""

import math

from ...kinds import keypoints
from ...kinds.regions import Place
from ..model.tasks import Item, Json
from .base import Unit, Unreadable
from .images import DECIMALS, ImageCodec

DOT = 0.5
"""The size of a point's dot in the editor, in percent of the image's width."""
MARGIN = 5
"""A point that is off the image by no more than this percentage is moved to its edge."""


class Keypoints(ImageCodec):
    tag = "keypointlabels"
    kind = keypoints.Keypoints()
    place_keys = telltale_keys = ("x", "y")

    _last: tuple[Unit, tuple[float, float]] | None = None

    def in_percent(self, unit: Unit) -> bool:
        """Points stay in percent where no mark records the image's size."""
        return self.size(unit) is None

    def _extent(self, unit: Unit) -> tuple[float, float]:
        # Finding the size reads the whole task, so it is kept for the task's other points.
        last = self._last
        if last is None or last[0].task is not unit.task or last[0].item != unit.item:
            self._last = last = unit, self.size(unit) or (100, 100)
        return last[1]

    def read_place(self, item: Item, unit: Unit) -> Place:
        x, y = (float(item["value"][key]) for key in self.place_keys)
        if not math.isfinite(x + y):
            raise ValueError("the point is not finite")
        width, height = self._extent(unit)
        return round(x * width / 100, 9), round(y * height / 100, 9)

    def mended(self, place: Place, item: Item, unit: Unit) -> Place:
        if not all(-MARGIN <= float(item["value"][key]) <= 100 + MARGIN for key in self.place_keys):
            raise Unreadable("with a point off the image")
        return tuple(
            min(max(value, 0.0), float(side)) for value, side in zip(place, self._extent(unit), strict=True)
        )

    def write_place(self, place: Place, unit: Unit) -> Json:
        x, y = (
            round(100 * float(value) / side, DECIMALS)
            for value, side in zip(place, self._extent(unit), strict=True)
        )
        return {"x": x, "y": y, "width": DOT}
