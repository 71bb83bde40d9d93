"""From annotations to one control's votes: who answered what, what is gold, and what is left out."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from ...jobs import Reading
from ...votes import CLASS_KINDS, Votes, encode
from ..codecs import Answers, Codec, LeftOut, RawAnswer, Unit, UnknownLabel
from ..model.snapshot import Snapshot
from ..model.tasks import Annotation, Item, Task

_ECHO = "accepted from our own prediction"
_HIDDEN = "hidden by another answer"
_HELD = "on a task with an unknown label"


class _Row(NamedTuple):
    annotation: Annotation
    label: Any
    reason: str  # why the label is None, if it is
    unknown: str | None
    gold: Any


class GoldRule(NamedTuple):
    """Which annotation of a task is its gold, if any."""

    imported: bool
    reviewers: frozenset[str]

    def of(self, task: Task) -> Annotation | None:
        """One that a person marked, or else the reviewers' latest. Imports set the flag unasked."""
        marked = [each for each in task.annotations if each.marked]
        if len(marked) == 1:
            return marked[0]
        if reviews := [each for each in task.annotations if each.worker in self.reviewers]:
            return reviews[-1]
        flagged = [each for each in task.annotations if each.flagged]
        return flagged[0] if self.imported and len(flagged) == 1 else None

    def is_review(self, gold: Annotation | None) -> bool:
        return gold is not None and (gold.marked or gold.worker in self.reviewers)


def model_worker(version: str) -> str:
    return f"model {version}"


