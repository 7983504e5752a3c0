"""The parts of sample IDs, which may name the subject: P01 in P01_T1."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from hypertab.design.selection import SAMPLE_ID
from hypertab.metadata.column import Column

# Parts lie between separators; pieces are runs of letters or of digits.
_UNITS = {"part": re.compile(r"[^\W_]+"), "piece": re.compile(r"[^\W\d_]+|\d+")}
_MOST_UNITS = 6


def id_parts(ids: Sequence[str]) -> Iterator[Column]:
    """Each way to cut the IDs, under a name that --group takes; the plainest come first."""
    seen = {tuple(ids)}
    for name, labels in _cuts(ids):
        if (key := tuple(labels)) not in seen:
            seen.add(key)
            yield _column(name, labels)


def id_part(ids: Sequence[str], name: str) -> Column | None:
    if name == SAMPLE_ID:
        return _column(name, list(ids))
    cuts = _cuts(ids) if name.startswith(SAMPLE_ID) else ()
    return next((_column(name, labels) for own, labels in cuts if own == name), None)


def is_id_part(column: Column) -> bool:
    return column.name.startswith(f"{SAMPLE_ID} ")


def _column(name: str, labels: list[str]) -> Column:
    return Column(name, np.array(labels, dtype=object), stated="text")


def _cuts(ids: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    for unit, pattern in _UNITS.items():
        spans = [[found.span() for found in pattern.finditer(each)] for each in ids]

        def cut(units: slice, spans: list[list[tuple[int, int]]] = spans) -> list[str]:
            chosen = (own[units] for own in spans)
            return [
                each[own[0][0] : own[-1][1]] if own else "" for each, own in zip(ids, chosen, strict=True)
            ]

        most = min(_MOST_UNITS, max(map(len, spans)))
        for first in range(1, most + 1):
            yield f"{SAMPLE_ID} {unit} {first}", cut(slice(first - 1, first))
            for last in range(first + 1, most + 1):
                yield f"{SAMPLE_ID} {unit}s {first}-{last}", cut(slice(first - 1, last))
        yield f"{SAMPLE_ID} less its last {unit}", cut(slice(-1))
        yield f"{SAMPLE_ID} last {unit}", cut(slice(-1, None))
    yield f"{SAMPLE_ID} less its last character", [each[:-1] for each in ids]
    yield f"{SAMPLE_ID} less its last 2 characters", [each[:-2] for each in ids]
