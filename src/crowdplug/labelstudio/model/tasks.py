"""Tasks, annotations and predictions as we hold them: only what counts, packed small."""

import json
import sys
import zlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

Json = dict[str, Any]
"""An object as the server sent it, whose shape differs between its versions."""
Item = Json
"""One entry of a result: from_name, value, and more."""
TaskId = int | str

STAMP_KEY = "crowdplug"
RELATIONS = "<relations>"
"""A relation belongs to no control. We hold it as an item of this name, so that all items are alike."""

_ITEM_KEYS = (
    "from_name",
    "to_name",
    "type",
    "value",
    "item_index",
    "original_width",
    "original_height",
    "image_rotation",
    "original_length",
)
_SAME_SAVE = 0.05
"""Seconds within which an annotation's two times come from one request."""
_to_json = json.JSONEncoder(separators=(",", ":"), default=float).encode


class Annotation(NamedTuple):
    """A submitted answer, not a skip or a draft. People are named by their user id, as text.

    Attributes
    ----------
    flagged, touched
        Whether it has the ground-truth flag, and whether a person, and not only an import, has saved it.
    prediction, original
        The ids of the prediction or the annotation that it was started from.
    editor
        Who last changed it, if that was not its author.
    """

    id: int
    worker: str
    packed: bytes
    updated: float = 0.0
    created: float | None = None
    seconds: float | None = None
    flagged: bool = False
    touched: bool = False
    prediction: int | None = None
    original: int | None = None
    editor: str | None = None
    rejected: bool = False

    @property
    def items(self) -> list[Item]:
        """Its result, shared with every equal one: read only. An item that we once stamped has "stamp"."""
        return _unpack(self.packed)


class ModelAnswer(NamedTuple):
    """A prediction: a possible vote, the start of an annotation or, if it is ours, a record of decisions."""

    id: int
    version: str
    packed: bytes
    packed_stamp: bytes = b""
    updated: float = 0.0

    @property
    def items(self) -> list[Item]:
        return _unpack(self.packed)

    @property
    def ours(self) -> bool:
        return bool(self.packed_stamp)

    @property
    def stamp(self) -> Json:
        return _unpack(self.packed_stamp)[0] if self.ours else {}


class TaskData(Mapping[str, object]):
    """A task's data, unpacked on each use, so that a large project's stays small."""

    __slots__ = ("_packed",)

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    def unpacked(self) -> Json:
        return json.loads(zlib.decompress(self._packed))

    def __getitem__(self, field: str) -> object:
        return self.unpacked()[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self.unpacked())

    def __len__(self) -> int:
        return len(self.unpacked())


class Task(NamedTuple):
    """`annotations` are in the order of their last change. Label Studio's own exports lack `overlap`."""

    id: TaskId
    packed: bytes
    annotations: tuple[Annotation, ...]
    skipped_by: tuple[str, ...] = ()
    predictions: tuple[ModelAnswer, ...] = ()
    overlap: int | None = None
    is_labeled: bool = True

    @property
    def data(self) -> Json:
        return TaskData(self.packed).unpacked()

    @property
    def only_flagged(self) -> Annotation | None:
        """Imports flag every annotation as ground truth, while a person's mark clears the others."""
        flagged = [each for each in self.annotations if each.flagged]
        return flagged[0] if len(flagged) == 1 else None

    @property
    def marked(self) -> Annotation | None:
        """The annotation that a person marked as ground truth."""
        return only if (only := self.only_flagged) and only.touched else None


def read_task(raw: Json, emails: dict[str, str]) -> Task:
    """A task in the server's JSON. E-mails that come with it are added to `emails`."""
    rows, ours = raw.get("annotations") or [], raw.get(STAMP_KEY) or {}
    emails |= ours.get("emails", {})
    predictions = [*(raw.get("predictions") or []), *ours.get("predictions", [])]
    return Task(
        as_id(raw["id"]),
        zlib.compress(_to_json(dict(raw.get("data") or {})).encode(), 1),
        in_order([_read_annotation(row, emails) for row in rows if not row.get("was_cancelled")]),
        tuple(sorted(_author(row, emails) for row in rows if row.get("was_cancelled"))),
        tuple(sorted(read_prediction(row) for row in predictions if isinstance(row, dict))),
        raw.get("overlap"),
        raw.get("is_labeled", True),
    )


def as_id(value: object) -> TaskId:
    """An export that has been through pandas or a spreadsheet may hold 87 as 87.0 or "87.0"."""
    if isinstance(value, int):
        return value
    whole = str(value).removesuffix(".0")
    return int(whole) if whole.isdecimal() else str(value)


