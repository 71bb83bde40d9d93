"""The browser's code and styles, as the text that a widget or a one-page report carries."""

import json
from base64 import b64encode
from functools import cache
from pathlib import Path

STATIC = Path(__file__).parent / "static"
SHEETS = ("base", "controls", "figures", "charts", "header", "panels", "review", "answers")


@cache
def program(entry: str) -> str:
    """One module that imports `entry` from the modules that it holds, and exports the same default."""
    paths = sorted(STATIC.rglob("*.js"))
    sources = {path.relative_to(STATIC).as_posix(): path.read_text("utf-8") for path in paths}
    linker = sources.pop("link.js")
    return f"{linker}\nexport default (await link({inert_json(sources)}, {entry!r})).default;\n"


@cache
def styles() -> str:
    return "\n".join((STATIC / "styles" / f"{name}.css").read_text("utf-8") for name in SHEETS)


def inert_json(value: object) -> str:
    """JSON that can't end the script element that holds it. Bytes become Base64."""
    text = json.dumps(
        value, allow_nan=False, separators=(",", ":"), default=lambda raw: b64encode(raw).decode()
    )
    return text.replace("<", "\\u003c")
