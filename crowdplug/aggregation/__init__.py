"""The methods, each also an estimator, and what it takes to write one."""

from . import methods, parameters
from .base import Aggregator
from .fit import Detail, Fit
from .loop import Iterative, Round
from .methods import *  # noqa: F403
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
    "built_in",
    "create",
    "method_class",
    "parameters",
    "registered",
]
__all__ += methods.__all__
