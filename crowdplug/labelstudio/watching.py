"""A watch: sync a project whenever it changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from ..errors import CrowdplugError, InputError, option
from ..study import Results, Study
from .annotations import Annotations
from .client.server import ServerError
from .progress import Report
from .push import tabs
from .syncing import Job, Syncer, SyncReport

INTERVAL = 10.0
Look = SyncReport | CrowdplugError | None


class Partner(Protocol):
    """An app or panel in which people make decisions while the project is being watched."""

    def revision(self) -> object:
        """When this changes, there is something to push."""

    def postpones(self, annotations: Annotations, revisions: object) -> bool:
        """Whether to put off fitting and pushing this state until a later check."""

    def fit(self, study: Study) -> Results:
        """The results to push. It is called for each new state of the project."""


class SyncStopped(CrowdplugError):
    """The watch has ended, but the program that started it is still running."""


def watch(
    syncer: Syncer, job: Job, interval: float, progress: Report, partner: Partner | None
) -> Iterator[Look]:
    """Yield the outcome of each check. See `Project.watch`."""
    if not interval >= 0:
        raise InputError(option("interval") + " must be a number of seconds.")
    fit = partner.fit if partner else None
    annotations = syncer.pull(progress)
    synced = _revisions(syncer, partner)
    with _followed(syncer, job):
        first = syncer.aggregate_and_push(annotations, job, progress, fit)
    yield first
    del annotations, first
    job = job.continued()
    while True:
        time.sleep(interval)
        outcome: Look = None
        now = synced
        try:
            with _followed(syncer, job):
                _refresh(syncer, job, progress)
                now = _revisions(syncer, partner)
                if now != synced and partner and partner.postpones(syncer.annotations(), now):
                    now = synced
                if now != synced or _has_audit_changed(syncer):
                    outcome = syncer.aggregate_and_push(syncer.annotations(), job, progress, fit)
                elif not job.pushing.dry_run:
                    syncer.sender.restore_tabs(job.pushing)
        except ServerError as error:
            if error.status in (401, 403, 404):
                raise
            outcome, now = error, synced if error.may_pass else now
        except InputError as error:  # Somebody may be halfway through changing the project.
            outcome = error
        synced = now
        yield outcome


@contextmanager
def _followed(syncer: Syncer, job: Job) -> Iterator[None]:
    """Within this, mirrors fetch only what has changed since the watch's last check.

    A model's predictions can be replaced in bulk unnoticed, so if they vote, all are listed each time.
    """
    for mirror in syncer.mirrors:
        mirror.is_followed = not job.reading.with_model
    try:
        yield
    finally:
        for mirror in syncer.mirrors:
            mirror.is_followed = False


def _refresh(syncer: Syncer, job: Job, progress: Report) -> None:
    for mirror in syncer.mirrors:
        mirror.refresh(progress, list_predictions=bool(job.reading.with_model))
    if job.pushing.max_votes:  # A new member is somebody who could be asked for a vote.
        syncer.own.revision += syncer.own.members.refresh()


def _revisions(syncer: Syncer, partner: Partner | None) -> list[object]:
    return [*(mirror.revision for mirror in syncer.mirrors), partner and partner.revision()]


def _has_audit_changed(syncer: Syncer) -> bool:
    """Deleting the audit's tab leaves no other trace, so it is checked while it lists any task."""
    pushed = syncer.sender.in_audit
    return bool(pushed) and tabs.in_audit(syncer.own) != pushed
