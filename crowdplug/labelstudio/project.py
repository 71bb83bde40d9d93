"""The public interface to a live project."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ..aggregation import DEFAULT_METHOD, Method
from ..consensus import TARGET_ACCURACY
from ..errors import InputError
from ..files.opening import Location
from ..study import Results
from ..study.content import Given
from ..study.entries import Entry
from ..study.options import whole_number
from ..votes import Duplicates, GoldInput, GroupInput
from .annotations import Annotations
from .auditing import AuditReport, keep_audit
from .client.downloads import write_export
from .client.server import Server
from .options import MODEL_VERSION, Pushing
from .progress import Report, silent
from .push.keeping import keep
from .push.overlap import set_overlap, set_overlap_in_view
from .push.predictions import Predictions
from .push.report import PushReport
from .source import ProjectSource
from .syncing import Job, Syncer, SyncReport
from .watching import INTERVAL, Look, Partner, watch

if TYPE_CHECKING:
    from label_studio_sdk import LabelStudio


class Project:
    """A project on a Label Studio server. `Project.connect` is the usual way to get one.

    Parameters
    ----------
    server
        The server that holds the project.
    id
        The project's id, which is the number in its address.
    join
        The ids of other projects whose annotations also vote. Nothing is written to them.
    match_on
        The field of the tasks' data that identifies the same task in each joined project.

    Examples
    --------
    >>> from crowdplug.labelstudio import Project
    >>> project = Project.connect(1)
    >>> project.title
    'Reviews (simulated annotators)'
    """

    def __init__(
        self, server: Server, id: int, *, join: Iterable[int] = (), match_on: str | None = None
    ) -> None:
        self.server, self.id, self.match_on = server, whole_number("The project's id", id), match_on
        self.joined = list(
            dict.fromkeys([self.id, *(whole_number("A project's id", other) for other in join)])
        )
        self._syncer = Syncer(server, self.joined, match_on)
        self._own = self._syncer.own

    @classmethod
    def connect(
        cls,
        id: int,
        *,
        url: str | None = None,
        api_key: str | None = None,
        client: "LabelStudio | None" = None,
        timeout: float | None = None,
        join: Iterable[int] = (),
        match_on: str | None = None,
    ) -> "Project":
        """Connect to a project.

        Parameters
        ----------
        id
            The project's id, which is the number in its address.
        url
            The server's address. The default is the environment variable LABEL_STUDIO_URL.
        api_key
            A personal access token or a legacy token. The default is LABEL_STUDIO_API_KEY.
        client
            A client from `label_studio_sdk`, to use in place of `url` and `api_key`.
        timeout
            The seconds to wait for each response. The default is the client's own, or else 120.
        join
            The ids of other projects whose annotations also vote. Nothing is written to them.
        match_on
            The field of the tasks' data that identifies the same task in each joined project.

        Returns
        -------
        Project
            The project. Its tasks are not downloaded until you pull or sync.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> project.id
        1
        """
        return cls(Server(url, api_key, timeout, client=client), id, join=join, match_on=match_on)

    @property
    def title(self) -> str:
        return self._own.settings["title"]

    def __repr__(self) -> str:
        return f"<Project {self.id} {self.title!r} at {self.server.url}>"

    def pull(self, progress: Report | None = None) -> Annotations:
        """Download the tasks and their annotations. A later pull fetches only what has changed.

        Parameters
        ----------
        progress
            A function that is called with the current stage, the amount done and the total.

        Returns
        -------
        Annotations
            The project's current state, ready to aggregate.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> len(project.pull().tasks)
        120
        """
        return self._syncer.pull(progress or silent)

    def export(self, path: Location, progress: Report | None = None) -> dict[str, int]:
        """Write a JSON export that includes the annotators' e-mail addresses and the predictions.

        Parameters
        ----------
        path
            The file to write. The label config is written beside it, as an .xml file.
        progress
            A function that is called with the current stage, the amount done and the total.

        Returns
        -------
        dict
            The numbers of `tasks` and `annotations` that were written.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> project.export("export.json")["tasks"]
        120
        """
        return write_export(self._own, path, progress or silent)

    def push(
        self,
        results: Results | Predictions,
        *,
        dry_run: bool = False,
        review_tab: bool = False,
        suspects_tab: bool = False,
        review_limit: int | None = None,
        show_scores: bool = False,
        order: bool = False,
        stop_order: bool = False,
        release: bool = False,
        max_votes: int | None = None,
        budget: int | None = None,
        view: int | None = None,
        min_votes: int | None = None,
        replace: bool = False,
        model_version: str = MODEL_VERSION,
        progress: Report | None = None,
    ) -> PushReport:
        """Write the consensus of each finished task as a prediction, and withdraw it from other tasks.

        Annotations are never changed. A task is skipped if its annotations have changed since they were read.

        Parameters
        ----------
        results
            The results of aggregating this project's annotations, or `Predictions` loaded from a file.
        dry_run
            Report what would change, without changing anything.
        review_tab
            Keep a Data Manager tab with the tasks that most need review.
        suspects_tab
            Keep a Data Manager tab with the tasks whose votes are most likely to be wrong.
        review_limit
            The most tasks to put in each of those tabs. The default is 100.
        show_scores
            Show the confidences in the Data Manager's score column. This turns off the prefilling of answers.
        order
            Make Label Studio first hand out the tasks that would gain most from another vote.
        stop_order
            Stop ordering the tasks, and restore the project's settings.
        release
            Close the tasks that nobody is left to annotate, with the votes that they have.
        max_votes
            Reopen each uncertain task for one more annotator at a time, until it has this many votes.
        budget
            The most votes to ask for beyond the project's overlap, counted over all runs.
        view
            The id of a Data Manager tab. Only its tasks are written to.
        min_votes
            The number of annotators that a task needs to count as finished.
        replace
            Withdraw the decisions that are saved in the project but that these results did not use.
        model_version
            The model version of crowdplug's predictions.
        progress
            A function that is called with the current stage, the amount done and the total.

        Returns
        -------
        PushReport
            What was written, and which tasks were held back.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> report = project.push(project.pull().aggregate())
        >>> report.created + report.updated + report.unchanged
        120
        """
        return self.send(results, Pushing.among(locals()), progress)

    def send(
        self, results: Results | Predictions, pushing: Pushing, progress: Report | None = None
    ) -> PushReport:
        """`push`, for options that are already built."""
        return self._syncer.sender.send(results, pushing, progress or silent)

    def sync(
        self,
        method: Method = DEFAULT_METHOD,
        *,
        controls: str | Sequence[str] = (),
        kind: str | None = None,
        duplicates: Duplicates | None = None,
        rename: Mapping[str, str] | None = None,
        reviewer: Hashable | Iterable[Hashable] = (),
        imported_gold: bool = False,
        with_model: str | Iterable[str] = (),
        min_votes: int | None = None,
        model_version: str = MODEL_VERSION,
        gold: GoldInput | Location | None = None,
        exclude: Iterable[Hashable] = (),
        models: Iterable[Hashable] = (),
        groups: GroupInput | Location | None = None,
        replace: bool = False,
        autosave: Location | None = None,
        author: str | None = None,
        target_accuracy: float = TARGET_ACCURACY,
        content: Given | None = None,
        encoder: str | None = None,
        pred_probs: pd.DataFrame | None = None,
        per_control: Mapping[str, Mapping[str, object]] | None = None,
        dry_run: bool = False,
        review_tab: bool = False,
        suspects_tab: bool = False,
        review_limit: int | None = None,
        show_scores: bool = False,
        order: bool = False,
        stop_order: bool = False,
        release: bool = False,
        max_votes: int | None = None,
        budget: int | None = None,
        view: int | None = None,
        progress: Report | None = None,
        **params: object,
    ) -> SyncReport:
        """Pull the annotations, aggregate them and push the consensus back.

        It is safe to run again, since it writes only what has changed.

        Parameters
        ----------
        method
            A name from `crowdplug.methods()`, or an estimator. Controls that it does not suit use `auto`.
        controls, kind, duplicates, rename, reviewer, imported_gold, with_model, min_votes, model_version
            Which annotations vote. See `Annotations.encode`.
        gold, exclude, models, groups, replace, autosave, author
            Gold, workers and saved decisions. See `Annotations.encode`.
        target_accuracy, content, encoder, pred_probs, per_control
            How to fit. See `Annotations.aggregate`.
        dry_run, review_tab, suspects_tab, review_limit, show_scores, order, stop_order
            What to change in the project. See `push`.
        release, max_votes, budget, view
            Which tasks to close, reopen or write to. See `push`.
        progress
            A function that is called with the current stage, the amount done and the total.
        **params
            The method's parameters.

        Returns
        -------
        SyncReport
            The `results` of the aggregation, and the report of the `push`.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> report = project.sync()
        >>> len(report.results["sentiment"].labels)
        120
        >>> project.sync().push.writes
        0
        """
        return self.run(Job.of_call(locals()), progress)

    def run(self, job: Job, progress: Report | None = None) -> SyncReport:
        """`sync`, for a job that is already built."""
        return self._syncer.aggregate_and_push(self.pull(progress), job, progress or silent)

    def watch(
        self,
        method: Method = DEFAULT_METHOD,
        *,
        interval: float = INTERVAL,
        controls: str | Sequence[str] = (),
        kind: str | None = None,
        duplicates: Duplicates | None = None,
        rename: Mapping[str, str] | None = None,
        reviewer: Hashable | Iterable[Hashable] = (),
        imported_gold: bool = False,
        with_model: str | Iterable[str] = (),
        min_votes: int | None = None,
        model_version: str = MODEL_VERSION,
        gold: GoldInput | Location | None = None,
        exclude: Iterable[Hashable] = (),
        models: Iterable[Hashable] = (),
        groups: GroupInput | Location | None = None,
        replace: bool = False,
        autosave: Location | None = None,
        author: str | None = None,
        target_accuracy: float = TARGET_ACCURACY,
        content: Given | None = None,
        encoder: str | None = None,
        pred_probs: pd.DataFrame | None = None,
        per_control: Mapping[str, Mapping[str, object]] | None = None,
        dry_run: bool = False,
        review_tab: bool = False,
        suspects_tab: bool = False,
        review_limit: int | None = None,
        show_scores: bool = False,
        order: bool = False,
        stop_order: bool = False,
        release: bool = False,
        max_votes: int | None = None,
        budget: int | None = None,
        view: int | None = None,
        progress: Report | None = None,
        **params: object,
    ) -> Iterator[Look]:
        """Sync now, and again whenever the project changes, for as long as you iterate.

        Any error in the first sync is raised, and so is a later refusal of access.

        Parameters
        ----------
        method
            A name from `crowdplug.methods()`, or an estimator. Controls that it does not suit use `auto`.
        interval
            The seconds between checks for changes.
        controls, kind, duplicates, rename, reviewer, imported_gold, with_model, min_votes, model_version
            Which annotations vote. See `Annotations.encode`.
        gold, exclude, models, groups, replace, autosave, author
            Gold, workers and saved decisions. See `Annotations.encode`.
        target_accuracy, content, encoder, pred_probs, per_control
            How to fit. See `Annotations.aggregate`.
        dry_run, review_tab, suspects_tab, review_limit, show_scores, order, stop_order
            What to change in the project. See `push`.
        release, max_votes, budget, view
            Which tasks to close, reopen or write to. See `push`.
        progress
            A function that is called with the current stage, the amount done and the total.
        **params
            The method's parameters.

        Yields
        ------
        SyncReport or CrowdplugError or None
            For each check: the report of a sync, None if nothing had changed, or an error that may be
            temporary, as when the server is down.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> checks = project.watch(interval=0.1)
        >>> len(next(checks).results["sentiment"].labels)
        120
        >>> next(checks) is None
        True
        """
        return self.follow(Job.of_call(locals()), interval, progress)

    def follow(
        self,
        job: Job,
        interval: float = INTERVAL,
        progress: Report | None = None,
        partner: Partner | None = None,
    ) -> Iterator[Look]:
        """`watch`, for a job that is already built."""
        return watch(self._syncer, job, interval, progress or silent, partner)

    def set_overlap(
        self,
        overlap: int,
        *,
        view: int | None = None,
        model_version: str = MODEL_VERSION,
        dry_run: bool = False,
        progress: Report | None = None,
    ) -> PushReport:
        """Set how many people annotate each task.

        Raising the overlap reopens finished tasks. Their predictions are withdrawn first, so that annotators
        don't see the consensus.

        Parameters
        ----------
        overlap
            The number of annotators that each task should get.
        view
            The id of a Data Manager tab. Only its tasks are changed.
        model_version
            The model version of crowdplug's predictions.
        dry_run
            Report what would change, without changing anything.
        progress
            A function that is called with the current stage, the amount done and the total.

        Returns
        -------
        PushReport
            The number of predictions withdrawn, with notes on the change.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> project.set_overlap(5, dry_run=True).notes
        ['The overlap would go from 4 to 5.']
        """
        report, overlap = PushReport(self.id, model_version, dry_run), whole_number("The overlap", overlap)
        if view is None:
            set_overlap(self._own, overlap, report, progress or silent)
        else:
            set_overlap_in_view(
                self._own, whole_number("A tab's id", view), overlap, report, progress or silent
            )
        return report

    def audit(
        self,
        results: Results,
        size: int | None = None,
        *,
        anew: bool = False,
        dry_run: bool = False,
        progress: Report | None = None,
    ) -> AuditReport:
        """Measure the accuracy of the labels on a random sample, which a reviewer answers in Label Studio.

        The unanswered tasks of the sample are kept in a tab, without their predictions. Call this again with
        fresh results once the reviewer has answered them.

        Parameters
        ----------
        results
            This project's results. They must name a `reviewer`, whose annotations are the trusted answers.
        size
            The number of tasks to draw. The default is the size of the current audit, or else 200.
        anew
            Start a new audit instead of continuing the current one.
        dry_run
            Report what would change, without changing anything.
        progress
            A function that is called with the current stage, the amount done and the total.

        Returns
        -------
        AuditReport
            The `audits` of the controls that have enough answers, and the id of the reviewer's `tab`.

        Examples
        --------
        >>> from crowdplug.labelstudio import Project
        >>> project = Project.connect(1)
        >>> results = project.pull().aggregate(reviewer="admin@example.com")
        >>> report = project.audit(results, size=30, dry_run=True)
        >>> len(report.audits.waiting["sentiment"])
        30
        """
        source = results.study.source
        if not isinstance(source, ProjectSource) or source.annotations.project != self.id:
            raise InputError(f"These results are not those of project {self.id}. Nothing was written.")
        self._own.refresh(progress or silent)
        report = PushReport(self.id, source.options.model_version, dry_run)
        drawn = results.draw_audit(None if size is None else whole_number("The size", size), anew=anew)
        return keep_audit(self._own, results.under(results.study.plus(*drawn)), report, progress or silent)

    def record(self, entries: Sequence[Entry], model_version: str = MODEL_VERSION) -> None:
        """Save these decisions in the project. The next push updates its predictions to match."""
        self._own.refresh()
        finished = {row["task"] for row in self._own.predictions if row["model_version"] == model_version}
        if not keep(self._own, model_version, entries, finished):
            raise InputError(f"Project {self.id} has no task on which to record that. Nothing was written.")
