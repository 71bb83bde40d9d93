"""Gold and exclusions, as a history. They belong to no fit and no pull, so neither can lose them."""

import secrets
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from crowdplug.votes.codes import as_text

COLUMNS = ["task", "label", "reviewed"]


class GoldLabel(NamedTuple):
    task: Hashable
    label: Hashable
    reviewed: bool


class GoldChange(NamedTuple):
    """Tasks are keyed by their text, since a file can't tell 7 from "7". No `gold` is a removal."""

    control: str
    task: str
    gold: GoldLabel | None

    @classmethod
    def to(cls, control: str, gold: GoldLabel) -> "GoldChange":
        return cls(control, as_text(gold.task), gold)


class Exclusion(NamedTuple):
    control: str
    worker: Hashable
    excluded: bool


@dataclass(frozen=True)
class Step:
    """What one click changed. `title` follows the word Undo."""

    title: str
    gold: tuple[GoldChange, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    id: str = field(default_factory=lambda: secrets.token_hex(6))


@dataclass(frozen=True)
class Decided:
    """The gold, oldest first, and the excluded workers, by control. Fits read it, so it never changes."""

    gold: Mapping[str, Mapping[str, GoldLabel]] = field(default_factory=dict)
    excluded: Mapping[str, tuple[Hashable, ...]] = field(default_factory=dict)

    def after(self, steps: Iterable[Step]) -> "Decided":
        gold = {control: dict(labels) for control, labels in self.gold.items()}
        excluded = dict(self.excluded)
        for step in steps:
            for control, task, label in step.gold:
                gold.setdefault(control, {}).pop(task, None)
                if label is not None:
                    gold[control][task] = label
            for control, worker, out in step.exclusions:
                others = (each for each in excluded.get(control, ()) if as_text(each) != as_text(worker))
                excluded[control] = (*others, *[worker] * out)
        return Decided(
            {control: labels for control, labels in gold.items() if labels},
            {control: workers for control, workers in excluded.items() if workers},
        )

    def of(self, control: str) -> Mapping[str, GoldLabel]:
        return self.gold.get(control, {})

    def rows(self) -> list[tuple[str, GoldLabel]]:
        return [(control, label) for control, labels in self.gold.items() for label in labels.values()]


class History:
    """Steps on top of what `Explorer` was given. `now` is where they lead."""

    def __init__(self, given: Step) -> None:
        self.now = self._start = Decided().after([given])
        self.steps: list[Step] = []

    def add(self, *steps: Step) -> None:
        self.steps += steps
        self.now = self.now.after(steps)

    def undo(self) -> Step:
        step = self.steps.pop()
        self.now = self._start.after(self.steps)
        return step


def gold_table(labels: Iterable[GoldLabel]) -> pd.DataFrame:
    return pd.DataFrame(list(labels), columns=COLUMNS, dtype=object)
