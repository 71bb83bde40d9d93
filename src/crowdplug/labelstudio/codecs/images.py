"""What the codecs of regions on an Image share. Label Studio stores places in percent of the image."""

import math
from collections import Counter

from ..model.config import Control, LabelConfig
from ..model.tasks import Item, Json
from .base import Unit, Unsupported
from .regions import RegionCodec

DECIMALS = 3


class ImageCodec(RegionCodec):
    tolerance = 0.1

    def __init__(self, control: Control, config: LabelConfig) -> None:
        super().__init__(control, config)
        if self.target.tag not in ("image", ""):
            raise Unsupported(f"its regions are on <{self.target.tag}>, not on <image>")

    @property
    def per_item(self) -> bool:
        return self.target.is_list

    def in_percent(self, unit: Unit) -> bool:
        return True

    def size(self, unit: Unit) -> tuple[float, float] | None:
        """The image's width and height in pixels, as most of this control's marks on it record them."""
        sizes = Counter(
            size
            for each in unit.task.annotations
            for item in each.items
            if item["from_name"] == self.control.name and item.get("item_index", 0) == (unit.item or 0)
            if (size := image_size(item))
        )
        return max(sorted(sizes), key=sizes.__getitem__, default=None)

    def surroundings(self, unit: Unit) -> Json:
        """The image's size, which Label Studio needs to export regions in pixels."""
        size = self.size(unit)
        return {"original_width": size[0], "original_height": size[1], "image_rotation": 0} if size else {}


def image_size(item: Item) -> tuple[float, float] | None:
    width, height = item.get("original_width"), item.get("original_height")
    if isinstance(width, int | float) and isinstance(height, int | float) and 0 < width * height < math.inf:
        return width, height
    return None
