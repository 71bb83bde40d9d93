"""Tables with a row per task and a column per annotator.

Such a table need have neither a header nor a column of task ids. Annotators' columns hold the same values as
each other, which headers, ids and comments do not: that is how we tell them apart.
Where it is unclear, we ask.
"""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from statistics import fmean, median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import CrowdplugWarning, InputError, option, some
from .. import limits
from ..cells import TEXT, clean, join, keep_rows
from . import headers
from .grid import Grid, Row

_OTHER_COLUMNS = (
    "consensus majority majorityvote final finallabel agreement mean average total "
    "text comment comments note notes index indexlevel0 unnamed0"
)
_NOT_ANNOTATORS = set(" ".join([_OTHER_COLUMNS, headers.GOLD["label"][0], *headers.VOTES["task"]]).split())
# With a row per task, `id` is surely the task's, and a `question` beside it is its text.
_IDS = (*headers.VOTES["task"][:3], "id", *headers.VOTES["task"][3:], "indexlevel0")


def read_wide(
    grid: Grid, chosen: Mapping[str, Sequence[str]], header: bool | None, missing: Collection[str]
) -> tuple[dict[str, pa.Array], bool]:
    """The columns task, worker and label, and whether the tasks are only row numbers."""
    width = headers.usual_width(grid)
    as_written = [(row + [""] * width)[:width] for row in grid.head]
    rows = [["" if cell in missing else cell for cell in row] for row in as_written]
    header_row = (
        0 if grid.typed else None if header is False else _find_header(grid.name, rows, chosen, header)
    )
    first_row = 0 if header_row is None else header_row + 1
    names = headers.numbered(grid) if header_row is None else as_written[header_row]
    if all(headers.candidates(names, headers.VOTES[role]) for role in ("worker", "label")) and not chosen:
        raise InputError(
            f"{grid.name} has a row per vote, with columns {some(names)}. Leave out "
            + option("wide", True)
            + "."
        )
    sample = [[row[at].casefold() for row in rows[first_row:] if any(row)] for at in range(width)]
    task_at = _find_tasks(grid.name, names, sample, chosen)
    if "worker" in chosen:
        worker_at = [_position(grid.name, names, name) for name in dict.fromkeys(chosen["worker"])]
    else:
        worker_at = _find_annotators(grid.name, names, sample, task_at)
    workers = [names[at] or f"column {at + 1}" for at in worker_at]
    if repeated := [name for name, count in Counter(workers).items() if count > 1]:
        raise InputError(f"{grid.name} has several columns called {some(repeated)}. Give each its own name.")
    if not workers or task_at in worker_at:
        raise InputError(f"{grid.name} has no annotator's column among {some(names)}. Check the file.")

    raw = grid.columns(first_row, width, worker_at if task_at is None else [task_at, *worker_at])
    tasks = None if task_at is None else clean(next(raw), grid.escaped)
    worker_names = clean(pa.chunked_array([workers], TEXT), grid.escaped)
    return _stack(grid, tasks, worker_names, list(raw)), tasks is None


def _stack(
    grid: Grid, tasks: pa.Array | None, workers: pa.Array, raw: list[pa.ChunkedArray]
) -> dict[str, pa.Array]:
    n_rows = len(raw[0])
    what = f"{grid.name} has {{}} cells"
    limits.check(n_rows * len(raw), limits.WIDE_CELLS, what, "Save it with a row per vote.")
    labels = join([_whole_if_possible(clean(column, grid.escaped)) for column in raw])
    wanted = labels.is_valid().to_numpy(zero_copy_only=False).reshape(len(raw), n_rows).T.copy()
    answered = wanted.any(axis=1)
    if tasks is None:
        tasks = pa.array(np.arange(1, n_rows + 1))
        exists = np.cumsum(answered[::-1])[::-1] > 0  # empty rows at the end are no tasks
    else:
        exists = tasks.is_valid().to_numpy(zero_copy_only=False)
    wanted[exists & ~answered, 0] = True  # a task that nobody answered stays, as one blank vote
    row, column = np.nonzero(wanted)
    voters = keep_rows(workers.take(column), pa.repeat(True, len(column)))
    return {"task": tasks.take(row), "worker": voters, "label": labels.take(column * n_rows + row)}


def _whole_if_possible(column: pa.Array) -> pa.Array:
    """pandas turns a column of whole numbers into fractions as soon as it has a blank."""
    if pa.types.is_floating(column.type) and pc.all(pc.equal(column, pc.floor(column))).as_py() is not False:
        return column.cast(pa.int64()) if (pc.max(pc.abs(column)).as_py() or 0) < 2**53 else column
    return column


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", text, re.IGNORECASE))


def _counts_up(cells: Sequence[str]) -> bool:
    whole = all(re.fullmatch(r"\d{1,18}", cell) for cell in cells)
    return whole and len(cells) > 2 and all(int(a) + 1 == int(b) for a, b in pairwise(cells))


