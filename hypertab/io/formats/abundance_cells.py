"""Cut the abundances out of a grid, refusing any cell that is not a number."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, as_slice, first
from hypertab.io.infer.name_clues import is_total
from hypertab.io.size_limits import check_shape
from hypertab.wording import quoted


def read_abundances(
    grid: Grid, format: str, samples: dict[int, str], features: dict[int, str], transposed: bool = False
) -> Draft:
    """Samples and features are position -> name. Totals among them are left out."""
    samples = {at: name for at, name in samples.items() if len(samples) == 1 or not is_total(name)}
    features = {at: name for at, name in features.items() if not is_total(name)}
    check_shape(grid.name, len(samples), len(features))
    rows, columns = (features, samples) if transposed else (samples, features)
    require_names(grid, rows, columns, "feature name" if transposed else "sample ID")
    cut = numbers_at(grid, list(rows), list(columns), "row" if transposed else "column")
    values, notes = cut.T if transposed else cut, grid.notes + check_marks(grid, cut)

    def locate(*cell: int) -> str:
        row, column = cell[::-1] if transposed else cell
        return grid.place(list(rows)[row], list(columns)[column])

    ids, titles = list(samples.values()), list(features.values())
    return Draft(grid.name, format, ids, titles, values, notes=notes, locate=locate)


def require_names(grid: Grid, rows: dict[int, str], columns: dict[int, str], what: str) -> None:
    if (row := next((at for at, name in rows.items() if not name), None)) is not None:
        raise InputError(f"{grid.line(row)} has no {what}. Add one, or remove it.")
    if (column := next((at for at, name in columns.items() if not name), None)) is not None:
        row = next((row for row, cell in enumerate(grid.column(column)) if cell), 0)
        raise InputError(
            f"{grid.line(row)} has a value in column {column + 1}, which has no name. Name the column in the "
            "header, or remove the extra cell."
        )


def numbers_at(grid: Grid, rows: list[int], columns: list[int], field: str = "column") -> np.ndarray:
    """(rows, columns), NaN where a cell is missing. `field` says whether a feature is a row or a column."""
    for row in sorted(grid.short_rows.keys() & set(rows)):
        if grid.short_rows[row] <= max(columns, default=0):
            raise InputError(grid.short_line(row, len(grid.header)))
    values, words = (cells[as_slice(rows)][:, as_slice(columns)] for cells in (grid.values, grid.words))
    if words.any():
        down, across = first(words)
        row, column = rows[down], columns[across]
        raise InputError(
            f"{grid.place(row, column)}: {quoted(grid.column(column)[row])} is not a number. Correct the "
            f"cell or, if this {field} describes the samples, mark it as metadata (--metadata-field)."
        )
    return values


def check_marks(grid: Grid, values: np.ndarray) -> list[str]:
    """Refuse values such as 1.234 unless they are plainly thousands, in which case a note says so."""
    thousands, _, doubtful = grid.marks[0]
    present = set(pd.unique(values.ravel("K"))) if doubtful else set()
    read = (cell for cell in doubtful if float(re.sub("[.,]", "" if thousands else ".", cell)) in present)
    if (cell := next(read, None)) is None:
        return []
    # Counts that reach the thousands pass through the hundreds, both within a sample and within a feature.
    large, middling = values >= 1000, (values >= 100) & (values < 1000)
    passing = all((large.any(axis) & middling.any(axis)).any() for axis in (0, 1))
    largest = f"{np.nanmax(values):,.0f}".replace(",", thousands)
    marked_twice = largest.count(thousands) > 1 and pc.index(grid.cells, largest).as_py() >= 0
    if thousands and (passing or marked_twice):
        return [f"Read the mark in numbers such as {cell} as separating thousands."]
    raise InputError(
        f"{grid.name} has numbers such as {cell}, where the mark may separate thousands or decimals. "
        "Save it without thousands separators, with a fourth decimal if it has decimals, or as a workbook."
    )
