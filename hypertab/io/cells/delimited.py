"""Delimited text as people save it -> a Grid: the separator, the quoting and the header line."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice, zip_longest
from statistics import median_high
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, stacked
from hypertab.io.cells.numerals import NUMBER
from hypertab.io.infer.name_clues import FEATURE_ID, is_id_heading, key
from hypertab.io.size_limits import MAX_LINES, check_cells
from hypertab.wording import count, quoted

_PROBE_LINES = 60
_LONGEST_CELL_LINES = 50
# Arrow is quick on each cell but pays for each column, so csv is quicker on fewer rows than this.
_ARROW_ROWS = 200
# A Kraken report has no header. Its lines are known by their shape, with or without the minimizers.
_REPORT_END = re.compile(r"\t(?:[URDKPCOFGS-]\d*|no rank)\t[\d.]+\t.*[^\W\d].*")
_REPORT_LINE = re.compile(r"[\d.,Ee+-]+(?:\t\d[\d.,Ee+ ]*\t\d[\d.,Ee+ ]*){1,2}" + _REPORT_END.pattern)
_MARKED = re.compile(r'[" ]*[#`]').match


def read_delimited(name: str, data: bytes) -> Grid:
    lines = _lines(name, data)
    delimiter = _find_delimiter(lines)
    check_cells(name, 1, max(line.count(delimiter) for line in lines[:3]))
    _tidy(lines, delimiter)
    return build_grid(name, lines, delimiter, complete=data.endswith((b"\n", b"\r", b"\0")))


def _lines(name: str, data: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    # Names and codes look like noise in any encoding, so no chunk is judged: the first that fits is taken.
    best = from_bytes(data, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    text = unicodedata.normalize("NFC", str(best).rstrip("\0"))
    # A stray NUL is harmless, and so is one beside every character (Latin-1 as UTF-16 with no mark).
    garbled = "\0" in text and re.search("\0.?\0", text) and re.search("[^\0]{2}", text)
    if best is None or garbled or re.search("[\x01-\x08\x0e-\x19]", text[:4096]):
        raise InputError(
            f"{name} is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark, nor a BIOM, "
            "QIIME 2 or Excel file. Export the table as CSV (UTF-8); from R, use write.csv."
        )
    for old, new in (("\0", ""), ("\ufeff", ""), ("\u200b", ""), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new) if old[0] in text else text
    lines = text.split("\n", MAX_LINES + 1)
    check_cells(name, len(lines) - 1, 1)
    return lines


def _probe(lines: Iterable[str]) -> list[str]:
    """The first lines: enough to get past any titles, but few of a very wide table."""
    probe = list(islice(lines, _PROBE_LINES))
    long = [at for at, line in enumerate(probe, 1) if len(line) > 2000]
    return probe[: long[11]] if len(long) > 11 else probe


def _find_delimiter(lines: list[str]) -> str:
    probe = [re.sub(r'"[^"]*"', "q", line).strip(" ") for line in _probe(lines)]
    probe = [line for line in probe if line]
    if probe and (stated := re.fullmatch(r"sep=([,;|\t])[,;\t]*", probe[0])):
        return stated[1]
    body = [line for line in probe if not line.startswith("#")] or probe

    def score(mark: str) -> tuple[int, int]:
        counts = Counter(line.count(mark) for line in probe if mark in line)
        return counts.total(), max(counts.values(), default=0)

    def numbers(mark: str) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for line in body[-3:] for cell in line.split(mark)[-20:])

    if 2 * sum("\t" in line for line in body) >= max(len(body), 1):
        return "\t"
    best = max(";", ",", key=score)
    if 2 * score(best)[0] < len(body):
        return "|" if score("|")[1] == len(probe) and numbers("|") > numbers(" ") else " "
    # Unquoted lineages put semicolons into a table that is separated by spaces.
    spaced = best == ";" and not any("; " in line or " ;" in line for line in body) and not numbers(best)
    return " " if spaced and score(" ")[1] >= len(body) - 1 and numbers(" ") else best


def as_line(cells: Iterable[str], delimiter: str) -> str:
    writer = csv.writer(SimpleNamespace(write=str), delimiter=delimiter, lineterminator="")
    return writer.writerow(cell.replace("\n", " ").replace("\r", "") for cell in cells)


def _split(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):  # A cell too long for csv shows that the quotes were not meant as such.
        if '"' in line:
            return next(csv.reader([line], delimiter=delimiter))
    return line.split(delimiter)


def _tidy(lines: list[str], delimiter: str) -> None:
    """In place, put each row on one line, with no spaces before a quote or lining up its columns."""
    spaced = any(f"{delimiter} " in line for line in _probe(lines))
    for at, line in enumerate(lines):
        unpaired = '"' in line and line.count('"') % 2 == 1
        if unpaired or (delimiter == " " and "  " in f" {line} ") or (spaced and '"' in line):
            ahead = (text.strip(" ") + "\n" for text in lines[at : at + _LONGEST_CELL_LINES])
            reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=unpaired)
            try:
                cells = next(reader)
                lines[at : at + reader.line_num] = [""] * reader.line_num
            except csv.Error:
                cells = line.split(delimiter)  # A quote that closes no cell is text.
            lines[at] = as_line(cells, delimiter)


def build_grid(name: str, lines: list[str], delimiter: str, complete: bool = True) -> Grid:
    """Find the header among lines of CSV, and square the rows below it."""

    @cache
    def cells_at(index: int) -> list[str]:
        return list(map(str.strip, _split(lines[index], delimiter)))

    content = re.compile(rf'[^{delimiter}\s"]|"{{3}}')
    used = [index for index, line in enumerate(lines) if line[1:2].isalnum() or content.search(line)]
    if not used:
        raise InputError(f"{name} is empty. Export it again, and check that it holds the table.")
    if lines[used[0]].lstrip().startswith(("<!DOCTYPE", "<!doctype", "<html", "version https://git-lfs")):
        raise InputError(f"{name} is a web page or a link and not the data. Download the file itself.")
    probe = [cells_at(index) for index in used[: len(_probe(lines[index] for index in used))]]
    reported = (at for at, row in enumerate(probe[:9]) if _REPORT_LINE.fullmatch("\t".join(row[:9]).strip()))
    top, start = _find_header(probe, used), next(reported, None)
    while start and _REPORT_END.search("\t".join(probe[start - 1][:9])):
        start -= 1  # a bad number does not make its line a header
    header, body = probe[top], used[top + 1 :]
    if start is not None and not any(_filled(row) >= 6 for row in probe[:start]):
        minimizers = ["minimizers", "distinct minimizers"] * (_extent(probe[start]) > 6)
        top, header = start, ["percent", "reads", "taxReads", *minimizers, "rank", "taxID", "name"]
        body = used[start:]
    remarks = {index for index in body if _MARKED(lines[index]) and _is_comment(cells_at(index))}
    comments = ["\t".join(cells_at(index)) for index in [*used[:top], *sorted(remarks)]]
    body = [index for index in body if index not in remarks]
    titles = [row for row in probe[:top] if not row[0].startswith(("#", "sep="))]
    while complete and len(header) > 2 and len(body) > 1:
        last = cells_at(body[-1])
        if _extent(last) > 1 or not (" " in last[0] or body[-1] > body[-2] + 1):
            break
        titles.append(cells_at(body.pop()))
    if not body:
        raise InputError(f"{name} has a header but no rows of data. Export it again, with its rows.")

    rows = [lines[index] for index in body]
    if _lacks_corner(header, [cells_at(index) for index in body[: len(_probe(rows))]]):
        header = ["", *header]
    width = _extent(header)
    cells, widths = _split_rows(name, rows, delimiter, width)
    beyond = np.flatnonzero(pc.utf8_length(pc.utf8_trim_whitespace(cells[width * len(rows) :])))
    width += int(beyond.max(initial=-1)) // len(rows) + 1
    header, numbers = (header + [""] * width)[:width], [index + 1 for index in body]
    grid = Grid(name, header, cells[: width * len(rows)], numbers, delimiter, comments)
    grid.short_rows = {row: held for row, held in enumerate(widths) if held < width}
    if titles:
        first = quoted(next(filter(None, titles[0]), ""))
        grid.notes.append(f"Skipped {count(len(titles), 'line')} outside the table in {name}: {first}.")
    return grid


def _split_rows(name: str, rows: list[str], delimiter: str, least: int) -> tuple[pa.Array, list[int]]:
    """The cells of at least `least` columns, column after column, and the rows' widths if they may differ."""
    width = max(least, len(_split(rows[0], delimiter)))
    check_cells(name, len(rows), width)
    # Arrow refuses rows of unequal length.
    with suppress(pa.ArrowInvalid):
        if len(rows) >= _ARROW_ROWS and len(cells := _by_arrow(rows, delimiter, width)) == len(rows) * width:
            return cells, []
    check_cells(name, len(rows), max(row.count(delimiter) for row in rows) + 1)
    split = [_split(row, delimiter) for row in rows]
    widths = list(map(len, split))
    split[0] += [""] * (least - widths[0])
    return stacked(zip_longest(*split, fillvalue="")), widths


