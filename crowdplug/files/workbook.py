"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..errors import InputError, unknown
from . import limits
from .cells import as_cell
from .grid import Grid, Row, gather


class Sheet(Grid):
    def __init__(self, name: str, title: str, rows: list[Row]) -> None:
        super().__init__(name, rows)
        self.title = title
        self._rows = rows

    def columns(self, first_row: int, width: int, positions: Sequence[int]) -> Iterator[pa.ChunkedArray]:
        return gather(self._rows[first_row:], positions)


def read_sheets(path: Path, wanted: str | None) -> list[Sheet]:
    """The wanted sheet, or every visible one."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(size, limits.WORKBOOK_BYTES, f"{path.name} unpacks to {{}} bytes", "Save it as CSV.")
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", module="openpyxl"
            )  # about styles and other things we don't read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if wanted is not None:
                sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == wanted.casefold()]
                if not sheets:
                    raise unknown("sheet", wanted, book.sheetnames)
            return [Sheet(path.name, sheet.title, _rows(sheet, path.name)) for sheet in sheets]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook fails in the ZIP, XML or cell reader, each in its own way
        raise InputError(
            f"{path.name} is cut off, damaged, or not an Excel workbook ({error.__cause__ or error!s:.100}). "
            "Unpack it if it is an archive, or save it again as .xlsx or CSV."
        ) from None


def _rows(sheet: Any, name: str) -> list[Row]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    rows: list[Row] = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        limits.check(number, limits.SHEET_ROWS, f"{name} has a row {{}}", "Save it as CSV.")
        row = [_shown(cell) for cell in cells]
        while row and not row[-1]:
            row.pop()
        if row or rows:
            rows.append(row)
    return rows


def _shown(cell: Any) -> str:
    """A cell's text. A number keeps the zeros that its format shows, as in 007 and 1.10."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return as_cell(value)
    if padded := re.fullmatch(r"(0+)(\.0+)?", cell.number_format or ""):
        shown = f"{value:0{len(padded[0])}.{len(padded[2] or '.') - 1}f}"
        if float(shown) == value:
            return shown
    return str(int(value)) if abs(value) < 1e18 and value == int(value) else str(value)
