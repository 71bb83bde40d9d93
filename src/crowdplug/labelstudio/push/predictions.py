"""Our predictions: a part per control, as stamped result items, and as a file."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ... import files
from ...consensus import TARGET_ACCURACY
from ...errors import InputError
from ...jobs import Location
from .. import stamp
from ..model.config import LabelConfig
from ..model.snapshot import Origin
from ..model.tasks import Item, Json

FORMAT = "crowdplug-predictions"
VERSION = 1
SCORE_TOLERANCE = 0.02
_BOX_TOLERANCE = 0.1  # percent of the image
_TOLERANCES = {"score": SCORE_TOLERANCE, **dict.fromkeys(["x", "y", "width", "height"], _BOX_TOLERANCE)}


class Part(NamedTuple):
    """One control's share of a prediction. It has no items where the answer is "none".

    `gold` says that all of it is known, and `outside` that some of it rests on gold from outside the project.
    `excluded` and `reviewer` are user ids: who was left out of the fit, and whose annotation is the gold.
    """

    items: list[Item]
    score: float
    gold: bool = False
    outside: bool = False
    excluded: tuple[str, ...] = ()
    reviewer: str | None = None

    def plus(self, other: "Part") -> "Part":
        score, gold = min(self.score, other.score), self.gold and other.gold
        outside, reviewer = self.outside or other.outside, self.reviewer or other.reviewer
        return Part(self.items + other.items, score, gold, outside, self.excluded, reviewer)

    @property
    def is_reviewed(self) -> bool:
        """Whether somebody has settled it in the project, if only for some of its items."""
        return self.reviewer is not None or (self.gold and not self.outside)


Parts = dict[str, Part]


def score_of(parts: Parts) -> float:
    return round(min(part.score for part in parts.values()), 4)


def about(items: list[Item], index: int | None) -> list[Item]:
    """The answers that hold for one item of a task: its own, and those about the whole task."""
    return [item for item in items if index is None or item.get("item_index", index) == index]


def visible(parts: Parts, config: LabelConfig) -> Parts:
    """Without the answers that the editor would hide, given the others, and in the order of the config."""
    everything = [item for part in parts.values() for item in part.items]
    kept = {}
    for name in filter(parts.__contains__, config.controls):
        part = parts[name]
        items = [i for i in part.items if config.is_visible(name, about(everything, i.get("item_index")))]
        if items or (not part.items and config.is_visible(name, everything)):
            kept[name] = part._replace(items=items)
    return kept


def to_result(parts: Parts) -> list[Item]:
    """Stamped items. The first also records what each control's answer rests on."""
    ids: dict[Any, str] = {}
    seen: Counter[str] = Counter()
    result: list[Item] = []
    for name, part in parts.items():
        for position, item in enumerate(part.items):
            group = name, item.get("item_index"), item.get("id", ("alone", position))
            if group not in ids:
                mark = stamp.value_hash(item)
                ids[group] = f"cp{mark}{seen[mark] or ''}"
                seen[mark] += 1
            result.append(
                stamp.stamped({**item, "id": ids[group]}, **({} if result else {"controls": _record(parts)}))
            )
    return result


def to_prediction(parts: Parts) -> Json:
    """The fields that the server stores.

    With no item to carry the record, it goes in `neighbors`, which Label Studio keeps and does not use. That
    costs a request of its own, so a lone answer of "none" with no gold behind it goes without.
    """
    result = to_result(parts)
    telling = len(parts) > 1 or any(part.gold or part.outside or part.reviewer for part in parts.values())
    spare = {stamp.KEY: {"v": stamp.VERSION, "controls": _record(parts)}} if telling and not result else None
    return {"result": result, "score": score_of(parts), "neighbors": spare}


def from_prediction(prediction: Json) -> Parts:
    """The parts of a prediction that we wrote."""
    records = (found["controls"] for found in stamp.stamps_of(prediction) if found and "controls" in found)
    return _parts(prediction["result"] or (), next(records, {}))


def _parts(result: Iterable[Item], record: Json) -> Parts:
    parts = {
        name: Part(
            [],
            float(each["score"]),
            "gold" in each,
            "outside" in each,
            tuple(each.get("excluded", ())),
            each.get("reviewer"),
        )
        for name, each in record.items()
    }
    owners: dict[str, str] = {}
    for item in result:
        name = owners.setdefault(item["id"], item["from_name"])
        parts.setdefault(name, Part([], 1.0)).items.append({k: v for k, v in item.items() if k != "meta"})
    return parts


