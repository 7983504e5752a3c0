"""Small pieces of the sentences in notes and messages."""

import re
from collections.abc import Iterable
from typing import SupportsInt


def count(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}" + ("" if int(number) == 1 else "s")


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:24]}...{text[-33:]}'"


def examples(items: Iterable[str], most: int = 3) -> str:
    names = list(items)
    shown = ", ".join(quoted(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def listed(items: Iterable[str], most: int | None = 8, conjunction: str = "and") -> str:
    items = list(items)
    if most and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def with_remark(name: str, remark: str) -> str:
    """In brackets, which a name such as "Prevotella (OTU_7)" has already."""
    return f"{name[:-1]}; {remark})" if name.endswith(")") else f"{name} ({remark})"


def number_text(number: float) -> str:
    return repr(number if isinstance(number, int) else float(number)).removesuffix(".0")


def readable_number(number: float, digits: int = 3) -> str:
    """For reading: 30,000 and not 3e+04. With `digits` significant digits, or all before the point."""
    rounded = float(f"{number:.{digits}g}")
    if 10 ** (digits - 1) <= abs(rounded) < 1e15:
        return f"{number:,.0f}"
    return f"{rounded:z,.{digits}g}"


def percent(share: float) -> str:
    """A share as the user gave it, such as 0.7% or 99.5%."""
    return f"{100 * share:.10f}".rstrip("0").rstrip(".") + "%"


def plain_name(name: str) -> str:
    """A name without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def words_in(name: str) -> list[str]:
    """The words of a name such as HostSubject_ID, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]
