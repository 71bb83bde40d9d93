"""Tables with a row per vote."""

from collections.abc import Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError, joined, option, some
from ..cells import clean, is_text, keep_rows
from . import headers
from .grid import Grid
from .headers import Header

REQUIRED = ("task", "worker", "label")


def read_long(grid: Grid, chosen: Mapping[str, str], header: bool | None) -> dict[str, pa.Array]:
    """The columns task, worker, label and perhaps seconds."""
    found = headers.find_header(grid, headers.VOTES, REQUIRED, chosen, header)
    if missing := [role for role in dict.fromkeys([*REQUIRED, *chosen]) if role not in found.roles]:
        raise _missing(grid, found, missing, chosen)
    columns = read_body(grid, found)
    tasks = columns["task"]
    guessed_id = "task" not in chosen and headers.key(found.names[found.roles["task"]]) == "id"
    if guessed_id and len(pc.unique(tasks)) == len(tasks) > 1:
        raise InputError(
            f"No two rows of {grid.name} share an id, so it seems to number the rows and not the tasks. "
            f"Name the tasks' column, one of {some(found.names, 10)}, as in "
            + option("columns", {"task": "NAME"})
            + "."
        )
    return columns


def read_body(grid: Grid, header: Header) -> dict[str, pa.Array]:
    """The column of each role, without empty rows or the repeated headers of files that were joined."""
    raw = grid.columns(header.first_row, len(header.names), list(header.roles.values()))
    columns = {}
    for role in header.roles:
        columns[role] = clean(next(raw), grid.escaped)
        pa.default_memory_pool().release_unused()
    main = {role: column for role, column in columns.items() if role in REQUIRED}
    dropped = reduce(pc.and_, [column.is_null() for column in main.values()])
    if header.first_row and not grid.typed:
        again = [_equals(column, header.names[header.roles[role]]) for role, column in main.items()]
        dropped = pc.or_(dropped, reduce(pc.and_, again))
    if not pc.any(dropped).as_py():
        return columns
    return {role: keep_rows(column, pc.invert(dropped)) for role, column in columns.items()}


def _equals(column: pa.Array, text: str) -> pa.Array:
    code = column.dictionary.index(text).as_py() if is_text(column) else -1
    return pc.equal(column.indices, code).fill_null(False) if code >= 0 else pa.repeat(False, len(column))


def _missing(grid: Grid, found: Header, missing: list[str], chosen: Mapping[str, str]) -> InputError:
    names = [name[:40] for name in found.names]
    if misnamed := [chosen[role] for role in missing if role in chosen]:
        return InputError(
            f"{grid.name} has no column {some(misnamed)}; it has {some(names, 30)}. Correct "
            + option("columns")
            + "."
        )
    remedies: list[str] = [
        (
            f"Name {'them' if missing[1:] else 'it'} with "
            + option("columns", dict.fromkeys(missing, "NAME"))
            + "."
        )
    ]
    if "worker" in missing and len(names) > 1:
        remedies.append(
            "If it is a wide table, with a column per annotator, give " + option("wide", True) + "."
        )
    if len(missing) == len(REQUIRED) and len(names) >= len(REQUIRED) and not grid.typed:
        remedies.append(
            "If it is task, worker and label without a header, give " + option("header", False) + "."
        )
    return InputError(
        f"{grid.name} has no column for the {' or the '.join(missing)}; it has {some(names, 30)}. "
        + joined(" ", remedies)
    )
