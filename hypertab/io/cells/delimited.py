"""Delimited text as people save it -> a Grid: the separator, the quoting and the header line."""

import re
import unicodedata
from collections import Counter
from io import BytesIO
from itertools import islice
from statistics import median_high

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, split_cells
from hypertab.io.cells.numerals import HIDDEN, NUMBER
from hypertab.io.infer.name_clues import FEATURE_ID, is_id_heading, key
from hypertab.io.size_limits import MAX_LINES, check_cells
from hypertab.wording import count, quoted

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_PROBE_LINES = 60
_PROBE_CHARACTERS = 2**18
_LONGEST_CELL_LINES = 50
_INVISIBLE = re.compile("[\x00\ufeff\u200b]")


def read_delimited(name: str, data: bytes) -> Grid:
    lines = _decode_lines(name, data)
    delimiter = _find_delimiter(lines)
    check_cells(name, 1, max(line.count(delimiter) for line in [*lines[:3], ""]))
    _unquote(lines, delimiter)
    if delimiter == " ":
        lines = [
            " ".join(filter(None, line.split(" "))) if "  " in line else line.strip(" ") for line in lines
        ]
    return build_grid(name, lines, delimiter, complete=data.endswith((b"\n", b"\r", b"\0")))


def _decode_lines(name: str, data: bytes) -> list[str]:
    if not data.isascii() or b"\0" in data:
        from charset_normalizer import from_bytes

        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
        # Text that is valid UTF-8 is UTF-8, however odd its words look.
        best = min(matches, key=lambda match: match.encoding != "utf_8" or b"\0" in data, default=None)
        text = "" if best is None else str(best)
        if best is None or re.search("[\x01-\x08]|\0\0\0", text[:4096]):
            raise InputError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a BIOM, QIIME 2 or Excel file. "
                "Export the table as CSV (UTF-8); from R, use write.csv."
            )
        data = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = [line.decode().removesuffix("\n") for line in islice(BytesIO(data), MAX_LINES + 1)]
    check_cells(name, len(lines), 1)
    return lines


