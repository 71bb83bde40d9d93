"""Agreement, worker diagnostics and review order: functions of Votes and Fit."""

from .agreement import Agreement

__all__ = ["Agreement"]
