"""From Label Studio's JSON to tasks. A typed decode skips what we don't need, which is most of an export.

The types are wide, since the server stores whatever a script sends it.
"""

import json
import re
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from operator import attrgetter
from typing import TypeVar

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import astuple

from ..._core.arrays import Floats
from ..._core.exports import without_ids
from .tasks import RELATIONS, Annotation, Json, ModelAnswer, Task, as_id, pack, stamp_in, timestamp

Decoded = TypeVar("Decoded")
Text = bytes | bytearray
Scalar = str | int | float | bool | None

_SAME_SAVE = 0.05
"""Seconds within which an annotation's two times come from one request."""
_NOTHING = Raw(b"null")
_SURROGATES = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


class _Meta(Struct, gc=False):
    crowdplug: object = None


class _Item(Struct, gc=False, omit_defaults=True):
    id: object = None
    from_name: object = None
    to_name: object = None
    type: object = None
    value: Raw = _NOTHING
    item_index: object = None
    original_width: object = None
    original_height: object = None
    image_rotation: object = None
    original_length: object = None
    meta: _Meta | list[object] | Scalar = None
    stamp: object = None
    from_id: object = UNSET
    to_id: object = None
    direction: object = None
    labels: object = None


_Result = list[_Item | list[object] | Scalar] | dict[str, object] | Scalar


class _Account(Struct, gc=False, frozen=True):
    id: Scalar | UnsetType = UNSET
    email: Scalar = None


class _Annotation(Struct, gc=False):
    id: Scalar = None
    completed_by: _Account | Scalar = None
    result: Raw = _NOTHING
    was_cancelled: object = None
    ground_truth: object = None
    created_at: str | None = None
    updated_at: str | None = None
    lead_time: str | float | None = None
    updated_by: _Account | Scalar = None
    parent_prediction: int | None = None
    parent_annotation: int | None = None
    last_action: object = None
    reviews: list[object] | None = None


class _Prediction(Struct, gc=False):
    id: int | None = None
    model_version: object = None
    result: _Result = None
    neighbors: object = None
    updated_at: str | None = None


class _Settings(Struct, gc=False):
    maximum_annotations: int
    overlap_cohort_percentage: int
    skip_queue: str | None


class Pulled(Struct, gc=False):
    """What `crowdplug pull` adds to a task."""

    emails: dict[str, str] = msgspec.field(default_factory=dict)
    predictions: tuple[_Prediction, ...] = ()
    settings: _Settings | None = None
    in_review: bool = False


class Entry(Struct, gc=False):
    """A task as the server and its exports give it. Exports name predictions only by id."""

    id: Scalar
    annotations: list[_Annotation] | None = None
    data: Raw = _NOTHING
    predictions: list[_Prediction | Scalar] | None = None
    project: int | None = None
    overlap: int | None = None
    is_labeled: bool | None = True
    crowdplug: Pulled | None = None
    completions: object = None


# Lax, since a file that has been through pandas holds 3 as 3.0.
_ENTRIES = msgspec.json.Decoder(list[Entry], strict=False)
_RESULT = msgspec.json.Decoder(_Result, float_hook=float)
_PREDICTION = msgspec.json.Decoder(_Prediction, strict=False)
# NumPy has numbers and strings of its own.
_encode = msgspec.json.Encoder(
    enc_hook=lambda value: str(value) if isinstance(value, str) else float(value)
).encode
_shared = lru_cache(maxsize=4096)(pack)


def decoded(decode: Callable[[Text], Decoded], text: Text) -> Decoded:
    """An editor that cuts an emoji in two leaves half a surrogate pair, which reads as U+FFFD."""
    if not text.isascii():
        text.decode()  # what is skipped or kept raw is not checked otherwise
    try:
        return decode(text)
    except msgspec.DecodeError:
        return decode(_SURROGATES.sub(lambda found: found[1] or rb"\ufffd", text))


def entries_in(text: Text) -> list[Entry]:
    return decoded(_ENTRIES.decode, text)


