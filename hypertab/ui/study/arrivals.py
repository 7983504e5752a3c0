"""What newly uploaded files have to do with those of a study. It is judged by their cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from hypertab.io import Grid, Source

_MOST = 0.8
_LINES_COMPARED = 300


@dataclass(frozen=True)
class Arrival:
    corrected: list[Source]
    """The study's files of which a new one is plainly a later version."""
    rivals: list[Source]
    """Its other files that play the part of a new one. Only the user can say what becomes of them."""
    brings_table: bool
    """A table has come that corrects none."""


def is_main_table(role: str) -> bool:
    return role.partition(",")[0] == "table"


def judge(new: Sequence[Source], old: Sequence[Source], roles: Mapping[Source, str], broken: bool) -> Arrival:
    """While the old files are `broken`, any of them may be what a new one is meant to mend."""
    tables = [source for source in old if is_main_table(roles.get(source, ""))]
    # Among several tables, such as the profiles of two blanks, likeness alone does not say which is meant.
    pairs = [
        (one, other)
        for one, other in product(new, old)
        if (one.name == other.name or len(tables) < 2 or other not in tables) and is_correction(one, other)
    ]
    strangers = [one for one in new if not any(one is first for first, _ in pairs)]
    corrected = [other for other in old if any(other is second for _, second in pairs)]

    def compete(one: Source, other: Source) -> bool:
        role, its = (roles.get(each, "").partition(",")[0] for each in (one, other))
        return role == its and (role != "metadata" or broken or bool(_columns(one) & _columns(other)))

    rivals = [each for each in old if each not in corrected and any(compete(one, each) for one in strangers)]
    return Arrival(corrected, rivals, any(is_main_table(roles.get(one, "")) for one in strangers))


def is_correction(new: Source, old: Source) -> bool:
    """Whether it has most of the old file's rows and columns, and in them mostly the same cells."""
    if new.sha256 == old.sha256:
        return True
    one, other = new.contents[0], old.contents[0]
    if not (isinstance(one, Grid) and isinstance(other, Grid)):
        return False
    rows, columns = _common(one.column(0), other.column(0)), _common(one.header[1:], other.header[1:])
    if rows is None or columns is None:
        return False
    first, second = (
        grid.cells.take(((across[:, None] + 1) * len(grid.rows) + down).ravel())
        .to_numpy(zero_copy_only=False)
        .reshape(len(across), -1)
        for grid, down, across in zip((one, other), rows, columns, strict=True)
    )
    # Any two studies agree in their zeros and their constant columns, and any two profiles in their lineages.
    telling = ~(_is_blank(first) & _is_blank(second)) & (second != second[:, :1]).any(axis=1, keepdims=True)
    worded = other.text_columns[columns[1] + 1, None]
    kinds = [kind for kind in (telling & worded, telling & ~worded) if kind.any()]
    return bool(kinds) and all(np.mean(first[kind] == second[kind]) >= _MOST for kind in kinds)


def _is_blank(cells: np.ndarray) -> np.ndarray:
    return pd.Series(cells.ravel(), dtype=str).str.fullmatch(r"[\s0.,]*").to_numpy(bool).reshape(cells.shape)


def _common(new: Sequence[str], old: Sequence[str]) -> tuple[np.ndarray, np.ndarray] | None:
    """Where each has some of the labels of both; None if the new lacks many of the old."""
    shared, *places = np.intersect1d(new, old, return_indices=True)
    if not len(shared) or len(shared) < _MOST * len(set(old)):
        return None
    step = -(-len(shared) // _LINES_COMPARED)
    return places[0][::step], places[1][::step]


def _columns(source: Source) -> set[str]:
    return {key for grid in source.contents if isinstance(grid, Grid) for key in grid.keys[1:] if key}