def in_order(annotations: list[Annotation]) -> tuple[Annotation, ...]:
    return tuple(sorted(annotations, key=lambda each: (each.updated, each.id)))


def read_prediction(raw: Json) -> ModelAnswer:
    stamp = next(filter(None, stamps_of(raw)), None)
    return ModelAnswer(
        raw.get("id") or 0,
        str(raw.get("model_version")),
        _pack_result(raw.get("result")),
        _pack(_to_json([stamp])) if stamp else b"",
        timestamp(raw.get("updated_at")) or 0.0,
    )


def stamp_in(holder: object) -> Json | None:
    """Our stamp in an item's `meta`, or in a prediction's `neighbors`."""
    stamp = holder.get(STAMP_KEY) if isinstance(holder, dict) else None
    return stamp if isinstance(stamp, dict) else None


def stamps_of(prediction: Json) -> list[Json | None]:
    """Each item's stamp. A prediction without items may have one in `neighbors`."""
    if (result := prediction.get("result")) and isinstance(result, list):
        return [stamp_in(item.get("meta")) if isinstance(item, dict) else None for item in result]
    return list(filter(None, [stamp_in(prediction.get("neighbors"))]))


def timestamp(text: str | None) -> float | None:
    if not text:
        return None
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _read_annotation(raw: Json, emails: dict[str, str]) -> Annotation:
    created, seconds, result = timestamp(raw.get("created_at")), raw.get("lead_time"), raw.get("result")
    updated = timestamp(raw.get("updated_at")) or created or 0.0
    author, saved_by = _author(raw, emails), _user(raw.get("updated_by"), emails)
    # A script that submits in somebody's name is also recorded as the last to save.
    is_edited = saved_by != author and created is not None and updated - created > _SAME_SAVE
    return Annotation(
        id=int(as_id(raw["id"])),
        worker=author,
        packed=_pack_result(result),
        updated=updated,
        created=created,
        seconds=None if seconds is None else float(seconds),
        flagged=bool(raw.get("ground_truth")),
        touched=saved_by is not None,
        prediction=raw.get("parent_prediction"),
        original=raw.get("parent_annotation"),
        editor=saved_by if is_edited else None,
        rejected=_is_rejected(raw),
    )


def _is_rejected(raw: Json) -> bool:
    """Enterprise's review. A change after a rejection moves `last_action` on."""
    if action := raw.get("last_action"):
        return bool(action == "rejected")
    reviews = [each for each in raw.get("reviews") or () if isinstance(each, dict)]
    return bool(reviews) and max(reviews, key=lambda each: each.get("id") or 0).get("accepted") is False


def _author(raw: Json, emails: dict[str, str]) -> str:
    return _user(raw.get("completed_by"), emails) or f"deleted user (annotation {as_id(raw.get('id'))})"


def _user(account: object, emails: dict[str, str]) -> str | None:
    email = account.get("email") if isinstance(account, dict) else None
    if (user := account.get("id", email) if isinstance(account, dict) else account) is None:
        return None
    key = sys.intern(str(as_id(user)))
    if email:
        emails[key] = str(email)
    return key


def _pack_result(result: object) -> bytes:
    """Ids only tie items to their regions. Renumbering them makes equal answers equal, and so held once."""
    ids: dict[str, int] = {}
    items = []
    for position, raw in enumerate(result if isinstance(result, list) else []):
        if (
            isinstance(raw, dict)
            and isinstance(raw.get("from_name"), str)
            and isinstance(raw.get("value"), dict)
        ):
            item = {key: raw[key] for key in _ITEM_KEYS if raw.get(key) is not None}
            item["id"] = ids.setdefault(str(raw.get("id") or f"\0{position}"), len(ids))
            if stamp := stamp_in(raw.get("meta")):
                item["stamp"] = {key: stamp.get(key) for key in ("v", "hash")}
                if "relations" in stamp:
                    item["stamp"]["relations"] = stamp["relations"]
            items.append(item)
        elif isinstance(raw, dict) and "from_id" in raw:
            ends = {end: ids.setdefault(str(raw.get(end)), len(ids)) for end in ("from_id", "to_id")}
            value = ends | {"direction": raw.get("direction") or "right", "labels": raw.get("labels") or []}
            own_id = ids.setdefault(f"\0{position}", len(ids))
            items.append({"from_name": RELATIONS, "type": "relation", "value": value, "id": own_id})
    return _pack(_to_json(items))


@lru_cache(maxsize=4096)
def _pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


@lru_cache(maxsize=4096)
def _unpack(packed: bytes) -> list[Json]:
    return json.loads(zlib.decompress(packed))