def as_text(value: object) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:  # half a surrogate pair
        return json.dumps(value).encode()


def tasks_from(rows: Sequence[Json], emails: dict[str, str]) -> list[Task]:
    """Tasks in the server's JSON. E-mails that come with them are added to `emails`."""
    return read_tasks(entries_in(as_text(rows)), emails)


def read_task(raw: Json, emails: dict[str, str]) -> Task:
    return tasks_from([raw], emails)[0]


def read_prediction(raw: Json) -> ModelAnswer:
    return _model_answer(decoded(_PREDICTION.decode, as_text(raw)))


def read_tasks(entries: Sequence[Entry], emails: dict[str, str]) -> list[Task]:
    """Many at once, column by column, since an export may have millions of annotations."""
    for pulled in filter(None, map(attrgetter("crowdplug"), entries)):
        emails |= pulled.emails
    users, own = _Users(emails), [entry.annotations or () for entry in entries]
    rows = [*chain.from_iterable(own)]
    skipped_by: list[tuple[str, ...]] = [()] * len(entries)
    if any(map(attrgetter("was_cancelled"), rows)):
        skipped_by = [tuple(sorted(users.author(row) for row in each if row.was_cancelled)) for each in own]
        own = [[row for row in each if not row.was_cancelled] for each in own]
        rows = [*chain.from_iterable(own)]
    counts = [*map(len, own)]
    annotations = _annotations(rows, np.repeat(np.arange(len(own)), counts), users) if rows else ()
    columns = (
        [entry.id if type(entry.id) is int else as_id(entry.id) for entry in entries],
        [_data(bytes(entry.data)) for entry in entries],
        [annotations[first:last] for first, last in pairwise([0, *np.cumsum(counts).tolist()])],
        skipped_by,
        [_predictions(entry) if entry.predictions or entry.crowdplug else () for entry in entries],
        map(attrgetter("overlap"), entries),
        map(attrgetter("is_labeled"), entries),
    )
    return [*map(tuple.__new__, repeat(Task), zip(*columns, strict=True))]


class _Users(dict[_Account | Scalar, str | None]):
    """The key of each account, in whichever form it comes."""

    def __init__(self, emails: dict[str, str]) -> None:
        self.emails = emails

    def __missing__(self, account: _Account | Scalar) -> str | None:
        user, email = astuple(account) if isinstance(account, _Account) else (account, None)
        user = email if user is UNSET else user
        self[account] = key = None if user is None else sys.intern(str(as_id(user)))
        if key and email:
            self.emails[key] = str(email)
        return key

    def author(self, row: _Annotation) -> str:
        return self[row.completed_by] or f"deleted user (annotation {as_id(row.id)})"


def _annotations(rows: list[_Annotation], task: np.ndarray, users: _Users) -> tuple[Annotation, ...]:
    """By task, and then in the order of their last change."""
    ids, by, results, _, flags, made, saved, lead, saved_by, prediction, original, actions, reviews = zip(
        *map(astuple, rows), strict=True
    )
    numbers = [id if type(id) is int else int(as_id(id)) for id in ids]
    authors, savers = ([*map(users.__getitem__, column)] for column in (by, saved_by))
    created, updated = _seconds(made), _seconds(saved)
    updated = np.nan_to_num(np.where(np.isnan(updated), created, updated))
    ages = np.nan_to_num(np.rint(updated * 1e6) - np.rint(created * 1e6)).astype(np.int64).tolist()
    if not all(authors):
        authors = [*map(users.author, rows)]
    # A script that submits in somebody's name is also recorded as the last to save.
    editors: list[str | None] = [None] * len(rows)
    for at in np.flatnonzero(updated - created > _SAME_SAVE).tolist():
        editors[at] = None if savers[at] == authors[at] else savers[at]
    found = [
        *map(
            Annotation,
            numbers,
            authors,
            map(_packed, map(without_ids, results)),
            updated.tolist(),
            ages if all(made) else [age if time else None for age, time in zip(ages, made, strict=True)],
            [None if each is None else float(each) for each in lead],
            map(bool, flags),
            map(bool, savers),
            prediction,
            original,
            editors,
            map(_is_rejected, actions, reviews) if any(actions) or any(reviews) else repeat(False),
        )
    ]
    return tuple(map(found.__getitem__, np.lexsort((np.array(numbers, float), updated, task)).tolist()))


