"""Which column of a grid names the rows, and whether those rows are samples or features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hypertab.io.assemble.sample_ids import loose_forms
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Hints
from hypertab.io.formats.data_frame import FrameGrid
from hypertab.io.formats.taxonomy_table import lineage_column, lineages_of_rows, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import adds_to_whole
from hypertab.io.infer.value_columns import paired_samples
from hypertab.reading_options import Orientation
from hypertab.wording import count, examples


@dataclass
class Axes:
    """A grid as records (samples) and fields (features or metadata), with the positions still in play."""

    grid: Grid
    transposed: bool
    ids: list[str]
    labels: list[str]
    records: list[int]
    fields: list[int]
    corner: str | None
    """The heading of the column that names the rows, if one does."""
    settled: bool
    lineages: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def find_axes(grid: Grid, hints: Hints, orientation: Orientation | None) -> Axes:
    id_column, ranks = _id_column(grid, hints), rank_columns(grid)
    columns = [at for at in grid.used_columns if at != id_column and not (at == 0 and _is_counter(grid, 0))]
    if id_column is None:
        corner, labels = None, lineages_of_rows(grid, None) if ranks else None
    else:
        corner, labels = grid.header[id_column], grid.column(id_column)
    labels = labels or [f"row_{row + 1}" for row in grid.rows]
    if orientation or (isinstance(grid, FrameGrid) and grid.samples_in_rows):
        transposed, settled = orientation == "samples-in-columns", True
    elif id_column is None:
        transposed, settled = bool(ranks), True
    else:
        transposed, settled = _samples_are_columns(grid, id_column, hints)
    if not transposed:
        axes = Axes(grid, False, labels, grid.header, list(grid.rows), columns, corner, settled)
        if id_column is None:
            axes.notes.append(f"{grid.name} has no column of sample IDs, so its rows were numbered.")
        if names.key(labels[-1]) in names.LINEAGE and grid.text_rows[-1]:
            axes.lineages = grid.row(axes.records.pop())
        return axes

    details = {at: grid.header[at] for at in columns if at in ranks or describes_features(grid, at)}
    samples = [at for at in columns if at not in details]
    paired = paired_samples(grid.header, samples)
    details |= {at: grid.header[at] for at in samples if paired and at not in paired}
    ids = [paired.get(at, name) for at, name in enumerate(grid.header)]
    axes = Axes(grid, True, ids, labels, list(paired) or samples, list(grid.rows), corner, settled)
    axes.lineages = lineages_of_rows(grid, id_column) if id_column is not None else None
    if details:
        axes.notes.append(
            f"Read {count(len(details), 'column')} of {grid.name} as describing the features, not as "
            f"samples: {examples(details.values(), 8)}."
        )
    return axes


def describes_features(grid: Grid, at: int) -> bool:
    name, numbers = grid.header[at], grid.numbers_in_columns[at]
    if names.is_feature_detail(name) or grid.keys[at] in names.LINEAGE:
        return True
    summary = names.is_statistic(name) and not names.is_total(name) and len(grid.header) > 2
    if summary or not (numbers or any(map(str.isdigit, name))):
        return True
    # Rows of metadata put words into every column, so only the rows that hold numbers count.
    worded = grid.text_columns[at] and grid.words[grid.numbers_in_rows > 0, at].sum() > numbers
    return worded and not names.is_sample(name)


def _overlap(hints: Hints, labels: Sequence[str]) -> float:
    """How closely these labels are the samples of the metadata, from 0 to 1."""
    some = names.spread(labels, 2000) if hints.sample_ids else ()
    forms, scale = loose_forms(some), len(labels) / max(len(some), 1)
    shares = (len(f & ids) * scale / max(len(labels), len(ids)) for ids in hints.sample_ids for f in forms)
    return max(shares, default=0)


def _is_counter(grid: Grid, at: int) -> bool:
    return grid.keys[at] in names.ANY_ID | {"no", "nr", "row"} and is_row_numbers(grid.column(at))


def is_row_numbers(cells: Sequence[str]) -> bool:
    start = 0 if cells[0] == "0" else 1
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _mostly_distinct(cells: Sequence[str]) -> bool:
    return len(set(cells)) > max(len(cells) / 2, min(2, len(cells) - 1))


def _id_column(grid: Grid, hints: Hints) -> int | None:
    if hints.options.id_column in grid.header:
        return grid.header.index(hints.options.id_column)
    start = grid.used_columns[0]
    corner, labels, counter = grid.keys[start], grid.column(start), _is_counter(grid, start)
    if corner in names.SAMPLE_ID | names.FEATURE_ID or (isinstance(grid, FrameGrid) and grid.indexed):
        return start
    if corner in names.ANY_ID and not counter and (corner != "x" or grid.text_columns[start]):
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
        if counter and _overlap(hints, labels) > _overlap(hints, cells):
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
    padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
    if padded or names.suggests_ids(name) or _overlap(hints, cells) > 0.5:
        return True
    like_its_neighbour = len(grid.header) > at + 1 and names.stem(name) == names.stem(grid.header[at + 1])
    rising = all(map(str.isdigit, cells)) and bool(np.all(np.diff(grid.values[:, at]) > 0))
    return rising and len(cells) >= 6 and not like_its_neighbour and not names.is_metadata(name)


def _samples_are_columns(grid: Grid, id_column: int, hints: Hints) -> tuple[bool, bool]:
    """The answer, and whether the file settles it. Stronger evidence is asked first."""
    headings = [name for at, name in enumerate(grid.header) if at != id_column]
    corner, labels = grid.keys[id_column], grid.column(id_column)
    other_text = [at for at in grid.text_columns.nonzero()[0] if at != id_column]

    def by_sums() -> float:
        by_row, by_column = _totals(grid, id_column, labels)
        return float(_is_constant(by_column)) - float(_is_constant(by_row))

    def by_names(test: names.Test) -> float:
        return names.share(test, labels) - names.share(test, headings)

    def by_metadata() -> float:
        across, down = _overlap(hints, headings), _overlap(hints, labels)
        return (across - down) / max(across, down, 0.1)

    # Each is positive for samples in columns, and negative for samples in rows.
    evidence = (
        lambda: by_names(names.is_feature_code),
        lambda: float(bool(rank_columns(grid)) or lineage_column(grid, id_column) is not None),
        by_metadata,
        lambda: by_names(hints.feature_ids.union(hints.options.trained_on).__contains__),
        lambda: by_names(names.is_feature),
        lambda: float(corner in names.FEATURE_ID | names.LINEAGE | {"species", "genus"}),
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
