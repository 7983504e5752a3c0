"""A long table, as from phyloseq's psmelt: one line for each sample and feature."""

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, repeated
from hypertab.io.formats.abundance_cells import check_marks, numbers_at, require_names
from hypertab.io.formats.taxonomy_table import lineages_of_rows, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import check_shape

_VALUE = ("abundance", "relativeabundance", "count", "counts", "reads", "value", "frequency")


def long_columns(grid: Grid) -> list[int]:
    """The columns of the sample, the feature and the value; none for any other grid."""
    if len(grid.header) > 500 or (value := grid.find(*_VALUE)) is None:
        return []
    sample = grid.find(*sorted(names.SAMPLE_ID))
    feature = grid.find(*sorted(names.FEATURE_ID), *sorted(names.LINEAGE), "species", "genus")
    if sample is None or feature is None or not repeated(grid.column(sample)):
        return []
    return [sample, feature, value]


def read_long(grid: Grid, _: Hints) -> Draft:
    sample, feature, value = long_columns(grid)
    ids, taxa = (np.array(grid.column(at), dtype=object) for at in (sample, feature))
    totals = set(filter(names.is_total, {*ids, *taxa}))
    lines = [row for row in grid.rows if ids[row] not in totals and taxa[row] not in totals]
    require_names(grid, dict(zip(lines, ids[lines], strict=True)), {}, "sample ID")
    (rows, samples), (columns, features) = pd.factorize(ids[lines]), pd.factorize(taxa[lines])
    check_shape(grid.name, len(samples), len(features))
    if (again := pd.Index(rows * len(features) + columns).duplicated()).any():
        place = grid.place(lines[again.argmax()], feature)
        raise InputError(f"{place}: this sample and feature are listed twice. Keep one line for each pair.")
    values = np.zeros((len(samples), len(features)))
    values[rows, columns] = numbers_at(grid, lines, [value])[:, 0]
    notes = grid.notes + check_marks(grid, values)
    draft = Draft(grid.name, "long table", list(samples), list(features), values, notes=notes)
    draft.locate = lambda row, at: grid.place(lines[np.argmax((rows == row) & (columns == at))], value)
    if lineages := lineages_of_rows(grid, feature):
        draft.lineages = {taxa[row]: lineages[row] for row in lines}
    first_rows = np.unique(rows, return_index=True)[1]
    for at in sorted(set(range(len(grid.header))) - {sample, feature, value, *rank_columns(grid)}):
        text = np.array(grid.as_metadata(grid.column(at)), dtype=object)[lines]
        if grid.header[at] and (text == text[first_rows][rows]).all():
            draft.fields[grid.header[at]] = list(text[first_rows])
    return draft
