"""Which tasks may have our prediction. Whoever opens a task sees its predictions, so it must be finished."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...errors import InputError, joined, option, plural, some
from ..client.mirror import Mirror
from ..codecs import LeftOut, Unit, UnknownLabel, codecs_for
from ..model.snapshot import Origin, Snapshot
from ..model.tasks import Json, Task
from ..stamp import VERSION, stamps_of
from .predictions import Part, Parts, Predictions, Proposal, from_prediction, score_of, visible

UNFINISHED = "unfinished"
NO_ANSWER = "without a usable answer"
CHANGED = "changed or deleted since the annotations were read"


class NeedsMinVotes(InputError):
    """At overlap 1, Label Studio can't say when a task is finished."""


class WouldUndo(InputError):
    """An earlier push used outside gold, exclusions or reviewers that this one lacks."""


@dataclass
class Plan:
    """By task, what our prediction should be. No parts means none, and other tasks are left alone."""

    wanted: dict[int, Parts] = field(default_factory=dict)
    held: Counter[str] = field(default_factory=Counter)


class ServerState:
    """The projects as they are now. The first is the one that we write to."""

    def __init__(self, mirrors: Collection[Mirror], version: str) -> None:
        self.mirrors = {mirror.id: mirror for mirror in mirrors}
        self.projects = {mirror.id: mirror.annotations() for mirror in mirrors}
        self.target = next(iter(mirrors))
        self.config = self.projects[self.target.id].config
        self.codecs, _ = codecs_for(self.config)
        self.ours = {
            task: rows[0] for task, rows in our_predictions(self.target.predictions, version).items()
        }

    def find(self, origin: Origin) -> tuple[Snapshot, Task] | None:
        project = self.projects[origin.project or self.target.id]
        return (project, project.tasks[origin.task]) if origin.task in project.tasks else None

    def is_finished(self, origins: Collection[Origin], min_votes: int) -> bool:
        voters = 0
        for origin in origins:
            if (found := self.find(origin)) is None:
                return False
            project, task = found
            settings = self.mirrors[origin.project or self.target.id].settings
            everywhere = (
                settings["maximum_annotations"] if settings["overlap_cohort_percentage"] == 100 else 1
            )
            count = len(project.voters(task))
            if count < max(task.overlap, everywhere) or not task.is_labeled:
                return False
            voters += count
        return voters >= min_votes

    def is_current(self, origin: Origin) -> bool:
        return (found := self.find(origin)) is not None and found[1].fingerprint() == origin.fingerprint

    def doubts(self, wanted: Mapping[int, Parts]) -> dict[int, float]:
        """The score of each prediction that nobody has reviewed, once `wanted` is written."""
        scores = {task: row["score"] or 0.0 for task, row in self.ours.items() if task not in wanted}
        scores |= {task: score_of(parts) for task, parts in wanted.items() if parts}
        return {
            task: score
            for task, score in scores.items()
            if not any(part.is_reviewed for part in (wanted.get(task) or self.earlier(task)).values())
        }

    def earlier(self, task: int) -> Parts:
        """The parts of the task's present prediction. Gold whose annotation or flag has gone is not gold."""
        if task not in self.ours or task not in self.target.tasks:
            return {}
        annotations = self.target.tasks[task].annotations
        return {
            name: part
            if part.outside or any(each.flagged or each.worker == part.reviewer for each in annotations)
            else part._replace(gold=False, reviewer=None)
            for name, part in from_prediction(self.ours[task]).items()
        }


def our_predictions(listed: list[Json], version: str) -> dict[int, list[Json]]:
    """By task, oldest first. A name that another model uses is refused, since we would overwrite its work."""
    ours: dict[int, list[Json]] = {}
    for row in listed:
        if row["model_version"] == version:
            stamps = stamps_of(row)
            if not all(stamps):
                raise InputError(
                    f"The model version {version!r} has predictions that crowdplug did not write, as on task "
                    f"{row['task']}. Choose another name with "
                    + option("model_version", placeholder="NAME")
                    + "."
                )
            if any(stamp and stamp.get("v") != VERSION for stamp in stamps):
                raise InputError(f"A newer crowdplug wrote the predictions of {version!r}. Upgrade this one.")
            ours.setdefault(row["task"], []).append(row)
    return ours


