"""The browser's code. A widget and a one-page report each need it as a single module."""

import re
from functools import cache
from importlib.resources import files

STATIC = files(__package__) / "static"
SHEETS = ("base", "controls", "figures", "charts", "header", "panels", "review")
IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export (?!default)", re.MULTILINE)


@cache
def module(entry: str) -> str:
    """The entry and all that it imports. They then share one scope, so top-level names must differ."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        if name not in sources:
            source = (STATIC / name).read_text("utf-8")
            for imported in IMPORT.findall(source):
                add(imported)
            sources[name] = EXPORT.sub("", IMPORT.sub("", source))

    add(entry)
    return "\n".join(sources.values())


@cache
def styles() -> str:
    return "\n".join((STATIC / f"{name}.css").read_text("utf-8") for name in SHEETS)
