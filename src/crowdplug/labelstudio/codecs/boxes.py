"""RectangleLabels on an Image."""

import math

from ...kinds import boxes
from ...kinds.regions import Place
from ..model.tasks import Item, Json
from .base import Unit, Unreadable
from .images import DECIMALS, ImageCodec, image_size

UPRIGHT = 0.01
"""Degrees from a quarter turn that are only rounding."""
MOSTLY = 0.75
MARGIN = 5
"""A box is cut to its image if MOSTLY within it, or if it juts out by no more than this percentage."""


class Boxes(ImageCodec):
    tag = "rectanglelabels"
    kind = boxes.Boxes()
    place_keys = ("x", "y", "width", "height", "rotation")
    telltale_keys = ("x", "y", "width", "height")

    def read_place(self, item: Item, unit: Unit) -> Place:
        value = item["value"]
        x, y, width, height = (float(value[key]) for key in ("x", "y", "width", "height"))
        rotation = float(value.get("rotation") or 0)
        if not math.isfinite(x + y + width + height + rotation):
            raise ValueError("a corner is not finite")
        turns = round(rotation / 90)
        size = image_size(item)
        if abs(rotation - 90 * turns) > UPRIGHT or (turns % 2 and size is None):
            raise Unreadable("with a rotated box")
        # A box turns clockwise about (x, y). On its side, its width is a share of the image's other edge.
        if size and turns % 2:
            width, height = -height * size[1] / size[0], width * size[0] / size[1]
        if turns % 4 >= 2:
            width, height = -width, -height
        (x1, x2), (y1, y2) = sorted([x, x + width]), sorted([y, y + height])
        return tuple(round(corner, 9) for corner in (x1, y1, x2, y2))

    def mended(self, place: Place, item: Item, unit: Unit) -> Place:
        """A box that juts out is cut to the image. One that is mostly outside may be in another unit."""
        if min(place) >= 0 and max(place) <= 100:
            return place
        x1, y1, x2, y2 = inside = tuple(min(max(corner, 0.0), 100.0) for corner in place)
        area, whole = (x2 - x1) * (y2 - y1), (place[2] - place[0]) * (place[3] - place[1])
        if area < MOSTLY * whole and (not area or min(place) < -MARGIN or max(place) > 100 + MARGIN):
            raise Unreadable("with a box off the image")
        return inside

    def write_place(self, place: Place, unit: Unit) -> Json:
        x1, y1, x2, y2 = (round(float(corner), DECIMALS) for corner in place)
        width, height = round(x2 - x1, DECIMALS), round(y2 - y1, DECIMALS)
        return {"x": x1, "y": y1, "width": width, "height": height, "rotation": 0}
