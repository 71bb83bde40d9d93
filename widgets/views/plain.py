"""Values as the browser gets them: JSON, and binary for long columns."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from crowdplug.votes import CLASS_KINDS, REGION_KINDS, Votes

View = dict[str, Any]

MISSING = 2**16 - 1
SHARE_STEPS = 10_000


def number(value: Any) -> float | None:
    return None if pd.isna(value) or not math.isfinite(value) else float(f"{value:.6g}")


def numbers(values: Any) -> list[Any]:
    """An array of any shape as nested lists."""
    return [numbers(each) if np.ndim(each) else number(each) for each in np.asarray(values, np.float64)]


def packed(values: Any) -> View:
    """A column in two bytes a value where that is exact enough, and otherwise in four."""
    column = np.asarray(values, np.float64)
    known = column[~np.isnan(column)]
    if known.min(initial=0) >= 0 and known.max(initial=0) < MISSING:
        whole = not (known % 1).any()
        if whole or 0.05 < known.max() <= 1:
            scale = 1 if whole else SHARE_STEPS
            steps = np.nan_to_num(column * scale, nan=MISSING).round()
            return {"scale": scale, "bytes": steps.astype("<u2").tobytes()}
    return {"scale": None, "bytes": column.astype("<f4").tobytes()}


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def held(label: Any, votes: Votes) -> Any:
    """An answer, from the form in which `Votes.label` holds it."""
    if votes.kind in CLASS_KINDS:
        return None if label < 0 else str(votes.classes[label])
    return answer(label, votes)


def answer(label: Any, votes: Votes) -> Any:
    """An answer with its classes as text: a name, a number, a list of names, or a list of regions."""
    if votes.kind == "numbers":
        return None if pd.isna(label) else float(label)
    if votes.kind in CLASS_KINDS:
        return None if label is None or label is pd.NA or label != label else str(label)
    if not isinstance(label, list | tuple | frozenset):
        return None
    if votes.kind in REGION_KINDS:
        return [[*region[:-1], str(region[-1])] for region in label]
    return sorted(map(str, label)) if votes.kind == "sets" else list(map(str, label))


def brief(label: Any, votes: Votes) -> str:
    """An answer in a few words, for a cell of a table."""
    value = answer(label, votes)
    if value is None or votes.kind == "numbers":
        return "" if value is None else f"{value:.4g}"
    if votes.kind in REGION_KINDS:
        counts = pd.Series([region[-1] for region in value], dtype=object).value_counts()
        value = [f"{count} {name}" for name, count in counts.items()]
    if isinstance(value, list):
        value = (" › " if votes.kind == "paths" else ", ").join(value) or "none"  # noqa: RUF001
    return clipped(value, 80)


def histogram(values: NDArray[Any], bins: int = 20) -> list[int]:
    """Counts of values from 0 to 1."""
    return np.histogram(values[~np.isnan(values)].clip(0, 1), bins, (0, 1))[0].tolist()
