"""What a codec is: result items to answers, and a consensus back to result items. It holds no statistics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from ...consensus import Consensus
from ...votes import Kind, VoteOptions
from ..model.config import Control, LabelConfig, Tag
from ..model.tasks import Item, Json, Task


class Unsupported(Exception):
    """This control can't be aggregated. The message completes "not aggregated, since ..."."""


class LeftOut(Exception):
    """This answer can't vote. The message follows a count, as in "3 with a rotated box"."""


class UnknownLabel(Exception):
    """This answer uses a label that the config does not have, so its task is held back."""


class Unit(NamedTuple):
    """What one answer is about: a task, or one item of a task that shows several."""

    task: Task
    item: int | None = None

    @property
    def key(self) -> Hashable:
        """Its name among the tasks of the votes."""
        return self.task.id if self.item is None else f"{self.task.id}#{self.item}"

    @property
    def data(self) -> Json:
        return self.task.data


class RawAnswer(NamedTuple):
    """An answer's items, with those of the controls that its codec owns. `worker` is as in the votes."""

    unit: Unit
    worker: str
    items: list[Item]
    gold: bool


class Answers(NamedTuple):
    """A control's units by key, and a way to go again through the answers that voted."""

    units: Mapping[Hashable, Unit]
    raw: Callable[[], Iterator[RawAnswer]]


class Decoded(NamedTuple):
    """The consensus on one unit. Items that belong together, as a region and its details, share an "id"."""

    key: Hashable
    items: list[Item]
    score: float


class Codec(ABC):
    """One control's translator.

    Attributes
    ----------
    tag
        The XML tag that it serves, in lower case.
    kind
        The kind of its answers.
    empty
        The vote of a visible control that has no item, since the editor stores nothing then. None is blank.
    """

    tag: ClassVar[str]
    kind: Kind
    empty: Any = None

    def __init__(self, control: Control, config: LabelConfig) -> None:
        self.control = control
        self.config = config
        self.target = config.objects.get(control.to_names[0]) or Tag(control.to_names[0], "")
        self._written = dict.fromkeys(option.stored for option in control.options)

    @property
    def owns(self) -> tuple[Control, ...]:
        """The perRegion controls whose items this codec reads and writes along with its own."""
        return ()

    @property
    def per_item(self) -> bool:
        """Whether each item of a task is a unit of its own."""
        return self.control.flag("peritem") and self.target.is_list

    @abstractmethod
    def read(self, items: list[Item], unit: Unit) -> Any:
        """The label that one annotation's items give. There is at least one, and they must stay unchanged.

        KeyError, TypeError and ValueError count the answer as malformed.
        """

    @abstractmethod
    def write(self, label: Any, unit: Unit) -> list[Item]:
        """The items that a person who gave this label would have submitted."""

    def prepare(self, labels: list[Any], units: Collection[Unit]) -> tuple[list[Any], VoteOptions]:
        """All the labels that were read (None where blank) as they are to be encoded, and how."""
        offered = (
            self._written if self.control.data_field is None else (n for u in units for n in self.offered(u))
        )
        return labels, {"kind": self.kind, "classes": list(dict.fromkeys(offered)) or None}

    def settle(self, consensus: Consensus) -> Consensus:
        """The consensus, with only labels that the editor would take."""
        return consensus

    def decode(self, consensus: Consensus, answers: Answers) -> Iterator[Decoded]:
        """Items for every unit that has a label."""
        labels = consensus.labels
        for key, label, score, known in zip(
            labels.index, labels, consensus.fit.confidence, labels.notna(), strict=True
        ):
            if known:
                yield Decoded(key, self.write(label, answers.units[key]), float(score))

    def per_region(self, consensus: Consensus, answers: Answers) -> dict[str, pd.DataFrame]:
        """For each control that it owns, a row per region: key, region, label, confidence and so on."""
        return {}

    def offered(self, unit: Unit) -> Collection[str]:
        """The labels on offer, in order and as they are stored."""
        if self.control.data_field is None:
            return self._written
        return dict.fromkeys(option.stored for option in self.control.options_in(unit.data))

    def known(self, name: Any, unit: Unit) -> str:
        """A label as it is stored now."""
        if str(name) in self.offered(unit):
            return str(name)
        for option in self.control.options:
            if option.shown == name:  # stored before the option had an alias
                return option.stored
        raise UnknownLabel(str(name))

    def content(self, unit: Unit) -> Any:
        """The text or the address that the control is about; None if the data lacks it."""
        value = self.target.value_in(unit.data)
        if unit.item is None:
            return value
        return value[unit.item] if isinstance(value, list) and unit.item < len(value) else None

    def item(self, value: Json, **extra: Any) -> Item:
        return {
            "from_name": self.control.name,
            "to_name": self.target.name,
            "type": self.tag,
            "value": value,
            **extra,
        }


def only(items: list[Any]) -> Any:
    """The one entry that a single-valued control should have."""
    if any(item != items[0] for item in items):
        raise LeftOut("with several values for a single-valued control")
    return items[0]
