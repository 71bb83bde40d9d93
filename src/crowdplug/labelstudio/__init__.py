"""Label Studio: exports and live projects in, predictions out."""

from ..jobs import MODEL_VERSION
from .annotations import Annotations, read_export
from .client.server import ProjectInfo, Server, ServerError
from .exports.reading import is_export
from .model.config import LabelConfig
from .progress import Report
from .project import Project, SyncReport
from .push.plan import NeedsMinVotes, WouldUndo
from .push.predictions import Predictions
from .push.writer import PushReport
from .results import Results
from .voting.project_votes import ProjectVotes

__all__ = [
    "MODEL_VERSION",
    "Annotations",
    "LabelConfig",
    "NeedsMinVotes",
    "Predictions",
    "Project",
    "ProjectInfo",
    "ProjectVotes",
    "PushReport",
    "Report",
    "Results",
    "Server",
    "ServerError",
    "SyncReport",
    "WouldUndo",
    "is_export",
    "read_export",
]
