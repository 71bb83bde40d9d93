"""The kinds of answer, and the one form in which each is held."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core.arrays import Floats
from ..errors import InputError, some

Kind = Literal["classes", "ordinal", "sets", "paths", "numbers", "spans", "boxes"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CLASS_KINDS: tuple[Kind, ...] = ("classes", "ordinal")
REGION_KINDS: tuple[Kind, ...] = ("spans", "boxes")

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_JOINED = {"sets": re.compile("[,;|{]"), "paths": re.compile("[,;|>/]")}
"""Text with one of these marks may be several names in one."""


def infer_kind(labels: pd.Series) -> Kind:
    """`sets` for sets and `classes` for plain values. Lists could be several things, so we ask."""
    if labels.dtype != object:
        return "classes"
    types = set(map(type, labels.to_numpy()))
    if any(issubclass(found, list | tuple | np.ndarray | dict) for found in types):
        raise InputError(
            "The labels are lists. Say what they are with kind='sets' (multi-label), 'paths' (a taxonomy), "
            "'spans' or 'boxes'."
        )
    return "sets" if types & {set, frozenset} else "classes"


def is_blank(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return not isinstance(label, _COLLECTIONS) and bool(pd.isna(label))


def read_numbers(labels: pd.Series) -> Floats:
    """Floats, NaN where blank."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        labels = labels.astype(object)
    if labels.dtype.kind in "mM":
        raise InputError("The answers are times. Convert them to numbers, as with .dt.total_seconds().")
    numbers = pd.to_numeric(labels, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if wrong := {str(label) for label in labels[~np.isfinite(numbers)] if not is_blank(label)}:
        raise InputError(
            f"These answers are not finite numbers: {some(sorted(wrong))}. Correct or blank them."
        )
    return numbers


def read_structures(labels: Iterable[Any], kind: Kind) -> NDArray[np.object_]:
    """A frozenset, a path's tuple or a sorted tuple of regions for each label; None where it is blank."""
    read, example = _STRUCTURES[kind]

    def read_one(label: Any) -> Hashable:
        if is_blank(label):
            return None
        try:
            if isinstance(label, str) and label.lstrip().startswith("["):
                return read(json.loads(label))
            if isinstance(label, str) and kind in _JOINED and _JOINED[kind].search(label):
                raise ValueError("it could be one name or several")
            return read(label if isinstance(label, _COLLECTIONS) else [label])
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"Can't read {label!r:.200} as {kind}: {error}. Write it like {example}."
            ) from None

    return np.fromiter(map(read_one, labels), dtype=object)


def members(label: Any, kind: Kind) -> Iterable[Hashable]:
    """The classes that a set, a path or a list of regions uses."""
    return (region[-1] for region in label) if kind in REGION_KINDS else label


def renamed(label: Any, kind: Kind, names: Mapping[Any, Any]) -> Hashable:
    """A set, a path or a list of regions, with these names for its classes."""
    if kind in REGION_KINDS:
        return tuple((*region[:-1], names[region[-1]]) for region in label)
    return (frozenset if kind == "sets" else tuple)(names[name] for name in label)


def _frozen(value: Any) -> Hashable:
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_frozen, value))
    if is_blank(value):
        raise ValueError("a class is blank")
    hash(value)
    return value.item() if isinstance(value, np.generic) else value


def _read_path(steps: Any) -> Hashable:
    if isinstance(steps, set | frozenset):
        raise TypeError("a set has no order")
    return _frozen(steps) or None


def _read_span(span: Any) -> tuple[Any, ...]:
    start, end, name = span
    if not 0 <= float(start) < float(end) < 2**31 or float(start) % 1 or float(end) % 1:
        raise ValueError("offsets must be whole numbers with 0 <= start < end")
    return int(float(start)), int(float(end)), _frozen(name)


def _read_box(box: Any) -> tuple[Any, ...]:
    *corners, name = box
    x1, y1, x2, y2 = corners = [float(corner) for corner in corners]
    if not all(map(math.isfinite, corners)):
        raise ValueError("corners must be finite")
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2), _frozen(name)


def _regions(read: Callable[[Any], tuple[Any, ...]]) -> Callable[[Any], Hashable]:
    return lambda regions: tuple(sorted(set(map(read, regions)), key=lambda r: (r[:-1], str(r[-1]))))


_STRUCTURES: dict[Kind, tuple[Callable[[Any], Hashable], str]] = {
    "sets": (lambda values: frozenset(map(_frozen, values)), '["cat", "dog"]'),
    "paths": (_read_path, '["Home", "Kitchen"]'),
    "spans": (_regions(_read_span), '[[0, 5, "Person"]]'),
    "boxes": (_regions(_read_box), '[[10, 20, 110, 90, "Cat"]]'),
}
