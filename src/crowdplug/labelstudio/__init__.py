"""Label Studio: exports and live projects in, predictions out."""

from .annotations import Annotations
from .ballots import Ballots
from .config import LabelConfig
from .exports import is_export, read_export
from .options import MODEL_VERSION, AggregateOptions, PushOptions, Reading
from .predictions import Predictions
from .project import Project, SyncReport
from .results import Results
from .rules import NeedsMinVotes, WouldUndo
from .server import ProjectInfo, Server, ServerError
from .tasks import Report
from .writer import PushReport

__all__ = [
    "MODEL_VERSION",
    "AggregateOptions",
    "Annotations",
    "Ballots",
    "LabelConfig",
    "NeedsMinVotes",
    "Predictions",
    "Project",
    "ProjectInfo",
    "PushOptions",
    "PushReport",
    "Reading",
    "Report",
    "Results",
    "Server",
    "ServerError",
    "SyncReport",
    "WouldUndo",
    "is_export",
    "read_export",
]
