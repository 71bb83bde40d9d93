"""Rating, Number and Pairwise: one value on a scale."""

import math
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from ...votes import VoteOptions
from ..config import Control, LabelConfig
from ..tasks import Item
from .base import Codec, LeftOut, Unit, UnknownLabel, only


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
    decimals = 6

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
        start, step = self.control.number("min") or 0.0, self.control.number("step")
        if step:
            number = round(start + step * round((float(label) - start) / step), 12)
        else:
            number = round(float(label), self.decimals)
        number = min(max(number, self.low), self.high)
        return [self.item({"number": int(number) if number.is_integer() else number})]

    def prepare(self, labels: list[Any], units: Collection[Unit]) -> tuple[list[Any], VoteOptions]:
        exponents = (Decimal(repr(label)).normalize().as_tuple().exponent for label in set(labels) - {None})
        self.decimals = max([0, *(-int(exponent) for exponent in exponents)])
        return labels, {"kind": self.kind}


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
