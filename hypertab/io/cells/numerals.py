"""The numbers in cells of text, in the ways that people and spreadsheets write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "none", "-", "?", ".", "nd", "<na>")
NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")

_GAP = "[ \u00a0\u202f\u2009'’]"
# A number, perhaps with gaps between its groups of digits, or a per cent sign.
_SPELLED = "^" + NUMBER.pattern.replace("[0-9]", f"(?:[0-9]|{_GAP}[0-9]{{3}})") + "[% ]*$"


class Marks(NamedTuple):
    """What points and commas mean in a file's numbers."""

    thousands: str = ""
    decimal: str = "."
    doubtful: tuple[str, ...] = ()
    """Cells such as 1.234, which could be read the other way."""


def _chunks(cells: pa.Array) -> Iterator[slice]:
    """The first is small: the IDs are there, and it often settles the marks."""
    return starmap(slice, pairwise([0, *range(2**11, len(cells), 2**16), len(cells)]))


def _characters(cells: pa.Array) -> bytes:
    _, offsets, data = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return data[start:end].to_pybytes()


def find_marks(cells: pa.Array, delimiter: str) -> tuple[Marks, str | None]:
    """The marks to read a table by, and the decimal mark if the file shows it beyond doubt."""
    (point, points), (comma, commas) = _role_of(".", cells), _role_of(",", cells)
    if comma == "decimal" or (point == "thousands" and comma != "thousands"):
        doubtful = () if delimiter == ";" or (point, comma) == ("thousands", "decimal") else points
        return Marks("" if point == "decimal" else ".", ",", doubtful), ","
    if point == "decimal" or comma == "thousands" or delimiter == ",":
        return Marks("," if comma else ""), "."
    if comma:
        return _weigh(",", commas, cells, usually_decimal=False), "," if delimiter == ";" else None
    # Most programs that write tabs or spaces write decimal points.
    return _weigh(".", points, cells, usually_decimal=delimiter not in (";", "")) if point else Marks(), None


def _role_of(mark: str, cells: pa.Array) -> tuple[str, tuple[str, ...]]:
    """One of "decimal", "thousands", "either" and "" (absent), and the cells that could be either."""
    marked = rf"^\s*[+-]?[0-9.,\s']*[{mark}][0-9]([0-9.,\s']*[0-9])?([eE][+-]?[0-9]+)?%?\s*$"
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+([{'.,'.replace(mark, '')}]\d+)?")
    role, doubtful = "", []
    for part in _chunks(cells):
        if mark.encode() not in _characters(chunk := cells[part]):
            continue
        for scalar in pc.unique(chunk.filter(pc.match_substring_regex(chunk, marked))):
            cell = scalar.as_py().strip()
            found = grouped.fullmatch(cell)
            if found and (found[1] or cell.count(mark) > 1):
                role = "thousands"
            elif found:
                doubtful.append(cell)
            elif cell.count(mark) == 1:
                return "decimal", ()
    return role or ("either" if doubtful else ""), tuple(doubtful)


def _weigh(mark: str, doubtful: tuple[str, ...], cells: pa.Array, usually_decimal: bool) -> Marks:
    """Every marked number has three digits after the mark, so the unmarked ones must decide."""
    some = pc.utf8_trim_whitespace(cells[:: len(cells) // 100_000 + 1])
    whole = pc.cast(some.filter(pc.match_substring_regex(some, "^[1-9][0-9]*$")), pa.float64()).to_numpy()
    enough = len(doubtful) >= 5
    if not len(whole) or whole.max() >= 1000 or (usually_decimal and enough and whole.max() < 100):
        return Marks(decimal=mark)
    # Decimals would be about as large as the whole numbers. Thousands, read as decimals, fall far below them.
    as_decimals = [abs(float(cell.replace(",", "."))) for cell in doubtful]
    far_below = len(whole) >= 10 and np.quantile(whole, 0.9) >= 5 * np.quantile(as_decimals, 0.9)
    return Marks(mark, doubtful=doubtful) if enough and far_below else Marks("", mark, doubtful)


def read_numbers(cells: pa.Array, marks: Marks) -> tuple[np.ndarray, ...]:
    """For each cell: its value or NaN, whether it holds no number, and whether it holds words."""
    values, gaps, words = np.empty(len(cells)), np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    for part in _chunks(cells):
        chunk = cells[part]
        if (mark := marks.thousands) and mark.encode() in _characters(chunk):
            # Only from groups of digits: the date 01.02.2024 is no number.
            grouped = pc.match_substring_regex(chunk, rf"^\s*[+-]?\d{{1,3}}([{mark}]\d\d)*[{mark}]\d{{3}}\b")
            chunk = pc.if_else(grouped, pc.replace_substring(chunk, mark, ""), chunk)
        chunk = pc.replace_substring(chunk, ",", ".") if marks.decimal == "," else chunk
        with suppress(pa.ArrowInvalid):
            pc.cast(chunk[:50], pa.float64())  # A cast that fails is slow, so a few cells go first.
            whole = _characters(chunk).isdigit()  # Counts convert twice as fast as fractions.
            values[part] = pc.cast(chunk, pa.uint32() if whole else pa.float64()).to_numpy()
            if whole or np.isfinite(values[part]).all():
                continue
        coded = pc.dictionary_encode(chunk)
        texts = pc.utf8_trim_whitespace(coded.dictionary)
        digits = pc.if_else(pc.match_substring_regex(texts, _SPELLED), texts, None)
        digits = pc.replace_substring_regex(digits, f"{_GAP}|%", "")
        numbers = pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)[coded.indices]
        missing = np.asarray(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)))[coded.indices]
        gaps[part] = ~np.isfinite(numbers)
        values[part], words[part] = np.where(gaps[part], np.nan, numbers), gaps[part] & ~missing
    return values, gaps, words
