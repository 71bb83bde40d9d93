"""Rating, Number and Pairwise: one value on a scale."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from ...consensus import Consensus
from ...votes import VoteOptions
from ..model.config import Control, LabelConfig
from ..model.tasks import Item
from .base import Answers, Codec, Decoded, LeftOut, Unit, UnknownLabel, only


class Rating(Codec):
    tag = "rating"
    kind = "ordinal"

    def __init__(self, control: Control, config: LabelConfig) -> None:
        super().__init__(control, config)
        self.stars = range(1, int(control.number("maxrating") or 5) + 1)

    def read(self, items: list[Item], unit: Unit) -> Any:
        if not (rating := only([item["value"]["rating"] for item in items])):
            return None  # a rating that was taken back
        if float(rating) not in self.stars:
            raise UnknownLabel(str(rating))
        return int(float(rating))

    def write(self, label: Any, unit: Unit) -> list[Item]:
        return [self.item({"rating": int(label)})]

    def prepare(self, labels: list[Any], units: Collection[Unit]) -> tuple[list[Any], VoteOptions]:
        return labels, {"kind": self.kind, "classes": list(self.stars)}


class Number(Codec):
    """The consensus is written in the control's steps, or else to as many decimals as people gave."""

    tag = "number"
    kind = "numbers"

    def __init__(self, control: Control, config: LabelConfig) -> None:
        super().__init__(control, config)
        low, high = control.number("min"), control.number("max")
        self.low, self.high = -math.inf if low is None else low, math.inf if high is None else high

    def read(self, items: list[Item], unit: Unit) -> Any:
        if (number := only([item["value"]["number"] for item in items])) in (None, ""):
            return None
        if not (math.isfinite(float(number)) and self.low <= float(number) <= self.high):
            raise LeftOut("outside the control's range")
        return float(number)

    def write(self, label: Any, unit: Unit) -> list[Item]:
        number = min(max(float(label), self.low), self.high)
        return [self.item({"number": int(number) if number.is_integer() else number})]

    def decode(self, consensus: Consensus, answers: Answers) -> Iterator[Decoded]:
        votes, fit = consensus.votes, consensus.fit
        start, step = self.control.number("min") or 0.0, self.control.number("step")
        if step:
            labels = np.round(start + step * np.round((fit.labels - start) / step), 12)
        else:
            given = (Decimal(repr(number)).normalize() for number in np.unique(votes.label).tolist())
            decimals = max(0, *(-int(number.as_tuple().exponent) for number in given))
            labels = np.array([round(number, decimals) for number in fit.labels.tolist()])
        labels[votes.gold.task] = votes.gold.label
        return super().decode(Consensus(votes, replace(fit, labels=labels), consensus.method), answers)


class Pairwise(Codec):
    tag = "pairwise"
    kind = "classes"

    def offered(self, unit: Unit) -> Collection[str]:
        return ("left", "right")

    def read(self, items: list[Item], unit: Unit) -> Any:
        selected = only([item["value"]["selected"] for item in items])
        return None if selected in (None, "none") else self.known(selected, unit)

    def write(self, label: Any, unit: Unit) -> list[Item]:
        return [self.item({"selected": label})]

    def prepare(self, labels: list[Any], units: Collection[Unit]) -> tuple[list[Any], VoteOptions]:
        return labels, {"kind": self.kind, "classes": ["left", "right"]}
