"""Numbers as they stand in metadata: with a unit, a bound or thousands marks, or as a code for "missing"."""

import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

# Missing only among numbers: among words, each can name a class.
NO_NUMBER = frozenset(("none", "-", "--", ".", "nd", "n.d.", "#div/0!", "#value!", "inf", "-inf"))

_GAP = "[ \u00a0\u202f\u2009'’]"
_QUANTITY = re.compile(
    r"(?P<bound>[<>]=?|[≤≥~])? ?"
    rf"(?P<digits>[+\-−]?(?:[1-9]\d{{0,2}}(?:(?:[.,]|{_GAP})\d{{3}})+(?:[.,]\d+)?|\d*[.,]?\d+|\d+\.)"
    r"(?:[eE][+-]?\d{1,3})?)"
    r"(?P<unit>\+| ?[%°][CF]?| ?[^\W\d_]+\.?(?:/[^\W\d_]+\^?[23²³]?)*)?",
    re.UNICODE,
)
_EITHER_WAY = re.compile(r"[+\-−]?[1-9]\d{0,2}([.,])\d{3}")
_CODE = re.compile(r"-1|-9|-?(?:9{2,}|7{3,}|8{3,})(?:\.9+)?")


class Quantity(NamedTuple):
    number: float
    """NaN if a comma may mark either thousands or decimals."""
    side: int = 0
    """-1 for a value below `number`, as in <5, and 1 for one above it."""
    bounded: bool = False
    unit: str = ""


def read_quantity(text: str) -> Quantity | None:
    """For text that `with_decimal_points` has seen."""
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    digits, bound, unit = found["digits"], found["bound"] or "", (found["unit"] or "").strip(" .")
    try:
        number = np.nan if "," in digits else float(digits.replace("−", "-"))
    except ValueError:
        return None
    if np.isinf(number):
        return None
    if unit == "+":
        bound, unit = ">=", ""
    # "1 year" and "2 years" have one unit.
    unit = unit.casefold().removesuffix("s") if len(unit) > 2 else unit.casefold()
    return Quantity(number, {"<": -1, ">": 1}.get(bound, 0), bound not in ("", "~"), unit)


def with_decimal_points(cells: Sequence[str], decimal: str | None = None) -> list[str]:
    """One column's numbers with decimal points and no thousands marks.

    `decimal` is the mark that the rest of the file shows, if it does. A comma that nothing settles is left.
    """
    texts = set(cells) - {""}
    found = {text: match for text in texts if (match := _QUANTITY.fullmatch(text))}
    written = [match["digits"] for match in found.values()]
    if 2 * len(found) < len(texts) or all(digits.isdigit() for digits in written):
        return list(cells)
    open_marks = {match[1] for digits in written if (match := _EITHER_WAY.fullmatch(digits))}
    roles = {mark: _is_decimal(mark, written, decimal) for mark in open_marks}

    def plain(digits: str) -> str:
        either = _EITHER_WAY.fullmatch(digits)
        if either and roles[either[1]] is None:
            return digits
        mark = (either[1] if roles[either[1]] else "") if either else _own_decimal_mark(digits)
        whole, _, fraction = digits.rpartition(mark) if mark else (digits, "", "")
        return re.sub(f"[.,]|{_GAP}", "", whole) + (f".{fraction}" if mark else "")

    new = {text: text.replace(match["digits"], plain(match["digits"]), 1) for text, match in found.items()}
    return [new.get(cell, cell) for cell in cells]


def _own_decimal_mark(digits: str) -> str:
    """The last mark, unless it is repeated."""
    marks = re.findall("[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _is_decimal(mark: str, written: list[str], decimal: str | None) -> bool | None:
    """What the mark of 2,185 is: by the column's other marks, its whole numbers, and then the file."""
    sure = [digits for digits in written if not _EITHER_WAY.fullmatch(digits)]
    if shown := {_own_decimal_mark(digits) for digits in sure} - {""}:
        return mark in shown
    if any(mark in digits for digits in sure):
        return False
    whole = [int(digits) for digits in sure if digits.isdigit()]
    as_decimals = [
        abs(float(digits.replace(",", ".").replace("−", "-"))) for digits in written if mark in digits
    ]
    # Beside 804 and 379, it is two thousand and not two.
    far_above = sum(number >= max(100, 5 * median(as_decimals)) for number in whole)
    if far_above >= 2 and not mark == decimal == ".":
        return False
    if decimal:
        return mark == decimal
    return True if mark == "." or 0 < max(whole, default=0) <= min(99, 5 * max(as_decimals)) else None


def missing_codes(numbers: np.ndarray) -> list[float]:
    """Those of the distinct `numbers` that, like -999, have a code's digits and lie far from the rest."""
    ends = np.sort(numbers)
    coded = [end for end in {*ends[:3].tolist(), *ends[-3:].tolist()} if _CODE.fullmatch(f"{end:.10g}")]
    rest = numbers[~np.isin(numbers, coded)]
    if not coded or len(rest) < 2:
        return []
    low, high = rest.min(), rest.max()

    def is_far(code: float) -> bool:
        if code > 0:
            return code - high > 2 * (high - low)
        if code > -99:
            return low > 0 and len(rest) >= 8 and low - code > (high - low) / 2
        return low >= 0 or low - code > high - low

    return sorted(filter(is_far, coded))
