"""Reading metadata columns, which arrive as text, and recognising what they are for."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.wording import examples

# "None" is absent on purpose: it is a common name for the untreated class.
_BLANKS = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "missing", "unknown"}
    | {f"{lead}not {why}" for lead in ("", "missing: ") for why in ("applicable", "collected", "provided")}
)
_SUBJECT = re.compile(
    r"(host|anonymi[sz]ed)?"
    r"(subject|subj|patient|pat|participant|individual|person|donor|volunteer|infant|baby|child"
    r"|mouse|rat|animal|host|pair|p)"
    r"(id|no|nr|num|number|code|name|identifier)?"
)
_DEPTH = re.compile(
    r"(number|num|n|total)(of)?reads|(read|seq|sequencing)(depth|counts?)|lib(rary)?size|reads"
)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?")
_OUTCOMES = ("label", "outcome", "class", "diagnosis", "disease", "condition", "status", "group", "treatment")


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def find_column(metadata: pd.DataFrame, name: str, purpose: str) -> str:
    """The metadata column that the user means by `name`."""
    if name in metadata:
        return name
    alike = [column for column in metadata if plain_name(column) == plain_name(name)]
    if len(alike) == 1:
        return alike[0]
    if metadata.columns.empty:
        raise InputError(f"There is no column {name!r} for {purpose}. Add the metadata file that holds it.")
    close = get_close_matches(name, metadata.columns.tolist(), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(
        f"There is no column {name!r} for {purpose}.{hint} The metadata has: "
        f"{examples(metadata.columns, 20)}."
    )


def tidy(values: pd.Series) -> pd.Series:
    """Spell values that differ only in case or spaces in their commonest way, and blanks as ""."""
    values = values.astype(str).fillna("")
    spelled: dict[str, str] = {}
    by_key: dict[str, str] = {}
    # Ties go by the alphabet, so that the order of the rows changes nothing.
    for value, _ in sorted(values.value_counts().items(), key=lambda item: (-item[1], item[0])):
        text = " ".join(value.split())
        key = text.casefold()
        spelled[value] = "" if key in _BLANKS else by_key.setdefault(key.replace(" ", ""), text)
    return pd.Series([spelled[value] for value in values.tolist()], values.index, dtype=str, name=values.name)


def numbers_in(values: pd.Series) -> np.ndarray:
    """Tidy text as numbers; NaN for a blank and for anything else that is not a finite number."""
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_numbers(values: pd.Series) -> np.ndarray | None:
    """Tidy text as numbers, NaN for blanks; None if any other value is not a number."""
    numbers = numbers_in(values)
    filled = (values != "").to_numpy()
    return numbers if filled.any() and not np.isnan(numbers[filled]).any() else None


def guess_outcome_column(metadata: pd.DataFrame) -> str | None:
    names = {plain_name(column): column for column in metadata}
    return next((names[name] for name in _OUTCOMES if name in names), None)


def guess_depth_column(metadata: pd.DataFrame) -> str | None:
    named = (column for column in metadata if _DEPTH.fullmatch(plain_name(column)))
    return next((column for column in named if as_numbers(tidy(metadata[column])) is not None), None)


def guess_study_column(metadata: pd.DataFrame) -> str | None:
    """The column that merging tables adds, if it names every sample's study and there are several."""
    for column in metadata:
        if plain_name(column) in ("study", "studyname"):
            names = set(tidy(metadata[column]))
            return column if len(names) > 1 and "" not in names else None
    return None


def is_subject_name(column: str) -> bool:
    return bool(_SUBJECT.fullmatch(plain_name(column)))


def guess_subject_column(metadata: pd.DataFrame) -> str | None:
    """A column whose values repeat, and whose name or values look like IDs."""
    unnamed = []
    for column in metadata:
        values = tidy(metadata[column])
        values = values[values != ""]
        sizes = values.value_counts()
        if len(sizes) < 2 or len(sizes) == len(values):
            continue
        if is_subject_name(column):
            return column
        many = len(sizes) >= max(10, len(values) / 20)
        if many and (plain_name(column).endswith("id") or _are_repeated_codes(values, sizes)):
            unnamed.append(column)
    return unnamed[0] if unnamed else None


def _are_repeated_codes(values: pd.Series, sizes: pd.Series) -> bool:
    # One value that most samples share, such as "no medication", is a category and not a person.
    even = sizes.iloc[0] <= len(values) / 5 and sizes[sizes > 1].sum() >= len(values) / 2
    return bool(even) and as_numbers(values) is None and not _DATE.fullmatch(values.iloc[0])
