"""RectangleLabels on an Image."""

import math

from ...kinds import boxes
from ...kinds.regions import Place
from ..model.tasks import Item, Json
from .base import Unit, Unreadable
from .images import DECIMALS, ImageCodec, image_size

UPRIGHT = 0.01
"""Degrees from a quarter turn that are only rounding."""


class Boxes(ImageCodec):
    tag = "rectanglelabels"
    kind = boxes.Boxes()
    place_keys = ("x", "y", "width", "height", "rotation")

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

    def write_place(self, place: Place, unit: Unit) -> Json:
        x1, y1, x2, y2 = (round(float(corner), DECIMALS) for corner in place)
        width, height = round(x2 - x1, DECIMALS), round(y2 - y1, DECIMALS)
        return {"x": x1, "y": y1, "width": width, "height": height, "rotation": 0}
