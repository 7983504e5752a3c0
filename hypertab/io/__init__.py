"""Files and DataFrames as researchers have them -> a Study. Code outside this package imports from here."""

from hypertab.io.assemble.merging import OTU_NUMBER, match_features
from hypertab.io.assemble.metadata_join import RepairOffered
from hypertab.io.cells.grid import Grid
from hypertab.io.infer.file_roles import NoTable, assign_roles
from hypertab.io.source import Source
from hypertab.io.study_reader import (
    AUTOMATIC,
    build_study,
    describe,
    load_study,
    read_table,
    with_column_types,
)
from hypertab.reading_options import ReadOptions, Units
from hypertab.study import Study

__all__ = [
    "AUTOMATIC",
    "OTU_NUMBER",
    "Grid",
    "NoTable",
    "ReadOptions",
    "RepairOffered",
    "Source",
    "Study",
    "Units",
    "assign_roles",
    "build_study",
    "describe",
    "load_study",
    "match_features",
    "read_table",
    "with_column_types",
]
