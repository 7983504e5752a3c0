"""Files as researchers have them -> a Study."""

from hypertab.io.load import describe, load_study, read_table
from hypertab.io.merge import match_features
from hypertab.reading_options import ReadOptions, Units
from hypertab.study import Study

__all__ = ["ReadOptions", "Study", "Units", "describe", "load_study", "match_features", "read_table"]
