"""Consensus, confidence and annotator reliability from labels that disagree."""

from . import datasets
from .api import aggregate, methods
from .consensus import Consensus
from .errors import CrowdplugError, CrowdplugWarning, InputError

__version__ = "0.1.0"
__all__ = [
    "Consensus",
    "CrowdplugError",
    "CrowdplugWarning",
    "InputError",
    "aggregate",
    "datasets",
    "methods",
]
