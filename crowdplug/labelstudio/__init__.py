"""Label Studio: exports and live projects in, predictions out."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use

if TYPE_CHECKING:
    from ..study import Results
    from .annotations import Annotations, read_export
    from .auditing import AuditReport
    from .client.server import ProjectInfo, Server, ServerError
    from .exports.recognition import is_export
    from .model.config import LabelConfig
    from .options import MODEL_VERSION
    from .progress import Report
    from .project import Project
    from .push.guard import WouldUndo
    from .push.plan import NeedsMinVotes
    from .push.predictions import Predictions
    from .push.report import PushFailed, PushReport
    from .syncing import SyncReport
    from .voting.states import State
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "..study": ["Results"],
            ".annotations": ["Annotations", "read_export"],
            ".auditing": ["AuditReport"],
            ".client.server": ["ProjectInfo", "Server", "ServerError"],
            ".exports.recognition": ["is_export"],
            ".model.config": ["LabelConfig"],
            ".options": ["MODEL_VERSION"],
            ".progress": ["Report"],
            ".project": ["Project"],
            ".push.guard": ["WouldUndo"],
            ".push.plan": ["NeedsMinVotes"],
            ".push.predictions": ["Predictions"],
            ".push.report": ["PushFailed", "PushReport"],
            ".syncing": ["SyncReport"],
            ".voting.states": ["State"],
        },
    )

__all__ = [
    "MODEL_VERSION",
    "Annotations",
    "AuditReport",
    "LabelConfig",
    "NeedsMinVotes",
    "Predictions",
    "Project",
    "ProjectInfo",
    "PushFailed",
    "PushReport",
    "Report",
    "Results",
    "Server",
    "ServerError",
    "State",
    "SyncReport",
    "WouldUndo",
    "is_export",
    "read_export",
]
