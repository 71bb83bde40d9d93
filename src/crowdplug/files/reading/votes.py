"""Reading votes, and any table as text."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import CrowdplugWarning, InputError, option, plural, some, unknown
from ...kinds import Kind, kind_named
from .. import cells
from ..sources import Location, Source, on_disk
from . import headers, values
from .formats import open_grid
from .grid import Grid
from .long import REQUIRED, read_long
from .wide import read_wide

_MOST_TASKS_TO_COMPARE = 1_000_000


def read(
    source: Source | Sequence[Source],
    *,
    wide: bool = False,
    header: bool | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    case: Literal["merge", "keep"] | None = None,
    kind: str | None = None,
    missing: str | Sequence[str] = (),
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    compact: bool = False,
) -> pd.DataFrame:
    """Read votes from CSV, TSV, Excel, Parquet or JSON Lines, as a frame of task, worker and label.

    A column becomes numbers only if all its values can be written back as they were typed, so 007, NA, None
    and 1.10 stay text. Only an empty cell is blank. A column of times becomes `seconds`.

    Parameters
    ----------
    source
        A path, an open file, "-" for standard input, or a list of those.
    wide
        The table has a row per task and a column per annotator.
    header
        Whether a row names the columns. Without one they are called "1", "2" and so on.
    columns
        The file's own names for task, worker, label or seconds, where they are not usual ones. In a wide
        table, worker lists the annotators' columns, and a task of "" says that there are no ids.
    case
        Whether to "merge" or "keep" labels and workers that differ only in letter case.
    kind
        With "classes" or "ordinal", labels such as 1,5 and [1] are names and stay as they are.
    missing
        Labels that stand for a blank, such as "NA" in a file from R.
    decimal
        The decimal mark, for numbers such as 1,234 that could be read both ways.
    sheet
        The sheet of a workbook, where more than one could hold the votes.
    encoding
        For text that is neither Unicode nor Western Windows, such as "cp1251".
    compact
        Keep ids dictionary-encoded and numbers read-only, which saves memory and time on millions of votes.
    """
    if case not in (None, "merge", "keep"):
        raise unknown("case", case, ("merge", "keep"))
    answers = None if kind is None else kind_named(kind)
    if decimal not in (None, ".", ","):
        raise InputError(
            f"The decimal mark is a point or a comma; got {decimal!r}. Correct " + option("decimal") + "."
        )
    chosen = _chosen_columns(columns or {}, wide)
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("There is no file to read. Name at least one.")

    def fits(grid: Grid) -> int:
        names = {**headers.VOTES, **{role: [headers.key(each[0])] for role, each in chosen.items()}}
        names = {role: names[role] for role in (["task"] if wide else REQUIRED)}
        return max(headers.count_roles(row, names) for row in headers.possible_headers(grid))

    missing = [missing] if isinstance(missing, str) else list(missing)
    parts, typed = [], True
    for each in sources:
        with on_disk(each) as path:  # type: ignore[arg-type]
            grid = open_grid(path, fits, sheet=sheet, encoding=encoding)
            if wide:
                part, by_row_number = read_wide(grid, chosen, header, missing)
                if by_row_number and len(sources) > 1:
                    raise InputError(
                        f"{grid.name} has no task ids, so it can't be joined with others. Add them."
                    )
            else:
                part = read_long(grid, {role: names[0] for role, names in chosen.items()}, header)
            _refuse_nameless(part, grid.name)
            parts.append(part)
            typed &= grid.typed
    found = _joined(parts)
    if not len(found["task"]):
        raise InputError(f"{grid.name} has a header but no votes. Check that it is the right file.")
    del grid, part, parts
    return _interpret(found, typed, case, answers, missing, decimal, compact)


def _interpret(
    found: dict[str, pa.Array],
    typed: bool,
    case: str | None,
    kind: Kind | None,
    missing: list[str],
    decimal: str | None,
    compact: bool,
) -> pd.DataFrame:
    """The frame that these columns stand for. They are taken out of `found`, so that each can be freed."""
    task, worker, label = found.pop("task"), found.pop("worker"), found.pop("label")
    if case != "keep" and cells.is_text(task) and len(task.dictionary) <= _MOST_TASKS_TO_COMPARE:
        _note_task_case(task)
    worker = values.with_one_case(worker, "workers", case)
    if missing:
        typed &= cells.is_text(label)
        label = values.with_blanks(label, missing)
    if not typed:
        task, worker = (values.with_plain_values(ids, names=True) for ids in (task, worker))
    frame = {
        "task": values.as_series(task, compact),
        "worker": values.as_series(worker, compact),
        "label": values.read_labels(label, kind, typed=typed, decimal=decimal, case=case, compact=compact),
    }
    if "seconds" in found:
        frame["seconds"] = values.as_seconds(found["seconds"])
    return pd.DataFrame(frame, copy=False)


def _chosen_columns(columns: Mapping[str, str | Sequence[str]], wide: bool) -> dict[str, list[str]]:
    if not isinstance(columns, Mapping):
        raise InputError("columns must map roles to names, as in {'task': 'HITId'}.")
    roles = ("task", "worker") if wide else tuple(headers.VOTES)
    chosen = {}
    for role, given in columns.items():
        if role not in roles:
            raise InputError(
                f"{role!r} is not a role: "
                + option("columns")
                + f" takes {', '.join(roles)}, each with the file's name for it, as in "
                + option("columns", {"task": "HITId"})
                + "."
            )
        chosen[role] = [str(name) for name in given] if isinstance(given, list | tuple) else [str(given)]
        if len(chosen[role]) != 1 and not (wide and role == "worker" and chosen[role]):
            raise InputError(f"Name one column for the {role}; got {some(chosen[role]) or 'none'}.")
    return chosen


def _refuse_nameless(part: dict[str, pa.Array], name: str) -> None:
    for role in "task", "worker":
        nameless = pc.and_(part[role].is_null(), part["label"].is_valid())
        if count := pc.sum(nameless).as_py():
            at = nameless.index(True).as_py()
            row = ", ".join(
                f"{each} {part[each][at].as_py()!r:.60}" for each in REQUIRED if part[each][at].is_valid
            )
            raise InputError(
                f"{name} has {plural(count, 'label')} without a {role}, first in the row with {row}. "
                f"Fill in the {role} on every row, or delete those rows."
            )


def _joined(parts: list[dict[str, pa.Array]]) -> dict[str, pa.Array]:
    roles = [role for role in headers.VOTES if any(role in part for part in parts)]
    return {
        role: cells.join([p[role] if role in p else pa.nulls(len(p["task"]), pa.float64()) for p in parts])
        for role in roles
    }


def _note_task_case(task: pa.Array) -> None:
    """Generated ids often differ only in case, so tasks are never merged."""
    if groups := values.case_groups(task):
        warnings.warn(
            (
                f"Some tasks differ only in letter case and are kept apart: {some(groups[0])}. Correct them "
                "if they are the same, or give " + option("case", "keep") + "."
            ),
            CrowdplugWarning,
            stacklevel=4,
        )


def read_cells(source: Location, encoding: str | None = None) -> pd.DataFrame:
    """Any table as it stands: text under the file's own header, with "" for a blank."""
    with on_disk(source) as path:
        grid = open_grid(path, lambda _: 0, encoding=encoding)
        rows = headers.possible_headers(grid)
        at = max(range(len(rows)), key=lambda at: (sum(map(bool, rows[at])), -at))
        positions = [position for position, name in enumerate(rows[at]) if name]
        raw = grid.columns(at + 1, len(rows[at]), positions)
        texts = [[cells.as_cell(value) for value in column.to_pylist()] for column in raw]
    body = [row for row in zip(*texts, strict=True) if any(cell.strip() for cell in row)]
    return pd.DataFrame(body, columns=[rows[at][position] for position in positions], dtype=object)
