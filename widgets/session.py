"""The one state that all panels share: the data, what the user chose, and the last good fit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from crowdplug import Comparison, Consensus, compare
from crowdplug.aggregation import DEFAULT_METHOD, Aggregator, Fit, Listener, Progress, create, registered
from crowdplug.aggregation.engine.questions import needs_splitting
from crowdplug.consensus import TARGET_ACCURACY
from crowdplug.errors import CrowdplugError, InputError, plural
from crowdplug.votes import REGION_KINDS, GoldInput, Votes
from crowdplug.votes.codes import look_up
from crowdplug.votes.votes import find_workers

from .background import Check, Runner
from .decisions import Decisions, usable
from .sources import Recipe, Source

PROGRESS_PAUSE = 0.2
PLAIN_METHODS = {"numbers": "mean"}

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Outcome:
    """A finished fit, and what it is compared with. `everybody` holds the excluded workers' votes too."""

    source: Source
    recipe: Recipe
    everybody: Votes
    result: Consensus
    figures: dict[str, Any]
    plain: Fit | None = None
    previous: Consensus | None = None
    seconds: float = 0
    _made: dict[Any, Any] = field(default_factory=dict)

    def once(self, make: Callable[["Outcome"], T]) -> T:
        """`make(self)`, worked out only the first time."""
        if make not in self._made:
            self._made[make] = make(self)
        return self._made[make]


@dataclass(eq=False)
class Choices:
    """What the user chose for one control. Each method remembers its own parameters."""

    name: str
    tuned: dict[str, Aggregator]
    excluded: list[Any] = field(default_factory=list)
    outcome: Outcome | None = None
    comparison: Comparison | None = None

    @property
    def method(self) -> Aggregator:
        return self.tuned.get(self.name) or create(self.name)


@dataclass(eq=False)
class Workspace:
    """A table or a project, with the user's work on it. A new pull replaces only `source`."""

    source: Source
    control: str
    choices: dict[str, Choices] = field(default_factory=dict)
    decisions: Decisions = field(default_factory=Decisions)


@dataclass(frozen=True)
class Start:
    """What `Explorer` was given for its first data."""

    method: Aggregator = field(default_factory=lambda: create(DEFAULT_METHOD))
    control: str | None = None
    gold: GoldInput | None = None
    exclude: Any = None