def _seconds(times: Sequence[str | None]) -> Floats:
    """Since 1970, and NaN where there is no time. Arrow takes the server's own form, and is much quicker."""
    try:
        moments = pa.array(times, pa.string()).cast(pa.timestamp("us", "UTC"))
    except pa.ArrowInvalid:
        return np.array([*map(timestamp, times)], float)
    return moments.cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6


def _is_rejected(action: object, reviews: list[object] | None) -> bool:
    """Enterprise's review. A change after a rejection moves `last_action` on."""
    if action:
        return action == "rejected"
    found = [each for each in reviews or () if isinstance(each, dict)]
    return bool(found) and max(found, key=lambda each: each.get("id") or 0).get("accepted") is False


def _data(text: bytes) -> bytes:
    if text[:1] == b"{":
        return pack(text)
    if json.loads(text):
        raise TypeError("its data is no object")
    return b"{}"


def _predictions(entry: Entry) -> tuple[ModelAnswer, ...]:
    rows = [*(entry.predictions or ()), *(entry.crowdplug.predictions if entry.crowdplug else ())]
    return tuple(sorted(_model_answer(row) for row in rows if isinstance(row, _Prediction)))


def _model_answer(row: _Prediction) -> ModelAnswer:
    items = row.result if isinstance(row.result, list) else []
    stamps = (
        (_stamp(item) for item in items if isinstance(item, _Item)) if items else [stamp_in(row.neighbors)]
    )
    stamp = next(filter(None, stamps), None)
    if stamp and stamp.get("v") != 1:  # without what concerns its own answer, most stamps are equal
        stamp = {key: value for key, value in stamp.items() if key not in ("hash", "controls")} or stamp
    packed_stamp = _shared(_encode([stamp])) if stamp else b""
    updated = timestamp(row.updated_at) or 0.0
    return ModelAnswer(row.id or 0, str(row.model_version), _pack_result(items), packed_stamp, updated)


def _stamp(item: _Item) -> Json | None:
    found = item.meta.crowdplug if isinstance(item.meta, _Meta) else None
    return found if isinstance(found, dict) else None


@lru_cache(maxsize=1024)
def _packed(result: bytes) -> bytes:
    return _pack_result(_RESULT.decode(result))


def _pack_result(result: _Result) -> bytes:
    """Ids only tie items to their regions. Renumbering them makes equal answers equal, and so held once."""
    ids: dict[object, int] = {}
    items: list[_Item] = []
    for item in result if type(result) is list else ():
        if type(item) is not _Item:
            continue
        if type(item.from_name) is str and bytes(item.value)[:1] == b"{":
            item.id = ids.setdefault(str(item.id) if item.id else len(items), len(ids))
            if item.meta is not None or item.stamp is not None:
                item.meta, item.stamp = None, _mark(_stamp(item))
            items.append(item)
        elif item.from_id is not UNSET:
            ends = [ids.setdefault(str(end), len(ids)) for end in (item.from_id, item.to_id)]
            value = {"from_id": ends[0], "to_id": ends[1], "direction": item.direction or "right"}
            raw = Raw(_encode(value | {"labels": item.labels or []}))
            items.append(_Item(ids.setdefault(len(items), len(ids)), RELATIONS, None, "relation", raw))
    return _shared(_encode(items))


def _mark(stamp: Json | None) -> Json | None:
    """What an item keeps of our stamp: enough to tell whether it is still our answer."""
    if not stamp:
        return None
    return {"v": stamp.get("v"), "hash": stamp.get("hash")} | {
        key: stamp[key] for key in stamp.keys() & {"relations"}
    }
