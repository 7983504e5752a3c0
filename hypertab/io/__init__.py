"""Files and DataFrames as researchers have them -> a Study. Code outside this package imports from here."""

from hypertab.io.assemble.added_tables import AddedTableOffered as AddedTableOffered
from hypertab.io.assemble.added_tables import split_off_added as split_off_added
from hypertab.io.assemble.merging import OTU_NUMBER as OTU_NUMBER
from hypertab.io.assemble.merging import match_features as match_features
from hypertab.io.assemble.metadata_join import RepairOffered as RepairOffered
from hypertab.io.cells.grid import Grid as Grid
from hypertab.io.infer.file_roles import NoTable as NoTable
from hypertab.io.infer.file_roles import assign_roles as assign_roles
from hypertab.io.source import Source as Source
from hypertab.io.source import file_label as file_label
from hypertab.io.source import with_added_tables as with_added_tables
from hypertab.io.study_reader import AUTOMATIC as AUTOMATIC
from hypertab.io.study_reader import build_study as build_study
from hypertab.io.study_reader import describe as describe
from hypertab.io.study_reader import load_study as load_study
from hypertab.io.study_reader import read_table as read_table
from hypertab.io.study_reader import with_column_types as with_column_types
from hypertab.reading_options import ReadOptions as ReadOptions
from hypertab.reading_options import Units as Units
from hypertab.study import Study as Study
