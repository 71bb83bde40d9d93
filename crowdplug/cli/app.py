"""The application, and the one place where a failure becomes a message and an exit status."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import typer

from .. import __version__
from ..errors import CrowdplugError, CrowdplugWarning
from . import terminal

Command = TypeVar("Command", bound=Callable[..., None])

FAILED = 1
INTERRUPTED = 130

# Typer's own tracebacks can show local variables, and one of those is the token.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def command(*examples: str, name: str | None = None) -> Callable[[Command], Command]:
    """Add a command, whose help ends with these examples."""
    return app.command(name, epilog=_epilog(*examples))


def _epilog(*examples: str) -> str:
    heading = "Examples:" if len(examples) > 1 else "Example:"
    return "\n  ".join([f"\b\n{heading}", *examples])  # \b keeps the lines from being wrapped


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"crowdplug {__version__}")
        raise typer.Exit


@app.callback(epilog=_epilog("crowdplug aggregate votes.csv -o labels.csv"))
def _crowdplug(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Consensus, confidence and annotator reliability from labels that disagree."""


def run(args: Sequence[str]) -> int:
    try:
        with _stoppable(), _warnings_as_notes():
            app(list(args), prog_name="crowdplug")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            terminal.say("Stopped.")
        return int(stop.code or 0)
    except KeyboardInterrupt:
        terminal.say("Stopped.")
        return INTERRUPTED
    except (CrowdplugError, OSError, MemoryError) as error:
        terminal.say(f"Error: {_explain(error)}")
        return FAILED
    return 0


def _explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Aggregate fewer tasks at a time, or use --method dawid_skene."
    if isinstance(error, OSError) and error.errno:
        return f"{error.filename}: {os.strerror(error.errno)}." if error.filename else f"{error.strerror}."
    return str(error)


@contextmanager
def _stoppable() -> Iterator[None]:
    """`kill` and `docker stop` act as Ctrl-C does, so that unfinished files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    """Our warnings follow the command's own output, unless its summary has already said them."""
    notes: list[str] = []
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if not issubclass(category, CrowdplugWarning):
            show_others(message, category, *where)
        elif str(message) not in notes:
            notes.append(str(message))

    with warnings.catch_warnings(), terminal.pending(notes):
        warnings.simplefilter("always", CrowdplugWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
