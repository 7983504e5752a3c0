"""What is to be predicted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import skew

from hypertab.design.name_hints import likeness_to_a_control
from hypertab.design.selection import no_such_value
from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.models.spec import Task
from hypertab.settings import OutcomeScale
from hypertab.wording import examples, quoted

MAX_CLASSES = 50
_STRONG_SKEW = 1.5
_WIDE_SPAN = 20


@dataclass(frozen=True, eq=False)
class Outcome:
    task: Task
    classes: tuple[str, ...]
    """Empty for a number. Of two classes, the positive one is last."""
    y: np.ndarray
    """Positions in `classes`, or the numbers on the scale that they are modelled on."""
    log_offset: float | None = None
    """If set, y is log10(number + log_offset)."""
    notes: tuple[str, ...] = ()

    @property
    def continuous(self) -> bool:
        return self.task == "regression"

    def __getitem__(self, rows: np.ndarray) -> "Outcome":
        return replace(self, y=self.y[rows])


def to_model_scale(numbers: np.ndarray, log_offset: float | None) -> np.ndarray:
    """NaN for a number that has no logarithm."""
    if log_offset is None:
        return numbers
    return np.log10(np.where(numbers + log_offset > 0, numbers + log_offset, np.nan))


def to_own_units(y: np.ndarray, log_offset: float | None) -> np.ndarray:
    return y if log_offset is None else np.maximum(10.0 ** np.minimum(y, 300) - log_offset, 0)


def resolved_classes(column: Column, classes: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """Each class with its values as the column spells them."""
    found: dict[str, tuple[str, ...]] = {}
    owners: dict[str, str] = {}
    for name, texts in classes.items():
        for value in column.values_in(texts):
            labels = [label for label in dict.fromkeys(column.labels[column.matching(value)]) if label]
            if not labels:
                raise InputError(no_such_value(column, [value]))
            for label in labels:
                owner = name or labels[0]
                if owners.setdefault(label, owner) != owner:
                    raise InputError(
                        f"{quoted(label)} is in two classes, {owners[label]} and {owner}. Put it in one."
                    )
                found[owner] = tuple(dict.fromkeys((*found.get(owner, ()), label)))
    return found


def in_classes(column: Column, classes: Mapping[str, Sequence[str]]) -> Column:
    """Each sample's class by name; missing where its value is in none."""
    labels = np.full(len(column.labels), "", dtype=object)
    for name, values in classes.items():
        labels[np.isin(column.labels, values)] = name
    return Column(column.name, labels, stated="text")


def class_codes(
    column: Column, classes: Sequence[str], members: Mapping[str, Sequence[str]], by_name: bool = True
) -> np.ndarray:
    """Each sample's position among the classes, by their `members` or else their names; -1 for none."""
    # Members come last and so win, since one class may have been given another's old name.
    owners = {name: code for code, name in enumerate(classes) if by_name} | {
        value: code for code, name in enumerate(classes) for value in members.get(name, ())
    }
    return np.array([*owners.values(), -1])[column.codes_among(list(owners))]


def define_outcome(
    column: Column,
    task: Task | None = None,
    positive: str | None = None,
    scale: OutcomeScale | None = None,
    members: Mapping[str, Sequence[str]] | None = None,
) -> Outcome:
    """Read the outcome from a column without missing values; `members` says what its classes were made of."""
    notes = []
    if task is None:
        task = "classification" if positive else "regression" if scale else _guess_task(column)
        if column.numbers is not None and len(column.levels) > 2:
            other = "classification" if task == "regression" else "regression"
            kinds = {"regression": "a number", "classification": "codes for classes"}
            notes.append(
                f"{column.name} is read as {kinds[task]}, and not as {kinds[other]} (--task {other})."
            )
    if task == "regression":
        return _measurement(column, scale, notes)
    if scale == "log":
        raise InputError(f"{column.name} is read as classes, which have no log scale. Leave the scale unset.")

    labels, classes = column.labels, column.levels
    if column.numbers is not None:
        # "0.5" and "0.50" are one class.
        labels = pd.Series(labels).groupby(column.numbers, dropna=False).transform("min").to_numpy()
        classes = [label for label in classes if label in set(labels)]
    if len(classes) < 2:
        raise InputError(
            f"Every sample has the same {column.name}, {classes[0]!r}, so there is nothing to predict. "
            "Choose a column with at least two classes."
        )
    if len(classes) > MAX_CLASSES or len(classes) == len(labels):
        raise InputError(
            f"{column.name} has {len(classes)} different values, such as {examples(classes, 3)}, too many to "
            "be classes. Choose a column that sorts the samples into a few groups, or that holds a number."
        )
    if positive is not None:
        positive = _find_class(replace(column, labels=labels, stated=None), positive)
    elif len(classes) == 2:
        positive = _guess_positive(column, classes, members or {})
        notes.append(f"{positive} is taken as the positive class, the one to detect.")
    classes = sorted(classes, key=lambda label: label == positive)
    return Outcome(task, tuple(classes), pd.Index(classes).get_indexer(labels), notes=tuple(notes))


def _guess_task(column: Column) -> Task:
    if column.numbers is None:
        return "classification"
    sizes = np.unique(column.numbers, return_counts=True)[1]
    whole = np.array_equal(column.numbers, column.numbers.round()) and column.stated != "number"
    designed_groups = len(sizes) <= 20 and sizes.min() >= 10 and sizes.max() <= 2 * sizes.min()
    codes = len(sizes) <= 2 or (whole and (len(sizes) <= 7 or designed_groups))
    return "classification" if codes else "regression"


def _measurement(column: Column, scale: OutcomeScale | None, notes: list[str]) -> Outcome:
    numbers = column.sure_numbers()
    if np.ptp(numbers) == 0:
        raise InputError(f"Every sample has the same {column.name}. Choose a column that varies.")
    if numbers.min() < 0:
        if scale == "log":
            raise InputError(
                f"{column.name} has negative values, which have no logarithm. Use a linear scale."
            )
        return Outcome("regression", (), numbers, notes=tuple(notes))
    smallest = float(numbers[numbers > 0].min())
    offset = smallest / 2 if numbers.min() == 0 else 0.0
    logs = to_model_scale(numbers, offset)
    if scale is None and numbers.max() >= _WIDE_SPAN * smallest:
        scale = "log" if skew(numbers) > max(_STRONG_SKEW, 2 * abs(skew(logs))) else "linear"
    if scale == "log":
        return Outcome("regression", (), logs, offset, tuple(notes))
    return Outcome("regression", (), numbers, notes=tuple(notes))


def _find_class(column: Column, wanted: str) -> str:
    if not len(found := column.labels[column.matching(wanted)]):
        raise InputError(
            f"{column.name} has no class {wanted!r}. Choose the positive class from "
            f"{examples(column.levels, 10)}."
        )
    return found[0]


def _guess_positive(column: Column, classes: list[str], members: Mapping[str, Sequence[str]]) -> str:
    """The class that is not the control; failing that, the first named, the higher code or the rarer."""

    def rank(label: str) -> tuple[int, int, int]:
        of_members = max(map(likeness_to_a_control, members.get(label, [""])))
        if members:
            last = list(members).index(label)
        else:
            last = int((column.labels == label).sum()) if column.numbers is None else -classes.index(label)
        return likeness_to_a_control(label), of_members, last

    return min(classes, key=rank)
