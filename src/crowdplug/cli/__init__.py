"""The command line. Every module here is imported, and adds its commands with `app.command`."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence

from .app import run

__all__ = ["main"]


def main(args: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return run(sys.argv[1:] if args is None else args)
