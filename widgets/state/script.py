"""Writing the Python that reproduces a fit."""

import math
import pprint
import textwrap
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crowdplug.aggregation import registered
from crowdplug.jobs import Fitting

WIDTH = 100
OUR_NAMES = ("gold", "result", "results", "cp", "pd")


@dataclass(eq=False)
class Namespace:
    """The user's variables, as they are when the code is asked for."""

    variables: Mapping[str, object]
    explorer: object = None

    def name_of(self, value: object) -> str | None:
        """The variable that holds this very object. IPython's `_` and `_7` do not last."""
        names = (name for name, held in list(self.variables.items()) if held is value)
        return next((name for name in names if name[0] != "_" and name not in OUR_NAMES), None)


class File(NamedTuple):
    """A file, as it was when it was read."""

    path: Path
    state: tuple[int, int] | None

    @classmethod
    def now(cls, path: Path) -> "File":
        return cls(path, (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None)

    def is_unchanged(self) -> bool:
        return self.state is not None and self == File.now(self.path)


def literal(value: object) -> str:
    """Source for a value. Ids with no literal form are written as text, by which crowdplug matches them."""
    if isinstance(value, pd.DataFrame):
        parts = (literal(part) for part in (value.to_numpy(), value.index, value.columns))
        return "pd.DataFrame({}, index={}, columns={})".format(*parts)
    if isinstance(value, Mapping) and any(isinstance(item, pd.DataFrame) for item in value.values()):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return pprint.pformat(_plain(value), width=WIDTH, compact=True, sort_dicts=False)


def _plain(value: object) -> object:
    if isinstance(value, Mapping | pd.Series):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    if isinstance(value, list | range | np.ndarray | pd.Index):
        return list(map(_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return None
    return value if value is None or type(value) in (str, int, float, bool) else str(value)


def call(function: str, *arguments: str, **options: str) -> str:
    """A call, on one line if it fits. Arguments and options are source."""
    parts = [*arguments, *(f"{name}={source}" for name, source in options.items())]
    if len(line := f"{function}({', '.join(parts)})") <= WIDTH - 10 and "\n" not in line:
        return line
    return f"{function}(\n" + textwrap.indent("".join(f"{part},\n" for part in parts), "    ") + ")"


def literals(options: Mapping[str, object]) -> dict[str, str]:
    return {name: literal(value) for name, value in options.items() if value is not None}


def frame_literal(frame: pd.DataFrame) -> str:
    def column(values: pd.Series) -> str:
        listed = repr(_plain(values.tolist()))
        if values.dtype.kind == "M":
            return f"pd.to_datetime({listed}, format='ISO8601')"
        return (
            f"pd.Series({listed}, dtype=object)" if values.isna().any() else listed
        )  # or 1 would become 1.0

    return "pd.DataFrame({\n" + "".join(f"    {name!r}: {column(frame[name])},\n" for name in frame) + "})"


def gold_statement(gold: pd.DataFrame) -> str:
    rows = literal([tuple(row) for row in gold.to_numpy(object)])
    return "gold = " + call("pd.DataFrame", rows, columns=literal(gold.columns)) if len(gold) else ""


def fit_arguments(
    fitting: Fitting, gold: pd.DataFrame, excluded: list[Hashable]
) -> tuple[list[str], str, dict[str, str]]:
    """The imports, the method's source, and the options that tables and projects share."""
    method, made_by = fitting.method, type(fitting.method)
    options = {"gold": "gold"} if len(gold) else {}
    options |= literals({"exclude": excluded or None, **fitting.given()})
    params = {name: literal(value) for name, value in method.changed_params().items()}
    if registered().get(method.name) is made_by and "method" not in params:  # MACE has one of that name
        return [], repr(method.name), params | options
    home = made_by.__module__
    imports = [] if home == "__main__" else [f"from {home} import {made_by.__name__}"]
    return imports, call(made_by.__name__, **params), options


def script(imports: Iterable[str], *steps: str) -> str:
    body = "\n".join(step for step in steps if step)
    pandas = ["import pandas as pd"] if "pd.DataFrame(" in body else []
    return "\n".join([*pandas, *imports, "", body]).strip() + "\n"
