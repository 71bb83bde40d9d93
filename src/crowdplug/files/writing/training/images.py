"""What formats for boxes share: the images' file names, and boxes that lie within them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from .examples import Example, Marked, RegionFormat

Box = tuple[float, float, float, float]


class BoxFormat(RegionFormat):
    def images(self, examples: Sequence[Example]) -> dict[str, Marked]:
        """By file name. Where two images have one name, their tasks' ids go before it."""
        marked = list(self.marked(examples))
        names = [_file_name(each) for each in marked]
        uses = Counter(name.stem.casefold() for name in names)
        found, taken = {}, set()
        for image, name in zip(marked, names, strict=True):
            stem = name.stem if uses[name.stem.casefold()] == 1 else f"{_safe(image.name)}-{name.stem}"
            while stem.casefold() in taken:
                stem += "_"
            taken.add(stem.casefold())
            found[stem + name.suffix] = image
        return found

    def boxes(self, image: Marked) -> list[tuple[int, Box]]:
        """Each box's class number, and its left, top, width and height as shares of the image."""
        width, height = (100, 100) if self.controls[0].in_percent else image.answer.size or (1, 1)
        found = []
        for x1, y1, x2, y2, name in image.regions:
            left, top, right, bottom = (
                min(max(edge, 0), 1) for edge in (x1 / width, y1 / height, x2 / width, y2 / height)
            )
            if right > left and bottom > top:
                found.append((self.classes.index(name), (left, top, right - left, bottom - top)))
            else:
                self.lost["region", "with no area in the image"] += 1
        return found


def _file_name(image: Marked) -> PurePosixPath:
    """The name that the image had before it was uploaded, or has in its storage."""
    address = image.answer.content or ""
    path = unquote(re.split(r"[?#&]", re.sub(r"^.*[?&](d|filepath)=", "", address))[0])
    name = re.sub(r"^.*\bupload/\d+/[0-9a-f]{8}-", "", path).replace("\\", "/").rpartition("/")[2]
    return PurePosixPath(_safe(image.name if address.startswith("data:") else name or image.name))


def _safe(name: str) -> str:
    """A name that every file system takes, and that stays within its folder."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]|^\.', "_", name[-80:])
