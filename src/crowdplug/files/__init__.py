"""Tables in and out."""

from .cells import as_cell, as_data
from .gold import read_gold, spelt_like
from .reading import read, read_cells
from .sources import STANDARD, on_disk, read_text
from .whole import whole
from .writing import write, writer_for

__all__ = [
    "STANDARD",
    "as_cell",
    "as_data",
    "on_disk",
    "read",
    "read_cells",
    "read_gold",
    "read_text",
    "spelt_like",
    "whole",
    "write",
    "writer_for",
]
