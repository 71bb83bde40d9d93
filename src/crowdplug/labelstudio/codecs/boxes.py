"""RectangleLabels on an Image. Corners are in percent of the image, as Label Studio stores them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable

from ..model.config import Control, LabelConfig
from ..model.tasks import Item, Json
from .base import Answers, LeftOut, Unit, Unsupported
from .regions import Place, RegionCodec

DECIMALS = 3
UPRIGHT = 0.01
"""Degrees from a quarter turn that are only rounding."""


class Boxes(RegionCodec):
    tag = "rectanglelabels"
    kind = "boxes"

    def __init__(self, control: Control, config: LabelConfig) -> None:
        super().__init__(control, config)
        if self.target.tag not in ("image", ""):
            raise Unsupported(f"its boxes are on <{self.target.tag}>, not on <image>")

    @property
    def per_item(self) -> bool:
        return self.target.is_list

    def read_place(self, item: Item, unit: Unit) -> Place:
        value = item["value"]
        x, y, width, height = (float(value[key]) for key in ("x", "y", "width", "height"))
        rotation = float(value.get("rotation") or 0)
        if not math.isfinite(x + y + width + height + rotation):
            raise ValueError("a corner is not finite")
        turns = round(rotation / 90)
        size = _image_size(item)
        if abs(rotation - 90 * turns) > UPRIGHT or (turns % 2 and size is None):
            raise LeftOut("with a rotated box")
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

    def surroundings(self, answers: Answers) -> dict[Hashable, Json]:
        """The image's size, which Label Studio needs to export boxes in pixels."""
        sizes: dict[Hashable, Counter[tuple[float, float]]] = defaultdict(Counter)
        for answer in answers.raw():
            for size in filter(None, map(_image_size, answer.items)):
                sizes[answer.unit.key][size] += 1
        usual = {key: max(sorted(counts), key=counts.__getitem__) for key, counts in sizes.items()}
        return {
            key: {"original_width": width, "original_height": height, "image_rotation": 0}
            for key, (width, height) in usual.items()
        }


def _image_size(item: Item) -> tuple[float, float] | None:
    width, height = item.get("original_width"), item.get("original_height")
    if isinstance(width, int | float) and isinstance(height, int | float) and 0 < width * height < math.inf:
        return width, height
    return None
