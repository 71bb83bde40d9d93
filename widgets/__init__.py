"""Notebook panels, and the HTML report that shares their charts."""

from .explorer import Explorer
from .panel import Panel

__all__ = ["Explorer", "Panel"]
