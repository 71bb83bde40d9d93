"""What the codecs of spans and boxes share: several regions to an answer, each with its perRegion details."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import pandas as pd

from ...api import aggregate
from ...consensus import Consensus
from ...kinds import RegionKind, kind_named
from ..model.config import Control
from ..model.tasks import Item, Json
from .base import Answers, Codec, Decoded, LeftOut, RawAnswer, Unit, UnknownLabel, Unsupported

Place = tuple[Any, ...]
Region = tuple[Any, ...]
"""A place, then a class."""

PER_REGION_COLUMNS = ["key", "region", "label", "confidence", "n_votes", "tied"]


class RegionCodec(Codec):
    """A subclass reads and writes the place of one region."""

    empty = ()

    @abstractmethod
    def read_place(self, item: Item, unit: Unit) -> Place: ...

    @abstractmethod
    def write_place(self, place: Place, unit: Unit) -> Json: ...

    def surroundings(self, answers: Answers) -> dict[Hashable, Json]:
        """By unit, the keys that its items carry beside their value."""
        return {}

    @property
    def owns(self) -> tuple[Control, ...]:
        return tuple(codec.control for codec in self._details)

    @cached_property
    def _details(self) -> list[Codec]:
        from . import by_tag

        found = []
        for control in self.config.controls.values():
            codec = by_tag().get(control.tag)
            mine = control.flag("perregion") and control.to_names == self.control.to_names
            if mine and codec and not issubclass(codec, RegionCodec) and self._may_show(control):
                with suppress(Unsupported):
                    found.append(codec(control, self.config))
        return found

    def read(self, items: list[Item], unit: Unit) -> list[Region]:
        for codec in self._details:  # a stale label in a detail holds the task back too
            for item in items:
                if item["from_name"] == codec.control.name:
                    codec.read([item], unit)
        return [region for region, _ in self._regions(items, unit)]

    def _regions(self, items: list[Item], unit: Unit) -> Iterator[tuple[Region, Any]]:
        """Each region with its item's id. A place with two labels is two regions."""
        for item in items:
            if item["from_name"] == self.control.name:
                names = item["value"].get(self.tag) or []
                if not isinstance(names, list):
                    raise TypeError("the labels are no list")
                if not names:
                    raise LeftOut("with a region that has no label")
                place = self.read_place(item, unit)
                yield from (((*place, self.known(name, unit)), item.get("id")) for name in names)

    def write(self, label: list[Region], unit: Unit) -> list[Item]:
        return self._items(label, unit, [None] * len(label), {})

    def decode(self, consensus: Consensus, answers: Answers) -> Iterator[Decoded]:
        assert consensus.regions is not None
        columns = consensus.regions.columns
        numbers = [consensus.regions[name] for name in columns[: columns.get_loc("label") + 1]]  # type: ignore[operator]
        sure = dict(zip(zip(*numbers, strict=True), consensus.regions["confidence"], strict=True))
        details: dict[Hashable, dict[Region, list[tuple[Codec, Any, float]]]] = defaultdict(dict)
        for codec, table in zip(self._details, self.per_region(consensus, answers).values(), strict=True):
            for key, region, label, confidence, *_ in table.itertuples(index=False):
                details[key].setdefault(region, []).append((codec, label, confidence))
        around = self.surroundings(answers)
        for (key, label), score in zip(consensus.labels.items(), consensus.fit.confidence, strict=True):
            if label is not None:
                scores = [sure[key, *region] for region in label]
                items = self._items(label, answers.units[key], scores, details[key])
                least = min([score, *(each[2] for found in details[key].values() for each in found)])
                yield Decoded(key, [item | around.get(key, {}) for item in items], float(least))

    def _items(
        self,
        regions: list[Region],
        unit: Unit,
        scores: list[Any],
        details: dict[Region, list[tuple[Codec, Any, float]]],
    ) -> list[Item]:
        several = self.control.attributes.get("choice", "").lower() == "multiple"
        together = defaultdict(list)
        for region, score in zip(regions, scores, strict=True):
            together[region[:-1] if several else region].append((region, score))
        items = []
        for number, group in enumerate(together.values()):
            place = self.write_place(group[0][0][:-1], unit)
            item = self.item({**place, self.tag: [region[-1] for region, _ in group]}, id=number)
            if group[0][1] is not None:
                item["score"] = round(float(min(score for _, score in group)), 2)
            answered = {codec: label for region, _ in group for codec, label, _ in details.get(region, ())}
            own = [
                {**part, "id": number, "value": place | part["value"]}
                for codec, label in answered.items()
                for part in codec.write(label, unit)
            ]
            items += [item, *(part for part in own if self._follows_from(part["from_name"], own))]
        return items

    # perRegion controls

    def per_region(self, consensus: Consensus, answers: Answers) -> dict[str, pd.DataFrame]:
        """For each perRegion control, its consensus on each region, among those who marked that region."""
        if not self._details:
            return {}
        labels, voters = consensus.labels.to_dict(), set(consensus.votes.workers)
        matched = []
        for answer in answers.raw():
            if (agreed := labels.get(answer.unit.key)) and (answer.gold or answer.worker in voters):
                theirs = sorted(self._regions(answer.items, answer.unit), key=lambda each: each[0])
                by_id = defaultdict(list)
                for item in answer.items:
                    by_id[item.get("id")].append(item)
                kind = kind_named(self.kind)
                assert isinstance(kind, RegionKind)
                for i, j in kind.pair_regions(agreed, [region for region, _ in theirs]):
                    matched.append((answer._replace(items=by_id[theirs[j][1]]), agreed[i], theirs[j][0][-1]))
        return {codec.control.name: self._ask(codec, matched) for codec in self._details}

    def _ask(self, codec: Codec, matched: list[tuple[RawAnswer, Region, str]]) -> pd.DataFrame:
        control = codec.control
        asked = []
        for answer, region, their_class in matched:
            if self._may_show(control, region[-1]) and self._may_show(control, their_class):
                items = [item for item in answer.items if item["from_name"] == control.name]
                blank = None if control.conditions else codec.empty
                with suppress(LeftOut, UnknownLabel):
                    if (label := codec.read(items, answer.unit) if items else blank) is not None:
                        asked.append((answer, region, label))
        if not asked:
            return pd.DataFrame(columns=PER_REGION_COLUMNS)
        questions = sorted({(answer.unit.key, region) for answer, region, _ in asked}, key=repr)
        number = {question: position for position, question in enumerate(questions)}
        units = {answer.unit.key: answer.unit for answer, _, _ in asked}
        labels, options = codec.prepare([label for _, _, label in asked], units.values())
        tasks = [number[answer.unit.key, region] for answer, region, _ in asked]
        frame = pd.DataFrame({"task": tasks, "worker": [answer.worker for answer, _, _ in asked]})
        frame["label"] = pd.Series(labels, dtype=object)
        gold = frame[[answer.gold for answer, _, _ in asked]].drop_duplicates("task")
        reading: dict[str, Any] = {"kind": options.get("kind"), "classes": options.get("classes")}
        result = codec.settle(aggregate(frame, gold=gold, duplicates="keep", **reading))
        keys, regions = zip(*questions, strict=True)
        columns = (
            keys,
            regions,
            result.labels.to_numpy(),
            result.fit.confidence,
            result.votes.per_task,
            result.fit.tied,
        )
        return pd.DataFrame(dict(zip(PER_REGION_COLUMNS, columns, strict=True)))

    def _may_show(self, control: Control, name: str | None = None) -> bool:
        """Whether the editor offers this control for a region of ours, of this class if one is given."""
        attributes = control.attributes
        if not control.conditions and attributes.get("whentagname", self.control.name) != self.control.name:
            return False
        wanted = set(filter(None, attributes.get("whenlabelvalue", "").split(",")))
        shown = {option.shown for option in self.control.options if option.stored == name}
        return name is None or not wanted or bool(wanted & {name, *shown})

    def _follows_from(self, name: str, details: list[Item]) -> bool:
        """False for a detail that the consensus on the region's other details would hide."""
        owned = {control.name for control in self.owns}
        conditions = self.config.controls[name].conditions
        return any(each.control not in owned for each in conditions) or self.config.is_visible(name, details)
