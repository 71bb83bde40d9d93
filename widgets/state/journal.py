"""Decisions on disk, so that they outlast the kernel.

A journal has a line of JSON for each step and each undo. Lines are only ever added, so two notebooks on the
same data lose nothing of each other's.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypedDict

from crowdplug.errors import InputError
from crowdplug.kinds import Json
from crowdplug.votes.codes import as_text

from .data import LabelData
from .decisions import Exclusion, GoldChange, GoldLabel, Step

DAMAGE = (ValueError, KeyError, TypeError)
"""What a damaged line raises. It must not keep the others from being restored."""

GoldEntry = tuple[str, str, str, tuple[Json, bool] | None]
"""A control, a task, its fingerprint, and its label with `reviewed`, or None for a removal."""


class Entry(TypedDict):
    """A step's line."""

    step: str
    title: str
    gold: list[GoldEntry]
    overruled: list[GoldEntry]
    exclusions: list[tuple[str, bool]]


class Checked(NamedTuple):
    """A step as it applies now, and its gold for the tasks that are as they were then, and that are not."""

    step: Step
    same: list[GoldChange]
    changed: list[GoldChange]


@dataclass(eq=False)
class Journal:
    folder: Path
    data: LabelData

    @cached_property
    def path(self) -> Path:
        return self.folder / f"{self.data.identity()}.jsonl"

    def record(self, step: Step) -> None:
        entry: Entry = {
            "step": step.id,
            "title": step.title,
            "gold": list(map(self._as_json, step.gold)),
            "overruled": list(map(self._as_json, step.overruled)),
            "exclusions": [(as_text(worker), out) for worker, out in step.exclusions],
        }
        self._append(entry)

    def record_undo(self, step: Step) -> None:
        self._append({"undo": step.id})

    def restore(self) -> tuple[list[Step], list[GoldChange]]:
        """The steps that were taken on this data, and gold that may be meant for it.

        The second is gold for tasks that have changed since, and gold that other data's journals have for
        tasks just like ours, as when a table has grown.
        """
        steps: list[Step] = []
        doubtful: list[GoldChange] = []
        for path in sorted(self.folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime):
            found = []
            for entry in _standing(path):
                with suppress(*DAMAGE):
                    found.append(self._checked(entry))
            same, changed = (
                [c for each in found for c in each.same],
                [c for each in found for c in each.changed],
            )
            if path == self.path:
                steps = [each.step for each in found if each.step.gold or each.step.exclusions]
                doubtful += changed
            elif len(same) > len(changed):
                doubtful += same
        settled = {change[:2] for step in steps for change in step.gold}
        latest = {change[:2]: change for change in doubtful}
        return steps, [change for key, change in latest.items() if change.gold and key not in settled]

    def _append(self, entry: Mapping[str, object]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(entry)}")  # after a crash, the line before may be unfinished

    def _as_json(self, change: GoldChange) -> GoldEntry:
        control, task, gold = change
        label = None if gold is None else (self.data.votes[control].kind.write(gold.label), gold.reviewed)
        return control, task, self.data.fingerprint(control, task), label

    def _checked(self, entry: Entry) -> Checked:
        kept, same, changed = [], [], []
        for control, task, then, label in entry["gold"]:
            if (change := self._change(control, task, label)) is None:
                continue
            now = self.data.fingerprint(control, task)
            if now and now != then:
                changed.append(change)
            else:  # a task that is gone keeps its gold, since a pull may bring it back
                kept.append(change)
                same += [change] if now else []
        exclusions = tuple(Exclusion(*each) for each in entry["exclusions"])
        overruled = (self._change(control, task, label) for control, task, _, label in entry["overruled"])
        step = Step(entry["title"], tuple(kept), exclusions, tuple(filter(None, overruled)), entry["step"])
        return Checked(step, same, changed)

    def _change(self, control: str, task: str, label: tuple[Json, bool] | None) -> GoldChange | None:
        """None if the data has no such control, or its answers are of another kind."""
        if control not in self.data.votes:
            return None
        if label is None:
            return GoldChange(control, task, None)
        try:
            (answer,) = self.data.read_answers(control, [label[0]])
        except InputError:
            return None
        return GoldChange(control, task, GoldLabel(self.data.task_id(control, task), answer, label[1]))


def _standing(path: Path) -> list[Entry]:
    """The steps that were not undone."""
    entries: dict[str, Entry] = {}
    for line in path.read_bytes().splitlines():
        with suppress(*DAMAGE):
            entry = json.loads(line)
            if "undo" in entry:
                entries.pop(entry["undo"], None)
            else:
                entries[entry["step"]] = entry
    return list(entries.values())
