"""Stretches of a text: (start, end, class), in code points with the end excluded."""

from collections.abc import Sequence

import numpy as np

from .._core.arrays import Floats
from .base import Json
from .regions import Place, Region, RegionKind


class Spans(RegionKind):
    name = "spans"
    summary = "stretches of text"
    default_method = "spans"
    baseline_method = "spans"
    samples = ([(0, 5, "a")], [(10, 15, "b")])
    example = '[[0, 5, "Person"]]'
    coordinates = ("start", "end")
    same_overlap = 1.0
    loose_overlap = 0.0
    formats = ("conll",)

    def read_place(self, place: Place) -> Place:
        start, end = map(float, place)
        if not 0 <= start < end < 2**31 or start % 1 or end % 1:
            raise ValueError("offsets must be whole numbers with 0 <= start < end")
        return int(start), int(end)

    def overlaps(self, first: Sequence[Region], second: Sequence[Region]) -> Floats:
        """Intersection over union."""
        a, b = (np.array([span[:2] for span in spans], np.float64) for spans in (first, second))
        inner = np.minimum.outer(a[:, 1], b[:, 1]) - np.maximum.outer(a[:, 0], b[:, 0])
        outer = np.maximum.outer(a[:, 1], b[:, 1]) - np.minimum.outer(a[:, 0], b[:, 0])
        return np.maximum(inner, 0) / np.maximum(outer, 1)

    def count_matches(self, first: Sequence[Region], second: Sequence[Region]) -> int:
        """Only equal spans match, so there is nothing to pair off."""
        return len(set(map(tuple, first)) & set(map(tuple, second)))

    def excerpt(self, place: Place, content: str | None) -> dict[str, Json]:
        start, end = place
        return {"text": None if content is None else content[start:end]}

    def random_place(self, slot: int, rng: np.random.Generator) -> Place:
        start = 40 * slot + rng.integers(10)
        return start, start + rng.integers(5, 20)

    def random_mark(self, place: Place, accuracy: float, rng: np.random.Generator) -> Place:
        start, end = place
        return place if rng.random() < accuracy else (start, end + rng.integers(1, 6))
