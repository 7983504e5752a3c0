"""A long table, as from phyloseq's psmelt: one line for each sample and feature."""

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, View
from hypertab.io.draft import Draft, repeated
from hypertab.io.formats.abundance_cells import Block
from hypertab.io.formats.taxonomy_table import lineages_of_rows, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import check_values, find_units
from hypertab.io.size_limits import check_shape

_VALUE = ("abundance", "relativeabundance", "count", "counts", "reads", "value", "frequency")


def long_columns(grid: Grid) -> tuple[int, int, int] | None:
    """The columns of the sample, the feature and the value."""
    if len(grid.header) > 500 or (value := grid.find(*_VALUE)) is None:
        return None
    sample = grid.find(*sorted(names.SAMPLE_ID))
    feature = grid.find(*sorted(names.FEATURE_ID), *sorted(names.LINEAGE), "species", "genus")
    if sample is None or feature is None or not repeated(grid.column(sample)):
        return None
    return sample, feature, value


def read_long(grid: Grid, sample: int, feature: int, value: int) -> Draft:
    view = View(grid)
    block = Block(view, range(len(grid.lines)), [value])
    cells = Draft(grid.name, "long table", [], [], block.numbers())
    cells.units = find_units(cells.values, of_taxa=True)
    check_values(cells, block.place)
    rows, samples = pd.factorize(np.array(grid.column(sample), dtype=object))
    columns, features = pd.factorize(np.array(grid.column(feature), dtype=object))
    check_shape(grid.name, len(samples), len(features))
    again = pd.Index(rows * len(features) + columns).duplicated()
    if again.any():
        raise InputError(
            f"{grid.place(int(again.argmax()), feature)}: this sample and feature are listed twice. "
            "Keep one line for each pair."
        )
    values = np.zeros((len(samples), len(features)))
    values[rows, columns] = cells.values[:, 0]
    draft = Draft(
        grid.name, "long table", list(samples), list(features), values, notes=grid.notes + cells.notes
    )
    draft.units = find_units(values, of_taxa=True)
    if lineages := lineages_of_rows(grid, feature):
        draft.lineages = dict(zip(grid.column(feature), lineages, strict=True))
    first_rows = np.unique(rows, return_index=True)[1]
    for at in sorted(set(range(len(grid.header))) - {sample, feature, value, *rank_columns(grid)}):
        text = np.array(view.text(at), dtype=object)
        if grid.header[at] and (text == text[first_rows][rows]).all():
            draft.fields[grid.header[at]] = list(text[first_rows])
    return draft
