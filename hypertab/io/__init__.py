"""Files as researchers have them -> a Study."""

from hypertab.io.assemble.merging import match_features
from hypertab.io.study_reader import describe, load_study, read_table
from hypertab.reading_options import ReadOptions, Units
from hypertab.study import Study

__all__ = ["ReadOptions", "Study", "Units", "describe", "load_study", "match_features", "read_table"]
