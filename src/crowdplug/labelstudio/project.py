"""A live project: pull, push, sync and watch."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Unpack

from ..aggregation import DEFAULT_METHOD, Method
from ..errors import CrowdplugError, InputError, option, some, unknown
from . import review, rules
from .annotations import Annotations
from .download import write_export
from .joins import join
from .mirror import Mirror
from .options import MODEL_VERSION, AggregateOptions, PushOptions, Reading, picked
from .overlap import set_overlap
from .predictions import Predictions
from .results import Results
from .server import TIMEOUT, Server, ServerError
from .streams import Location
from .tasks import Json, Report, silent
from .writer import PushReport, write

INTERVAL = 10.0


@dataclass(repr=False)
class SyncReport:
    results: Results
    push: PushReport

    def summary(self) -> str:
        return self.results.summary() + "\n" + self.push.summary()

    def figures(self) -> dict[str, Any]:
        return {**self.results.figures(), "push": self.push.figures()}

    def __repr__(self) -> str:
        return self.summary()


class Project:
    """A project on a server.

    With `join`, the ids of other projects, its tasks are matched to theirs on the field `match_on` of their
    data, and everybody's annotations vote. Only this project is written to.
    """

    def __init__(
        self, server: Server, id: int, *, join: Iterable[int] = (), match_on: str | None = None
    ) -> None:
        self.server, self.id, self.match_on = server, _whole("The project's id", id), match_on
        self._joined = list(dict.fromkeys([self.id, *(_whole("A project's id", other) for other in join)]))
        self._mirrors: dict[int, Mirror] = {}
        self._own = self._mirror(self.id)

    @classmethod
    def connect(
        cls,
        id: int,
        *,
        url: str | None = None,
        api_key: str | None = None,
        timeout: float = TIMEOUT,
        join: Iterable[int] = (),
        match_on: str | None = None,
    ) -> "Project":
        """`url` and `api_key` default to LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY."""
        return cls(Server(url, api_key, timeout), id, join=join, match_on=match_on)

    @property
    def title(self) -> str:
        return self._own.settings["title"]

    def __repr__(self) -> str:
        return f"<Project {self.id} {self.title!r} at {self.server.url}>"

    def pull(self, progress: Report | None = None) -> Annotations:
        """Everybody's annotations. A later pull fetches only what has changed."""
        for mirror in map(self._mirror, self._joined):
            is_first = not mirror.tasks
            mirror.refresh(progress or silent)
            if is_first:  # that may have taken long, and people kept working
                mirror.refresh(progress or silent, list_predictions=False)
        return self._annotations()

    def export(self, path: Location, progress: Report | None = None) -> dict[str, int]:
        """Write a JSON export, with e-mails and predictions, and the label config beside it as .xml.

        Returns the numbers of tasks and annotations.
        """
        return write_export(self._own, path, progress or silent)

    def push(
        self,
        results: Results | Predictions,
        *,
        progress: Report | None = None,
        **options: Unpack[PushOptions],
    ) -> PushReport:
        """Give each finished task our prediction, and take it from the others. See `PushOptions`.

        Tasks whose annotations have changed since they were read are skipped.
        """
        _check(options)
        predictions = results.predictions() if isinstance(results, Results) else results
        version, progress = options.get("model_version") or MODEL_VERSION, progress or silent
        if predictions.project not in (None, self.id):
            raise InputError(
                f"These predictions are for project {predictions.project}, not {self.id}. "
                "Nothing was written."
            )
        others = {
            source.project or self.id for each in predictions.proposals.values() for source in each.sources
        }
        live = self._live([self.id, *sorted(others - {self.id})], version, progress)
        if predictions.proposals and not predictions.proposals.keys() & self._own.tasks.keys():
            raise InputError(
                f"Project {self.id} has none of these predictions' tasks ({some(predictions.proposals)}), "
                "so they are another project's. Nothing was written."
            )
        if options.get("show_scores"):
            review.require_no_other_model(self._own, version)
        scope = None if (view := options.get("view")) is None else self._own.tasks_in_view(view)
        min_votes = options.get("min_votes") or predictions.min_votes
        plan = rules.plan(predictions, live, scope, min_votes, options.get("replace", False))

        report = PushReport(self.id, version, options.get("dry_run", False))
        report.outside_view = 0 if scope is None else len(predictions.proposals.keys() - scope)
        write(plan, self._own, report, progress)
        if options.get("show_scores"):
            review.show_scores(self._own, report)
        elif (selected := self._own.settings["model_version"]) and selected != version:
            report.notes.append(f"The project has {selected!r} selected, so its score column is not ours.")
        if options.get("review_tab"):
            scores = live.doubts(plan.wanted)
            limit = options.get("review_limit") or review.REVIEW_LIMIT
            review.keep_review_tab(self._own, report, scores, predictions.target_accuracy, limit)
        return report

    def sync(
        self, method: Method = DEFAULT_METHOD, *, progress: Report | None = None, **options: Any
    ) -> SyncReport:
        """Pull, aggregate and push, with the options of `Annotations.aggregate` and `push`."""
        _check(picked(dict(options), PushOptions))
        return self._aggregate_and_push(self.pull(progress), method, progress or silent, options)

    def watch(
        self,
        method: Method = DEFAULT_METHOD,
        *,
        interval: float = INTERVAL,
        progress: Report | None = None,
        **options: Any,
    ) -> Iterator[SyncReport | CrowdplugError | None]:
        """Sync now and whenever the project changes, looking every `interval` seconds while you iterate.

        Each look gives a report, None if nothing had changed, or an error that may pass, as when a server is
        down. A refused token is raised, and so is any error of the first sync.
        """
        if not interval >= 0:
            raise InputError(option("interval") + " must be a number of seconds.")
        _check(picked(dict(options), PushOptions))
        progress = progress or silent
        annotations = self.pull(progress)
        synced = self._revisions()
        yield self._aggregate_and_push(annotations, method, progress, options)
        while True:
            time.sleep(interval)
            outcome: SyncReport | CrowdplugError | None = None
            now = synced
            try:
                for id in self._joined:
                    self._mirrors[id].refresh(progress, list_predictions=bool(options.get("with_model")))
                if (now := self._revisions()) != synced:
                    outcome = self._aggregate_and_push(self._annotations(), method, progress, options)
            except ServerError as error:
                if error.status in (401, 403, 404):
                    raise
                outcome, now = error, synced if error.may_pass else now
            except InputError as error:  # somebody may be halfway through changing the project
                outcome = error
            synced = now
            yield outcome

    def set_overlap(
        self,
        overlap: int,
        *,
        model_version: str = MODEL_VERSION,
        dry_run: bool = False,
        progress: Report | None = None,
    ) -> PushReport:
        """Set the annotations wanted per task. Our predictions first leave the tasks that this reopens."""
        report = PushReport(self.id, model_version, dry_run)
        set_overlap(self._own, _whole("The overlap", overlap), report, progress or silent)
        return report

    def _aggregate_and_push(
        self, annotations: Annotations, method: Method, progress: Report, options: Json
    ) -> SyncReport:
        params = dict(options)
        pushing, fitting = picked(params, PushOptions), picked(params, AggregateOptions)
        fitting["progress"] = lambda now: progress(f"Fitting {now.method}", now.round, now.n_iter)
        # Without any vote there is still work: predictions from when there were some must go.
        results = annotations.encode(**picked(params, Reading)).aggregate(method, fitting, params)
        return SyncReport(results, self.push(results, progress=progress, **pushing))

    def _mirror(self, id: int) -> Mirror:
        if id not in self._mirrors:
            self._mirrors[id] = Mirror(self.server, id)
        return self._mirrors[id]

    def _annotations(self) -> Annotations:
        return join(
            {f"project {id}": self._mirrors[id].annotations() for id in self._joined}, self.match_on, self.id
        )

    def _live(self, ids: list[int], version: str, progress: Report) -> rules.Live:
        mirrors = [self._mirror(id) for id in ids]
        for mirror in mirrors:
            mirror.refresh(progress)
        return rules.Live(mirrors, version)

    def _revisions(self) -> list[int]:
        return [self._mirrors[id].revision for id in self._joined]


def _whole(what: str, value: Any) -> int:
    if not str(value).isdecimal() or int(value) < 1:
        raise InputError(f"{what} must be a whole number of at least 1; got {value!r}.")
    return int(value)


def _check(options: PushOptions) -> None:
    for name in options.keys() - PushOptions.__optional_keys__:
        raise unknown("option", name, sorted(PushOptions.__optional_keys__))
    for name in "min_votes", "review_limit":
        if (value := options.get(name)) is not None:
            _whole(name, value)
    if (version := options.get("model_version")) is not None and (not version or version != version.strip()):
        raise InputError(option("model_version") + " must be a name, without spaces round it.")
