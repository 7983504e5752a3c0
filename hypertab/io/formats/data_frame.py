"""A pandas DataFrame, seen as the CSV file that it would make. Its numbers stay numbers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, stacked
from hypertab.io.cells.numerals import read_numbers
from hypertab.io.draft import repeated
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import check_cells


class FrameGrid(Grid):
    """Only its index and the columns that are not numeric are among its `cells`."""

    def __init__(self, name: str, frame: pd.DataFrame, indexed: bool, samples_in_rows: bool = True) -> None:
        if frame.empty:
            raise InputError(f"There are no rows or no columns in {name}. Give it a row for each sample.")
        check_cells(name, *frame.shape)
        self.frame, self.indexed, self.numbered = frame, indexed, _is_numbered(frame)
        self.samples_in_rows = samples_in_rows
        titles = [title or "" for title in frame.index.names if indexed]
        header = [str(title).strip() for title in titles + frame.columns.tolist()]
        self.numeric = np.array([False] * len(titles) + [dtype.kind in "iuf" for dtype in frame.dtypes])
        self.levels, self._columns = len(titles), {}
        cells = stacked(map(self.column, np.flatnonzero(~self.numeric).tolist()))
        super().__init__(name, header, cells, range(1, len(frame) + 1), has_fractions=True)

    @cached_property
    def _parsed(self) -> Sequence[np.ndarray]:
        values, numeric = np.empty((len(self.header), len(self.rows))), self.numeric[self.levels :]
        numbers = self.frame if numeric.all() else self.frame.iloc[:, numeric]
        texts = [part.reshape(-1, len(self.rows)) for part in read_numbers(self.cells, self.marks[0])]
        values[self.numeric], values[~self.numeric] = numbers.to_numpy(float, na_value=np.nan).T, texts[0]
        gaps, words = ~np.isfinite(values), np.isinf(values)
        values[words], words[~self.numeric] = np.nan, texts[2]
        return values, gaps, words

    def column(self, index: int) -> list[str]:
        if index not in self._columns:
            at = index - self.levels
            cells = self.frame.index.get_level_values(index) if at < 0 else self.frame.iloc[:, at]
            self._columns[index] = _texts(cells)
        return self._columns[index]

    def row(self, index: int) -> list[str]:
        return [self.column(at)[index] for at in range(self.levels)] + _texts(self.frame.iloc[index])


def _texts(cells: pd.Series | pd.Index) -> list[str]:
    """pandas makes 7.0 of 7 where another value is missing."""
    ending = ".0" if cells.dtype.kind == "f" else ""
    return [text.strip().removesuffix(ending) for text in cells.astype(str).fillna("").tolist()]


def _is_numbered(frame: pd.DataFrame) -> bool:
    """Whether the index is pandas' own count of the rows, perhaps reordered."""
    index = frame.index
    return index.name is None and index.dtype.kind in "iu" and set(index) == set(range(len(index)))


def _holds_ids(frame: pd.DataFrame, chosen: str | None, shared: set[str]) -> bool:
    """Whether the index is left over from numbering the rows, and a column has the IDs."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        return False
    titles = list(map(str, frame.columns))
    if chosen in titles or not (names.SAMPLE_ID | {"id"}).isdisjoint(map(names.key, titles)):
        return True
    likely = [
        dtype.kind == "O" or names.suggests_ids(title) or (title in shared and dtype.kind != "f")
        for title, dtype in zip(titles, frame.dtypes, strict=True)
    ]
    return _is_numbered(frame) and any(column.is_unique for _, column in frame.iloc[:, likely].items())


def frame_grids(frames: dict[str, pd.DataFrame], chosen: str | None, alone: bool) -> dict[str, FrameGrid]:
    """Row numbers join frames only where no column could. A frame `alone` has nothing to join."""
    shared = set(repeated([str(title) for frame in frames.values() for title in frame.columns.tolist()]))
    unindexed = {name for name, frame in frames.items() if _holds_ids(frame, chosen, shared)}
    if alone or unindexed:
        unindexed |= {name for name, frame in frames.items() if _is_numbered(frame)}
    return {name: FrameGrid(name, frame, name not in unindexed) for name, frame in frames.items()}
