"""Tasks, annotations and predictions as we hold them: only what counts, packed small."""

import json
import sys
import zlib
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ..stamp import digest, is_echo, stamp_of

Json = dict[str, Any]
Item = dict[str, Any]
"""One entry of a result: from_name, value, and more."""

_ITEM_KEYS = (
    "from_name",
    "to_name",
    "type",
    "value",
    "item_index",
    "original_width",
    "original_height",
    "image_rotation",
)
_to_json = json.JSONEncoder(separators=(",", ":"), default=float).encode


class Annotation(NamedTuple):
    """A submitted answer, not a skip or a draft. `worker` is the user's id, as text."""

    id: int
    worker: str
    packed: bytes
    updated: float = 0.0
    seconds: float | None = None
    flagged: bool = False
    touched: bool = False
    parent: int | None = None

    @property
    def items(self) -> list[Item]:
        """Its result, shared with every equal one: read only. Items that are our echo have the key "echo"."""
        return _unpack(self.packed)

    @property
    def marked(self) -> bool:
        """Whether a person, rather than an import, set the ground-truth flag."""
        return self.flagged and self.touched


class ModelAnswer(NamedTuple):
    """A prediction, as a possible vote or as the start of an annotation."""

    id: int
    version: str
    packed: bytes
    ours: bool

    @property
    def items(self) -> list[Item]:
        return _unpack(self.packed)


class Task(NamedTuple):
    """`annotations` are in the order of their last change. Exports lack `overlap` and `is_labeled`."""

    id: Any
    packed: bytes
    annotations: tuple[Annotation, ...]
    skips: int = 0
    predictions: tuple[ModelAnswer, ...] = ()
    overlap: int = 1
    is_labeled: bool = True

    @property
    def data(self) -> Json:
        return json.loads(zlib.decompress(self.packed))

    def fingerprint(self) -> str:
        """Changes when an annotation is added, edited, deleted or marked."""
        echoes = [any("echo" in item for item in each.items) for each in self.annotations]
        return digest([[(each.id, each.updated, each.marked) for each in self.annotations], echoes])


def read_task(raw: Json, emails: dict[str, str]) -> Task:
    """A task in the server's JSON. E-mails that come with it are added to `emails`."""
    rows = raw.get("annotations") or []
    annotations = [_read_annotation(row, emails) for row in rows if not row.get("was_cancelled")]
    predictions = [read_prediction(row) for row in raw.get("predictions") or [] if isinstance(row, dict)]
    return Task(
        as_id(raw["id"]),
        zlib.compress(_to_json(dict(raw.get("data") or {})).encode(), 1),
        in_order(annotations),
        len(rows) - len(annotations),
        tuple(sorted(predictions)),
        raw.get("overlap") or 1,
        raw.get("is_labeled", True),
    )


def as_id(value: Any) -> Any:
    """An export that has been through pandas or a spreadsheet may hold 87 as 87.0 or "87.0"."""
    if isinstance(value, int):
        return value
    whole = str(value).removesuffix(".0")
    return int(whole) if whole.isdecimal() else value


def in_order(annotations: list[Annotation]) -> tuple[Annotation, ...]:
    return tuple(sorted(annotations, key=lambda each: (each.updated, each.id)))


def read_prediction(raw: Json) -> ModelAnswer:
    result = raw.get("result")
    ours = isinstance(result, list) and any(map(stamp_of, result))
    return ModelAnswer(raw.get("id") or 0, str(raw.get("model_version")), _pack_result(result), ours)


def _read_annotation(raw: Json, emails: dict[str, str]) -> Annotation:
    updated, seconds = raw.get("updated_at") or raw.get("created_at"), raw.get("lead_time")
    return Annotation(
        int(as_id(raw["id"])),
        _worker(raw, emails),
        _pack_result(raw.get("result")),
        _timestamp(updated) if updated else 0.0,
        None if seconds is None else float(seconds),
        bool(raw.get("ground_truth")),
        raw.get("updated_by") is not None,
        raw.get("parent_prediction"),
    )


def _timestamp(text: str) -> float:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _worker(raw: Json, emails: dict[str, str]) -> str:
    account = (
        raw["completed_by"] if isinstance(raw.get("completed_by"), dict) else {"id": raw.get("completed_by")}
    )
    email = account.get("email")
    if (user := account.get("id", email)) is None:
        return f"deleted user (annotation {as_id(raw['id'])})"
    worker = sys.intern(str(as_id(user)))
    if email:
        emails[worker] = str(email)
    return worker


def _pack_result(result: Any) -> bytes:
    """Ids only tie a region to its details. Renumbering them makes equal answers equal, and so held once."""
    ids: dict[str, int] = {}
    items, echoes = [], set()
    for position, raw in enumerate(result if isinstance(result, list) else []):
        if (
            isinstance(raw, dict)
            and isinstance(raw.get("from_name"), str)
            and isinstance(raw.get("value"), dict)
        ):
            item = {key: raw[key] for key in _ITEM_KEYS if raw.get(key) is not None}
            item["id"] = ids.setdefault(str(raw.get("id") or f"\0{position}"), len(ids))
            if is_echo(raw):
                echoes.add(item["id"])
            items.append(item)
    # The editor gives a region's details the region's stamp, so they are echoes when it is.
    items = [item | {"echo": True} if item["id"] in echoes else item for item in items]
    return _pack(_to_json(items))


@lru_cache(maxsize=4096)
def _pack(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


@lru_cache(maxsize=4096)
def _unpack(packed: bytes) -> list[Item]:
    return json.loads(zlib.decompress(packed))
