"""The Label Studio panel's state. The token lives only inside `Server`, which no view is made from."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from crowdplug import labelstudio
from crowdplug.errors import InputError, plural

from .background import Check, Job, Runner
from .session import Session
from .sources import Annotated
from .views.plain import View


class Preview(NamedTuple):
    """A push that was tried without writing. It holds only while nothing else is changed."""

    source: Annotated
    revision: int
    results: Any
    options: dict[str, Any]
    report: "labelstudio.PushReport"


class Studio:
    def __init__(self, session: Session, options: dict[str, Any]) -> None:
        self._session, self._options = session, options
        self._server: labelstudio.Server | None = None
        self._projects: dict[int, labelstudio.Project] = {}
        self._listed: list[labelstudio.ProjectInfo] = []
        self._preview: Preview | None = None
        self._pushed: labelstudio.PushReport | None = None
        self._asks: set[str] = set()
        self.runner = Runner(session.fail, session.changed)

    def _start(self, doing: str, job: Job) -> None:
        if self.runner.busy:
            raise InputError("Label Studio is still busy with the last step.")
        self._session.report(doing)
        self.runner.submit(job)

    def _progress(self, check: Check) -> Callable[[str, int, int], None]:
        def report(stage: str, done: int, total: int) -> None:
            check()
            self._session.report(stage, done, total)

        return report

    def connect(self, url: str, token: str) -> None:
        url, token, home = url.strip(), token.strip(), os.environ.get("LABEL_STUDIO_URL", "").strip()
        if not token and home and url.rstrip("/") not in ("", home.rstrip("/")):
            raise InputError(f"The token in the environment is for {home}. Type this server's own token.")

        def job(check: Check) -> None:
            server = labelstudio.Server(url or None, token or None)
            listed = server.projects()
            check()
            self._server, self._listed, self._projects = server, listed, {}

        self._start("Connecting", job)

    def stop(self) -> None:
        if self.runner.busy:
            self.runner.cancel()
            self._session.notice = "Stopped. If a push was under way, pushing again completes it."

    def disconnect(self) -> None:
        self._server, self._listed, self._projects = None, [], {}

    def adopt(self, project: "labelstudio.Project") -> None:
        """Start from a project that is already connected."""
        self._server, self._projects = project.server, {project.id: project}
        self.pull(project.id)

    def pull(self, project_id: int) -> None:
        if (server := self._server) is None:
            raise InputError("Connect to Label Studio first.")

        def job(check: Check) -> None:
            if project_id not in self._projects:
                self._projects[project_id] = labelstudio.Project(server, project_id)
            source = Annotated.pulled(self._projects[project_id], self._options, self._progress(check))
            check()
            self._pushed, self._asks = None, set()
            self._session.open(source)
            self._listed = server.projects()

        self._start("Pulling", job)

    @property
    def _source(self) -> Annotated | None:
        source = self._session.workspace and self._session.workspace.source
        return source if isinstance(source, Annotated) and source.project else None

    @property
    def _valid_preview(self) -> Preview | None:
        preview = self._preview
        current = preview and preview.source is self._source and preview.revision == self._session.revision
        return preview if current else None

    def preview(self, min_votes: int | None = None, replace: bool = False) -> None:
        source, revision = self._source, self._session.revision
        if source is None or (project := source.project) is None:
            raise InputError("Pull a project first.")
        options: dict[str, Any] = {"min_votes": min_votes, "replace": replace}

        def job(check: Check) -> None:
            results = labelstudio.Results(source.project_votes, self._session.results(check))
            try:
                report = project.push(results, dry_run=True, progress=self._progress(check), **options)
            except labelstudio.WouldUndo:
                self._asks.add("replace")
                raise
            self._preview = Preview(source, revision, results, options, report)

        self._start("Comparing with the server", job)
        self._preview = self._pushed = None

    def push(self) -> None:
        """Push exactly what was previewed."""
        preview = self._valid_preview
        if preview is None or (project := preview.source.project) is None:
            raise InputError("Something has changed since the preview. Preview the push again.")

        def job(check: Check) -> None:
            self._preview = None
            self._pushed = project.push(preview.results, progress=self._progress(check), **preview.options)

        self._start("Pushing", job)

    def view(self) -> View:
        source, preview = self._source, self._valid_preview
        report = preview.report if preview else self._pushed
        return {
            "url": self._server.url if self._server else os.environ.get("LABEL_STUDIO_URL", ""),
            "connected": self._server is not None,
            "token_in_environment": bool(os.environ.get("LABEL_STUDIO_API_KEY")),
            "projects": [[each.id, each.title, each.n_tasks, each.n_annotations] for each in self._listed],
            "pulled": source
            and source.project
            and {"id": source.project.id, "title": source.title, "controls": list(source.votes)},
            "asks": sorted(self._asks),
            "working": self.runner.busy,
            "push": report and {"done": preview is None, **_counts(report)},
        }


def _counts(report: "labelstudio.PushReport") -> View:
    counts = {
        name: getattr(report, name) for name in ("created", "updated", "unchanged", "withdrawn", "duplicates")
    }
    notes = [f"Held back: {plural(count, 'task')} {reason}." for reason, count in report.held.items()]
    if report.duplicates:
        notes.append(f"Duplicates of our own predictions, which a push removes: {report.duplicates:,}.")
    return {**counts, "held": sum(report.held.values()), "notes": [*notes, *report.notes]}