class Session:
    def __init__(self, start: Start, target_accuracy: float = TARGET_ACCURACY) -> None:
        self._start, self.target_accuracy = start, target_accuracy
        self.workspaces: list[Workspace] = []
        self.workspace: Workspace | None = None
        self.error = self.notice = self.doing = ""
        self.share: float | None = None
        self.revision = 0
        self.task: str | None = None  # under review; shared, so that any panel can open a task
        self.watchers: list[Callable[[bool], None]] = []
        self._reported = 0.0
        self.fit_error = ""  # stays until the next fit, since an older result is shown meanwhile
        self.fitting = Runner(self._fit_failed, self.changed)
        self.comparing = Runner(self.fail, self.changed)

    # Telling the panels

    def changed(self, only_status: bool = False) -> None:
        for watcher in list(self.watchers):
            watcher(only_status)

    def fail(self, message: str) -> None:
        self.error = message

    def _fit_failed(self, message: str) -> None:
        self.fit_error = message

    def report(self, doing: str, done: float = 0, total: float = 0) -> None:
        self.doing, self.share = doing, min(done / total, 1) if total else None
        if time.monotonic() - self._reported > PROGRESS_PAUSE:
            self._reported = time.monotonic()
            self.changed(only_status=True)

    def listener(self, verb: str, check: Check) -> Listener:
        def listen(now: Progress) -> None:
            check()
            done = (now.restart - 1) * now.n_iter + now.round
            self.report(f"{verb} {now.method}", done, now.n_restarts * now.n_iter)

        return listen

    # The data

    @property
    def current(self) -> Workspace:
        if self.workspace is None:
            raise CrowdplugError(
                self.error or "There is no data yet. Pull a project in the Label Studio panel."
            )
        return self.workspace

    @property
    def choices(self) -> Choices:
        return self.current.choices[self.current.control]

    @property
    def votes(self) -> Votes:
        return self.current.source.votes[self.current.control]

    @property
    def outcome(self) -> Outcome | None:
        return self.choices.outcome if self.workspace else None

    def open(self, source: Source) -> None:
        """Show this data. A project that was open before keeps its gold, exclusions and methods."""
        start = Start() if self.workspaces else self._start
        known = next((each for each in self.workspaces if source.continues(each.source)), None)
        space = known or Workspace(source, source.control(start.control))
        excluded = source.workers(start.exclude)
        for control, votes in source.votes.items():
            method = start.method if votes.kind in start.method.kinds else create(DEFAULT_METHOD)
            space.choices.setdefault(control, Choices(method.name, {method.name: method}, excluded))
        if start.gold is not None:
            space.decisions.add(start.gold, source.votes)
        space.source = source
        space.control = space.control if space.control in source.votes else source.control(None)
        if known is None:
            self.workspaces.append(space)
            self.task = None
        self.workspace = space
        self._evidence_changed()

    def show(self, space: Workspace, control: str | None = None) -> None:
        space.control = space.source.control(space.control if control is None else control)
        self.workspace, self.task = space, None
        self.comparing.cancel()
        self.refit(edited=False)

    # The choices

    def set_method(self, name: str) -> None:
        if self.votes.kind not in (self.choices.tuned.get(name) or create(name)).kinds:
            raise InputError(f"{name} does not take {self.votes.kind}.")
        self.choices.name = name
        self.refit()

    def set_params(self, params: dict[str, Any], delay: float = 0) -> None:
        self.choices.tuned[self.choices.name] = self.choices.method.with_params(**params)
        self.refit(delay)

    def set_excluded(self, worker: Any, excluded: bool) -> None:
        workers = self.votes.workers
        (name,) = workers[find_workers([worker], workers)].tolist()
        names = [other for other in self.choices.excluded if other != name] + [name] * excluded
        if workers.isin(names).all():
            raise InputError("That would exclude every worker, and leave no vote.")
        self.choices.excluded = names
        self._evidence_changed()

    def decide(self, task: Any, label: Any) -> None:
        self.current.decisions.set(self.current.control, task, label)
        self._evidence_changed()

    def undo(self, task: Any) -> None:
        self.current.decisions.remove(self.current.control, task)
        self._evidence_changed()

    def load_gold(self, path: Path) -> None:
        source = self.current.source
        self.notice = self.current.decisions.load(path, source.read_gold(path), source.votes)
        self._evidence_changed()

    def save_gold(self, path: Path) -> None:
        self.notice = self.current.decisions.save(path)

    def _evidence_changed(self) -> None:
        self.comparing.cancel()
        for choices in self.current.choices.values():
            choices.comparison = None
        self.refit()

    # Fitting

    def recipe(self, space: Workspace, control: str) -> Recipe:
        choices, votes = space.choices[control], space.source.votes[control]
        present = look_up(choices.excluded, votes.workers) >= 0
        excluded = [name for name, here in zip(choices.excluded, present, strict=True) if here]
        gold = usable(space.decisions.of(control).values(), votes)
        return Recipe(control, choices.method, gold, excluded, self.target_accuracy)

    def refit(self, delay: float = 0, edited: bool = True) -> None:
        self.revision += edited
        self.fit_error, self.doing, self.share = "", "Fitting", None
        self.fitting.submit(partial(self._fit, self.current, self.current.control), delay)
        self.changed()

    def _fit(self, space: Workspace, control: str, check: Check) -> None:
        source, recipe, choices = space.source, self.recipe(space, control), space.choices[control]
        listener, started = self.listener("Fitting", check), time.perf_counter()
        result = source.fit(recipe, listener)
        seconds, kind = time.perf_counter() - started, result.votes.kind
        check()
        plain = None
        if kind not in REGION_KINDS:
            plain = create(PLAIN_METHODS.get(kind, "majority_vote")).solve(result.votes)
        figures = result.figures()
        if waiting := len(space.decisions.of(control)) - len(recipe.gold):
            note = f"{plural(waiting, 'gold label')} kept but not used: the data has no such task or class."
            figures["notes"] = [*figures["notes"], note]
        check()
        previous = choices.outcome.result if choices.outcome else None
        choices.outcome = Outcome(
            source, recipe, source.votes[control], result, figures, plain, previous, seconds
        )

    def start_comparison(self) -> None:
        space, choices = self.current, self.choices
        recipe = self.recipe(space, space.control)

        def job(check: Check) -> None:
            votes = space.source.prepared(recipe)
            methods = [choices.tuned.get(name, name) for name in fitting_methods(votes)]
            found = compare(votes, methods, progress=self.listener("Comparing", check))
            check()
            choices.comparison = found

        self.report("Comparing")
        self.comparing.submit(job)

    def results(self, check: Check) -> dict[str, Consensus]:
        """Every control's consensus, each by its own choices."""
        space, listener = self.current, self.listener("Fitting", check)
        return {name: space.source.fit(self.recipe(space, name), listener) for name in space.source.votes}


def fitting_methods(votes: Votes) -> dict[str, type[Aggregator]]:
    """The default first, then the plain vote, then every other method that would not refuse these votes."""
    asked_whole = not needs_splitting(votes)
    fitting = {
        name: method
        for name, method in registered().items()
        if votes.kind in method.kinds and not (asked_whole and method().refusal(votes))
    }
    return {name: fitting[name] for name in (DEFAULT_METHOD, "majority_vote") if name in fitting} | fitting


def finished(source: Source, control: str, result: Consensus) -> Outcome:
    """A fit that was made elsewhere, as for the report."""
    recipe = Recipe(control, result.method, pd.DataFrame(), [], result.target_accuracy)
    return Outcome(source, recipe, result.votes, result, result.figures())
