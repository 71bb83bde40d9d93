"""One prediction of ours: a part per control, and the stamped result items that the server stores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .. import stamp
from ..model.config import LabelConfig
from ..model.tasks import Item, Json, stamps_of
from ..voting.decisions import Decisions

SCORE_TOLERANCE = 0.02


class Part(NamedTuple):
    """One control's share of a prediction. It has no items where the answer is "none"."""

    items: list[Item]
    score: float
    gold: bool = False

    def plus(self, other: "Part") -> "Part":
        return Part(self.items + other.items, min(self.score, other.score), self.gold and other.gold)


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


def to_result(parts: Parts, decisions: Decisions | None = None) -> list[Item]:
    """Stamped items. The first also records each control's score, and the decisions."""
    ids: dict[object, str] = {}
    seen: Counter[str] = Counter()
    result: list[Item] = []
    for name, part in parts.items():
        by_item = defaultdict(list)
        for item in part.items:
            by_item[item.get("item_index")].append(item)
        for index, items in by_item.items():
            whole = stamp.answer_hash(items)
            for position, item in enumerate(items):
                if (region := (name, index, item.get("id", ("alone", position)))) not in ids:
                    mark = stamp.answer_hash([item])
                    ids[region] = f"cp{mark}{seen[mark] or ''}"
                    seen[mark] += 1
                record = {} if result else _record(parts, decisions)
                result.append({**item, "id": ids[region], "meta": stamp.holder(hash=whole, **record)})
    return result


def to_prediction(parts: Parts, decisions: Decisions) -> Json:
    """The fields that the server stores.

    With no item to carry the record, it goes in `neighbors`, which Label Studio keeps and does not use. That
    costs a request of its own, so a lone answer of "none" that nobody has decided on goes without.
    """
    result = to_result(parts, decisions)
    needs_record = len(parts) > 1 or any(part.gold for part in parts.values()) or decisions.by_task
    spare = stamp.holder(**_record(parts, decisions)) if needs_record and not result else None
    return {"result": result, "score": score_of(parts), "neighbors": spare}


def from_prediction(prediction: Json) -> Parts:
    """The parts of a prediction that we wrote."""
    records = (found["controls"] for found in stamps_of(prediction) if found and "controls" in found)
    return parts_from(prediction["result"] or (), next(records, {}))


def parts_from(result: Iterable[Item], controls: Json) -> Parts:
    parts = {name: Part([], float(each["score"]), "gold" in each) for name, each in controls.items()}
    result = list(result)
    # A region's items may come from a tool and its details too, and go with the control that has the score.
    owners = {item["id"]: item["from_name"] for item in reversed(result) if item["from_name"] in controls}
    for item in result:
        name = owners.setdefault(item["id"], item["from_name"])
        parts.setdefault(name, Part([], 1.0)).items.append({k: v for k, v in item.items() if k != "meta"})
    return parts


def answer_differs(stored: Json, wanted: Json) -> bool:
    """Whether the server's copy needs rewriting. Scores and places that moved a little are no reason."""
    old, new = stored["result"] or [], wanted["result"]
    if stored.get("score") is None or not stamp.alike(old, new):
        return True
    if any(
        abs(a.get("score", 0) - b.get("score", 0)) >= SCORE_TOLERANCE
        for a, b in zip([stored, *old], [wanted, *new], strict=True)
    ):
        return True
    if any(
        a.get(key) != b.get(key)
        for a, b in zip(old, new, strict=True)
        for key in ("to_name", "original_width")
    ):
        return True
    old_gold, new_gold = (
        {name: part.gold for name, part in from_prediction(each).items()} for each in (stored, wanted)
    )
    return old_gold != new_gold


def control_record(parts: Parts) -> Json:
    return {
        name: {"score": round(part.score, 4), **({"gold": True} if part.gold else {})}
        for name, part in parts.items()
    }


def _record(parts: Parts, decisions: Decisions | None) -> Json:
    return {"controls": control_record(parts), **({"decisions": decisions.to_json()} if decisions else {})}
