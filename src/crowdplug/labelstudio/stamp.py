"""The stamp on every result item that we push, by which we know our own answer when it comes back.

This is a stored format, described in docs/label-studio-reference.md. Later releases must read every version.
"""

import hashlib
import json
from decimal import Decimal
from typing import Any

KEY = "crowdplug"
VERSION = 1


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def value_hash(item: dict[str, Any]) -> str:
    """A hash of what an item answers, which the editor's way of saving it leaves alone."""
    value = {key: _plain(part) for key, part in item["value"].items() if key != "text" and part is not None}
    return digest([item["from_name"], value])


def stamp_of(item: Any) -> dict[str, Any] | None:
    meta = item.get("meta") if isinstance(item, dict) else None
    stamp = meta.get(KEY) if isinstance(meta, dict) else None
    return stamp if isinstance(stamp, dict) else None


def stamps_of(prediction: dict[str, Any]) -> list[dict[str, Any] | None]:
    """Each item's stamp. A prediction without items may have one in `neighbors`."""
    if prediction["result"]:
        return [stamp_of(item) for item in prediction["result"]]
    return list(filter(None, [stamp_of({"meta": prediction.get("neighbors")})]))


def stamped(item: dict[str, Any], **record: Any) -> dict[str, Any]:
    return {**item, "meta": {KEY: {"v": VERSION, "hash": value_hash(item), **record}}}


def is_echo(item: dict[str, Any]) -> bool:
    """Whether this is an item of ours, with the value that we gave it."""
    stamp = stamp_of(item)
    return stamp is not None and stamp.get("hash") == value_hash(item)


def _plain(part: Any) -> Any:
    if isinstance(part, list):
        return sorted(part, key=str)
    if isinstance(part, int | float | Decimal):
        return f"{float(part) + 0.0:.6f}"
    return part
