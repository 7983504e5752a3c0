"""A typed column of metadata."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from hypertab.errors import InputError
from hypertab.metadata.kinds import Kind
from hypertab.metadata.quantities import read_quantity
from hypertab.metadata.spellings import comparable, is_missing
from hypertab.wording import examples, plain_name


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    labels: np.ndarray
    """Each sample's value as text, in its usual spelling; "" where it is missing."""
    numbers: np.ndarray | None = None
    """Only in a column of numbers. NaN where a value is missing, or is no number."""
    stated: Kind | None = None
    """The type that the file or the user gave it."""
    notes: tuple[str, ...] = ()
    """What was joined, set aside or read in a special way."""
    doubt: str = ""
    """Why its numbers cannot be trusted, with the cure."""

    def __getitem__(self, rows: np.ndarray) -> "Column":
        return replace(
            self, labels=self.labels[rows], numbers=None if self.numbers is None else self.numbers[rows]
        )

    def as_record(self) -> dict[str, Any]:
        """As plain values, for JSON."""
        numbers = None if self.numbers is None else [n if n == n else None for n in self.numbers.tolist()]
        plain = {"labels": self.labels.tolist(), "numbers": numbers}
        return {each.name: getattr(self, each.name) for each in fields(self)} | plain

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Column":
        numbers = None if record["numbers"] is None else np.array(record["numbers"], dtype=float)
        labels = np.array(record["labels"], dtype=object)
        return cls(record["name"], labels, numbers, record["stated"], tuple(record["notes"]), record["doubt"])

    @property
    def kind(self) -> Kind:
        return self.stated or ("category" if self.numbers is None else "number")

    @property
    def known(self) -> np.ndarray:
        return self.labels != "" if self.numbers is None else ~np.isnan(self.numbers)

    @cached_property
    def levels(self) -> list[str]:
        """The different values: numbers rising, and words by the alphabet."""
        order = self.labels if self.numbers is None else self.labels[np.argsort(self.numbers, kind="stable")]
        levels = [label for label in dict.fromkeys(order.tolist()) if label]
        return sorted(sorted(levels), key=str.casefold) if self.numbers is None else levels

    @cached_property
    def codes(self) -> np.ndarray:
        """Positions in `levels`; -1 where the value is missing."""
        position = {label: code for code, label in enumerate(self.levels)}
        return np.array([position.get(label, -1) for label in self.labels.tolist()], dtype=int)

    def sure_numbers(self) -> np.ndarray:
        """The numbers, or the reason why there are none to rely on."""
        if self.doubt:
            raise InputError(self.doubt)
        if self.numbers is None:
            words = [label for label in self.levels if read_quantity(label) is None]
            if self.levels:
                raise InputError(
                    f"{self.name} should hold numbers, but it holds {examples(words or self.levels)}. "
                    "Correct those or, to set them aside, set the column's type to number (--column-type)."
                )
            return np.full(len(self.labels), np.nan)
        return self.numbers

    def matching(self, value: str) -> np.ndarray:
        """The samples that have this value, in any spelling. A word for "missing" matches the missing."""
        value = " ".join(value.split())
        if (same := self.labels == value).any() or self.stated == "text":
            return same
        keys = comparable([*self.levels, value])
        same = np.isin(self.codes, [at for at, label in enumerate(self.levels) if keys[label] == keys[value]])
        if self.numbers is not None and (quantity := read_quantity(value)) and not quantity.bounded:
            same |= self.numbers == quantity.number
        blank = is_missing(value) or value.casefold() == "none"
        return ~self.known if blank and not same.any() else same

    def codes_among(self, values: Sequence[str]) -> np.ndarray:
        """Each sample's position among `values`, or -1. The same spelling outranks a like one."""
        codes = np.full(len(self.labels), -1)
        for code, value in enumerate(values):
            codes[self.matching(value) & (self.labels != "") & (codes < 0)] = code
        for code, value in enumerate(values):
            codes[self.labels == value] = code
        return codes

    def values_in(self, texts: Iterable[str]) -> list[str]:
        """Split comma-separated lists, but not within a value of this column that holds a comma."""
        has_commas = any("," in level for level in self.levels)
        return [
            value
            for text in texts
            for value in split_list(text, lambda part: has_commas and bool(self.matching(part).any()))
        ]


def split_list(text: str, is_known: Callable[[str], bool]) -> list[str]:
    """The items of a comma-separated list, each the longest that is known."""
    parts, items = text.split(","), []
    while parts:
        longer = (size for size in range(min(len(parts), 12), 1, -1) if is_known(",".join(parts[:size])))
        size = next(longer, 1)
        items.append(",".join(parts[:size]).strip())
        del parts[:size]
    return items


def column_named(columns: Iterable[str], name: str) -> str | None:
    """The one column that `name` can mean, whatever its case and punctuation."""
    names = list(columns)
    alike = [name] if name in names else [each for each in names if plain_name(each) == plain_name(name)]
    return alike[0] if len(alike) == 1 else None


def find_column(columns: Mapping[str, Column], name: str, purpose: str) -> Column:
    if (found := column_named(columns, name)) is not None:
        return columns[found]
    close = get_close_matches(name, list(columns), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(
        f"There is no column {name!r} for {purpose}.{hint} Check the name, or add the metadata file that "
        f"holds it. The columns are {examples(columns, 20) or 'none'}."
    )
