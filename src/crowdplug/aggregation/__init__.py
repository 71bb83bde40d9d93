"""The methods, each also an estimator, and what it takes to write one."""

from . import methods
from .engine import parameters
from .engine.base import Aggregator
from .engine.fit import Detail, Fit
from .engine.loop import Iterative, Round
from .engine.registry import DEFAULT_METHOD, Method, built_in, create, method_class, registered
from .engine.runtime import Listener, Progress, Runtime
from .methods import *  # noqa: F403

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
    "built_in",
    "create",
    "method_class",
    "parameters",
    "registered",
]
__all__ += methods.__all__
