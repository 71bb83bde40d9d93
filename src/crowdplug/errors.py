"""Our errors and warnings, and the wording that their messages share."""

import difflib
from collections.abc import Collection, Iterable
from itertools import islice


class CrowdplugError(Exception):
    """A failure whose message names the cause and the remedy, fit to show without a traceback."""


class InputError(CrowdplugError, ValueError):
    """The data, a file or a parameter can't be used as given."""


class CrowdplugWarning(UserWarning):
    """The result stands, but something in the input deserves a look."""


def some(values: Collection[object] | Iterable[object], most: int = 5) -> str:
    """The first few values, quoted, and how many more there are."""
    values = values if isinstance(values, Collection) else list(values)
    shown = ", ".join(repr(str(v)) if isinstance(v, str) else str(v) for v in islice(values, most))
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else shown


def plural(count: int, noun: str) -> str:
    """'1 task', '1,200 tasks', '3 classes'."""
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def unknown(what: str, name: object, known: Collection[str]) -> InputError:
    """The error for a misspelt name, with the nearest valid one."""
    near = difflib.get_close_matches(str(name).lower(), known, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
    return InputError(f"Unknown {what} {name!r}.{hint} {choices}")