def _by_arrow(rows: list[str], delimiter: str, width: int) -> pa.Array:
    from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

    types = dict.fromkeys(map(str, range(width)), pa.string())
    text = stacked((row, "\n") for row in rows).buffers()[2]
    # Arrow's reader aborts the process if memory runs out, so the room that it needs is asked for first.
    np.empty(2 * (text.size + 4 * width * len(rows)), np.uint8)
    table = read_csv(
        text,
        ReadOptions(use_threads=False, block_size=max(2**21, 2000 * width), column_names=list(types)),
        ParseOptions(delimiter=delimiter),
        ConvertOptions(check_utf8=False, column_types=types),
    )
    return pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((index + 1 for index in reversed(range(len(cells))) if cells[index]), 0)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _numbers(cells: list[str]) -> list[str]:
    return [cell for cell in cells[1:50] if NUMBER.fullmatch(cell.replace(",", "."))]


def _is_comment(cells: list[str]) -> bool:
    directive = cells[0].lower().startswith(("#q2:", "#sk:", "#sampleid", "# "))
    return directive or (_filled(cells) == 1 and cells[0].startswith(("#", "`")))


def _find_header(rows: list[list[str]], positions: list[int]) -> int:
    """The first row that is about as full as the rows of data."""
    data = [row for row in rows if not row[0].startswith("#") and _filled(row) > 1] or rows
    filled = median_high(_filled(row) for row in data[len(data) // 2 :])
    extent = median_high(_extent(row) for row in data[len(data) // 2 :])
    for index, row in enumerate(rows[:-1]):
        below = rows[index + 1]
        if row[0].startswith("#"):
            after = next((other for other in rows[index:] if not other[0].startswith("#")), below)
            prose = row[0].startswith("# ") and (is_id_heading(after[0]) or not _numbers(after))
            if _extent(row) >= max(extent, 2) and (is_id_heading(row[0]) or not prose):
                return index
        elif _filled(row) == 1 and row[0]:
            # R's header for a single column, or a title.
            below_is_data = _numbers(below) or any(later[1:2] == below[1:2] for later in rows[index + 2 :])
            if extent == 2 and below_is_data and not is_id_heading(below[0]) and " " not in row[0]:
                return index
        elif _is_detail(rows, index, positions):
            continue
        elif _filled(row) >= min(filled - 1, 0.75 * filled):
            return index
        elif _extent(row) == _filled(row) > 2 and len(set(_numbers(below))) < len(_numbers(below)):
            return index  # Too short, but what follows is data: the unnamed columns are reported later.
    return len(rows) - 1 if len(rows) < 3 else 0


def _is_detail(rows: list[list[str]], index: int, positions: list[int]) -> bool:
    """Whether a line is one of the "key, value" lines that exports put above the header."""
    first = rows[index][0]
    if first.endswith(":") or first.startswith("sep="):
        return True
    if _filled(rows[index]) != 2 or is_id_heading(first):
        return False
    below = range(index + 1, min(index + 8, len(rows) - 1))
    after_gap = any(positions[at] > positions[at - 1] + 1 and _filled(rows[at]) > 2 for at in below)
    return after_gap or any(rows[at][0] and is_id_heading(rows[at][0]) for at in below)


def _lacks_corner(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table leaves out the first cell of the header. A spreadsheet then pads it at the end."""
    named = _extent(header)
    longer = [row for row in rows if _extent(row) == named + 1]
    if not header[0] or not longer or any(len(row) <= named for row in rows[:-1]):
        return False
    if len(header) > named and (is_id_heading(header[0]) or 2 * len(longer) <= len(rows)):
        return False
    return not (key(header[0]) in FEATURE_ID and _numbers(longer[0][:2]))
