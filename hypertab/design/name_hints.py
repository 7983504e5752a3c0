"""What a column's name suggests. A hint only ever settles what the values leave open."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from hypertab.metadata.column import Column
from hypertab.wording import plain_name, words_in

Hint = Literal["subject", "age", "sex", "BMI", "batch", "site", "read depth", "study"]

_HINTS: dict[Hint, str] = {
    "subject": "subject|subj|patient|pat|participant|individual|person|donor|volunteer|infant|baby|child"
    "|mouse|rat|animal|host|pair|cage|litter|household|family",
    "age": "age",
    "sex": "sex|gender",
    "BMI": "bmi|bodymassindex",
    "batch": "batch|run|plate|lane|flowcell|kit",
    "site": "site|cent(?:er|re)|hospital|clinic|country",
    "read depth": "reads|readcounts?|(?:read|seq|sequencing)(?:depth|counts?)|lib(?:rary)?size",
    "study": "study",
}
# Words that leave the meaning as it is. Any other, as in "tumour site" or "age at diagnosis", voids a hint.
_QUALIFIER = (
    r"(?:id|no|nr|num|n|number|of|total|code|name|identifier|host|anonymi[sz]ed|patient|subject|study|in|at"
    r"|years?|yrs?|months?|weeks?|days?|sampling|collection|recruitment|body|seq|sequencing|extraction|pcr"
    r"|library|dna|miseq|kg|m|\d)"
)
_PATTERNS = {
    hint: re.compile(f"{_QUALIFIER}{{0,4}}(?:{words}){_QUALIFIER}{{0,4}}") for hint, words in _HINTS.items()
}
_OUTCOMES = ("label", "outcome", "class", "diagnosis", "disease", "condition", "status", "group", "treatment")
_CONTROL_WORDS = re.compile(
    r"controls?|ctr?l?|cntr?l|con|hc|nc|healthy|normal|false|neg(?:ative)?|absent|none|untreated|unaffected"
    r"|placebo|vehicle|sham|wt|wild(?:type)?|baseline|free"
)
_NEGATIONS = ("no", "non", "not", "without")


def name_hint(name: str) -> Hint | None:
    # "study_subject" is a subject, and "patient_age" an age.
    found = [hint for hint, pattern in _PATTERNS.items() if pattern.fullmatch(plain_name(name)[:60])]
    return min(found, key=lambda hint: (hint == "study", hint == "subject"), default=None)


def guess_outcome_column(columns: Iterable[str]) -> str | None:
    names = {plain_name(column): column for column in columns}
    return next((names[name] for name in _OUTCOMES if name in names), None)


def guess_depth_column(columns: Mapping[str, Column]) -> str | None:
    for name, column in columns.items():
        if name_hint(name) == "read depth" and column.numbers is not None and not column.doubt:
            return name
    return None


def likeness_to_a_control(label: str) -> int:
    """2 for "no disease" or "CTL", 1 for "disease control", 0 for a name with no such sign."""
    words = words_in(label)
    marks = [bool(_CONTROL_WORDS.fullmatch(word)) for word in words]
    if label.casefold() in ("-", "0", "n") or (words and (words[0] in _NEGATIONS or marks[0])):
        return 2
    return int(any(marks) or plain_name(label).startswith("non"))
