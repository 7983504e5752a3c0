"""Which samples a list of conditions lets through."""

import operator
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from hypertab.conditions import Condition
from hypertab.errors import InputError
from hypertab.metadata.column import Column, find_column
from hypertab.metadata.quantities import read_quantity
from hypertab.study import Study
from hypertab.wording import count, examples, quoted

SAMPLE_ID = "sample_id"
READ_DEPTH = "read depth"
_COMPARISONS = {
    "<": (operator.lt, "below {}", "{} or more"),
    "<=": (operator.le, "{} or less", "above {}"),
    ">": (operator.gt, "above {}", "{} or less"),
    ">=": (operator.ge, "{} or more", "below {}"),
}


def all_columns(study: Study) -> dict[str, Column]:
    """The metadata and, for a table of counts, each sample's reads."""
    if study.units != "counts" or READ_DEPTH in study.columns:
        return study.columns
    labels = np.array([f"{total:.0f}" for total in study.totals.tolist()], dtype=object)
    return study.columns | {READ_DEPTH: Column(READ_DEPTH, labels, study.totals)}


def selectable_columns(study: Study) -> dict[str, Column]:
    ids = Column(SAMPLE_ID, study.table.index.to_numpy(dtype=object), stated="text")
    return all_columns(study) | {SAMPLE_ID: ids}


def unwanted_samples(
    study: Study, keep: Sequence[Condition], leave_out: Sequence[Condition]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """For each condition, why it excludes samples, and which; and warnings."""
    columns = selectable_columns(study) if keep or leave_out else {}
    reasons, warnings = {}, []
    for condition, keeps in [*((each, True) for each in keep), *((each, False) for each in leave_out)]:
        condition = resolved(condition, columns)
        column = columns[condition.column]
        if condition.operator in _COMPARISONS:
            compare, meets, fails = _COMPARISONS[condition.operator]
            met = compare(_limits_passed(column), _limit(condition))
            which = (f"{fails}, or missing" if keeps else meets).format(condition.values[0].strip())
        else:
            matches = {value: column.matching(value) for value in condition.values}
            left_out = keeps == (condition.operator == "!=")
            if absent := [value for value, found in matches.items() if not found.any()]:
                # A misspelled value to keep would lose its samples unseen.
                if not left_out:
                    raise InputError(no_such_value(column, absent))
                warnings.append(no_such_value(column, absent))
            met = np.any(list(matches.values()), axis=0) == (condition.operator == "=")
            which = ("" if left_out else "other than ") + _either(condition.values)
        reasons[f"{column.name} {which}"] = met != keeps
    return reasons, warnings


def selected(study: Study, keep: Sequence[Condition], leave_out: Sequence[Condition]) -> Study:
    reasons, kept = unwanted_samples(study, keep, leave_out)[0], np.ones(len(study.table), dtype=bool)
    for reason, unwanted in reasons.items():
        study = study.without(unwanted[kept], reason)
        kept &= ~unwanted
    return study


def resolved(condition: Condition, columns: Mapping[str, Column]) -> Condition:
    """With the column's own name, and one value to an item."""
    name, text = condition.column, str(condition)
    # The name itself may hold an operator, as "age>50" does.
    longer = [each for each in columns if text.startswith(each) and text[len(each) :][:1] in tuple("=!<>")]
    if len(longest := max(longer, key=len, default="")) > len(name):
        name, condition = longest, Condition.model_validate(f"_{text.removeprefix(longest)}")
    column = find_column(columns, name, "choosing samples")
    values = condition.values if condition.operator in _COMPARISONS else column.values_in(condition.values)
    return Condition(column=column.name, operator=condition.operator, values=tuple(values))


def no_such_value(column: Column, values: Sequence[str]) -> str:
    within = [level for level in column.levels if values[0].casefold() in level.casefold()]
    close = within or get_close_matches(values[0], column.levels[:2000], n=1)
    hint = f"Did you mean {quoted(close[0])}? " if close and values[0] else ""
    return f"No sample has {column.name} = {examples(values)}. {hint}It holds {examples(column.levels, 8)}."


def _either(values: Sequence[str]) -> str:
    if len(values) > 6:
        return f"one of {count(len(values), 'value')} ({examples(values)})"
    return " or ".join(quoted(value) if value else "blank" for value in values)


def _limit(condition: Condition) -> float:
    quantity = read_quantity(condition.values[0].strip()) if len(condition.values) == 1 else None
    if quantity is None or np.isnan(quantity.number):
        raise InputError(f"{condition} must compare with one number, written like 2.5.")
    return quantity.number


def _limits_passed(column: Column) -> np.ndarray:
    """The numbers, with "<5" just below 5 and ">89" just above 89."""
    numbers = column.sure_numbers()
    sides = np.array([*(getattr(read_quantity(level), "side", 0) for level in column.levels), 0])
    return np.nextafter(numbers, numbers + sides[column.codes])
