"""The loop that keeps a live project and the app's session in sync."""

import threading
import time
from collections.abc import Iterator
from itertools import chain
from typing import cast

from crowdplug.errors import CrowdplugError, message_of
from crowdplug.labelstudio import Annotations, Project, ServerError
from crowdplug.labelstudio.source import ProjectSource
from crowdplug.labelstudio.syncing import Job, SyncReport
from crowdplug.labelstudio.watching import Look, SyncStopped
from crowdplug.study import Results, Study

from ..state.feedback import explain, with_field_names
from ..state.fits import Basis, settings
from ..state.pace import Pace
from ..state.session import Session
from ..state.viewer import Viewer
from ..views.plain import View


class Sync:
    """The app's side of the sync, which `Project.follow` calls as its partner.

    A push needs a full fit. On a large project, each push is followed by a pause, during which new
    annotations are read only for the tasks that people open.
    """

    def __init__(self, session: Session, project: Project, job: Job, interval: float) -> None:
        self._session, self._opened = session, session.opened[0]
        self._project, self._job, self._interval = project, job, interval
        self._wanted, self._times_asked = threading.Event(), 0
        self._error: CrowdplugError | None = None
        self._lines: list[str] = []
        self._looked: float | None = None
        self._pushed: float | None = None
        self._pace, self._reading = Pace(), threading.Lock()
        self._seen: object = None
        self._is_postponed = False

    def started(self) -> Iterator[Look]:
        """The result of each check.

        With `replace`, the first one runs now, before anybody can decide a task.
        """
        looks = self._looks()
        if not self._job.deciding.replace:
            return looks
        if isinstance(first := next(looks), CrowdplugError):
            raise first
        return chain([first], looks)

    def _looks(self) -> Iterator[Look]:
        """Keep checking. After an error that would end `sync --watch`, wait for the lead to start again."""
        while True:
            job = self._job.continued() if self._pushed else self._job
            try:
                for look in self._project.follow(job, 0, partner=self):
                    self._note(look)
                    yield look
                    self._pause(self._interval)
            except Exception as error:
                look = (
                    error if isinstance(error, ServerError) and error.may_pass else SyncStopped(_words(error))
                )
                self._note(look)
                yield look
                self._pause(self._interval if look is error else None)

    def now(self) -> None:
        """Sync without waiting for the next check, even if nothing has changed."""
        self._times_asked += 1
        self._pace.hurry()
        self._wanted.set()

    def _pause(self, seconds: float | None) -> None:
        self._wanted.wait(seconds)
        self._wanted.clear()

    def _note(self, look: Look) -> None:
        if isinstance(look, CrowdplugError):
            self._error, self._opened.news = look, None  # the new annotations may be what failed
            return
        self._looked = time.time()
        if isinstance(look, SyncReport):
            self._pushed, self._lines = self._looked, [with_field_names(line) for line in look.push.lines()]
            self._pace.end()
            self._pace.note_change()  # time the pause from this push, so a lone change needn't wait
        # A quiet check clears only a temporary error. After any other, nothing has been pushed yet.
        if look is not None or (isinstance(self._error, ServerError) and self._error.may_pass):
            self._error = None

    def revision(self) -> object:
        study, choices = self._opened.study, self._opened.choices
        return (
            self._times_asked,
            len(study.record),
            [settings(choices[name].method()) for name in study.answered],
        )

    def postpones(self, annotations: Annotations, revisions: object) -> bool:
        opened, is_large = self._opened, any(each.is_large for each in [*self._opened.choices.values()])
        if is_large and revisions != self._seen:
            self._seen = revisions
            self._pace.note_change()
            with self._reading:
                opened.news = cast(ProjectSource, opened.newest).grown_to(annotations)
            if opened.news is None:
                self._pace.hurry()
            self._session.changed()
        self._is_postponed = is_large and not self._error and self._pace.wait > 0
        if not self._is_postponed:
            self._pace.start()
        return self._is_postponed

    def catch_up(self) -> None:
        """Read the annotations that are waiting, so that a download has every vote that a screen may show."""
        with self._reading:
            if news := cast(ProjectSource | None, self._opened.news):
                job = self._job.continued()
                self._show(cast(Annotations, news.annotations).study(job.reading, job.deciding))
                with self._session.lock:
                    self._session.refit()

    def fit(self, study: Study) -> Results:
        """Show the newly read study in the app, and return the same results for the push."""
        with self._reading:
            basis = self._show(study)
        try:
            return basis.results()
        finally:
            with self._session.lock:
                self._session.refit()  # it reuses the fits that were just cached
            self._session.changed()

    def _show(self, study: Study) -> Basis:
        """Switch to a newly read study, without moving anybody from their task."""
        session, opened = self._session, self._opened
        with session.lock:
            assert study.saved
            opened.read(study.merged_with(study.saved.read()), opened.origin)  # with what was just decided
            opened.given |= {each.id for each in study.given}
            for viewer in cast(list[Viewer], session.viewers):
                if viewer.current.control not in study.answered:
                    viewer.show(opened)
            return opened.basis()

    def view(self) -> View:
        return {
            "trouble": self._error and explain(self._error),
            "stopped": isinstance(self._error, SyncStopped),
            "postponed": self._is_postponed,
            "looked": self._looked,
            "pushed": self._pushed,
            "lines": self._lines,
            "interval": self._interval,
            "dry_run": self._job.pushing.dry_run,
        }


def _words(error: Exception) -> str:
    """An error's message, with its options left for the terminal or the page to format."""
    return message_of(error) if isinstance(error, CrowdplugError) else explain(error)
