"""A sheet of cells, each at hand both as the text that was written and as a number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from hypertab.io.cells.numerals import Marks, find_marks, read_numbers
from hypertab.metadata.quantities import with_decimal_points
from hypertab.wording import count, plain_name, quoted


def stacked(columns: Iterable[Iterable[str]]) -> pa.Array:
    return pa.array(list(chain.from_iterable(columns)), pa.string())


@dataclass(eq=False)
class Grid:
    name: str
    header: list[str]
    cells: pa.Array
    """Those below the header, column after column: a table may have too many columns to pay for each."""
    line_numbers: Sequence[int]
    delimiter: str = ""
    """Empty where the cells were never a text file."""
    comments: list[str] = field(default_factory=list)
    """With tabs between their cells."""
    notes: list[str] = field(default_factory=list)
    has_fractions: bool = False
    """Some cells were stored as fractional numbers, so their points are decimal."""
    short_rows: dict[int, int] = field(default_factory=dict)
    """How many cells each padded row had."""
    sheet: str | None = None
    _columns: dict[int, list[str]] = field(default_factory=dict)

    @property
    def rows(self) -> range:
        return range(len(self.line_numbers))

    @cached_property
    def keys(self) -> list[str]:
        return [plain_name(name) if len(name) < 40 else name for name in self.header]

    @cached_property
    def used_columns(self) -> list[int]:
        return [at for at, name in enumerate(self.header) if name or any(self.column(at))] or [0]

    @cached_property
    def marks(self) -> tuple[Marks, str | None]:
        # The first column is passed over, since IDs may look like anything.
        marks, decimal = find_marks(self.cells[len(self.rows) :], self.delimiter)
        return (Marks() if marks.doubtful else marks, ".") if self.has_fractions else (marks, decimal)

    @cached_property
    def _parsed(self) -> Sequence[np.ndarray]:
        """Values, gaps and words, each (columns, rows)."""
        return [part.reshape(len(self.header), -1) for part in read_numbers(self.cells, self.marks[0])]

    @property
    def values(self) -> np.ndarray:
        """(rows, columns), NaN where a cell holds no number."""
        return self._parsed[0].T

    @property
    def words(self) -> np.ndarray:
        """(rows, columns), true where a cell is neither a number nor missing."""
        return self._parsed[2].T

    @cached_property
    def numbers_in_rows(self) -> np.ndarray:
        gaps = self._parsed[1]
        return len(gaps) - gaps[self.numbers_in_columns < len(self.rows)].sum(axis=0)

    @cached_property
    def numbers_in_columns(self) -> np.ndarray:
        return len(self.rows) - _count(self._parsed[1])

    @cached_property
    def text_columns(self) -> np.ndarray:
        return _count(self._parsed[2]) > self.numbers_in_columns

    @cached_property
    def text_rows(self) -> np.ndarray:
        """Rows that hold words in the columns where other rows hold numbers."""
        counted = self.words.any(axis=0) & (self.numbers_in_columns > 0)
        counted[0] &= ~self.text_columns[0]
        return self.words[:, counted].sum(axis=1) > self.numbers_in_rows

    def column(self, index: int) -> list[str]:
        if index not in self._columns:
            self._columns[index] = _texts(self.cells.slice(index * len(self.rows), len(self.rows)))
        return self._columns[index]

    def row(self, index: int) -> list[str]:
        return _texts(self.cells[index :: len(self.rows)])

    def as_metadata(self, cells: list[str]) -> list[str]:
        """A row or column as written, but with decimal points and no thousands marks in its numbers."""
        return with_decimal_points(cells, self.marks[1])

    def rearranged(self, header: list[str], rows: Iterable[Sequence[str]], lines: Sequence[int]) -> "Grid":
        cells, notes = stacked(zip(*rows, strict=True)), list(self.notes)
        return Grid(self.name, header, cells, lines, self.delimiter, self.comments, notes, self.has_fractions)

    def find(self, *keys: str) -> int | None:
        """The first column with one of these folded names."""
        return next((self.keys.index(name) for name in keys if name in self.keys), None)

    def line(self, row: int) -> str:
        return f"{self.name}, {'line' if self.delimiter else 'row'} {self.line_numbers[row]}"

    def place(self, row: int, column: int) -> str:
        label = "" if column == 0 else f" ({quoted(self.column(0)[row])})"
        heading = quoted(self.header[column]) if self.header[column] else column + 1
        return f"{self.line(row)}{label}, column {heading}"

    def short_line(self, row: int, expected: int) -> str:
        return (
            f"{self.line(row)} has {count(self.short_rows[row], 'cell')} where {expected} are expected. The "
            "file may be cut short: export it again, or complete the line, with a cell for each column."
        )


def _count(flags: np.ndarray) -> np.ndarray:
    """Along each row. Counting bits is several times quicker than summing."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=int)


def _texts(cells: pa.Array) -> list[str]:
    return [cell.strip() for cell in cells.to_numpy(zero_copy_only=False)]
