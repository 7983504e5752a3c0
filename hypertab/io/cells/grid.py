"""A sheet of cells, each at hand both as the text that was written and as a number."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hypertab.io.cells.numerals import HIDDEN, Style, find_decimal_mark, find_style, parse_numbers
from hypertab.io.infer.name_clues import key
from hypertab.metadata.quantities import with_decimal_points
from hypertab.wording import quoted


def split_cells(line: str, delimiter: str) -> list[str]:
    return [cell.replace(HIDDEN, delimiter).strip() for cell in line.split(delimiter)]


@dataclass(eq=False)
class Grid:
    name: str
    header: list[str]
    lines: list[str]
    """The rows below the header, unquoted, each with as many cells as the header."""
    line_numbers: list[int]
    delimiter: str
    comments: list[str] = field(default_factory=list)
    short_rows: dict[int, int] = field(default_factory=dict)
    """How many cells each padded row had."""
    notes: list[str] = field(default_factory=list)
    sheet: str | None = None
    has_fractions: bool = False
    """A workbook stored some cells as fractional numbers, so their points are decimal."""
    _columns: dict[int, list[str]] = field(default_factory=dict)

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) if len(name) < 40 else name for name in self.header]

    @cached_property
    def style(self) -> Style:
        style = find_style(self.lines, self.delimiter)
        return Style() if self.has_fractions and style.doubtful else style

    @cached_property
    def decimal_mark(self) -> str | None:
        """The one that the file shows beyond doubt."""
        return "." if self.has_fractions else find_decimal_mark(self.lines, self.delimiter)

    @cached_property
    def _parsed(self) -> tuple[np.ndarray, np.ndarray]:
        return parse_numbers(self.lines, len(self.header), self.delimiter, self.style)

    @property
    def values(self) -> np.ndarray:
        """(rows, columns), NaN where a cell holds no number."""
        return self._parsed[0]

    @property
    def words(self) -> np.ndarray:
        """(rows, columns), true where a cell is neither a number nor missing."""
        return self._parsed[1]

    @cached_property
    def _tallies(self) -> list[tuple[np.ndarray, np.ndarray]]:
        rows, columns = self.values.shape
        words = np.divmod(np.flatnonzero(self.words), columns)
        gaps = np.divmod(np.flatnonzero(np.isnan(self.values)), columns)
        return [
            (np.bincount(words[axis], minlength=size), other - np.bincount(gaps[axis], minlength=size))
            for axis, (size, other) in enumerate([(rows, columns), (columns, rows)])
        ]

    @cached_property
    def text_columns(self) -> np.ndarray:
        words, numbers = self._tallies[1]
        return words > numbers

    @cached_property
    def text_rows(self) -> np.ndarray:
        """Rows that hold words in the columns where other rows hold numbers."""
        words, numbers = self._tallies[0]
        never_numeric = self.text_columns & (self.numbers_in_columns == 0)
        never_numeric[0] |= self.text_columns[0]
        return words - self.words[:, never_numeric].sum(axis=1) > numbers

    @property
    def numbers_in_rows(self) -> np.ndarray:
        return self._tallies[0][1]

    @property
    def numbers_in_columns(self) -> np.ndarray:
        return self._tallies[1][1]

    def row(self, index: int) -> list[str]:
        return split_cells(self.lines[index], self.delimiter)

    def column(self, index: int) -> list[str]:
        if index not in self._columns:
            mark, from_end = self.delimiter, len(self.header) - index
            if index == 0:
                cells = [line[: line.find(mark)] for line in self.lines] if from_end > 1 else self.lines
            elif from_end == 1:
                cells = [line[line.rfind(mark) + 1 :] for line in self.lines]
            elif index < from_end:
                cells = [line.split(mark, index + 1)[index] for line in self.lines]
            else:
                cells = [line.rsplit(mark, from_end)[-from_end] for line in self.lines]
            self._columns[index] = [cell.replace(HIDDEN, mark).strip() for cell in cells]
        return self._columns[index]

    def find(self, *keys: str) -> int | None:
        """The first column with one of these folded names."""
        return next((self.keys.index(name) for name in keys if name in self.keys), None)

    def place(self, row: int, column: int) -> str:
        line = f"{'row' if self.sheet else 'line'} {self.line_numbers[row]}"
        label = "" if column == 0 else f" ({quoted(self.row(row)[0])})"
        heading = quoted(self.header[column]) if self.header[column] else column + 1
        return f"{self.name}, {line}{label}, column {heading}"


@dataclass(frozen=True)
class View:
    """A grid seen with its samples in rows. A field is a feature or an item of metadata."""

    grid: Grid
    transposed: bool = False

    @property
    def values(self) -> np.ndarray:
        return self.grid.values.T if self.transposed else self.grid.values

    @property
    def words(self) -> np.ndarray:
        return self.grid.words.T if self.transposed else self.grid.words

    @property
    def text_fields(self) -> np.ndarray:
        return self.grid.text_rows if self.transposed else self.grid.text_columns

    @property
    def numbers_in_fields(self) -> np.ndarray:
        return self.grid.numbers_in_rows if self.transposed else self.grid.numbers_in_columns

    def cell(self, record: int, field: int) -> tuple[int, int]:
        return (field, record) if self.transposed else (record, field)

    def written(self, field: int) -> list[str]:
        return self.grid.row(field) if self.transposed else self.grid.column(field)

    def text(self, field: int) -> list[str]:
        """A field as metadata: as written, but with decimal points and no thousands marks in numbers."""
        return with_decimal_points(self.written(field), self.grid.decimal_mark)