def _probe(lines: list[str]) -> list[str]:
    """The first lines: enough to get past any titles, but few of a very wide table."""
    probe, long_lines = [], 0
    for line in islice(lines, _PROBE_LINES):
        probe.append(line)
        long_lines += len(line) > 2000
        if long_lines >= 12 or (long_lines >= 4 and len(line) > _PROBE_CHARACTERS // 12):
            break
    return probe


def _find_delimiter(lines: list[str]) -> str:
    probe = [re.sub(r'"[^"]*"', "q", line[:_PROBE_CHARACTERS]).strip(" ") for line in _probe(lines)]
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


def _unquote(lines: list[str], delimiter: str) -> None:
    """Remove the quotes around cells, in place."""
    step = 1 + _PROBE_CHARACTERS * len(lines) // max(1, sum(map(len, lines)))
    for start in range(0, len(lines), step):
        block = lines[start : start + step]
        if not any('"' in line for line in block):
            continue
        parts = "\n".join(["", *block, ""]).split('"')
        edges, inside = (delimiter, "\n"), '"'.join(parts[1::2])
        regular = all(part.startswith(edges) and part.endswith(edges) for part in set(parts[::2]))
        if not regular or len(parts) % 2 == 0 or "\n" in inside or delimiter == " ":
            _unquote_carefully(lines, range(start, start + len(block)), delimiter)
            continue
        if delimiter in inside:
            parts[1::2] = inside.replace(delimiter, HIDDEN).split('"')
        lines[start : start + step] = "".join(parts).split("\n")[1:-1]


def _unquote_carefully(lines: list[str], positions: range, delimiter: str) -> None:
    """Allows doubled quotes and line breaks in a cell. A quote that opens or closes no cell is text."""
    mark = re.escape(delimiter)
    opening = f'"(?:(?<![^{mark}]")|(?<={mark} "))'
    whole = re.compile(f'{opening}((?:[^"]++|"")*+)"(?= *(?:{mark}|$))')
    unclosed = re.compile(f'{opening}(?:[^"]++|"")*+$')
    for index in positions:
        line = lines[index]
        if '"' not in line:
            continue
        parts, last = whole.split(line), index
        while unclosed.search(parts[-1]) and last + 1 < min(len(lines), index + _LONGEST_CELL_LINES):
            last += 1
            parts = whole.split(" ".join(lines[index : last + 1]))
        if '"' in parts[-1] and last > index:
            parts, last = whole.split(line), index
        blank = HIDDEN if delimiter == " " else ""
        parts[1::2] = [cell.replace('""', '"').replace(delimiter, HIDDEN) or blank for cell in parts[1::2]]
        lines[index : last + 1] = ["".join(parts)] + [""] * (last - index)


def build_grid(name: str, lines: list[str], delimiter: str, complete: bool = True) -> Grid:
    """Find the header among unquoted lines, and square the rows below it."""
    filler = f"{delimiter} \t\u00a0{HIDDEN}"
    content = re.compile(f"[^{re.escape(filler)}]")
    used = [index for index, line in enumerate(lines) if line[:1] not in filler or content.search(line)]
    if not used:
        raise InputError(f"{name} is empty. Export it again, and check that it holds the table.")
    if lines[used[0]].lstrip().startswith(("<!DOCTYPE", "<!doctype", "<html", "version https://git-lfs")):
        raise InputError(f"{name} is a web page or a link and not the data. Download the file itself.")
    probe = [split_cells(line, delimiter) for line in _probe([lines[index] for index in used[:_PROBE_LINES]])]
    top = _find_header(probe, used)
    header = probe[top]
    comments = [lines[index] for index in used[:top]]
    body = used[top + 1 :]
    marked = [index for index in body if lines[index][0] in "# `"]
    if remarks := {index for index in marked if _is_comment(split_cells(lines[index], delimiter))}:
        comments += [lines[index] for index in sorted(remarks)]
        body = [index for index in body if index not in remarks]
    titles = [row for row in probe[:top] if not row[0].startswith(("#", "sep="))]
    while complete and len(header) > 2 and len(body) > 1:
        cells = split_cells(lines[body[-1]], delimiter)
        if _extent(cells) > 1 or not (" " in cells[0] or body[-1] > body[-2] + 1):
            break
        titles.append(cells)
        body.pop()
    if not body:
        raise InputError(f"{name} has a header but no rows of data. Export it again, with its rows.")

    rows = [lines[index] for index in body]
    widths = _widths(rows, delimiter)
    check_cells(name, len(rows), max(widths))
    if _lacks_corner(header, [split_cells(row, delimiter) for row in _probe(rows)]):
        header = ["", *header]
    width = _extent(header)
    short_rows = {}
    if set(widths) != {width}:
        longer = (row for row, held in zip(rows, widths, strict=True) if held > width)
        width = max([width, *(row.rstrip(filler).count(delimiter) + 1 for row in longer)])
        check_cells(name, len(rows), width)
        for position, held in enumerate(widths):
            if held < width:
                short_rows[position] = held
                rows[position] += delimiter * (width - held)
            elif held > width:
                rows[position] = rows[position].rsplit(delimiter, held - width)[0]
    header = (header + [""] * width)[:width]
    grid = Grid(name, header, rows, [index + 1 for index in body], delimiter, comments, short_rows)
    if titles:
        first = next(cell for cell in titles[0] if cell)
        grid.notes.append(
            f"Skipped {count(len(titles), 'line')} outside the table in {name}: {quoted(first)}."
        )
    return grid


def _widths(rows: list[str], delimiter: str) -> list[int]:
    if len(rows[0]) < 4000:
        return [row.count(delimiter) + 1 for row in rows]
    # On long lines NumPy counts several times faster.
    return [
        int(np.count_nonzero(np.frombuffer(row.encode(), np.uint8) == ord(delimiter))) + 1 for row in rows
    ]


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
    for later in range(index + 1, min(index + 8, len(rows) - 1)):
        after_gap = positions[later] > positions[later - 1] + 1
        row = rows[later]
        if (row[0] and is_id_heading(row[0])) or (after_gap and _filled(row) > 2):
            return True
    return False


def _lacks_corner(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table leaves out the first cell of the header. A spreadsheet then pads it at the end."""
    named = _extent(header)
    longer = [row for row in rows if _extent(row) == named + 1]
    if not header[0] or not longer or any(len(row) <= named for row in rows[:-1]):
        return False
    padded = len(header) > named
    if padded and (is_id_heading(header[0]) or 2 * len(longer) <= len(rows)):
        return False
    return not (key(header[0]) in FEATURE_ID and _numbers(longer[0][:2]))
