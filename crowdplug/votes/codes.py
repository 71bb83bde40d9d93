"""Integer codes for ids and classes, in an order that does not depend on the rows'."""

from collections.abc import Iterable
from contextlib import suppress
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from .._core.arrays import Codes, Floats
from .._core.grouping import rank_integers


def code_column(column: pd.Series) -> tuple[Codes, pd.Index]:
    """A code per row, -1 where it is blank, and the sorted values that the codes stand for."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i" and len(column):
        values = np.ascontiguousarray(column.to_numpy(), np.int64)
        lowest = int(values.min())
        span = int(values.max()) - lowest + 1
        if span <= 4 * len(values):
            codes, distinct = rank_integers(values, lowest, span)
            return codes, pd.Index(distinct, dtype=column.dtype)
    first_seen, distinct_values = column.factorize()
    index = cast(pd.Index, distinct_values)
    if isinstance(index, pd.CategoricalIndex):
        index = index.astype(index.categories.dtype)
    order = sort_order(index)
    order = order[~_is_blank(index)[order]]
    rank = np.full(len(index) + 1, -1, np.int32)  # the extra entry serves the code -1
    rank[order] = np.arange(len(order))
    return rank[first_seen], index[order]


def index_of(values: Iterable[Any]) -> pd.Index:
    """An index in which a tuple is one value, not a row of levels."""
    return pd.Index(list(values), tupleize_cols=False)


def sort_order(index: pd.Index) -> np.ndarray:
    """Numbers by value, also when written as text; numbers before text where the two are mixed."""
    if index.inferred_type == "string":
        with suppress(ValueError, IndexError):
            float(index[0])  # most text fails here, before a costly conversion
            numbers = pd.Index(index.astype("float64"))
            return (
                numbers.argsort() if numbers.is_unique else np.lexsort((index.argsort().argsort(), numbers))
            )
    elif index.dtype == object:
        return np.array(sorted(range(len(index)), key=lambda i: _sort_key(index[i])), dtype=np.intp)
    return index.argsort()


def _sort_key(value: Any) -> tuple[int, Any, str]:
    return (0, value, "") if isinstance(value, Real) else (1, 0, f"{value}\0{type(value).__name__}")


def _is_blank(index: pd.Index) -> np.ndarray:
    if index.inferred_type == "string":
        return np.asarray((index == "") | index.str.isspace())
    if index.dtype == object:
        return np.array([isinstance(value, str) and not value.strip() for value in index], dtype=bool)
    return np.zeros(len(index), bool)


def as_text(value: Any) -> str:
    """A value as a text file would hold it: 1, 1.0 and "1" are all "1"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def as_numbers(index: pd.Index) -> Floats:
    """NaN for a value that is not a number, nor one written as text."""
    return pd.to_numeric(pd.Series(index), errors="coerce").to_numpy(np.float64, na_value=np.nan)


def look_up(values: Iterable[Any], known: pd.Index) -> Codes:
    """Positions in `known`, or -1. A value with no exact match may match by its text, as 7 does "7"."""
    wanted = index_of(values)
    found = known.astype(object).get_indexer(wanted.astype(object)).astype(np.int32)
    missing = np.flatnonzero(found < 0)
    if len(missing):
        by_text = {as_text(value): code for code, value in enumerate(known)}
        by_text |= {str(value): code for code, value in enumerate(known)}
        found[missing] = [by_text.get(str(v), by_text.get(as_text(v), -1)) for v in wanted[missing]]
    return found


def lookalikes(index: pd.Index) -> list[Any]:
    """Distinct values that print the same, such as 1 and "1"."""
    if index.dtype != object or index.inferred_type == "string":
        return []
    return list(index[index.map(as_text).duplicated(keep=False)])


def drop_unused(codes: Codes, index: pd.Index) -> tuple[Codes, pd.Index]:
    """Renumber codes so that every value of the index is in use."""
    used = np.zeros(len(index), bool)
    used[codes] = True
    if used.all():
        return codes, index
    return (np.cumsum(used, dtype=np.int32) - 1)[codes], index[used]
