"""Our errors and warnings, and the wording that their messages share."""

import difflib
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import NamedTuple, Self


class Option(NamedTuple):
    """An option that a message names, by its name in Python.

    `placeholder` stands for a value that the user must choose. `of_method` marks a method's parameter.
    `variable` is the environment variable that sets the option, if there is one.
    """

    name: str
    value: object = None
    placeholder: str = ""
    of_method: bool = False
    variable: str = ""

    def __str__(self) -> str:
        return self.variable or f"{self.name}={self.placeholder if self.value is None else repr(self.value)}"


class Message(str):
    """Text that names options. It spells them as Python does, and `spelt` respells them, as for a command.

    Build one with `option` and `+`, or with `joined`. An f-string or `str.join` keeps only the text.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(each for part in parts for each in getattr(part, "parts", [part]))
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


class VerboseOnly(Message):
    """A line that a summary shows only with `verbose`. A warning, a guess or an omission is never one."""


def option(name: str, value: object = None, *, placeholder: str = "", of_method: bool = False) -> Message:
    """An option, to add to a message: `"Give " + option("kind", "sets") + "."`."""
    return Message(Option(name, value, placeholder, of_method))


def joined(separator: str, texts: Iterable[str]) -> Message:
    """`str.join` that keeps the options."""
    return Message(*[part for text in texts for part in (separator, text)][1:])


def indented(text: str) -> Message:
    """The text with two spaces before each line, and its options kept."""
    parts = Message(text).parts
    return Message("  ", *(part.replace("\n", "\n  ") if isinstance(part, str) else part for part in parts))


def message_of(error: BaseException) -> Message:
    """What an error or a warning says, with the options that it names."""
    said = error.args[0] if error.args else None
    return said if isinstance(said, Message) else Message(str(error))


def spelt(text: str, spell: Callable[[Option], str]) -> str:
    """The text, with each option as `spell` writes it. Nothing else in it changes."""
    return "".join(spell(part) if isinstance(part, Option) else part for part in Message(text).parts)


class CrowdplugError(Exception):
    """The base class of crowdplug's errors. Its message gives the cause and the remedy.

    Examples
    --------
    >>> import crowdplug as cp
    >>> try:
    ...     cp.read("missing.csv")
    ... except cp.CrowdplugError as error:
    ...     print("missing.csv" in str(error))
    True
    """

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that the message names."""
        return tuple(part for part in message_of(self).parts if isinstance(part, Option))


class InputError(CrowdplugError, ValueError):
    """The data, a file or a parameter can't be used as given. It is also a `ValueError`.

    Examples
    --------
    >>> import crowdplug as cp
    >>> cp.aggregate(cp.read("examples/votes.csv"), method="mase")
    Traceback (most recent call last):
    crowdplug.errors.InputError: Unknown method 'mase'. Did you mean 'mace'? ...
    """


class CrowdplugWarning(UserWarning):
    """There is a result, but something in the input should be checked.

    Examples
    --------
    To stop at such a warning, turn it into an error:

    >>> import warnings
    >>> import crowdplug as cp
    >>> with warnings.catch_warnings(action="error", category=cp.CrowdplugWarning):
    ...     result = cp.aggregate(cp.read("examples/votes.csv"))
    """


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
    spellings = {each.casefold(): each for each in known}
    near = difflib.get_close_matches(str(name).casefold(), spellings, n=1)
    hint = f" Did you mean {spellings[near[0]]!r}?" if near else ""
    choices = f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
    return InputError(f"Unknown {what} {name!r}.{hint} {choices}")
