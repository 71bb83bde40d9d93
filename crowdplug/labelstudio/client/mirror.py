"""Our copy of a live project, kept up to date by asking only for what changed."""

import time
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain

from ...errors import InputError
from ..model.config import LabelConfig
from ..model.decoding import tasks_from
from ..model.snapshot import OverlapSettings, Snapshot
from ..model.tasks import Json, Task, TaskId
from ..progress import Report, silent
from .listing import Listing
from .members import Members
from .server import Server, ServerError

PAGE = 500
FEW_TASKS = 100
"""So many tasks' predictions are listed sooner one by one than with all the others."""
_LATE = timedelta(seconds=2)
"""How much later than its task's time of change a prediction may be stored."""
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
    is_followed
        Whether it is refreshed so often that only the changed tasks' predictions need listing again.
    revision
        Rises whenever something that a sync depends on has changed.
    """

    def __init__(self, server: Server, project: int) -> None:
        self.server, self.id = server, project
        server.require_supported()
        self.settings: Json = server.project(project)
        self.tasks: dict[TaskId, Task] = {}
        self.listing, self.is_followed = Listing(server, project), False
        self._listed_at: datetime | None = None
        self._last_news = 0.0
        self._with_predictions: dict[TaskId, tuple[Task, Task]] = {}
        self._snapshot: tuple[tuple[object, ...], Snapshot] | None = None
        self.revision = 0
        self.members = Members(server, project)
        self._newest: str | None = None
        self._recounted: list[int | None] | None = None
        self._in_review: frozenset[TaskId] = frozenset()

    @property
    def predictions(self) -> list[Json]:
        """Every model's, as the server last listed them."""
        return self.listing.rows

    def pull(self, progress: Report) -> None:
        """Refresh, and again after a first download of several pages, during which people go on working."""
        is_first = not self.tasks
        self.refresh(progress)
        if is_first and len(self.tasks) >= PAGE:
            self.refresh(progress, list_predictions=False)

    def refresh(self, progress: Report = silent, *, list_predictions: bool = True) -> None:
        """Catch up with the server. Without `list_predictions`, finding no change takes two requests."""
        settings = self.server.project(self.id)
        # Asked before the tasks are read, so that whatever changes while we read is newer than this.
        latest = self._page("id,updated_at", {"ordering": ["-tasks:updated_at"]}, page_size=1)
        if not all("updated_at" in row for row in latest["tasks"]):
            raise ServerError(
                f"This token may not see all of project {self.id}. Use an administrator's or a manager's.",
                403,
            )
        newest = latest["tasks"][0]["updated_at"] if latest["tasks"] else None
        if newest != self._newest:
            self._last_news = time.monotonic()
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
                read = self._read([_changed_since(datetime.fromisoformat(self._newest))], progress)
                # What has not changed keeps its identity, by which a push knows it.
                if read := {id: task for id, task in read.items() if task != tasks.get(id)}:
                    tasks = tasks | read
            if len(tasks) != latest["total"]:
                alive = [row["id"] for row in self.rows("id")]
                tasks = (
                    {id: tasks[id] for id in alive}
                    if tasks.keys() >= set(alive)
                    else self._read([], progress)
                )

        rules = (*_OVERLAP_SETTINGS, "label_config")
        changed = (tasks is not self.tasks and tasks != self.tasks) or any(
            settings[name] != self.settings[name] for name in rules
        )
        if changed:
            annotations = [each for task in tasks.values() for each in task.annotations]
            editors = {each.editor for each in annotations if each.editor}
            authors = {each.worker: each.id for each in annotations if each.worker.isdigit()}
            self.members.learn(dict.fromkeys(editors) | authors)
            self._in_review = self.in_review() if editors else frozenset()
        # Changing a prediction, as another push does to record a decision, moves its task's time.
        is_stale = newest != self._newest or settings["total_predictions_number"] != len(self.predictions)
        if list_predictions or changed or is_stale:
            # Soon after a change its predictions may be yet to come, so the next listing reaches back.
            is_calm = time.monotonic() - self._last_news > _LATE.total_seconds()
            self.list_predictions()
            self._listed_at = datetime.fromisoformat(newest) - _LATE * (not is_calm) if newest else None
        self.settings, self.tasks, self._newest = settings, tasks, newest
        self.revision += changed

    def snapshot(self) -> Snapshot:
        """A task that has not changed is the same object as in the last one, which spares a push work."""
        answers, emails, removed = self.listing.answers, self.members.emails, self.members.removed
        sources = self.tasks, answers, emails, removed, self._in_review, self.settings["label_config"]
        settings = OverlapSettings.of(self.settings)
        if not self._snapshot or self._snapshot[0] != (*sources, settings):
            whole = {}
            for id in sorted(self.tasks):
                task, own, before = self.tasks[id], answers.get(id, ()), self._with_predictions.get(id)
                is_same = before and before[0] is task and before[1].predictions is own
                whole[id] = before if before and is_same else (task, task._replace(predictions=own))
            self._with_predictions, tasks = whole, {id: pair[1] for id, pair in whole.items()}
            made = Snapshot(
                self.config(),
                tasks,
                emails,
                self.id,
                settings=settings,
                in_review=self._in_review,
                removed=removed,
            )
            self._snapshot = (*sources, settings), made
        return self._snapshot[1]

    def config(self) -> LabelConfig:
        return LabelConfig.parse(
            self.settings["label_config"] or "<View/>", f"The label config of project {self.id}"
        )

    def list_predictions(
        self, own_version: str | None = None, written: Collection[TaskId] = ()
    ) -> list[Json]:
        """Every model's predictions, oldest first. Changes to `own_version` are our doing, and no news.

        A bulk import moves no task's time, so `written` names the tasks that we have just sent anything for.
        """
        if self.is_followed and (tasks := self._few_changed(written)) is not None:
            try:
                self.revision += self.listing.read(tasks, own_version)
                if self.listing.is_complete():
                    return self.predictions
            except ServerError as error:
                if error.status != 400:  # which is the answer for a task that has just been deleted
                    raise
        self.revision += self.listing.read(None, own_version)
        return self.predictions

    def _few_changed(self, written: Collection[TaskId]) -> set[TaskId] | None:
        """The tasks whose predictions may have changed since the last refresh, unless they are many."""
        if self._listed_at is None or len(written) > FEW_TASKS:
            return None
        since = _changed_since(self._listed_at)
        page = self._page("id", {"filters": {"conjunction": "and", "items": [since]}}, page_size=FEW_TASKS)
        return None if page["total"] > FEW_TASKS else {*written, *(row["id"] for row in page["tasks"])}

    def in_review(self) -> frozenset[TaskId]:
        return self.listed_in(review_title(""), suspects_title(""))

    def listed_in(self, *title_ends: str) -> frozenset[TaskId]:
        """The tasks that our tabs of these sorts list, under any model version."""
        tabs = [tab["data"] or {} for tab in self.server.tabs(self.id)]
        return frozenset(
            item["value"]
            for tab in tabs
            if str(tab.get("title")).endswith(title_ends)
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
        if view not in {tab["id"] for tab in self.server.tabs(self.id)}:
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

    def _page(self, fields: str, query: Json | None, **params: int) -> Json:
        return self.server.tasks(self.id, fields, query, **{"page_size": PAGE} | params)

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


def _changed_since(moment: datetime) -> Json:
    """The server takes no other form of a time."""
    return task_filter("updated_at", "greater", "Datetime", f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}")


def review_title(version: str) -> str:
    return f"{version}: review"


def suspects_title(version: str) -> str:
    return f"{version}: suspects"


def task_filter(column: str, operator: str, type: str, value: object) -> Json:
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": type, "value": value}
