"""The grammar of --keep, --leave-out and --classes. Light to import."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from hypertab.errors import InputError

Operator = Literal["=", "!=", "<", "<=", ">", ">="]
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|==?|<|>)(.*)", re.DOTALL)


class Condition(BaseModel):
    """Made from text such as "site=ileum,rectum" or "age<=3"."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    column: str
    operator: Operator
    values: tuple[str, ...]
    """Each may be a comma-separated list: only the column can tell that from a value with a comma."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if not (found := _CONDITION.fullmatch(given)):
            raise InputError(
                f"{given!r} is no condition. Write COLUMN=VALUE, such as site=ileum,rectum, or compare with "
                "a number, such as 'age<=3'."
            )
        return {"column": found[1].strip(), "operator": found[2].replace("==", "="), "values": (found[3],)}

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{','.join(self.values)}"


def parse_classes(given: str | Iterable[str] | Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """Each class's name -> its values. Values given without a name stand under ""."""
    if isinstance(given, Mapping):
        return {
            str(name): tuple(map(str, values)) if isinstance(values, list | tuple) else (str(values),)
            for name, values in given.items()
        }
    classes: dict[str, tuple[str, ...]] = {}
    for text in [given] if isinstance(given, str) else map(str, given):
        name, values = text.split("=", 1) if "=" in text else ("", text)
        classes[name.strip()] = (*classes.get(name.strip(), ()), values)
    return classes
