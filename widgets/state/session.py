"""The one state that all panels share: the open data, what the user chose, and the last good fit."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path

from crowdplug import compare, dataset
from crowdplug.errors import CrowdplugError, InputError, plural, some
from crowdplug.jobs import Fitting, Reading
from crowdplug.training import choose_format
from crowdplug.votes.codes import as_text

from . import gold_files
from .cursor import Cursor
from .data import LabelData
from .decisions import Decided, Exclusion, GoldChange, GoldLabel, History, Step
from .feedback import Feedback, Offer, Said, explain, in_our_words
from .journal import Journal
from .work import Runner, Work
from .workspace import Basis, Compared, Outcome, Saved, Workspace, figures, fit, fit_all, fitting_methods

DECISION_PAUSE = 0.15
"""Seconds from a decision to its refit, in which the next task is drawn."""


class Session:
    """`reading`, `fitting` and `control` are what `Explorer` was given, and apply to the first data."""

    def __init__(
        self, reading: Reading, fitting: Fitting, control: str | None = None, autosave: Path | None = None
    ) -> None:
        self._reading, self._fitting, self._control, self._autosave = reading, fitting, control, autosave
        self.workspaces: list[Workspace] = []
        self.workspace: Workspace | None = None
        self.cursor = Cursor()  # shared, so that any panel can open a task
        self.feedback = Feedback()
        self.watchers: list[Callable[[bool], None]] = []
        self.fitting, self.comparing, self.writing = self.runner(), self.runner(), self.runner()
        self._comparing: Basis | None = None

    def runner(self) -> Runner:
        return Runner(self._failed, self.changed, lambda: self.changed(only_progress=True))

    def _failed(self, topic: str, error: Exception) -> None:
        text = explain(error, topic)
        if topic == "fit" and (outcome := self.outcome):
            text += f" The last good result is shown, from {outcome.result.method.name}."
        self.feedback.say(topic, Said(text, error=True, lasting=True))

    def changed(self, only_progress: bool = False) -> None:
        for watcher in list(self.watchers):
            watcher(only_progress)

    # The data

    @property
    def current(self) -> Workspace:
        if self.workspace is None:
            failed = self.feedback.all().get("pull")
            raise CrowdplugError(
                failed.text if failed else "There is no data yet. Pull a project in the Label Studio panel."
            )
        return self.workspace

    @property
    def outcome(self) -> Outcome | None:
        return self.workspace.chosen.outcome if self.workspace else None

    def open(self, data: LabelData) -> None:
        """Show this data. A project that was open before keeps its gold, exclusions and methods."""
        known = next((each for each in self.workspaces if data.continues(each.data)), None)
        space = known or self._new_workspace(data)
        space.take(data)
        restored = 0 if known else self._restore(space)
        if not known:
            self.workspaces.append(space)
        self.show(space, restored=restored)
        if theirs := space.overtaken():
            removals = tuple(change._replace(gold=None) for change in theirs)
            self._take(Step("giving way to the project's gold", removals, overruled=tuple(theirs)))
            tasks = [change.task for change in theirs]
            text = (
                f"Since you decided {plural(len(tasks), 'task')} ({some(tasks)}), "
                "the project got other gold for them, which now stands. Undo in Review brings yours back."
            )
            self.feedback.say("overtaken", Said(text, error=True, lasting=True))

    def _new_workspace(self, data: LabelData) -> Workspace:
        first = not self.workspaces
        reading = self._reading if first else Reading()
        fitting = self._fitting if first else Fitting(target_accuracy=self._fitting.target_accuracy)
        gold: tuple[GoldChange, ...] = ()
        if reading.gold is not None:
            data.check_given(reading.gold)
            gold = tuple(gold_files.read_changes(reading.gold, data))
        overruled = filter(None, (data.own_gold(control, task) for control, task, _ in gold))
        given = Step("", gold, tuple(Exclusion(name, True) for name in data.workers(reading.exclude)))
        journal = Journal(self._autosave, data) if self._autosave else None
        control = data.control(self._control if first else None)
        return Workspace(data, control, fitting, History(given), journal, seen={*gold, *overruled})

    def _restore(self, space: Workspace) -> int:
        if space.journal is None:
            return 0
        steps, space.offered = space.journal.restore()
        space.history.add(*steps)
        space.seen.update(change for step in steps for change in (*step.gold, *step.overruled))
        return len(steps)

    def show(self, space: Workspace, control: str | None = None, restored: int = 0) -> None:
        control = space.data.control(space.control if control is None else control)
        if (space, control) != (self.workspace, space.control):
            self.cursor = Cursor()
            self.feedback.clear("compare", "gold file", "dataset", "journal", "overtaken")
        self.workspace, space.control = space, control
        said = [f"Restored {plural(restored, 'decision')} from earlier work on this data."] * bool(restored)
        if space.offered:
            earlier = plural(len(space.offered), "gold label")
            said.append(f"Not in use: {earlier} from earlier work on data that was not quite the same.")
        if said:
            offer = Offer("Use them", "accept_earlier", {}) if space.offered else None
            self.feedback.say("journal", Said(" ".join(said), lasting=bool(offer), offer=offer))
        self._refit()

    # The method

    def set_method(self, name: str) -> None:
        space = self.current
        if space.votes.kind not in space.chosen.method(name).kinds:
            raise InputError(f"{name} does not take {space.votes.kind}.")
        space.chosen.name = name
        self._refit()

    def set_params(self, method: str, params: Mapping[str, object], delay: float = 0) -> None:
        chosen = self.current.chosen
        chosen.tuned[method] = chosen.method(method).with_params(**params)
        self._refit(delay)

    # Decisions

    def set_excluded(self, worker: Hashable, excluded: bool) -> None:
        space = self.current
        (name,) = space.data.workers([worker])
        now = set(map(as_text, space.history.now.excluded))
        if excluded and {*now, as_text(name)} >= set(map(as_text, space.votes.worker_names)):
            raise InputError("That would exclude every worker, and leave no vote.")
        if excluded != (as_text(name) in now):
            title = f"{'excluding' if excluded else 'including'} {name}"
            self._take(Step(title, exclusions=(Exclusion(name, excluded),)))

    def decide(self, task: str, answer: object, reviewed: bool = True) -> None:
        """A task that was not chosen for review, but drawn at random, is a fair test of the workers."""
        data, control = self.current.data, self.current.control
        code, (label,) = data.find_task(control, task), data.read_answers(control, [answer])
        data.check_answer(control, code, label)
        if data.hidden(control, [code], self.current.result_of):
            raise InputError(
                f"The editor hides {control} on task {task}, given its other answers. Decide those first."
            )
        gold = GoldLabel(data.task_id(control, task), label, reviewed)
        overruled = tuple(filter(None, [data.own_gold(control, task)]))
        self._take(Step(f"task {task}", (GoldChange.to(control, gold),), overruled=overruled))

    def remove_gold(self, task: str) -> None:
        space = self.current
        change = GoldChange(space.control, as_text(space.data.task_id(space.control, task)), None)
        if change.task in space.history.now.of(space.control):
            self._take(Step(f"removing gold from {task}", (change,)))

    def undo(self, step_id: str | None = None) -> Step:
        """Take back the last step, which must be this one if one is named."""
        space = self.current
        if not space.history.steps or step_id not in (None, space.history.steps[-1].id):
            raise InputError("That step is no longer the last one, so nothing was undone.")
        step = space.history.undo()
        self._keep(Journal.record_undo, step)
        control = step.gold[0].control if step.gold else space.control
        if control in space.data.votes and control != space.control:
            self.show(space, control)
        self._refit()
        return step

    def accept_earlier(self) -> None:
        space = self.current
        offered, space.offered = space.offered, []
        self.feedback.say("journal", Said(self._add_gold(offered, "using earlier gold")))

    def load_gold(self, path: Path, anyway: bool = False) -> None:
        space, outcome = self.current, self.outcome
        changes = gold_files.read_changes(space.data.read_gold(path), space.data)
        result = (
            outcome.result if outcome and outcome.data is space.data and len(space.data.votes) == 1 else None
        )
        if not anyway and (doubts := gold_files.doubts(path, changes, space.data, result)):
            offer = Offer("Load it anyway", "load", {"path": str(path), "anyway": True})
            self.feedback.say("gold file", Said(doubts, error=True, offer=offer))
            return
        self.feedback.say("gold file", Said(self._add_gold(changes, f"loading {path.name}")))
        space.saved = Saved(path, Decided().after([Step("", tuple(changes))]).gold)
        self.cursor = Cursor()

    def save_gold(self, path: Path) -> None:
        space = self.current
        now = space.history.now
        gold_files.save(path, now, space.data, space.seen)
        space.saved = Saved(path, now.gold)
        self.feedback.say("gold file", Said(f"Saved {plural(len(now.rows()), 'gold label')} to {path}."))

    def _add_gold(self, changes: list[GoldChange], title: str) -> str:
        """Where a task has gold already, that stands."""
        space = self.current

        def standing(change: GoldChange) -> GoldChange | None:
            ours = space.history.now.of(change.control).get(change.task)
            return change._replace(gold=ours) if ours else space.data.own_gold(change.control, change.task)

        pairs = [(change, standing(change)) for change in changes]
        space.seen.update(changes)
        if new := tuple(change for change, held in pairs if held is None):
            self._take(Step(title, new))
        differing = sum(space.data.differ(change, held) for change, held in pairs if held)
        stands = f" The earlier decision stands on {plural(differing, 'task')} where it differs."
        return f"Loaded {plural(len(changes), 'gold label')}.{stands * bool(differing)}"

    def _take(self, step: Step) -> None:
        self.current.history.add(step)
        self.current.seen.update(step.gold, step.overruled)
        self._keep(Journal.record, step)
        self._refit(DECISION_PAUSE)

    def _keep(self, record: Callable[[Journal, Step], None], step: Step) -> None:
        if journal := self.current.journal:
            try:
                record(journal, step)
            except OSError as error:
                self.current.journal = None
                text = f"Decisions can't be kept. {explain(error)} Save the gold before the kernel ends."
                self.feedback.say("journal", Said(text, error=True, lasting=True))

    # Fitting

    def _refit(self, delay: float = 0) -> None:
        space = self.current
        basis, chosen = space.basis(), space.chosen

        def job(work: Work) -> None:
            outcome = fit(basis, chosen.outcome, space.result_of, work)
            outcome.once(figures)  # the slow tables are made here, and not by whoever draws them
            work.check()
            chosen.outcome = outcome

        self.feedback.clear("fit", "compare", "preview")  # their errors were about another state
        if self.comparing.work and self._comparing != self.current.comparison_basis():
            self.comparing.stop()
        self.fitting.submit(Work(job, "fit", "Fitting", delay))
        self.changed()

    def start_comparison(self) -> None:
        chosen, basis = self.current.chosen, self.current.comparison_basis()
        tuned, self._comparing = dict(chosen.tuned), basis

        def job(work: Work) -> None:
            votes = basis.data.prepared(basis.recipe())
            names = list(fitting_methods(votes))
            found = compare(
                votes, [tuned.get(name, name) for name in names], progress=work.listener("Comparing")
            )
            work.check()
            chosen.compared = Compared(basis, found, names)

        self.comparing.submit(Work(job, "compare", "Comparing"))

    def write_dataset(
        self, path: Path, format: str, soft: bool, min_confidence: float | None, overwrite: bool
    ) -> None:
        """A training set from every control, each by its own choices."""
        data, bases = self.current.data, self.current.bases()
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError("The least confidence must be from 0 to 100.")
        choose_format(path, format, soft, min_confidence)
        if self.writing.work:
            raise InputError("The last training set is still being written.")
        if path.resolve() == data.path:
            raise InputError(f"{path} holds the votes. Choose another name.")
        if path.exists() and not overwrite:
            fields = {"path": str(path), "format": format, "soft": soft, "min_confidence": min_confidence}
            offer = Offer("Replace it", "dataset", fields | {"overwrite": True})
            self.feedback.say("dataset", Said(f"{path} exists.", error=True, offer=offer))
            return

        def job(work: Work) -> None:
            results = data.results(fit_all(bases, work))
            work.report("Writing the training set")
            made = dataset(results, path, format=format, soft=soft, min_confidence=min_confidence)
            self.feedback.say("dataset", Said(in_our_words(made.summary())))

        self.writing.submit(Work(job, "dataset", "Fitting"))
