"""A sync: pull a project's annotations, aggregate them and push the consensus back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..study import Results, Study
from ..study.jobs import Deciding, Fitting
from ..study.results import summarize
from .advice import next_step
from .annotations import Annotations
from .client.mirror import Mirror
from .client.server import Server
from .exports.joins import join
from .options import ProjectOptions, Pushing
from .progress import Report
from .push.report import PushReport
from .sending import Sender


class Job(NamedTuple):
    """The options of a sync."""

    reading: ProjectOptions
    deciding: Deciding
    fitting: Fitting
    pushing: Pushing

    @classmethod
    def of_call(cls, given: Mapping[str, Any]) -> "Job":
        return cls(
            ProjectOptions.among(given), Deciding.among(given), Fitting.of_call(given), Pushing.among(given)
        )

    def continued(self) -> "Job":
        """The job for the later syncs of a watch, which must not discard decisions made since the first."""
        return self._replace(
            deciding=replace(self.deciding, replace=False), pushing=replace(self.pushing, replace=False)
        )


@dataclass(repr=False)
class SyncReport:
    """What a sync found and wrote.

    Attributes
    ----------
    results
        The consensus on each control.
    push
        What was written to the project, and which tasks were held back.

    Examples
    --------
    >>> from crowdplug.labelstudio import Project
    >>> project = Project.connect(1)
    >>> report = project.sync(dry_run=True)
    >>> report.summary().startswith("Merged 480 votes from 6 workers")
    True
    >>> report.figures()["push"]["dry_run"]
    True
    """

    results: Results
    push: PushReport

    def summary(self, verbose: bool = False, *, watching: bool = False) -> str:
        """Say how good the labels are, what was written to the project, and what to do next.

        Parameters
        ----------
        verbose
            Also give the details, such as agreement, ties and differences from the majority.
        watching
            Whether a watch is running, in which case there is no advice to sync again.
        """
        found = summarize(self.results, verbose)
        # Both parts name the tasks that can't be read, and once is enough.
        pushed = [line for line in self.push.lines() if line not in found.lines]
        return found.text(pushed, next_step(found.need, self.push, watching))

    def figures(self) -> dict[str, object]:
        """The summary as plain data, for scripts."""
        return {**self.results.figures(), "push": self.push.figures()}

    def __repr__(self) -> str:
        return self.summary()


class Syncer:
    """Holds the mirrors of some joined projects, and pushes to the first of them."""

    def __init__(self, server: Server, joined: Sequence[int], match_on: str | None) -> None:
        self._server, self._match_on = server, match_on
        self._by_id: dict[int, Mirror] = {}
        self.mirrors = [self._mirror(id) for id in joined]
        self.own = self.mirrors[0]
        self.sender = Sender(self.own, self._mirror)

    def pull(self, progress: Report) -> Annotations:
        for mirror in self.mirrors:
            mirror.pull(progress)
        return self.annotations()

    def annotations(self) -> Annotations:
        """What the mirrors hold now. This makes no request."""
        parts = {f"project {mirror.id}": mirror.snapshot() for mirror in self.mirrors}
        return Annotations.of(
            join(parts, self._match_on, self.own.id),
            title=self.own.settings["title"],
            address=f"{self._server.url}/projects/{self.own.id}",
            server=self._server,
        )

    def aggregate_and_push(
        self,
        annotations: Annotations,
        job: Job,
        progress: Report,
        fit: Callable[[Study], Results] | None = None,
    ) -> SyncReport:
        """If `fit` is given, it makes the results in place of the job's method."""
        # Even without votes there is work to do, since earlier predictions must be withdrawn.
        study = annotations.study(job.reading, job.deciding, needs_votes=False)
        if fit and study.answered:
            results = fit(study)
        else:
            results = Results.fit(
                study, job.fitting, lambda now: progress(f"Fitting {now.method}", now.round, now.n_iter)
            )
        return SyncReport(results, self.sender.send(results, job.pushing, progress))

    def _mirror(self, id: int) -> Mirror:
        if id not in self._by_id:
            self._by_id[id] = Mirror(self._server, id)
        return self._by_id[id]
