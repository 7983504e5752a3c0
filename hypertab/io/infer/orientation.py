"""Which column of a grid names the rows, and whether those rows are samples or features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hypertab.io.assemble.sample_ids import loose
from hypertab.io.cells.grid import Grid
from hypertab.io.formats.taxonomy_table import lineage_column, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import adds_to_whole


@dataclass(frozen=True)
class Hints:
    """What the other files, and the user, say about a table."""

    sample_ids: Sequence[frozenset[str]] = ()
    """Each possible ID column of the metadata, folded by `loose`."""
    feature_ids: frozenset[str] = frozenset()
    metadata_names: frozenset[str] = frozenset()
    requested: frozenset[str] = frozenset()

    def overlap(self, labels: Sequence[str]) -> float:
        """How closely these labels are the samples of the metadata, from 0 to 1."""
        if not self.sample_ids:
            return 0.0
        some = names.spread(labels, 2000)
        folded = {loose(label) for label in some}
        shared = [(len(folded & ids) * len(labels) / len(some), len(ids)) for ids in self.sample_ids]
        return max(common / max(len(labels), size) for common, size in shared)


def is_row_numbers(cells: Sequence[str]) -> bool:
    start = 0 if cells[0] == "0" else 1
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _mostly_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) > max(len(cells) / 2, min(2, len(cells) - 1))


def find_id_column(grid: Grid, chosen: str | None, hints: Hints) -> int | None:
    if chosen in grid.header:
        return grid.header.index(chosen)
    start = next(at for at, name in enumerate(grid.header) if name or any(grid.column(at)))
    corner, labels = grid.keys[start], grid.column(start)
    if corner in names.SAMPLE_ID or corner in names.FEATURE_ID:
        return start
    counter = corner in names.ANY_ID | {"no", "nr", "row"} and is_row_numbers(labels)
    if corner in names.ANY_ID and not counter and not (corner == "x" and not grid.text_columns[start]):
        return start
    for at, key in enumerate(grid.keys):
        named = key in names.SAMPLE_ID or key in names.FEATURE_ID or key == "id"
        if named and at != start and _mostly_distinct(grid.column(at)):
            return at
    ranks = rank_columns(grid)
    for at in map(int, grid.text_columns.nonzero()[0]):
        if at in ranks or (at != start and names.is_metadata(grid.header[at])):
            continue
        cells = grid.column(at)
        if counter and hints.overlap(labels) > hints.overlap(cells):
            continue
        if len(set(cells)) == len(cells) > 2 or (at == start and _mostly_distinct(cells)):
            return None if _is_repeated_subject(grid.header[at], cells) else at
        if at == start and (corner in names.LINEAGE or names.share(names.may_be_feature, cells) > 0.5):
            return at
    return start if counter or _holds_numeric_ids(grid, start, hints) else None


def _is_repeated_subject(name: str, cells: Sequence[str]) -> bool:
    subject = re.search("subject|patient|participant|individual|donor|mouse|animal", name.lower())
    return bool(subject) and len(set(cells)) < len(cells) and names.share(names.may_be_feature, cells) < 0.5


def _holds_numeric_ids(grid: Grid, at: int, hints: Hints) -> bool:
    name, cells = grid.header[at], grid.column(at)
    if len(set(cells)) < len(cells) or names.is_feature(name) or name in hints.requested:
        return False
    if hints.overlap(cells) > 0.5 or re.search(r"(?:\b|_|[a-z](?=ID))(?:id|ID|Id)$", name):
        return True
    if any(re.fullmatch(r"0\d+", cell) for cell in cells):
        return True
    if re.fullmatch("subject|patient|participant|mouse|animal|code|barcode|number|run|taxid", grid.keys[at]):
        return True
    like_its_neighbour = len(grid.header) > at + 1 and stem(name) == stem(grid.header[at + 1])
    rising = all(map(str.isdigit, cells)) and bool(np.all(np.diff(grid.values[:, at]) > 0))
    return rising and len(cells) >= 6 and not like_its_neighbour and not names.is_metadata(name)


def stem(name: str) -> str:
    return re.sub(r"\d+", "#", name)


def samples_are_columns(grid: Grid, id_column: int, labels: Sequence[str], hints: Hints) -> tuple[bool, bool]:
    """The answer, and whether the file settles it. Stronger evidence is asked first."""
    headings = [name for at, name in enumerate(grid.header) if at != id_column]
    corner = grid.keys[id_column]
    other_text = [at for at in grid.text_columns.nonzero()[0] if at != id_column]

    def by_sums() -> float:
        by_row, by_column = _totals(grid, id_column, labels)
        return float(_is_constant(by_column)) - float(_is_constant(by_row))

    def by_names(test: names.Test) -> float:
        return names.share(test, labels) - names.share(test, headings)

    def by_metadata() -> float:
        across, down = hints.overlap(headings), hints.overlap(labels)
        return (across - down) / max(across, down, 0.1)

    # Each is positive for samples in columns, and negative for samples in rows.
    evidence = (
        lambda: by_names(names.is_feature_code),
        lambda: float(bool(rank_columns(grid)) or lineage_column(grid, id_column) is not None),
        by_metadata,
        lambda: by_names(hints.feature_ids.__contains__),
        lambda: by_names(names.is_feature),
        lambda: float(
            corner in names.FEATURE_ID or corner in names.LINEAGE or corner in ("species", "genus")
        ),
        lambda: by_names(names.may_be_feature),
        lambda: float(any(map(names.is_trait, labels))) - float(any(map(names.is_trait, headings))),
        lambda: -float(corner in names.SAMPLE_ID and not grid.text_rows[0]),
        lambda: float(bool(hints.requested & set(labels))) - float(bool(hints.requested & set(headings))),
        lambda: float(grid.text_rows[0]),
        lambda: -float(any(names.is_metadata(grid.header[at]) for at in other_text)),
        by_sums,
        lambda: -by_names(names.is_sample),
        lambda: float(names.is_outcome(grid.header[id_column]) and 2 * len(set(headings)) <= len(headings)),
    )
    for ask in evidence:
        if abs(answer := ask()) >= 0.4:
            return answer > 0, True
    # In a microbiome, features differ in their totals far more than samples do.
    by_row, by_column = _totals(grid, id_column, labels)
    return not other_text and _variation(by_row) > 1.5 * _variation(by_column) + 0.2, False


def _totals(grid: Grid, id_column: int, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    rows = np.array([not names.is_total(label) for label in labels]) & ~grid.text_rows
    columns = np.array([not names.is_total(name) for name in grid.header]) & ~grid.text_columns
    columns[id_column] = False
    counted = rows[:, None] & columns & np.isfinite(grid.values)
    return grid.values.sum(axis=1, where=counted)[rows], grid.values.sum(axis=0, where=counted)[columns]


def _is_constant(totals: np.ndarray) -> bool:
    """Proportions, or counts rarefied to one depth."""
    return adds_to_whole(totals) or (len(totals) > 3 and totals.min() == totals.max() > 0)


def _variation(totals: np.ndarray) -> float:
    return float(totals.std() / totals.mean()) if len(totals) and totals.min() >= 0 and totals.any() else 0.0
