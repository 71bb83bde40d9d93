"""Writing the Python that reproduces a fit."""

import math
import pprint
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

WIDTH = 100


def literal(value: Any) -> str:
    """Source for a value. Ids with no literal form are written as text, by which crowdplug matches them."""
    if isinstance(value, pd.DataFrame):
        parts = (literal(part) for part in (value.to_numpy(), value.index, value.columns))
        return "pd.DataFrame({}, index={}, columns={})".format(*parts)
    if isinstance(value, Mapping) and any(isinstance(item, pd.DataFrame) for item in value.values()):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return pprint.pformat(_plain(value), width=WIDTH, compact=True, sort_dicts=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping | pd.Series):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, list | range | np.ndarray | pd.Index):
        return list(map(_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    if value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    return value if value is None or type(value) in (str, int, float, bool) else str(value)


def call(function: str, *arguments: str, **options: str) -> str:
    """A call, on one line if it fits. Arguments and options are source."""
    parts = [*arguments, *(f"{name}={source}" for name, source in options.items())]
    if len(line := f"{function}({', '.join(parts)})") <= WIDTH - 10 and "\n" not in line:
        return line
    return f"{function}(\n" + textwrap.indent("".join(f"{part},\n" for part in parts), "    ") + ")"


def literals(options: Mapping[str, Any]) -> dict[str, str]:
    return {name: literal(value) for name, value in options.items() if value is not None}


def gold_table(gold: pd.DataFrame) -> str:
    rows = literal([tuple(row) for row in gold.to_numpy(object)])
    return "gold = " + call("pd.DataFrame", rows, columns=literal(gold.columns))


def script(imports: Iterable[str], *steps: str) -> str:
    body = "\n".join(step for step in steps if step)
    pandas = ["import pandas as pd"] if "pd.DataFrame(" in body else []
    return "\n".join([*pandas, *imports, "", body]).strip() + "\n"


def name_in(namespace: Mapping[str, Any], value: Any) -> str | None:
    """The user's variable that holds this very object. IPython's `_` and `_7` do not last."""
    return next((name for name, held in list(namespace.items()) if held is value and name[0] != "_"), None)
