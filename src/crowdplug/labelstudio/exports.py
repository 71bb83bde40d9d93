"""Label Studio's export files: JSON, JSON_MIN, CSV and TSV."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from .. import files
from ..errors import InputError
from ..files.reading.formats import ascii_start, is_json
from . import flat
from .annotations import Annotations
from .config import LabelConfig
from .inference import infer_config, inferred_note
from .joins import join
from .streams import Location, entries
from .tasks import Report, Task, read_task, silent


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


def read_export(
    *paths: Location,
    config: Location | None = None,
    match_on: str | None = None,
    into: int | None = None,
    progress: Report | None = None,
) -> Annotations:
    """Read an export, or join several.

    Parameters
    ----------
    config
        The label config, as a path or as XML. Without it we take the .xml file named as the export,
        or else what the answers show, if that is enough.
    match_on
        For several exports, the field of the tasks' data that says which tasks are the same.
    into
        For several exports, the id of the project that is to get the predictions.
    """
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
        parts[str(path)] = _read(path, found, progress or silent)
    return join(parts, match_on, into)


def _read_config(config: Location) -> LabelConfig:
    if isinstance(config, str) and config.lstrip().startswith("<"):
        return LabelConfig.parse(config)
    if not Path(config).is_file():
        raise InputError(f"There is no label config {config}.")
    return LabelConfig.parse(files.read_text(config), str(config))


def _read(path: Path, config: LabelConfig | None, progress: Report) -> Annotations:
    if not is_json(path):
        return flat.read_table(files.read_cells(path), config, path)
    rows = entries(path, progress)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} holds no tasks. Export the project again once it has annotations.")
    if isinstance(first, dict) and not isinstance(first.get("annotations"), list):
        return flat.read_rows(list(chain([first], rows)), config, path)
    return _read_tasks(chain([first], rows), config, path)


def _read_tasks(rows: Iterable[Any], config: LabelConfig | None, path: Path) -> Annotations:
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
        return Annotations(config, tasks, emails, project)
    return Annotations(
        infer_config(tasks.values(), path), tasks, emails, project, notes=(inferred_note(path),)
    )
