"""Our copy of a live project, kept up to date by asking only for what changed."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

from ...errors import InputError
from ..model.config import LabelConfig
from ..model.decoding import read_prediction, tasks_from
from ..model.snapshot import OverlapSettings, Snapshot
from ..model.tasks import Json, ModelAnswer, Task, TaskId, stamps_of
from ..progress import Report, silent
from .server import Server, ServerError

PAGE = 500
# The server applies this one list to the tasks and to the annotations in them.
FIELDS = (
    "id,data,updated_at,is_labeled,overlap,annotations,result,completed_by,was_cancelled,ground_truth,"
    "lead_time,updated_by,created_at,parent_prediction,parent_annotation,last_action"
)
# Changing one of these alters tasks in bulk, without moving their time of change.
_OVERLAP_SETTINGS = OverlapSettings._fields
_COUNTS = ("task_number", "total_annotations_number", "finished_task_number")


class Mirror:
    """A refresh that fails leaves the copy as it was, so nothing is ever built on half a pull.

    Attributes
    ----------
    settings
        The project, as the server last described it.
    predictions
        Every model's, as the server last listed them.
    revision
        Rises whenever something that a sync depends on has changed.
    """

    def __init__(self, server: Server, project: int) -> None:
        self.server, self.id = server, project
        server.require_supported()
        self.settings: Json = server.get(f"projects/{project}/")
        self.tasks: dict[TaskId, Task] = {}
        self.predictions: list[Json] = []
        self.revision = 0
        self._emails: dict[str, str] = {}
        self._answers: dict[TaskId, tuple[ModelAnswer, ...]] = {}
        self._newest: str | None = None
        self._recounted: list[int | None] | None = None
        self._in_review: frozenset[TaskId] = frozenset()

    def refresh(self, progress: Report = silent, *, list_predictions: bool = True) -> None:
        """Catch up with the server. Without `list_predictions`, finding no change takes two requests."""
        settings = self.server.get(f"projects/{self.id}/")
        # Asked before the tasks are read, so that whatever changes while we read is newer than this.
        latest = self._page("id,updated_at", {"ordering": ["-tasks:updated_at"]}, page_size=1)
        if not all("updated_at" in row for row in latest["tasks"]):
            raise ServerError(
                f"This token may not see all of project {self.id}. Use an administrator's or a manager's.",
                403,
            )
        newest = latest["tasks"][0]["updated_at"] if latest["tasks"] else None
        counts = [settings.get(name) for name in _COUNTS]
        # The counts show what the times miss: bulk actions, and changes that were committed late.
        astray = (
            newest == self._newest
            and counts[0] == len(self.tasks)
            and counts not in (self._counts(), self._recounted)
        )
        if (
            self._newest is None
            or astray
            or any(settings[name] != self.settings[name] for name in _OVERLAP_SETTINGS)
        ):
            tasks = self._read([], progress)
            self._recounted = counts
        else:
            tasks = self.tasks
            if newest != self._newest:
                since = datetime.fromisoformat(self._newest).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
                tasks = tasks | self._read(
                    [task_filter("updated_at", "greater", "Datetime", since)], progress
                )
            if len(tasks) != latest["total"]:
                alive = [row["id"] for row in self.rows("id")]
                tasks = (
                    {id: tasks[id] for id in alive}
                    if tasks.keys() >= set(alive)
                    else self._read([], progress)
                )

        rules = (*_OVERLAP_SETTINGS, "label_config")
        changed = tasks != self.tasks or any(settings[name] != self.settings[name] for name in rules)
        if changed:
            annotations = [each for task in tasks.values() for each in task.annotations]
            editors = {each.editor for each in annotations if each.editor}
            workers = editors | {each.worker for each in annotations if each.worker.isdigit()}
            if not self._emails or not workers <= self._emails.keys():
                self._emails = dict.fromkeys(workers, "") | self.emails()
            self._in_review = self.in_review() if editors else frozenset()
        # Changing a prediction, as another push does to record a decision, moves its task's time.
        is_stale = newest != self._newest or settings["total_predictions_number"] != len(self.predictions)
        if list_predictions or changed or is_stale:
            self.list_predictions()
        self.settings, self.tasks, self._newest = settings, tasks, newest
        self.revision += changed

    def snapshot(self) -> Snapshot:
        tasks = {
            id: task._replace(predictions=self._answers.get(id, ()))
            for id, task in sorted(self.tasks.items())
        }
        return Snapshot(
            self.config(),
            tasks,
            dict(self._emails),
            self.id,
            settings=OverlapSettings.of(self.settings),
            in_review=self._in_review,
        )

    def config(self) -> LabelConfig:
        return LabelConfig.parse(
            self.settings["label_config"] or "<View/>", f"The label config of project {self.id}"
        )

    def list_predictions(self, own_version: str | None = None) -> list[Json]:
        """Every model's predictions, oldest first. Changes to `own_version` are our doing, and no news."""
        listed = sorted(self.server.get("predictions/", project=self.id), key=lambda row: row["id"])
        if listed != self.predictions:
            answers = defaultdict(list)
            for row in listed:
                row.pop("created_ago", None)
                answers[row["task"]].append(read_prediction(row))
            old, new = (
                [row for row in rows if not _is_under(row, own_version)]
                for rows in (self.predictions, listed)
            )
            self.revision += old != new
            self.predictions, self._answers = listed, {task: tuple(found) for task, found in answers.items()}
        return self.predictions

    def emails(self) -> dict[str, str]:
        """Of everybody in the organization, so that a reviewer is known before their first review."""
        try:
            users = self.server.get("users/")
        except ServerError as error:
            if error.status != 403:
                raise
            users = self.server.get(f"projects/{self.id}/annotators/")
        return {str(user["id"]): user["email"] for user in users}

    def in_review(self) -> frozenset[TaskId]:
        """The tasks that our review tabs list."""
        tabs = [tab["data"] or {} for tab in self.server.get("dm/views/", project=self.id)]
        return frozenset(
            item["value"]
            for tab in tabs
            if str(tab.get("title")).endswith(review_title(""))
            for item in (tab.get("filters") or {}).get("items", ())
            if (item["filter"], item["operator"]) == ("filter:tasks:id", "equal")
        )

    def rows(
        self, fields: str, filters: list[Json] | None = None, progress: Report = silent
    ) -> Iterator[Json]:
        return chain.from_iterable(self._pages(fields, filters, progress))

    def _pages(self, fields: str, filters: list[Json] | None, progress: Report) -> Iterator[list[Json]]:
        """Tasks by id. Each page starts after the last id seen, so a deletion can't make us miss one."""
        last, done = 0, 0
        while True:
            items = [*(filters or ()), task_filter("id", "greater", "Number", last)]
            page = self._page(
                fields, {"filters": {"conjunction": "and", "items": items}, "ordering": ["tasks:id"]}
            )
            rows = page["tasks"]
            progress(f"Pulling project {self.id}", done + len(rows), done + page["total"])
            yield rows
            if page["total"] <= len(rows):
                return
            if not rows or rows[-1]["id"] <= last:
                raise ServerError(
                    f"The server stopped listing tasks after {done:,} of {done + page['total']:,}. Try again."
                )
            last, done = rows[-1]["id"], done + len(rows)

    def tasks_in_view(self, view: int) -> set[TaskId]:
        """A tab brings its own filters and order, so it is paged by number and checked against its total."""
        if view not in {tab["id"] for tab in self.server.get("dm/views/", project=self.id)}:
            raise InputError(f"Project {self.id} has no tab {view}. A tab's id is in its address: ?tab=ID.")
        found: set[TaskId] = set()
        number, total = 0, 1
        while len(found) < total:
            number += 1
            page = self._page("id", None, view=view, page=number)
            fresh = {row["id"] for row in page["tasks"]} - found
            if number > 1 and (page["total"] != total or not fresh):
                raise ServerError(f"Tab {view} changed while it was being read. Try again.")
            found, total = found | fresh, page["total"]
        return found

    def _page(self, fields: str, query: Json | None, **params: object) -> Json:
        usual: dict[str, object] = {"page_size": PAGE, "fields": "all", "resolve_uri": False}
        # With `review`, Community skips work that we don't need, and calls on no attached ML backend.
        usual |= {"review": True} if self.server.is_community else {}  # to Enterprise it is a filter
        return self.server.get(
            "tasks/", project=self.id, include=fields, query=query and json.dumps(query), **usual | params
        )

    def _read(self, filters: list[Json], progress: Report) -> dict[TaskId, Task]:
        return {
            task.id: task for rows in self._pages(FIELDS, filters, progress) for task in tasks_from(rows, {})
        }

    def _counts(self) -> list[int]:
        tasks = self.tasks.values()
        return [
            len(tasks),
            sum(len(task.annotations) for task in tasks),
            sum(task.is_labeled for task in tasks),
        ]


def _is_under(row: Json, version: str | None) -> bool:
    return version is not None and any(
        row["model_version"] == version or (each or {}).get("of") == version
        for each in stamps_of(row) or [None]
    )


def review_title(version: str) -> str:
    return f"{version}: review"


def task_filter(column: str, operator: str, type: str, value: object) -> Json:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": type, "value": value}
