"""How each kind of region is drawn, compared and averaged. `regions.py` makes projects of them.

Every region starts as a box in the unit square. A span or a segment uses only its x axis.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

WORD = 5
"""Characters in a word with its space."""
FRAMES = 30


class Shape(NamedTuple):
    """`draw(box, side)` gives a region without its class, on a task of that size.

    `read` turns that into what `overlap` takes, and two regions match from an overlap of 0.5.
    """

    draw: Callable[[np.ndarray, float], tuple]
    read: Callable[[tuple, float], object]
    overlap: Callable[[object, object], float]
    middle: Callable[[list], tuple]
    side: int
    most_marks: int
    """What a project can have and still take about a second."""


def _box_iou(one, other) -> float:
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / (sum((b[2] - b[0]) * (b[3] - b[1]) for b in (one, other)) - width * height)


def _median(places: list) -> tuple:
    return tuple(np.median(places, axis=0).tolist())


def _span(box, side) -> tuple:
    first = min(round(box[0] * side), side - 1)
    return WORD * first, WORD * max(round(box[2] * side), first + 1) - 1


def _interval(place, side) -> tuple:
    return place[0], 0, place[1], 1


def _commonest(places: list) -> tuple:
    return max(places, key=places.count)


def _point(box, side) -> tuple:
    return (box[0] + box[2]) / 2 * side, (box[1] + box[3]) / 2 * side


def _nearness(one, other) -> float:
    """Points match within 3% of the image's side."""
    return 1 - float(np.hypot(one[0] - other[0], one[1] - other[1])) / 0.06


def _ellipse(box, side) -> tuple:
    return *_point(box, side), (box[2] - box[0]) / 2 * side, (box[3] - box[1]) / 2 * side


def _ellipse_bounds(place, side) -> tuple:
    x, y, across, down = place[:4]
    return x - across, y - down, x + across, y + down


def _polygon(box, side) -> tuple:
    """Each drawing has its own number of points, and its own start."""
    x, y, across, down = _ellipse(box, side)
    turns = np.linspace(0, 2 * np.pi, 7 + int(1e4 * box[0]) % 6, endpoint=False) + 1e4 * box[1]
    return (np.column_stack([x + across * np.cos(turns), y + down * np.sin(turns)]).tolist(),)


def _polygon_bounds(place, side) -> tuple:
    return *np.min(place[0], axis=0).tolist(), *np.max(place[0], axis=0).tolist()


def _first(places: list) -> tuple:
    return places[0]


def _mask(box, side) -> tuple:
    (x, y, across, down), (rows, columns) = _ellipse(box, side - 1), np.ogrid[:side, :side]
    return (np.hypot((columns - x) / max(across, 1), (rows - y) / max(down, 1)) <= 1,)


def pixels(place, side=None) -> np.ndarray:
    return place[0] if isinstance(place[0], np.ndarray) else place[0].to_array()


def _pixel_iou(one, other) -> float:
    return np.count_nonzero(one & other) / max(np.count_nonzero(one | other), 1)


def _half_painted(places: list) -> tuple:
    return (np.mean([place[0] for place in places], axis=0) >= 0.5,)


def _track(box, side) -> tuple:
    """All objects drift alike, as under a camera that pans."""
    return ([(frame, *((box + frame / 300) * side).tolist()) for frame in range(1, FRAMES + 2, 5)],)


def _frames(place, side=None) -> dict:
    keys, shown = place[0], {}
    for key, after in zip(keys, [*keys[1:], ()], strict=True):
        if len(key) > 1:
            shown[key[0]] = key[1:5]
            for frame in range(key[0] + 1, after[0]) if len(after) > 1 else ():
                share = (frame - key[0]) / (after[0] - key[0])
                shown[frame] = [a + share * (b - a) for a, b in zip(key[1:5], after[1:5], strict=True)]
    return shown


def _track_iou(one, other) -> float:
    return sum(_box_iou(one[frame], other[frame]) for frame in one.keys() & other) / len(one.keys() | other)


def _longest(places: list) -> tuple:
    return max(places, key=lambda place: len(place[0]))


SHAPES = {
    "spans": Shape(_span, _interval, _box_iou, _commonest, 120, 12_000),
    "segments": Shape(lambda box, side: (*box[::2] * side,), _interval, _box_iou, _median, 60, 6000),
    "boxes": Shape(lambda box, side: (*box * side,), lambda place, _: place, _box_iou, _median, 640, 10_000),
    "keypoints": Shape(
        _point, lambda at, side: (at[0] / side, at[1] / side), _nearness, _median, 640, 10_000
    ),
    "ellipses": Shape(_ellipse, _ellipse_bounds, _box_iou, _median, 640, 1500),
    "polygons": Shape(_polygon, _polygon_bounds, _box_iou, _first, 640, 1000),
    "masks": Shape(_mask, pixels, _pixel_iou, _half_painted, 96, 1000),
    "tracks": Shape(_track, _frames, _track_iou, _longest, 100, 700),
}
"""Ellipses and polygons are compared by their bounding boxes."""
