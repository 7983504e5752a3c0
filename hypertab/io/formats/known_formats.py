"""The registry of formats. The first entry that recognises a file reads it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hypertab.io.cells import workbook
from hypertab.io.cells.delimited import read_delimited
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, Unusable
from hypertab.io.formats import (
    biom_table,
    humann,
    long_table,
    metaphlan,
    mothur,
    qiime2,
    r_objects,
    taxon_table,
)
from hypertab.io.formats.wide_table import read_wide

# The function is for a table that cannot be read until the options are known.
Table = Grid | Draft | Callable[[Hints], Draft]


class FileFormat(NamedTuple):
    """Known by a pattern that the first bytes match, once unpacked."""

    signature: bytes
    read: Callable[[str, bytes], Sequence[Table | Unusable]]


class GridFormat(NamedTuple):
    """Known by its cells, whether they are from text, a workbook or a DataFrame."""

    recognises: Callable[[Grid], object]
    read: Callable[[Grid, Hints], Draft]


def _no_table(signature: bytes, reason: str) -> FileFormat:
    return FileFormat(signature, lambda name, _: [Unusable(f"{name} {reason}")])


FORMATS = (
    FileFormat(rb"\x89HDF", biom_table.read_hdf5),
    FileFormat(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', biom_table.read_json),
    FileFormat(workbook.SIGNATURE, workbook.read_workbook),
    FileFormat(rb"PK\x03\x04", qiime2.read_archive),
    FileFormat(r_objects.SIGNATURE, r_objects.read_r_file),
    _no_table(rb">.*\r?\n[ACGTUN]{20}|@.*\r?\n[ACGTN]+\r?\n\+", "holds sequences, and not their abundances"),
    _no_table(rb"\(+[^\s,:]+:\d", "holds a tree, and not a table of abundances"),
    _no_table(
        rb"[CU]\t\S+\t[^\t\n]*\d\)?\t[\d|]+\t\S+:\d", "classifies single reads, and is no report (--report)"
    ),
    _no_table(
        rb"(?:RD[AB][23]\r?\n[AB]|A\r?\n[23]\r?\n\d{6}\r?)\n?", "was not saved in R's usual binary form"
    ),
    _no_table(rb"#Compressed Format", "is a compressed count table, which mothur's make.shared must convert"),
    GridFormat(mothur.shared_columns, mothur.read_shared),
    GridFormat(mothur.is_summary, mothur.read_summary),
    GridFormat(qiime2.is_barplot, qiime2.read_barplot),
    GridFormat(metaphlan.profile_column, metaphlan.read_profile),
    GridFormat(long_table.long_columns, long_table.read_long),
    GridFormat(humann.is_humann, humann.read_humann),
    GridFormat(taxon_table.is_taxon_table, taxon_table.read_taxon_table),
)


def read_file(name: str, data: bytes) -> Sequence[Table | Unusable]:
    known = (entry for entry in FORMATS if isinstance(entry, FileFormat) and re.match(entry.signature, data))
    return found.read(name, data) if (found := next(known, None)) else [read_delimited(name, data)]


def format_of(grid: Grid) -> GridFormat | None:
    return next((one for one in FORMATS if isinstance(one, GridFormat) and one.recognises(grid)), None)


def read_grid(grid: Grid, hints: Hints) -> Draft:
    draft = found.read(grid, hints) if (found := format_of(grid)) else read_wide(grid, hints)
    draft.sheet, draft.database = grid.sheet, metaphlan.database(grid)
    return draft