def plan(
    predictions: Predictions,
    state: ServerState,
    scope: Collection[int] | None,
    min_votes: int | None,
    replace: bool,
) -> Plan:
    """What to write to the tasks in `scope`, or to all."""
    if min_votes is None:
        _require_overlap(predictions, state)
    found, undone = Plan(), _Undone(state, predictions.reviewers)
    for task, proposal in predictions.proposals.items():
        if scope is not None and task not in scope:
            continue
        earlier, finished = state.earlier(task), state.is_finished(proposal.origins, min_votes or 1)
        if not all(map(state.is_current, proposal.origins)):
            found.held[CHANGED] += 1
            if not finished and task in state.ours:
                found.wanted[task] = known_parts(earlier, state)
            continue
        kept = {
            name: part
            for name, part in earlier.items()
            if predictions.covers is not None and name not in predictions.covers
        }
        new = {
            name: _checked(name, part, state.target.tasks[task], state)
            for name, part in proposal.parts.items()
        }
        parts = visible(kept | new, state.config)
        undone.compare(task, {name: earlier[name] for name in earlier.keys() - kept.keys()}, proposal)
        found.wanted[task] = parts if finished else known_parts(parts, state)
        if not found.wanted[task]:
            found.held[proposal.held or (NO_ANSWER if finished else UNFINISHED)] += 1
    if not replace:
        undone.refuse()
    return found


def known_parts(parts: Parts, state: ServerState) -> Parts:
    """What an unfinished task may show: gold, and no consensus."""
    return visible({name: part for name, part in parts.items() if part.gold}, state.config)


class _Undone:
    """What earlier pushes were told, and this one was not."""

    def __init__(self, state: ServerState, still_reviewing: Collection[str]) -> None:
        self.still_reviewing = still_reviewing
        self.names = {key: name for project in state.projects.values() for key, name in project.names.items()}
        self.gold: set[int] = set()
        self.excluded: set[str] = set()
        self.reviewers: set[str] = set()

    def compare(self, task: int, earlier: Parts, proposal: Proposal) -> None:
        has_gold = any(part.gold for part in proposal.parts.values())
        for name, old in () if proposal.held else earlier.items():
            new = proposal.parts.get(name)
            if not (new.outside or new.gold if new else has_gold):  # newer gold may replace it or hide it
                self.gold |= {task} if old.outside else set()
                if old.reviewer and old.reviewer not in self.still_reviewing:
                    self.reviewers.add(old.reviewer)
            if new:
                self.excluded |= set(old.excluded) - set(new.excluded)

    def refuse(self) -> None:
        # Somebody whose annotations are all gone can't be excluded again, and need not be.
        excluded = {worker for worker in self.excluded if worker in self.names or not worker.isdigit()}
        lost = {}
        if excluded:
            lost["exclude"] = f"excluded {self._named(excluded)}"
        if self.gold:
            lost["gold"] = (
                f"had outside gold for {plural(len(self.gold), 'task')} ({some(sorted(self.gold))})"
            )
        if self.reviewers:
            lost["reviewer"] = f"took the annotations of {self._named(self.reviewers)} as gold"
        if lost:
            raise WouldUndo(
                f"An earlier push {' and '.join(lost.values())}, and this one would undo that. Nothing was "
                f"written. Give the same "
                + joined(" and ", map(option, lost))
                + " again, or go ahead with "
                + option("replace", True)
                + "."
            )

    def _named(self, workers: set[str]) -> str:
        return some(sorted(self.names.get(worker, worker) for worker in workers))


def _require_overlap(predictions: Predictions, state: ServerState) -> None:
    """At overlap 1 only a join says when a task is finished, and only with one annotator to a project."""
    reviewed = {
        origin.task
        for proposal in predictions.proposals.values()
        if any(part.gold or part.reviewer for part in proposal.parts.values())
        for origin in proposal.origins
    }
    for id, project in state.projects.items():
        if state.mirrors[id].settings["maximum_annotations"] > 1:
            continue
        votes = {task.id: len(project.voters(task)) for task in project.tasks.values()}
        if len(state.projects) == 1 or any(n > 1 for task, n in votes.items() if task not in reviewed):
            counts = sorted(Counter(votes.values()).items())
            spread = ", ".join(f"{plural(tasks, 'task')} with {n}" for n, tasks in counts)
            raise NeedsMinVotes(
                f"Project {id} asks for one annotation per task, so Label Studio can't say when a task is "
                "finished, and annotators would see a consensus that was pushed too early. Votes per task: "
                f"{spread or 'no tasks yet'}. Say how many finish a task with "
                + option("min_votes", placeholder="N")
                + f", or run `crowdplug overlap --project {id} N`."
            )


def _checked(name: str, part: Part, task: Task, state: ServerState) -> Part:
    """The server drops an invalid new prediction without a word, and takes any change to an old one."""
    by_item: dict[Any, list[Json]] = {}
    for item in part.items:
        by_item.setdefault(item.get("item_index"), []).append(item)
    try:
        codec = state.codecs[name]
        for index, items in by_item.items():
            codec.read(items, Unit(task, index))
    except (UnknownLabel, LeftOut, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The answer to {name!r} on task {task.id} does not fit the label config of the project "
            f"({error}). Nothing was written. Pull and aggregate again."
        ) from None
    # An export without its config may not have said what the control is attached to.
    return part._replace(items=[item | {"to_name": codec.target.name} for item in part.items])
