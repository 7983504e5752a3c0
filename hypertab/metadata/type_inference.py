"""Whether a column holds numbers or categories, and what each of its cells means."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hypertab.metadata.column import Column
from hypertab.metadata.kinds import Declared
from hypertab.metadata.quantities import (
    NO_NUMBER,
    Quantity,
    missing_codes,
    read_quantity,
    with_decimal_points,
)
from hypertab.metadata.spellings import is_missing, usual_spellings
from hypertab.wording import count, examples, number_text, quoted

# With fewer different numbers than this, a word among them is one more class.
_MEASURED_VALUES = 8
_MOST_STRAY_WORDS = 0.1
_MOST_KINDS_OF_WORD = 3
_PLAINLY_MISSING = ("", "na", "n/a", "nan")
_UNDECLARED = Declared()


def type_column(values: pd.Series, declared: Declared = _UNDECLARED) -> Column:
    name = str(values.name)
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    cells = distinct.tolist()
    if is_numeric_dtype(values) and not is_bool_dtype(values):
        texts = ["" if pd.isna(cell) else number_text(cell) for cell in cells]
    else:
        texts = ["" if pd.isna(cell) else " ".join(str(cell).split()) for cell in cells]
    if declared.kind == "text":
        return Column(name, np.array(texts, dtype=object)[codes], stated="text")
    if declared.kind != "category" and any("," in text for text in texts):
        # A file's reader has settled these already; a data frame has had no reader.
        texts = with_decimal_points(texts)

    sizes: Counter[str] = Counter()
    for text, size in zip(texts, np.bincount(codes).tolist(), strict=True):
        sizes[text] += size
    blanks = [text for text in sizes if is_missing(text, declared.missing)]
    filled = {text: sizes[text] for text in sorted(sizes.keys() - set(blanks))}
    quantities = {} if declared.kind == "category" else _quantities(filled, declared.kind == "number")
    numbers, notes, doubt = None, list[str](), ""
    if quantities or declared.kind == "number":
        blanks += [text for text in filled if text.casefold() in NO_NUMBER]
        filled = {text: size for text, size in filled.items() if text.casefold() not in NO_NUMBER}
        number_of, notes = _numbers(name, quantities, filled)
        doubt = _doubt(name, quantities, filled, declared.kind == "number")
        numbers = np.array([number_of.get(text, np.nan) for text in texts])[codes]
    spelled = usual_spellings(filled)
    blanks += [text for text, usual in spelled.items() if not usual]
    if words := sorted(text for text in blanks if text.casefold() not in _PLAINLY_MISSING):
        notes.insert(0, f"In {name}, {examples(words, 5)} counts as missing ({_samples(words, sizes)}).")
    if numbers is None:
        notes += _joined(name, spelled)
    labels = np.array([spelled.get(text, "") for text in texts], dtype=object)[codes]
    return Column(name, labels, numbers, declared.kind, tuple(notes), doubt)


def _quantities(sizes: Mapping[str, int], stated: bool) -> dict[str, Quantity]:
    """The cells that hold a number; none, unless the column as a whole is one of numbers."""
    found = {text: quantity for text in sizes if (quantity := read_quantity(text))}
    if stated or not found:
        return found
    measured = len(found) >= _MEASURED_VALUES
    words = [text for text in sizes if text not in found]
    if not measured:
        # Beside doses of 5 and 10, None is a class; beside a few numbers, <5 and >5 are too.
        plain = not words and not any(quantity.bounded for quantity in found.values())
        dashes = all(text in ("-", "--", ".") for text in words) and len(found) > 1
        if not (plain or (words and dashes)):
            return {}
    stray = sum(sizes[text] for text in words if text.casefold() not in NO_NUMBER)
    numeric = sum(sizes[text] for text in found)
    # A few words, often used, stand for numbers ("undetectable"); many different ones are names.
    if stray > numeric or (
        stray > _MOST_STRAY_WORDS * (stray + numeric) and len(words) > _MOST_KINDS_OF_WORD
    ):
        return {}
    with_unit = [text for text, quantity in found.items() if quantity.unit]
    # 12a and 12b are codes, where 3 months and 2 years are measurements.
    codes = len({found[text].unit for text in with_unit}) > 1 and (
        not measured or not all(" " in text or len(found[text].unit) > 1 for text in with_unit)
    )
    return {} if codes else found


def _numbers(
    name: str, quantities: Mapping[str, Quantity], sizes: Mapping[str, int]
) -> tuple[dict[str, float], list[str]]:
    numbers = {text: quantity.number for text, quantity in quantities.items()}
    distinct = np.unique(list(numbers.values()))
    codes = missing_codes(distinct[~np.isnan(distinct)])
    notes = []
    if coded := [text for text, number in numbers.items() if number in codes]:
        notes.append(
            f"In {name}, {examples(coded)} lies far from all other values and is taken as a code for "
            f"missing ({_samples(coded, sizes)})."
        )
    if words := [text for text in sizes if text not in quantities]:
        notes.append(
            f"{name} holds numbers, so {examples(words, 5)} counts as missing ({_samples(words, sizes)})."
        )
    if bounded := [text for text, quantity in quantities.items() if quantity.bounded]:
        limits = ", ".join(f"{quoted(text)} as {number_text(numbers[text])}" for text in bounded[:5])
        notes.append(f"In {name}, a limit stands for the value: {limits} ({_samples(bounded, sizes)}).")
    if example := next((text for text, quantity in quantities.items() if quantity.unit), None):
        notes.append(f"In {name}, {quoted(example)} and its like are read without the unit.")
    return {text: number for text, number in numbers.items() if number not in codes}, notes


def _doubt(name: str, quantities: Mapping[str, Quantity], sizes: Mapping[str, int], stated: bool) -> str:
    if marked := [text for text, quantity in quantities.items() if np.isnan(quantity.number)]:
        return (
            f"{name} has numbers such as {marked[0]}, where the comma may separate thousands or decimals. "
            "Save it without thousands separators and with decimal points, or as an Excel workbook."
        )
    units = {quantity.unit: text for text, quantity in quantities.items() if quantity.unit}
    if len(units) > 1:
        return f"{name} mixes units, as in {examples(units.values())}. Write all of its values in one unit."
    words = [text for text in sizes if text not in quantities]
    if not stated and sum(sizes[text] for text in words) > _MOST_STRAY_WORDS * sum(sizes.values()):
        return (
            f"{name} mixes numbers with {examples(words)} ({_samples(words, sizes)}). Write a number for "
            "those, such as <5, or else set the column's type to number (--column-type) to set them aside."
        )
    return ""


def _joined(name: str, spelled: Mapping[str, str]) -> list[str]:
    others = defaultdict(list)
    for text, usual in spelled.items():
        if usual and text != usual:
            others[usual].append(text)
    joins = [f"{examples(texts, 4)} as {quoted(usual)}" for usual, texts in others.items()]
    more = f"; and {len(joins) - 4} more" if len(joins) > 4 else ""
    return [f"In {name}, spellings were joined: {'; '.join(joins[:4])}{more}."] if joins else []


def _samples(texts: list[str], sizes: Mapping[str, int]) -> str:
    return count(sum(sizes[text] for text in texts), "sample")