class ControlVotes:
    """One control's answers.

    Attributes
    ----------
    votes
        With the project's gold. None if nothing is usable.
    gold
        The project's gold: task, label, reviewed.
    unknown
        By task id, the labels that the config does not have.
    """

    def __init__(self, annotations: Snapshot, codec: Codec, reading: Reading, rule: GoldRule) -> None:
        self.annotations, self.codec, self.reading, self.rule = annotations, codec, reading, rule
        self.units = {unit.key: unit for task in annotations.tasks.values() for unit in self._units(task)}
        self.left_out: Counter[str] = Counter()
        self.unknown: dict[Any, set[str]] = {}
        self.gold = pd.DataFrame(columns=["task", "label", "reviewed"])
        self.votes = self._encode() if self._is_answered() else None

    @property
    def answers(self) -> Answers:
        return Answers(self.units, self._raw)

    def _units(self, task: Task) -> list[Unit]:
        if not self.codec.per_item:
            return [Unit(task)]
        if isinstance(shown := self.codec.target.value_in(task.data), list):
            return [Unit(task, index) for index in range(len(shown))]
        indexes = {item.get("item_index", 0) for each in task.annotations for item in each.items}
        return [Unit(task, index) for index in sorted(filter(lambda index: isinstance(index, int), indexes))]

    def _is_answered(self) -> bool:
        """A control that nobody has touched is new, or from the wrong config: its silence is no vote."""
        return any(
            self._mentions(each.items)
            for task in self.annotations.tasks.values()
            for each in task.annotations
        )

    def _mentions(self, items: list[Item]) -> bool:
        return any(item["from_name"] == self.codec.control.name for item in items)

    @cached_property
    def _models(self) -> dict[str, str]:
        """The voting models that answer this control at all."""
        versions = self.reading.with_model
        tasks = self.annotations.tasks.values() if versions else ()
        found = {
            p.version
            for task in tasks
            for p in task.predictions
            if p.version in versions and self._mentions(p.items)
        }
        return {version: model_worker(version) for version in found}

    @cached_property
    def _names(self) -> set[str]:
        return {self.codec.control.name, *(control.name for control in self.codec.owns)}

    def _answers(self, unit: Unit) -> Iterator[tuple[Annotation, bool, list[Item] | str]]:
        """Each annotation, whether it is gold, and its items for this control or why it has no say."""
        task, config, renames = unit.task, self.annotations.config, self.reading.rename
        gold = self.rule.of(task)
        models = {p.version: p for p in task.predictions if p.version in self._models}
        for each in (
            *task.annotations,
            *(Annotation(0, self._models[v], p.packed) for v, p in models.items()),
        ):
            items = each.items
            if unit.item is not None:
                items = [item for item in items if self._is_on(item, unit.item)]
            if renames:
                items = [config.renamed(item, renames) for item in items]
            own = [item for item in items if item["from_name"] in self._names]
            if each is not gold and (
                any("echo" in i for i in own) if own else self.annotations.began_as_ours(task, each)
            ):
                yield each, False, _ECHO
            elif self.codec.control.conditions and not config.is_visible(self.codec.control.name, items):
                yield each, False, _HIDDEN
            else:
                yield each, each is gold, own

    def _is_on(self, item: Item, index: int) -> bool:
        return item.get("item_index", 0 if item["from_name"] in self._names else index) == index

    def _read(self, unit: Unit) -> list[_Row]:
        """The unit's answers. One that was given again takes on the later one's outcome, even if blank."""
        rows = []
        for each, gold, items in self._answers(unit):
            label, reason, unknown = None, items if isinstance(items, str) else "blank", None
            try:
                if not isinstance(items, str):
                    label = self.codec.read(items, unit) if items else self.codec.empty
            except LeftOut as error:
                reason = str(error)
            except UnknownLabel as error:
                unknown = str(error)
            except (KeyError, TypeError, ValueError, IndexError, OverflowError):
                reason = "malformed"
            rows.append(_Row(each, label, reason, unknown, label if gold else None))
        last = {row.annotation.worker: row for row in rows if row.reason != _ECHO}
        if len(last) == len(rows) or self.reading.duplicates == "keep":
            return rows
        return [
            row if row.reason == _ECHO else last[row.annotation.worker]._replace(gold=row.gold)
            for row in rows
        ]

    def _encode(self) -> Votes | None:
        keys: list[Hashable] = []
        voted: list[Annotation | None] = []
        labels: list[Any] = []
        gold: list[tuple[Hashable, Any, bool]] = []
        for key, unit in self.units.items():
            rows = self._read(unit)
            if unknown := {row.unknown for row in rows if row.unknown is not None}:
                self.unknown.setdefault(unit.task.id, set()).update(unknown)
                rows = [row._replace(label=None, reason=_HELD, gold=None) for row in rows]
            self.left_out.update(row.reason for row in rows if row.label is None)
            gold += [
                (key, row.gold, self.rule.is_review(self.rule.of(unit.task)))
                for row in rows
                if row.gold is not None
            ]
            given = [row for row in rows if row.label is not None]
            keys += [key] * max(len(given), 1)  # a blank row keeps a task without votes in the result
            voted += [row.annotation for row in given] or [None]
            labels += [row.label for row in given] or [None]
        if not any(voted):
            return None

        labels, options = self.codec.prepare(labels + [label for _, label, _ in gold], self.units.values())
        if (kind := self.reading.kind) and options["kind"] in CLASS_KINDS:
            options["kind"] = kind
        self.gold = pd.DataFrame(gold, columns=self.gold.columns)
        self.gold["label"] = pd.Series(labels[len(keys) :], dtype=object)
        names = self.annotations.names
        frame = pd.DataFrame({"task": keys, "label": pd.Series(labels[: len(keys)], dtype=object)})
        frame["worker"] = pd.Series(
            [each and names.get(each.worker, each.worker) for each in voted], dtype=object
        )
        frame["seconds"] = pd.Series([each and each.seconds for each in voted], dtype=float)
        options |= {"duplicates": self.reading.duplicates, "gold": self.gold if gold else None}
        votes = encode(frame, **options)
        self.left_out["repeated"] = votes.left_out.get("repeated", 0)
        return replace(votes, left_out=dict(+self.left_out))

    def _raw(self) -> Iterator[RawAnswer]:
        names = self.annotations.names
        for unit in self.units.values():
            if unit.task.id in self.unknown:
                continue
            voted = {row.annotation for row in self._read(unit) if row.label is not None}
            for each, gold, items in self._answers(unit):
                if (each in voted or gold) and not isinstance(items, str):
                    yield RawAnswer(unit, names.get(each.worker, each.worker), items, gold)