def _find_header(
    name: str, rows: list[Row], chosen: Mapping[str, Sequence[str]], header: bool | None
) -> int | None:
    uses = Counter(cell.casefold() for row in rows for cell in row)
    own_names = [each for names in chosen.values() for each in names if each and not each.isdecimal()]
    for at, row in enumerate(rows[: headers.TITLE_ROWS]):
        ids = [p for each in own_names[:1] for p in headers.named(row, each)]
        ids += [p for p in headers.candidates(row, headers.VOTES["task"]) if uses[row[p].casefold()] == 1]
        if ids and sum(map(bool, row)) >= min(3, len(row)):
            return at
    # A title is a lone cell. So is a task with one vote, but that cell is a label that others use too.
    lone = [sum(map(bool, row)) <= 1 and all(uses[c.casefold()] == 1 for c in row if c) for row in rows]
    at = lone.index(False) if False in lone else 0
    if header or _is_header(name, rows, at, uses):
        return at
    if titles := [cell for row in rows[:at] for cell in row if cell and not _is_number(cell)]:
        raise InputError(
            f"{name} starts with what looks like a title: {titles[0]!r:.60}. Delete it or, if it is an "
            "answer, give " + option("header", False) + "."
        )
    return None


def _is_header(name: str, rows: list[Row], at: int, uses: Mapping[str, int]) -> bool:
    below = [[row[p].casefold() for row in rows[at + 1 :]] for p in range(len(rows[at]))]
    cells = [cell.casefold() for cell, column in zip(rows[at], below, strict=True) if cell or any(column)]
    if (len(cells) > 2 and uses[cells[0]] == 1) or not cells[0]:
        cells = cells[1:]  # it may head, or be, a task's id
    has_gaps, cells = not all(cells), [cell for cell in cells if cell]
    used_below = [uses[cell] > 1 for cell in cells]
    numbers = all(map(_is_number, cells))
    like_names = not any(used_below) and not numbers
    if len(set(cells)) < len(cells) or (has_gaps and not (like_names and len(cells) > 1)):
        return False
    if like_names and not has_gaps:
        return True
    if all(used_below) and (len(cells) < 3 or cells != sorted(cells)):
        return False
    if numbers and not all(cell.isdecimal() for cell in cells):
        return False
    raise InputError(
        f"The first row of {name} ({some(rows[at])}) could be annotators' names or their answers. "
        "Give " + option("header", True) + " for names, or " + option("header", False) + " for answers."
    )


def _position(file: str, names: Row, name: str) -> int:
    if found := headers.named(names, name):
        return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise InputError(
        f"{file} has no column {name!r}; it has {some(names, 10)}. Correct " + option("columns") + "."
    )


def _find_tasks(file: str, names: Row, sample: list[Row], chosen: Mapping[str, Sequence[str]]) -> int | None:
    if "task" in chosen:
        return _position(file, names, chosen["task"][0]) if chosen["task"][0] else None
    if found := headers.candidates(names, _IDS):
        return found[0]
    if not names[0] and any(sample[0]):
        return 0
    first, others = sample[0], {cell for column in sample[1:] for cell in column if cell}
    own = set(first) - others - {""}
    if not own or len(set(first)) <= len(first) / 2 or names[0] in chosen.get("worker", ()):
        return None
    if all(_is_number(cell) for cell in first if cell):
        if _counts_up(first) or (len(own) > 2 * len(others) and all(first)):
            return 0
        if not all(cell.isdecimal() for cell in first) or len(set(first)) < len(first):
            return None
    elif own == set(first) - {""} and len(first) > 1:
        return 0
    elif len(set(first)) < len(first):
        return None
    raise InputError(
        f"The first column of {file} ({some(first, 3)}) could be task ids or an annotator's "
        "answers. Give "
        + option("columns", {"task": names[0]})
        + " for ids, or "
        + option("columns", {"task": ""})
        + " if there are none."
    )


def _find_annotators(file: str, names: Row, sample: list[Row], task_at: int | None) -> list[int]:
    rest = [at for at in range(len(names)) if at != task_at and (names[at] or any(sample[at]))]
    filled = {at: [cell for cell in sample[at] if cell] for at in rest}
    filled = {at: cells for at, cells in filled.items() if headers.key(names[at]) not in _NOT_ANNOTATORS}
    columns_with = Counter(cell for cells in filled.values() for cell in set(cells))
    shared = {at: fmean(columns_with[c] > 1 for c in cells) for at, cells in filled.items() if cells}
    numeric = {at for at in shared if fmean(map(_is_number, filled[at])) > 0.5}
    # Unlike ratings and class numbers, measurements need not recur from one annotator to the next.
    measurements = len(numeric) > max(1, len(shared) / 2) and median(shared[at] for at in numeric) < 0.9
    agreeing = any(share >= 0.5 for share in shared.values())

    def is_annotator(at: int) -> bool:
        if at not in shared:
            return at in filled  # nothing in its first rows speaks against it
        if len(filled[at]) > 10 and _counts_up(filled[at]):
            return False
        if measurements:
            return at in numeric or shared[at] > 0.5
        # A few unusual answers are no reason to doubt an annotator, nor are lists, which seldom repeat.
        few = len(filled[at]) < min(3, len(sample[at]))
        return not agreeing or shared[at] > 0.1 or few or filled[at][0].startswith("[")

    annotators = [at for at in rest if is_annotator(at)]
    if others := [names[at] or f"column {at + 1}" for at in rest if at not in annotators and any(sample[at])]:
        warnings.warn(
            (
                f"These columns of {file} do not look like annotators' answers and are left out: "
                f"{some(others)}. To choose, name each annotator, as in "
                + option("columns", {"worker": others[0]})
                + "."
            ),
            CrowdplugWarning,
            stacklevel=4,
        )
    return annotators
