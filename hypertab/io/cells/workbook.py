"""Excel and OpenDocument workbooks -> a Grid for each sheet."""

import re
import unicodedata
from io import BytesIO
from zipfile import ZipFile

from hypertab.errors import InputError
from hypertab.io.cells.compression import read_member, refusing_damage
from hypertab.io.cells.delimited import build_grid
from hypertab.io.cells.grid import Grid
from hypertab.io.size_limits import check_bytes, check_cells

OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def is_workbook(archive: ZipFile) -> bool:
    return any(member.startswith("xl/") or member == "content.xml" for member in archive.namelist())


def check_workbook(name: str, archive: ZipFile) -> None:
    """A sheet is unpacked as a full rectangle, so one far-off cell can cost gigabytes."""
    check_bytes(name, sum(member.file_size for member in archive.infolist()))
    for member in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member):
            columns, rows = {b"A"}, 1
            for cell in re.finditer(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>', read_member(name, archive, member)):
                columns.add(cell[1])
                rows = max(rows, int(cell[2]))
            last = max(columns, key=lambda letters: (len(letters), letters))
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
            check_cells(name, rows, width)


def read_workbook(name: str, data: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    grids, refusals = [], []
    with refusing_damage(name, "a workbook without a password", CalamineError, OSError):
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        titles = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        for title in titles:
            rows = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            lines = [unicodedata.normalize("NFC", "\t".join(map(_as_text, row))) for row in rows]
            try:
                grid = build_grid(name if len(titles) == 1 else f"{name} (sheet {title})", lines, "\t")
            except InputError as refusal:
                if len(lines) > 10:
                    raise
                refusals.append(refusal)
                continue
            grid.sheet = title
            grid.has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
            grids.append(grid)
    if not grids:
        raise refusals[0] if refusals else InputError(f"{name} has no visible sheet. Unhide the table.")
    return grids


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return re.sub(r"[\t\r\n]+", " ", cell) if isinstance(cell, str) else str(cell)
