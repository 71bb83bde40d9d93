"""What kinds share whose answer is a list of marked regions, each a place and a class."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import scipy

from .._core.arrays import Floats, Mask
from .base import Json, Rename, read_class, show_class, write_class
from .structures import Structure

Place = tuple[Any, ...]
"""A value for each of the kind's `coordinates`: a number or, as for an outline, a tuple of them."""
Region = Place
"""A place, followed by its class."""
Regions = tuple[Region, ...]


class RegionKind(Structure[Regions]):
    """A subclass gives the geometry: how a place is read, and how much two places overlap.

    Attributes
    ----------
    coordinates
        The names of a place's values, which head the columns of `Consensus.regions`.
    same_overlap
        The overlap from which two regions of one class count as the same, in F1.
    loose_overlap
        The overlap from which two regions may be attempts at the same thing.
    formats
        The formats of training sets that hold these regions, besides those that hold any answer.
    """

    coordinates: ClassVar[tuple[str, ...]]
    same_overlap: ClassVar[float]
    loose_overlap: ClassVar[float]
    formats: ClassVar[tuple[str, ...]] = ()

    has_classes = True
    graded = True
    questions = None
    score_name = "F1"
    coefficients = ("f1",)

    @abstractmethod
    def read_place(self, place: Place) -> Place:
        """The place in the form in which it is held. A ValueError says what is wrong with it."""

    @abstractmethod
    def overlaps(self, first: Sequence[Region], second: Sequence[Region]) -> Floats:
        """First x second, from 0 for apart to 1 for the same place. Neither list is empty."""

    @abstractmethod
    def random_place(self, slot: int, rng: np.random.Generator) -> Place:
        """A place for a simulated region. Those of different slots, from 0 to 7, lie apart."""

    @abstractmethod
    def random_mark(self, place: Place, accuracy: float, rng: np.random.Generator) -> Place:
        """Where a simulated worker of this accuracy marks it."""

    def scaled(self, place: Place, x: float, y: float) -> Place:
        """The place on an image that is stretched by these factors. It goes by the coordinates' names."""
        factors = ({"x": x, "y": y}.get(name[0]) for name in self.coordinates)
        return tuple(
            value if by is None else round(value * by, 2) for value, by in zip(place, factors, strict=True)
        )

    def excerpt(self, place: Place, content: str | None) -> dict[str, Json]:
        """What a training set's table shows of the content at this place, by the name of its field."""
        return {}

    def parse(self, parts: Collection[object]) -> Regions:
        return tuple(sorted(set(map(self._read_region, parts)), key=lambda r: (r[:-1], str(r[-1]))))

    def _read_region(self, region: object) -> Region:
        if not isinstance(region, list | tuple | np.ndarray) or len(region) != len(self.coordinates) + 1:
            raise ValueError(f"a region is ({', '.join(self.coordinates)}, class)")
        *place, name = region
        return (*self.read_place(tuple(place)), read_class(name))

    def as_label(self, answer: Regions) -> object:
        return list(answer)

    def write(self, answer: Regions) -> Json:
        return [write_class(tuple(region)) for region in answer]

    def show(self, answer: Regions) -> str:
        counts = Counter(map(show_class, self.classes_of(answer)))
        return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"

    def classes_of(self, answer: Regions) -> Iterable[Hashable]:
        return (region[-1] for region in answer)

    def renamed(self, answer: Regions, rename: Rename) -> Regions:
        return tuple((*region[:-1], rename(region[-1])) for region in answer)

    def similarity(self, first: Sequence[Region], second: Sequence[Region]) -> float:
        """F1 of the two lists, in any order. Two empty lists agree fully."""
        total = len(first) + len(second)
        return 2 * self.count_matches(first, second) / total if total else 1.0

    def count_matches(self, first: Sequence[Region], second: Sequence[Region]) -> int:
        """The most regions that pair off as the same: of one class, and at `same_overlap` or more."""
        if not len(first) or not len(second):
            return 0
        same = (self.overlaps(first, second) >= self.same_overlap) & _same_class(first, second)
        return int(same[scipy.optimize.linear_sum_assignment(same, maximize=True)].sum())

    def pair_regions(self, first: Sequence[Region], second: Sequence[Region]) -> list[tuple[int, int]]:
        """Positions in each list of what is loosely the same region, one to one. Classes settle doubts."""
        if not len(first) or not len(second):
            return []
        overlap = self.overlaps(first, second)
        overlap[overlap < self.loose_overlap] = 0
        worth = overlap * (3 + _same_class(first, second))
        rows, columns = scipy.optimize.linear_sum_assignment(worth, maximize=True)
        return [(int(i), int(j)) for i, j in zip(rows, columns, strict=True) if overlap[i, j] > 0]

    def random_answer(self, rng: np.random.Generator) -> Regions:
        slots = [slot for slot in range(7) if rng.random() < 0.5]
        return self.parse([(*self.random_place(slot, rng), _random_class(rng)) for slot in slots])

    def random_vote(self, truth: Regions, accuracy: float, rng: np.random.Generator) -> Regions:
        """The worker misses some regions, gives some a wrong class, and may mark one that is not there."""
        marks = [
            (
                *self.random_mark(region[:-1], accuracy, rng),
                region[-1] if rng.random() < accuracy else _random_class(rng),
            )
            for region in truth
            if rng.random() < accuracy
        ]
        if rng.random() > accuracy:
            marks.append((*self.random_place(7, rng), _random_class(rng)))
        return self.parse(marks)


def _same_class(first: Sequence[Region], second: Sequence[Region]) -> Mask:
    return np.array([[a[-1] == b[-1] for b in second] for a in first])


def _random_class(rng: np.random.Generator) -> str:
    return "abc"[rng.integers(3)]
