"""A pandas DataFrame, seen as the CSV file that it would make. Its numbers stay numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.io.cells.grid import Grid, stacked
from hypertab.io.cells.numerals import read_numbers
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import check_cells


class FrameGrid(Grid):
    """Only the columns that are not numeric are among its `cells`."""

    def __init__(self, name: str, frame: pd.DataFrame, indexed: bool) -> None:
        check_cells(name, *frame.shape)
        self.indexed, self.numbered = indexed, _is_numbered(frame)
        header = [title or "" for title in frame.index.names if indexed] + frame.columns.tolist()
        self.frame = frame.set_axis(range(frame.shape[1]), axis=1)
        if indexed:
            self.frame = self.frame.reset_index(names=[f"level {at}" for at in range(frame.index.nlevels)])
        self.numeric = np.array([dtype.kind in "iuf" for dtype in self.frame.dtypes])
        cells = stacked(_texts(column) for _, column in self.frame.iloc[:, ~self.numeric].items())
        header = [str(title).strip() for title in header]
        super().__init__(name, header, cells, range(1, len(frame) + 1), has_fractions=True)

    @cached_property
    def _parsed(self) -> Sequence[np.ndarray]:
        values = np.empty(self.frame.shape[::-1])
        values[self.numeric] = self.frame.iloc[:, self.numeric].to_numpy(float, na_value=np.nan).T
        texts = [part.reshape(-1, len(self.rows)) for part in read_numbers(self.cells, self.marks[0])]
        values[~self.numeric] = texts[0]
        gaps, words = ~np.isfinite(values), np.isinf(values)
        values[words], words[~self.numeric] = np.nan, texts[2]
        return values, gaps, words

    def column(self, index: int) -> list[str]:
        if index not in self._columns:
            self._columns[index] = _texts(self.frame.iloc[:, index])
        return self._columns[index]

    def row(self, index: int) -> list[str]:
        return _texts(self.frame.iloc[index])


def _texts(cells: pd.Series) -> list[str]:
    """pandas makes 7.0 of 7 where another value is missing."""
    ending = ".0" if cells.dtype.kind == "f" else ""
    return [text.strip().removesuffix(ending) for text in cells.astype(str).fillna("").tolist()]


def _is_numbered(frame: pd.DataFrame) -> bool:
    """Whether the index is pandas' own count of the rows, perhaps reordered."""
    index = frame.index
    return index.name is None and index.dtype.kind in "iu" and set(index) == set(range(len(index)))


def _holds_ids(frame: pd.DataFrame, chosen: str | None) -> bool:
    """Whether the index is left over from numbering the rows, and a column has the IDs."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return False
    numbered = _is_numbered(frame)
    for at, (title, dtype) in enumerate(zip(map(str, frame.columns), frame.dtypes, strict=True)):
        if title == chosen or names.key(title) in names.SAMPLE_ID | {"id"}:
            return True
        if numbered and (dtype.kind == "O" or names.suggests_ids(title)) and frame.iloc[:, at].is_unique:
            return True
    return False


def uses_index(frames: Sequence[pd.DataFrame], chosen: str | None, alone: bool) -> list[bool]:
    """Row numbers join frames only when no column could. A frame `alone` has nothing to join."""
    in_column = [_holds_ids(frame, chosen) for frame in frames]
    no_numbers = alone or any(in_column)
    return [not (own or (no_numbers and _is_numbered(f))) for f, own in zip(frames, in_column, strict=True)]
