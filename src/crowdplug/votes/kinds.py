"""Names for callers that still go by a kind's name."""

from collections.abc import Hashable, Iterable

import numpy as np

from .._core.arrays import Floats
from ..kinds import KINDS, RegionKind, is_blank, kind_named
from ..kinds.numbers import Numbers

__all__ = ["KINDS", "is_blank"]

Kind = str
CLASS_KINDS = tuple(kind for kind in KINDS if kind.categorical)
REGION_KINDS = tuple(kind for kind in KINDS if isinstance(kind, RegionKind))
__all__ += ["CLASS_KINDS", "REGION_KINDS", "Kind", "members", "read_numbers", "read_structures"]


def read_numbers(labels: Iterable[object]) -> Floats:
    return Numbers().read_all(labels)


def read_structures(labels: Iterable[object], kind: str) -> np.ndarray:
    return kind_named(kind).read_all(labels)


def members(label: object, kind: str) -> Iterable[Hashable]:
    return kind_named(kind).classes_of(label)