def differs(prediction: Json, parts: Parts) -> bool:
    """Whether the server's copy needs rewriting. Scores and boxes that moved a little are no reason."""
    wanted = to_prediction(parts)
    old, new, score = prediction["result"] or [], wanted["result"], prediction.get("score")
    if score is None or abs(score - wanted["score"]) >= SCORE_TOLERANCE or len(old) != len(new):
        return True
    old_grounds, new_grounds = (
        {name: part[2:] for name, part in from_prediction(each).items()} for each in (prediction, wanted)
    )
    return old_grounds != new_grounds or not all(map(_alike, old, new))


def _alike(old: Json, new: Json) -> bool:
    def same(key: str) -> bool:
        one, other = old.get(key), new.get(key)
        if isinstance(one, dict) and isinstance(other, dict):
            return _alike(one, other)
        if key in _TOLERANCES and isinstance(one, int | float) and isinstance(other, int | float):
            return abs(one - other) < _TOLERANCES[key]
        return one == other

    return all(map(same, (old.keys() | new.keys()) - {"id", "meta"}))


def _record(parts: Parts) -> Json:
    def entry(part: Part) -> Json:
        grounds: Json = {"gold": part.gold, "outside": part.outside, "excluded": list(part.excluded)}
        grounds |= {"reviewer": part.reviewer}
        return {"score": round(part.score, 4), **{name: value for name, value in grounds.items() if value}}

    return {name: entry(part) for name, part in parts.items()}


class Proposal(NamedTuple):
    """What we would say about a task, the tasks that this rests on (itself first), and why it is held."""

    origins: tuple[Origin, ...]
    parts: Parts
    held: str | None = None


@dataclass(frozen=True, repr=False)
class Predictions:
    """A proposal for every task that was read.

    `covers` names the controls that it is for; None is all. `reviewers` are user ids.
    """

    project: int | None
    proposals: Mapping[Any, Proposal]
    covers: tuple[str, ...] | None = None
    min_votes: int | None = None
    target_accuracy: float = TARGET_ACCURACY
    reviewers: tuple[str, ...] = ()

    def save(self, path: Location) -> None:
        with files.whole(path) as (draft,), draft.open("w", encoding="utf-8") as file:
            file.writelines(self._lines())

    def _lines(self) -> Iterator[str]:
        head = {"format": FORMAT, "version": VERSION, "project": self.project, "covers": self.covers}
        head |= {"min_votes": self.min_votes, "target_accuracy": self.target_accuracy}
        head |= {"reviewers": self.reviewers}
        yield f'{json.dumps(head)[:-1]}, "predictions": ['
        for position, (task, (origins, parts, held)) in enumerate(self.proposals.items()):
            row = {
                "task": task,
                "score": score_of(parts) if parts else None,
                "result": to_result(parts),
                "controls": _record(parts),
                "held": held,
                "sources": [origin._asdict() for origin in origins],
            }
            yield ("," if position else "") + "\n" + json.dumps(row)
        yield "\n]}\n"

    @classmethod
    def load(cls, path: Location) -> "Predictions":
        remedy = "Make one with `crowdplug aggregate EXPORT --predictions FILE`."
        try:
            found = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is cut short or is not JSON ({error}). {remedy}") from None
        if not isinstance(found, dict) or found.get("format") != FORMAT:
            raise InputError(f"{path} is not a file of crowdplug's predictions. {remedy}")
        if found.get("version") != VERSION:
            raise InputError(f"{path} was written by a newer crowdplug. Upgrade, or make the file again.")
        try:
            proposals = {
                row["task"]: Proposal(
                    tuple(Origin(**origin) for origin in row["sources"]),
                    _parts(row["result"], row["controls"]),
                    row["held"],
                )
                for row in found["predictions"]
            }
            covers = None if found["covers"] is None else tuple(found["covers"])
            options = found["min_votes"], found["target_accuracy"], tuple(found["reviewers"])
            return cls(found["project"], proposals, covers, *options)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path} is damaged ({error!r}). {remedy}") from None
