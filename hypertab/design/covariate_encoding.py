"""Metadata columns as numbers that a model can read."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from hypertab.design.name_hints import name_hint
from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.wording import count, examples

MAX_LEVELS = 30
# For each column, its categories, or None for a number.
Encoding = Mapping[str, list[str] | None]


def is_measured(column: Column) -> bool:
    """Whether a column's numbers are amounts, and do not merely number the batches or cages."""
    if column.numbers is None or column.stated == "number":
        return column.numbers is not None
    numbering = name_hint(column.name) in ("batch", "site", "subject") and len(column.levels) <= MAX_LEVELS
    return not numbering or bool((column.numbers % 1 > 0).any())


def is_usable(column: Column) -> bool:
    """Whether a column varies, and is a number or a few categories and not an ID or free text."""
    levels = len(column.levels) + (not column.known.all())
    return levels > 1 and (is_measured(column) or levels <= min(MAX_LEVELS, len(column.labels) / 2))


def plan_encoding(columns: Mapping[str, Column], names: Iterable[str]) -> Encoding:
    """List the categories. One that no training sample has is constant there, so nothing is learned here."""
    encoding: dict[str, list[str] | None] = {}
    for column in (columns[name] for name in names):
        if not is_usable(column):
            raise InputError(
                f"{column.name} cannot be a covariate: it has {count(len(column.levels), 'different value')} "
                f"among {len(column.labels)} samples. Choose a number, or a column with a few categories."
            )
        if is_measured(column):
            column.sure_numbers()
        encoding[column.name] = None if is_measured(column) else sorted(column.levels)
    return encoding


def encode(columns: Mapping[str, Column], encoding: Encoding, index: pd.Index) -> pd.DataFrame:
    """One column for each number, NaN where it is missing, and one of 0 and 1 for each category."""
    if absent := [name for name in encoding if name not in columns]:
        raise InputError(
            f"The model also needs {examples(absent)} for each sample. Add a metadata file with it."
        )
    encoded = {}
    for name, levels in encoding.items():
        column = columns[name]
        if levels is None:
            encoded[f"{name} (covariate)"] = column.sure_numbers()
            continue
        codes = column.codes_among(levels)
        encoded |= {f"{name} = {level} (covariate)": codes == code for code, level in enumerate(levels)}
    return pd.DataFrame(encoded, index=index, dtype=np.float32)
