"""Decisions that no prediction can record, such as gold for an open task, go in a note on other tasks."""

from collections.abc import Collection

from ..client.mirror import Mirror
from ..model.tasks import Json, TaskId
from ..voting.decisions import Decisions
from . import stored

SUBJECT = "decisions"
COPIES = 2
"""So that deleting one task loses nothing."""


def kept(mirror: Mirror, version: str) -> list[Json]:
    return stored.notes(mirror.predictions, version, SUBJECT)


def all_recorded(mirror: Mirror, version: str) -> Decisions:
    """What this model version's predictions and notes record, about the tasks that still exist."""
    rows = [row for row in mirror.predictions if row["model_version"] == version]
    return stored.decisions_in([*rows, *kept(mirror, version)]).on_tasks({id: id for id in mirror.tasks})


def secure(mirror: Mirror, version: str, decisions: Decisions, leaving: Collection[int]) -> None:
    """Before the predictions with these ids lose their stamps, note what only they record."""
    staying = [
        row for row in mirror.predictions if row["model_version"] == version and row["id"] not in leaving
    ]
    if decisions - stored.decisions_in([*staying, *kept(mirror, version)]):
        _add(mirror, version, decisions, staying, must=True)


def settle(mirror: Mirror, version: str, decisions: Decisions) -> Decisions:
    """Leave exactly the notes that are needed. Returns what had nowhere to go."""
    rows, before = (
        [row for row in mirror.predictions if row["model_version"] == version],
        kept(mirror, version),
    )
    wanted = _add(mirror, version, decisions, rows, must=bool(before))
    stored.remove(mirror, [row for row in before if row["id"] not in wanted])
    if {row["id"] for row in before} != wanted:
        mirror.list_predictions(version)
    return Decisions() if wanted else decisions - stored.decisions_in(rows)


def _add(mirror: Mirror, version: str, decisions: Decisions, rows: list[Json], must: bool) -> set[int]:
    """See that notes hold what `rows` don't, and return their ids."""
    if not (missing := decisions - stored.decisions_in(rows)):
        return set()
    present = {
        row["task"]: row
        for row in reversed(kept(mirror, version))
        if stored.decisions_in([row]).to_json() == missing.to_json()
    }
    return {
        (present.get(task) or stored.add_note(mirror, task, version, SUBJECT, {SUBJECT: missing.to_json()}))[
            "id"
        ]
        for task in _hosts(mirror, missing, rows, must)
    }


def _hosts(mirror: Mirror, missing: Decisions, rows: list[Json], must: bool) -> list[TaskId]:
    """Finished tasks if there are any, else the last ones whose own gold is not in the note."""
    finished = sorted({row["task"] for row in rows} & mirror.tasks.keys())
    with_gold, last_first = {question.task for question in missing.gold}, sorted(mirror.tasks, reverse=True)
    hosts = finished or [task for task in last_first if task not in with_gold] or (last_first if must else [])
    return hosts[:COPIES]
