"""The consensus of perRegion controls, on each region, among those who marked that region."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import pandas as pd

from ... import api
from ...consensus import Consensus
from ...jobs import Fitting
from ...kinds import Region
from ...votes import encode
from ..codecs import Codec, Decoded, Detail, RegionCodec, Unit
from ..model.tasks import Item
from .control_votes import Answer, ControlVotes

COLUMNS = ["key", "region", "label", "confidence", "n_votes", "tied"]


class _Mark(NamedTuple):
    """One person's region, with its items, and the region of the consensus that it was paired with."""

    unit: Unit
    answer: Answer
    items: list[Item]
    their_class: Hashable
    region: Region


def fit_details(control: ControlVotes, consensus: Consensus, fitting: Fitting) -> dict[str, pd.DataFrame]:
    """For each perRegion control of these regions, a row per region with `COLUMNS`."""
    regions = control.codec
    if not isinstance(regions, RegionCodec) or not regions.details:
        return {}
    marks = list(_marks(control, regions, consensus))
    return {codec.control.name: _fit(regions, codec, marks, fitting) for codec in regions.details}


def _marks(control: ControlVotes, codec: RegionCodec, consensus: Consensus) -> Iterator[_Mark]:
    labels, voters = consensus.labels.to_dict(), set(consensus.votes.workers)
    for key, unit in control.units.items():
        if not (agreed := labels.get(key)) or unit.task.id in control.unreadable:
            continue
        for answer in {each.annotation: each for each in control.answers(unit)}.values():
            if answer.label is not None and (answer.is_gold or answer.worker in voters):
                theirs = sorted(codec.regions(answer.items, unit), key=lambda each: each[0])
                by_id = defaultdict(list)
                for item in answer.items:
                    by_id[item.get("id")].append(item)
                for i, j in consensus.votes.kind.pair_regions(agreed, [region for region, _ in theirs]):  # type: ignore[attr-defined]
                    yield _Mark(unit, answer, by_id[theirs[j][1]], theirs[j][0][-1], agreed[i])


def _fit(regions: RegionCodec, codec: Codec, marks: list[_Mark], fitting: Fitting) -> pd.DataFrame:
    control, asked = codec.control, []
    for mark in marks:
        if regions.may_show(control, mark.region[-1]) and regions.may_show(control, mark.their_class):
            items = [item for item in mark.items if item["from_name"] == control.name]
            may_be_hidden = not items and control.conditions
            if not may_be_hidden and (label := codec.label_of(items[-1:], mark.unit)) is not None:
                asked.append((mark, label))
    if not asked:
        return pd.DataFrame(columns=COLUMNS)
    questions = sorted({(mark.unit.key, mark.region) for mark, _ in asked}, key=repr)
    number = {question: position for position, question in enumerate(questions)}
    units = {mark.unit.key: mark.unit for mark, _ in asked}
    labels, options = codec.prepare([label for _, label in asked], units.values())
    frame = pd.DataFrame(
        {
            "task": [number[mark.unit.key, mark.region] for mark, _ in asked],
            "worker": [mark.answer.worker for mark, _ in asked],
            "label": pd.Series(labels, dtype=object),
        }
    )
    gold = frame[[mark.answer.is_gold for mark, _ in asked]].drop_duplicates("task", keep="last")
    votes = encode(
        frame, gold=gold, duplicates="keep", kind=options.get("kind"), classes=options.get("classes")
    )
    result = codec.settle(api.fit(votes, fitting, control=control.name))
    keys, places = zip(*questions, strict=True)
    columns = keys, places, result.labels.to_numpy(), result.fit.confidence, votes.per_task, result.fit.tied
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def decode(control: ControlVotes, consensus: Consensus, tables: dict[str, pd.DataFrame]) -> Iterator[Decoded]:
    """Items for every unit that has a label. Regions get their scores, and their details from `tables`."""
    codec, regions = control.codec, consensus.regions
    if not isinstance(codec, RegionCodec) or regions is None:
        yield from codec.decode(consensus, control.units)
        return
    scores: dict[Hashable, dict[Region, float]] = defaultdict(dict)
    found = codec.kind.regions_in({str(name): column.to_numpy() for name, column in regions.items()})
    for key, confidence, region in zip(regions["task"], regions["confidence"], found, strict=True):
        scores[key][region] = confidence
    details: dict[Hashable, dict[Region, list[Detail]]] = defaultdict(lambda: defaultdict(list))
    for each in codec.details:
        for key, region, label, confidence, *_ in tables[each.control.name].itertuples(index=False):
            details[key][tuple(region)].append(Detail(each, label, confidence))
    for (key, label), score in zip(consensus.labels.items(), consensus.fit.confidence, strict=True):
        if label is not None:
            least = min([score, *(each.confidence for found in details[key].values() for each in found)])
            yield Decoded(
                key, codec.write_whole(label, control.units[key], scores[key], details[key]), float(least)
            )
