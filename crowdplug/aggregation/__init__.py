"""The methods, each also an estimator, and what it takes to write one."""

from typing import Any

from . import parameters
from .base import Aggregator
from .fit import Detail, Fit
from .loop import Iterative, Round
from .registry import DEFAULT_METHOD, Method, built_in, create, method_class, registered
from .runtime import Listener, Progress, Runtime

__all__ = [
    "DEFAULT_METHOD",
    "Aggregator",
    "Detail",
    "Fit",
    "Iterative",
    "Listener",
    "Method",
    "Progress",
    "Round",
    "Runtime",
    "create",
    "method_class",
    "parameters",
    "registered",
]


def __getattr__(name: str) -> Any:
    if name[0].isupper():
        for method in built_in().values():
            if method.__name__ == name:
                return method
    raise AttributeError(name)
