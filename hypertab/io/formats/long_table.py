"""A line for each sample and feature, as from phyloseq's psmelt, taxpasta, Kaiju or sylph."""

from unicodedata import normalize

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, made_unique, repeated, told_apart
from hypertab.io.formats.abundance_cells import check_marks, numbers_at, require_names
from hypertab.io.formats.taxon_columns import Taxa
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.value_columns import is_value, note_choice, value_column
from hypertab.io.size_limits import check_shape
from hypertab.wording import examples


def long_columns(grid: Grid) -> list[int]:
    """The columns of the sample, the feature and the value; none for any other grid."""
    if len(grid.header) > 500 or (value := value_column(grid)) is None:
        return []
    sample, taxa = grid.find(*sorted(names.SAMPLE_ID), "samplefile", "file", "filename"), Taxa(grid)
    if sample is None or taxa.name is None:
        return []
    # A sample sheet may have a count of reads and the host's species. sylph may list a single genome.
    varies = len(set(taxa.labels)) > 1 if taxa.stated else grid.keys[sample] in names.SAMPLE_ID
    is_long = (varies and repeated(grid.column(sample))) or grid.keys[taxa.name] == "genomefile"
    return [sample, taxa.name, value] if is_long else []


def read_long(grid: Grid, _: Hints) -> Draft:
    (sample, feature, value), taxa = long_columns(grid), Taxa(grid)
    ids, labels, codes = (
        np.array(each, dtype=object) for each in (grid.column(sample), taxa.labels, taxa.ids)
    )
    totals = set(filter(names.is_total, {*ids, *labels}))
    lines = np.array([row for row in grid.rows if ids[row] not in totals and labels[row] not in totals], int)
    require_names(grid, dict(zip(lines.tolist(), ids[lines], strict=True)), {}, "sample ID")
    rows, samples = pd.factorize(ids[lines])
    # Several strains or mOTUs may share an ID, which then tells only their namesakes apart.
    for by_id in (True, False):
        identity = np.where(codes == "", labels, codes) if by_id else labels + "\t" + codes
        columns, features = pd.factorize(identity[lines])
        if not (again := pd.Index(rows * len(features) + columns).duplicated()).any():
            break
    else:
        place = grid.place(lines[again.argmax()], feature)
        raise InputError(f"{place}: this sample and feature are listed twice. Keep one line for each pair.")
    _refuse_split_samples(grid.name, samples, rows, columns)
    check_shape(grid.name, len(samples), len(features))
    values = np.zeros((len(samples), len(features)))
    values[rows, columns] = numbers_at(grid, lines.tolist(), [value])[:, 0]
    firsts = lines[np.unique(columns, return_index=True)[1]]
    titles = made_unique(told_apart(labels[firsts].tolist(), codes[firsts].tolist()))
    notes = grid.notes + check_marks(grid, values)
    draft = Draft(grid.name, "long table", list(samples), titles, values, notes=notes)
    draft.locate = lambda row, at: grid.place(lines[np.argmax((rows == row) & (columns == at))], value)
    taxa.describe(draft, firsts.tolist(), identify=not repeated(list(filter(None, codes[firsts]))))
    note_choice(draft, grid, value)
    first_rows = np.unique(rows, return_index=True)[1]
    for at in sorted(set(range(len(grid.header))) - {sample, value, *taxa.columns}):
        text = np.array(grid.as_metadata(grid.column(at)), dtype=object)[lines]
        # In a file of one sample, any column may happen to hold one value throughout.
        telling = len(samples) > 1 or (len(lines) > 1 and not is_value(grid.header[at]))
        if grid.header[at] and telling and (text == text[first_rows][rows]).all():
            draft.fields[grid.header[at]] = list(text[first_rows])
    return draft


def _refuse_split_samples(file: str, samples: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Two spellings of one ID that share no feature are one sample, with its lines parted between them."""
    folded = np.array([normalize("NFKC", name).casefold().rstrip(".") for name in samples])
    for name in repeated(folded.tolist()):
        spellings = np.flatnonzero(folded == name)
        if not repeated(columns[np.isin(rows, spellings)].tolist()):
            raise InputError(
                f"{file} seems to spell one sample in several ways: {examples(samples[spellings])}. Use one "
                "spelling or, if they are different samples, IDs that differ by more."
            )
