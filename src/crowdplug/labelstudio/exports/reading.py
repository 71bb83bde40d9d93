"""Label Studio's export files: JSON, JSON_MIN, CSV and TSV."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ... import files
from ...errors import InputError
from ...files.reading.formats import ascii_start, is_json
from ...jobs import Location
from ..model.config import LabelConfig
from ..model.snapshot import Snapshot
from ..model.tasks import Task, read_task
from ..progress import Report
from . import tabular as flat
from .guessing import infer_config, inferred_note
from .joins import join
from .streams import entries


def is_export(path: Location) -> bool:
    """Whether a file is one of Label Studio's exports, rather than a plain table, going by how it starts."""
    if not (path := Path(path)).is_file():
        return False
    start = ascii_start(path)
    if is_json(path):
        # The first task's annotations may come after more data than we look at.
        return bool(
            re.search(r'"(annotations|annotation_id)"\s*:|^\[\s*\{\s*"id":\s*\d+,\s*"data":\s*\{', start)
        )
    words = set(re.findall(r"\w+", " ".join(start.lower().splitlines()[:10])))
    return words >= {"annotation_id", "annotator", "id", "lead_time"}


def read_files(
    paths: Sequence[Location],
    config: Location | None,
    match_on: str | None,
    into: int | None,
    progress: Report,
) -> Snapshot:
    """Read an export, or join several. `read_export` describes the arguments."""
    if not paths:
        raise InputError("Name an export to read.")
    given = None if config is None else _read_config(config)
    parts = {}
    for path in map(Path, paths):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if str(path) in parts:
            raise InputError(f"{path} is named twice. Name it once.")
        beside = [path.with_suffix(".xml"), path.with_name(path.stem.removesuffix(".min") + ".xml")]
        found = given or next((_read_config(each) for each in beside if each.is_file()), None)
        parts[str(path)] = _read(path, found, progress)
    return join(parts, match_on, into)


def _read_config(config: Location) -> LabelConfig:
    if isinstance(config, str) and config.lstrip().startswith("<"):
        return LabelConfig.parse(config)
    if not Path(config).is_file():
        raise InputError(f"There is no label config {config}.")
    return LabelConfig.parse(files.read_text(config), str(config))


def _read(path: Path, config: LabelConfig | None, progress: Report) -> Snapshot:
    if not is_json(path):
        return flat.read_table(files.read_cells(path), config, path)
    rows = entries(path, progress)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} holds no tasks. Export the project again once it has annotations.")
    if isinstance(first, dict) and not isinstance(first.get("annotations"), list):
        return flat.read_rows(list(chain([first], rows)), config, path)
    return _read_tasks(chain([first], rows), config, path)


def _read_tasks(rows: Iterable[Any], config: LabelConfig | None, path: Path) -> Snapshot:
    tasks: dict[Any, Task] = {}
    emails: dict[str, str] = {}
    projects = set()
    for position, row in enumerate(rows, 1):
        try:
            task = read_task(row, emails)
            projects.add(row.get("project"))
            is_repeat = tasks.setdefault(task.id, task) != task
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"Entry {position:,} of {path} is not an exported task ({error!r}). Export it again."
            ) from None
        if is_repeat:
            raise InputError(f"{path} holds two different tasks with the id {task.id}. Export it again.")
    project = projects.pop() if len(projects) == 1 else None
    if config is not None:
        return Snapshot(config, tasks, emails, project)
    return Snapshot(infer_config(tasks.values(), path), tasks, emails, project, notes=(inferred_note(path),))
