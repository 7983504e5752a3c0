"""The columns that could explain the outcome in the microbiome's place."""

from collections.abc import Mapping, Sequence

import numpy as np

from hypertab.design.associations import Association
from hypertab.design.cluster_evidence import Evidence
from hypertab.design.covariate_encoding import is_measured
from hypertab.design.name_hints import name_hint
from hypertab.design.outcome import Outcome
from hypertab.metadata.column import Column
from hypertab.metadata.spellings import comparable

_RANGES = {"age": (0, np.inf), "BMI": (8, 100), "read depth": (0, np.inf)}
_BATCH_P_VALUE = 0.01
_TELLING_CLASS_SIZE = 5
_ALIKE_P_VALUE, _ALIKE_EXCESS = 0.001, 0.2


def usual_confounders(
    columns: Mapping[str, Column], found: Sequence[Association], outcome: Outcome
) -> tuple[str, ...]:
    """What clearly precedes the outcome or is technical. Linked or not: that choice would use the labels."""
    usable = {each.column for each in found if not each.gives_away}
    return tuple(
        name
        for name, column in columns.items()
        if name in usable and _precedes(column) and _known_in_every_class(column, outcome)
    )


def _precedes(column: Column) -> bool:
    """The name suggests what it is, and the values must agree."""
    hint = name_hint(column.name)
    if hint in _RANGES:
        if column.numbers is None or column.doubt or not column.known.any():
            return False
        return bool(_RANGES[hint][0] <= np.nanmedian(column.numbers) <= _RANGES[hint][1])
    if hint in ("batch", "site"):
        return not is_measured(column)
    spelled_out = any(len(level) > 3 for level in column.levels)
    sexes = spelled_out and set(comparable(column.levels).values()) == {"female", "male"}
    return sexes or (hint == "sex" and 2 <= len(column.levels) <= 4)


def _known_in_every_class(column: Column, outcome: Outcome) -> bool:
    """A column that is blank, or one value, in a whole class may only describe the other class."""
    for code in [None] if outcome.continuous else np.unique(outcome.y):
        own = column if code is None else column[outcome.y == code]
        blank, flat = own.known.mean() < column.known.mean() / 2, is_measured(column) and len(own.levels) < 2
        if len(own.labels) >= _TELLING_CLASS_SIZE and (blank or flat):
            return False
    return True


def linked_batches(
    columns: Mapping[str, Column], found: Sequence[Association], weighed: Sequence[Evidence]
) -> dict[str, bool]:
    """The batches and sites that go with the outcome, allowing for their number; False if wholly.

    Under any name, a category is one if its samples are more alike than others of their class.
    """
    alike = {
        each.column.name
        for each in weighed
        if each.splits_every_class
        and each.shared.strength < 1
        and each.alike.p_value < _ALIKE_P_VALUE
        and each.alike.excess >= _ALIKE_EXCESS
    }

    def is_batch(column: Column) -> bool:
        if name_hint(column.name) in ("batch", "site"):
            return not is_measured(column)
        numbered = column.numbers is None or not (column.numbers % 1 > 0).any()
        return column.name in alike and numbered and not _precedes(column)

    batches = [each for each in found if is_batch(columns[each.column])]
    return {
        each.column: not each.gives_away for each in batches if each.p_value < _BATCH_P_VALUE / len(batches)
    }
