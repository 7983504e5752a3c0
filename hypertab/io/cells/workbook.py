"""Excel and OpenDocument workbooks -> a Grid for each sheet."""

import re
import unicodedata
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from hypertab.errors import InputError
from hypertab.io.cells.compression import read_member, refusing_damage
from hypertab.io.cells.delimited import as_line, build_grid
from hypertab.io.cells.grid import Grid
from hypertab.io.size_limits import check_bytes, check_cells

# Old Excel, or a ZIP archive whose list of members names a part of a workbook.
SIGNATURE = rb"(?s)\xd0\xcf\x11\xe0|PK\x03\x04.*PK\x01\x02.{42}(?:xl/|content\.xml)"


def _check_size(name: str, archive: ZipFile) -> None:
    """A sheet is unpacked as a full rectangle, so one far-off cell can cost gigabytes."""
    check_bytes(name, sum(member.file_size for member in archive.infolist()))
    for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        columns, rows = {b"A"}, 1
        for cell in re.finditer(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>', read_member(name, archive, member)):
            columns.add(cell[1])
            rows = max(rows, int(cell[2]))
        widths = (sum((letter - 64) * 26**at for at, letter in enumerate(text[::-1])) for text in columns)
        check_cells(name, rows, max(widths))


def read_workbook(name: str, data: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    grids, refusals = [], []
    with refusing_damage(name, "a workbook without a password", CalamineError, BadZipFile):
        if data.startswith(b"PK"):
            _check_size(name, ZipFile(BytesIO(data)))
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        for title in titles:
            rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            lines = [unicodedata.normalize("NFC", as_line(map(_as_text, row), "\t")) for row in rows]
            try:
                grid = build_grid(name if len(titles) == 1 else f"{name} (sheet {title})", lines, "\t")
            except InputError as refusal:
                if len(lines) > 10:
                    raise
                refusals.append(refusal)
                continue
            grid.sheet, grid.delimiter = title, ""
            grid.has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
            grids.append(grid)
    if not grids:
        raise refusals[0] if refusals else InputError(f"{name} has no visible sheet. Unhide the table.")
    return grids


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\t", " ")
