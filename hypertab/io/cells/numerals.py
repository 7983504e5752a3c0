"""The numbers in delimited lines, in the ways that people and spreadsheets write them."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Stands for the delimiter inside a quoted cell, so that lines can be split plainly.
HIDDEN = "\x1f"
MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "-", "?", ".", "nd", "<na>")
NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")

_MARKED = re.compile(r"[+-]?[0-9.,\s']*[0-9](?:[eE][+-]?[0-9]+)?%?")
_GROUP_GAP = "[ \u00a0\u202f\u2009'’]([0-9]{3})"
_CHUNK_CHARACTERS = 2**20
_MOST_THREADS = 4
_ENOUGH_EVIDENCE = 5


@dataclass(frozen=True)
class Style:
    thousands: str = ""
    decimal: str = "."
    doubtful: tuple[str, ...] = ()
    """Cells such as 1.234, which may hold thousands or decimals, where no other cell shows which."""

    def plain(self, text: str, comma: str = ",") -> str:
        if self.thousands:
            text = text.replace(comma if self.thousands == "," else ".", "")
        return text.replace(comma, ".") if self.decimal == "," else text


def find_style(lines: Sequence[str], delimiter: str) -> Style:
    point, point_cells = _role_of(".", lines, delimiter)
    comma, comma_cells = _role_of(",", lines, delimiter)
    if comma == "decimal":
        return Style("" if point == "decimal" else ".", ",")
    if comma == "thousands" or (comma == "either" and (point == "decimal" or delimiter == ",")):
        return Style(",")
    if point == "thousands":
        return Style(".", ",")
    if comma == "either":
        return _settle(",", comma_cells, lines, delimiter)
    if point == "either" and delimiter != ",":
        return _settle(".", point_cells, lines, delimiter)
    return Style()


def find_decimal_mark(lines: Sequence[str], delimiter: str) -> str | None:
    point, comma = (_role_of(mark, lines, delimiter)[0] for mark in ".,")
    if comma == "decimal" or point == "thousands":
        return ","
    if point == "decimal" or comma == "thousands" or delimiter == ",":
        return "."
    return "," if comma == "either" and delimiter == ";" else None


def _marked_cells(mark: str, lines: Sequence[str], delimiter: str) -> Iterator[str]:
    """Numbers that hold `mark`. The first column is passed over, since IDs may look like anything."""
    written = HIDDEN if mark == delimiter else mark
    pattern = re.compile(f"{re.escape(written)}[0-9][^{delimiter}]*")
    for line in (line for line in lines if written in line):
        for found in pattern.finditer(line, line.find(delimiter) + 1):
            cell = line[line.rfind(delimiter, 0, found.start()) + 1 : found.end()]
            cell = cell.replace(HIDDEN, delimiter).strip()
            if _MARKED.fullmatch(cell):
                yield cell


def _role_of(mark: str, lines: Sequence[str], delimiter: str) -> tuple[str, list[str]]:
    other = "," if mark == "." else "."
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+([{other}]\d+)?")
    role = "absent"
    doubtful: list[str] = []
    for cell in _marked_cells(mark, lines, delimiter):
        if found := grouped.fullmatch(cell):
            if found[1] or cell.count(mark) > 1:
                role = "thousands"
            elif len(doubtful) < 100:
                doubtful.append(cell)
        elif cell.count(mark) == 1:
            return "decimal", []
    return ("either" if role == "absent" and doubtful else role), doubtful


def _settle(mark: str, doubtful: list[str], lines: Sequence[str], delimiter: str) -> Style:
    """Every marked number has three digits after the mark, so the unmarked ones must decide."""
    whole = [
        cell
        for line in lines[:: len(lines) // 200 + 1]
        for cell in line.split(delimiter)[1:]
        if cell.isdigit() and cell.strip("0")
    ]
    if not whole or any(len(cell) > 3 for cell in whole):
        return Style(decimal=mark)
    if len(doubtful) >= _ENOUGH_EVIDENCE and len(whole) >= 2 * _ENOUGH_EVIDENCE:
        return Style(thousands=mark, doubtful=tuple(doubtful))
    return Style(decimal=mark, doubtful=tuple(doubtful))


def parse_numbers(
    lines: Sequence[str], width: int, delimiter: str, style: Style
) -> tuple[np.ndarray, np.ndarray]:
    """Two (lines, width) arrays: the values, NaN where a cell holds none, and whether a cell holds words.

    Data frame readers pay for every column, and these tables may have 200,000. So the cells are taken as
    one long column: NumPy finds them and passes over the zeros, and Arrow converts the rest.
    """
    values = np.zeros((len(lines), width))
    words = np.zeros(values.shape, dtype=bool)
    comma = HIDDEN if delimiter == "," else ","
    step = max(1, _CHUNK_CHARACTERS * len(lines) // max(1, sum(map(len, lines))))
    wordy = np.arange(width) == 0

    def parse(rows: slice) -> None:
        text = style.plain(delimiter.join(["", *lines[rows], ""]), comma)
        _parse_chunk(text.encode(), ord(delimiter), values[rows].ravel(), words[rows].ravel(), wordy)

    parse(slice(0, 1))
    chunks = [slice(start, start + step) for start in range(1, len(lines), step)]
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        list((pool.map if len(chunks) > _MOST_THREADS else map)(parse, chunks))
    return values, words


def _parse_chunk(
    raw: bytes, delimiter: int, values: np.ndarray, words: np.ndarray, wordy: np.ndarray
) -> None:
    """Fill `values` and `words`. `wordy` learns which columns need the slower, careful conversion."""
    positions, starts, ends = _cells_other_than_zero(raw, delimiter)

    def cells(chosen: np.ndarray) -> pa.Array:
        """Without a copy: the bytes between the chosen cells become null entries, at the even positions."""
        bounds = np.zeros(2 * len(chosen) + 1, np.int64)
        bounds[1::2], bounds[2::2] = starts[chosen], ends[chosen]
        valid = np.full(len(bounds) // 8 + 1, 0b10101010, np.uint8)
        return pa.Array.from_buffers(
            pa.large_string(), len(bounds) - 1, [*map(pa.py_buffer, (valid, bounds, raw))]
        )

    careful = np.tile(wordy, len(values) // len(wordy))[positions]
    quick, slow = np.flatnonzero(~careful), np.flatnonzero(careful)
    try:
        numbers = np.frombuffer(pc.cast(cells(quick), pa.float64()).buffers()[1])[1 : 2 * len(quick) : 2]
        values[positions[quick]] = numbers
        slow = np.sort(np.concatenate([slow, quick[~np.isfinite(numbers)]]))
    except pa.ArrowInvalid:
        slow = np.arange(len(positions))
    if len(slow):
        at = positions[slow]
        values[at], words[at] = _convert_carefully(cells(slow).drop_null())
        wordy[at[np.isnan(values[at])] % len(wordy)] = True


def _cells_other_than_zero(raw: bytes, delimiter: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their positions among all cells, their starts and their ends. Every cell lies between delimiters."""
    chars = np.frombuffer(raw, np.uint8)
    zero = max(b"0", b"0.0", key=lambda text: raw.count(b"%c%s%c" % (delimiter, text, delimiter), 0, 4096))
    size = len(zero) + 1
    edge = chars == delimiter
    opens_zero = np.zeros(len(chars), dtype=bool)
    found = opens_zero[:-size]
    np.logical_and(edge[:-size], edge[size:], out=found)
    if found.any():
        for offset, char in enumerate(zero, 1):
            found &= chars[offset : offset - size] == char
    # Without the delimiters between two zeros, each span is one cell or a run of zeros of known length.
    edge[size:] &= ~(found & opens_zero[size:])
    edges = np.flatnonzero(edge)
    is_run = opens_zero[edges[:-1]]
    cells_so_far = np.cumsum(is_run * (np.diff(edges) // size - 1) + 1)
    spans = np.flatnonzero(~is_run)
    return cells_so_far[spans] - 1, edges[spans] + 1, edges[spans + 1]


def _convert_carefully(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(pc.ascii_lower(cells), pa.array(MISSING, pa.large_string()))
    numbers = np.full(len(cells), np.nan)
    begins_as_one = pc.match_substring_regex(cells, "^[-+.0-9]").to_numpy(zero_copy_only=False)
    cells = pc.replace_substring_regex(pc.utf8_rtrim(cells.filter(begins_as_one), "% "), _GROUP_GAP, r"\1")
    is_number = pc.match_substring_regex(cells, f"^{NUMBER.pattern}$")
    numbers[begins_as_one] = pc.cast(pc.if_else(is_number, cells, "nan"), pa.float64()).to_numpy()
    finite = np.isfinite(numbers)
    return np.where(finite, numbers, np.nan), ~finite & ~missing.to_numpy(zero_copy_only=False)
