"""Bringing our predictions in line with a plan. There is no upsert, so we list, compare and list again."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from ...errors import message_of, plural, some
from ..client import server
from ..client.mirror import Mirror
from ..client.server import ServerError
from ..model.tasks import Json
from ..progress import Report
from .plan import Plan, our_predictions
from .predictions import Parts, differs, to_prediction

BATCH = 10_000
"""A bulk import costs by the size of the project rather than of the batch, so batches are large."""

_ROUNDS = 5


@dataclass
class PushReport:
    """What a push did, or would do in a dry run. `held` counts the tasks that got nothing, by reason."""

    project: int
    model_version: str
    dry_run: bool = False
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    withdrawn: int = 0
    duplicates: int = 0
    held: Mapping[str, int] = field(default_factory=dict)
    outside_view: int = 0
    review_tab: int | None = None
    to_review: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def writes(self) -> int:
        return self.created + self.updated + self.withdrawn + self.duplicates

    def figures(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self) -> str:
        names = "created", "updated", "unchanged", "withdrawn"
        counts = ", ".join(f"{getattr(self, name):,} {name}" for name in names)
        counts += f", {plural(self.duplicates, 'duplicate')} removed" if self.duplicates else ""
        lines = [f"Predictions of {self.model_version!r} in project {self.project}: {counts}."]
        if self.held:
            lines.append(
                "Held back: " + ", ".join(f"{plural(n, 'task')} {why}" for why, n in self.held.items()) + "."
            )
        if self.outside_view:
            lines.append(f"Left alone: {plural(self.outside_view, 'task')} outside the tab.")
        lines += self.notes
        return "\n".join([*lines, "That was a dry run: nothing was written."] if self.dry_run else lines)

    def __repr__(self) -> str:
        return self.summary()


class _Changes(NamedTuple):
    withdraw: list[Json]
    duplicates: list[Json]
    update: list[Json]
    create: list[int]


def write(plan: Plan, mirror: Mirror, report: PushReport, progress: Report) -> None:
    """Carry the plan out, and count it in `report`. Running it again, or after a crash, is safe."""
    version, wanted = report.model_version, plan.wanted
    changes = _changes(wanted, mirror.predictions, version)
    report.withdrawn, report.duplicates = len(changes.withdraw), len(changes.duplicates)
    report.updated, report.created = len(changes.update), len(changes.create)
    report.unchanged = sum(map(bool, wanted.values())) - report.updated - report.created
    report.held = dict(plan.held)
    if report.dry_run:
        return

    def body(task: int) -> Json:
        return {"task": task, "model_version": version, **to_prediction(wanted[task])}

    for _ in range(_ROUNDS):
        if not any(changes):
            return
        # Withdrawals come first: until they are done, annotators can see the consensus.
        one_by_one: list[tuple[Json, Json | None]] = [
            (row, None) for row in changes.withdraw + changes.duplicates
        ]
        one_by_one += [(row, body(row["task"])) for row in changes.update]
        for done, (row, new) in enumerate(one_by_one):
            progress("Changing predictions", done, len(one_by_one))
            _change(mirror, row["id"], new)
        for start in range(0, len(changes.create), BATCH):
            progress("Creating predictions", start, len(changes.create))
            _create(mirror, [body(task) for task in changes.create[start : start + BATCH]], version)
        # A bulk import drops `neighbors`, so the next round also adds that where it is wanted.
        mirror.list_predictions(version)
        report.created -= sum(task not in mirror.tasks for task in changes.create)
        wanted = {task: parts for task, parts in wanted.items() if task in mirror.tasks}
        changes = _changes(wanted, mirror.predictions, version)
        report.duplicates += len(changes.duplicates)
    if any(changes):
        raise ServerError(
            f"The predictions of {version!r} did not settle. Another push may be running with other options: "
            "stop it, and run this one again.",
            409,
        )


def _changes(wanted: Mapping[int, Parts], listed: list[Json], version: str) -> _Changes:
    ours, changes = our_predictions(listed, version), _Changes([], [], [], [])
    for task, parts in wanted.items():
        if task not in ours:
            changes.create.extend([task] if parts else [])
            continue
        first, *others = ours[task]
        changes.duplicates.extend(others)
        if not parts:
            changes.withdraw.append(first)
        elif differs(first, parts):
            changes.update.append(first)
    return changes


def _change(mirror: Mirror, prediction: int, new: Json | None) -> None:
    """Always by id. The routes that delete in bulk reach other models' predictions or lock people out."""
    try:
        mirror.server.call("PATCH" if new else "DELETE", f"predictions/{prediction}/", new)
    except ServerError as error:
        if error.status != 404:  # somebody was quicker, and the next listing shows what is left to do
            raise


def _create(mirror: Mirror, rows: list[Json], version: str) -> None:
    def missing() -> list[int]:
        ours = our_predictions(mirror.list_predictions(version), version)
        return [row["task"] for row in rows if row["task"] not in ours]

    try:
        answer = mirror.server.call("POST", f"projects/{mirror.id}/import/predictions", rows)
    except ServerError as error:
        if error.status == 400:
            mirror.refresh(list_predictions=False)
            if all(row["task"] in mirror.tasks for row in rows):
                raise
        elif error.status == 500:  # the server has given up on it, so it is safe to list and send again
            time.sleep(server.PAUSES[1])
        elif not error.may_pass or error.status == 429:
            raise
        else:  # it may still be at work, and sending again would duplicate
            for pause in server.PAUSES:
                time.sleep(pause)
                if not missing():
                    return
            raise ServerError(
                message_of(error)
                + " It may yet store the predictions; the next run adds those that are missing."
            ) from None
        return
    if answer["created"] != len(rows):
        raise ServerError(
            f"Label Studio stored only {answer['created']:,} of {len(rows):,} predictions, and dropped those "
            f"for the tasks {some(missing())} as invalid. Its log has the reason.",
            400,
        )
