"""Finding the span that a mark quotes, when its offsets were counted in another way than by code points."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, product

_BYTES_PER_UNIT = {"utf-32-le": 4, "utf-16-le": 2, "utf-8": 1}
"""Python counts code points, JavaScript UTF-16 units, and many other programs bytes."""


def locate(quoted: str, text: str, start: int, end: int) -> tuple[int, int] | None:
    """The offsets at which `text` has the quoted words; None if that is not certain."""

    def fits(span: tuple[int, int]) -> bool:
        found = text[span[0] : span[1]]
        return span[1] <= len(text) and (found == quoted or _loosely(found) == _loosely(quoted))

    if fits((start, end)):
        return start, end
    spans = set(filter(fits, _recounted(text, start, end)))
    if not spans:
        spans = {
            (at.start(), at.start() + len(quoted)) for at in re.finditer(f"(?={re.escape(quoted)})", text)
        }
    return spans.pop() if len(spans) == 1 else None


def _loosely(text: str) -> str:
    """The editor quotes a line break as a backslash and an n, and may trim or join spaces."""
    return "".join(unicodedata.normalize("NFC", text).replace("\\n", "").casefold().split())


def _recounted(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for (encoding, size), skipped in product(_BYTES_PER_UNIT.items(), ("\r", None)):
        widths = (
            0 if char == skipped else len(char.encode(encoding, "surrogatepass")) // size for char in text
        )
        offsets = list(accumulate(widths, initial=0))
        if start in offsets and end in offsets:
            yield offsets.index(start), offsets.index(end)
