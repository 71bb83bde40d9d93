"""Reading the label column: values in their kind's form, and the list of classes."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._core.arrays import Codes, Mask
from ..errors import InputError, some
from .codes import as_numbers, code_column, index_of, look_up, sort_order
from .kinds import CLASS_KINDS, Kind, infer_kind, members, read_numbers, read_structures


class Labels(NamedTuple):
    values: NDArray[Any]
    blank: Mask
    classes: pd.Index
    declared: bool


def read_labels(column: pd.Series, kind: Kind, classes: Sequence[Any] | None) -> Labels:
    if kind == "numbers":
        if classes is not None:
            raise InputError("Numbers have no classes. Drop classes=, or use kind='ordinal'.")
        numbers = read_numbers(column)
        return Labels(numbers, np.isnan(numbers), pd.Index([]), False)
    declared = None if classes is None else _class_list(classes)
    if kind in CLASS_KINDS:
        return _read_classes(column, kind, declared)
    values = read_structures(column, kind)
    used = classes_in(values, kind)
    if declared is not None:
        stranger = ~used.isin(declared)
        if stranger.any():
            raise undeclared(used[stranger], declared)
    return Labels(values, pd.isna(values), used if declared is None else declared, declared is not None)


def classes_in(structures: Iterable[Any], kind: Kind) -> pd.Index:
    used = index_of({name for value in set(structures) if value for name in members(value, kind)})
    return used[sort_order(used)]


def class_codes(values: pd.Index, classes: pd.Index) -> Codes:
    codes = look_up(values, classes)
    if (codes < 0).any():
        raise undeclared(values[codes < 0], classes)
    return codes


def undeclared(labels: pd.Index, classes: pd.Index) -> InputError:
    return InputError(
        f"Not among the classes ({some(classes, 10)}): {some(labels)}. Add them to classes=, or correct them."
    )


def refuse_fractions(classes: pd.Index) -> None:
    """Fractions are likely measurements, which a vote would treat as unrelated names."""
    numbers = as_numbers(classes)
    if np.isfinite(numbers).all() and (fractional := numbers % 1 != 0).any():
        raise InputError(
            f"Some labels are fractional ({some(classes[fractional], 3)}). Say what they are with "
            "kind='numbers' for measurements, or kind='classes' or 'ordinal' for codes."
        )


def is_list_of_names(names: Any) -> bool:
    if isinstance(names, str | set | frozenset) or not isinstance(names, Collection):
        return False
    return all(isinstance(name, Hashable) for name in names)


def _class_list(classes: Sequence[Any]) -> pd.Index:
    if not is_list_of_names(classes):
        raise InputError("classes must be a list of names, in order.")
    index = index_of(classes)
    if index.empty or index.hasnans or index.has_duplicates:
        raise InputError(f"classes must name each class once, with no blank; got [{some(index, 10)}].")
    return index


def _categories(dtype: pd.CategoricalDtype, kind: Kind) -> pd.Index | None:
    """None for a scale whose text is merely in the alphabetical order that pandas gives it."""
    names = dtype.categories
    if (
        kind == "ordinal"
        and not dtype.ordered
        and names.inferred_type == "string"
        and names.is_monotonic_increasing
    ):
        return None
    return names[np.asarray(code_column(names.to_series())[0] >= 0)]


def _read_classes(column: pd.Series, kind: Kind, classes: pd.Index | None) -> Labels:
    try:
        codes, used = code_column(column)
    except TypeError:
        infer_kind(column)
        raise InputError(f"The labels are sets, which kind={kind!r} can't take. Use kind='sets'.") from None
    if classes is None and isinstance(column.dtype, pd.CategoricalDtype):
        classes = _categories(column.dtype, kind)
    if classes is None:
        if kind == "ordinal" and np.isnan(as_numbers(used)).any():
            raise InputError(
                f"Ordinal text has no order of its own. List {some(used)} in order, with classes=."
            )
        return Labels(codes, codes < 0, used, False)
    recode = np.append(class_codes(used, classes), np.int32(-1))
    return Labels(recode[codes], codes < 0, classes, True)
