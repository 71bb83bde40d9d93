"""A JSON list, read entry by entry in little memory."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import ijson
import numpy as np

from ...errors import InputError
from ..model.config import MAX_DEPTH
from ..progress import Report

_CHUNK = 2**16
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def entries(path: Path, progress: Report) -> Iterator[object]:
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _CHUNK, 0))
        end = file.read().rstrip()
        file.seek(0)
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        if b"\0" in end[-2:]:
            raise InputError(f"{path} is not in UTF-8. Save it in that encoding, or export it again.")
        if not file.peek().lstrip().startswith(b"["):
            raise InputError(f"{path} is not a Label Studio export, which is a JSON list of tasks.")
        if not end.endswith(b"]"):
            raise InputError(f"{path} is cut short: its list of tasks never ends. Export it again.")
        try:
            yield from ijson.items(_Watched(file, path, size, progress), "item", buf_size=_CHUNK)
        except (ijson.JSONError, UnicodeDecodeError) as error:
            cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            raise InputError(
                f"{path} is cut short or is not valid JSON ({cause.splitlines()[0]}). Export it again."
            ) from None


class _Watched:
    """Reports progress, and keeps deep nesting from the parser, whose cost grows with its square."""

    def __init__(self, file: BinaryIO, path: Path, size: int, progress: Report) -> None:
        self.file, self.path, self.size, self.progress = file, path, size, progress
        self.depth, self.quotes, self.escape = 0, 0, b""

    def read(self, size: int) -> bytes:
        chunk = self.file.read(size)
        plain = (self.escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self.escape = b"\\" if plain.endswith(b"\\") else b""
        marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), np.uint8)
        if len(marks):
            quotes = self.quotes + np.cumsum(marks == ord('"'))
            steps = np.isin(marks, list(b"[{")).astype(np.int32) - np.isin(marks, list(b"]}"))
            depths = self.depth + np.cumsum(steps * (quotes % 2 == 0))
            if depths.max() > MAX_DEPTH:
                raise InputError(f"{self.path} is nested deeper than the limit of {MAX_DEPTH} levels.")
            self.depth, self.quotes = int(depths[-1]), int(quotes[-1])
        self.progress(f"Reading {self.path.name} (MB)", self.file.tell() >> 20, self.size >> 20)
        return chunk
