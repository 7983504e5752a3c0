"""A table with names down one side and along the top, either way round, perhaps with metadata in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, View
from hypertab.io.cells.numerals import NUMBER
from hypertab.io.draft import Draft, as_slice, made_unique, repeated, require_unique
from hypertab.io.formats import lefse
from hypertab.io.formats.abundance_cells import Block
from hypertab.io.formats.taxonomy_table import lineages_of_rows, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.feature_fields import find_covariates, find_sums
from hypertab.io.infer.orientation import Hints, find_id_column, is_row_numbers, samples_are_columns
from hypertab.io.infer.units import check_values, find_units
from hypertab.io.size_limits import check_shape
from hypertab.reading_options import ReadOptions
from hypertab.taxonomy import split_lineage
from hypertab.wording import count, examples


@dataclass
class _Axes:
    """The grid as records (samples) and fields, with the positions that are still in play."""

    view: View
    ids: list[str]
    labels: list[str]
    records: list[int]
    fields: list[int]
    has_ids: bool = True
    lineages: list[str] | None = None
    settled: bool = True
    notes: list[str] = field(default_factory=list)


def read_plain(grid: Grid, options: ReadOptions, hints: Hints) -> Draft:
    id_column = find_id_column(grid, options.id_column, hints)
    axes = _orient(grid, id_column, options, hints)
    view = axes.view
    draft = Draft(grid.name, "table", [], [], np.empty((0, 0)), notes=[*grid.notes, *axes.notes])
    draft.orientation = "samples-in-columns" if view.transposed else "samples-in-rows"
    if not axes.settled:
        draft.questions.append("orientation")
        draft.warn(
            f"Nothing in {grid.name} says whether the samples are its rows or its columns. Took them to be "
            f"{examples([axes.ids[at] for at in axes.records])}. If those are features, change the "
            "orientation (--orientation)."
        )
    described = _split_fields(axes, draft, options, hints)
    block = Block(view, axes.records, axes.fields)
    _require_names(axes, id_column)
    check_shape(grid.name, len(axes.records), len(axes.fields))
    draft.values = block.numbers()
    draft.samples = [axes.ids[at] for at in axes.records]
    for name, at in zip(
        made_unique([axes.labels[at] or "unnamed" for at in described]), described, strict=True
    ):
        cells = view.text(at)
        draft.fields[name] = [cells[record] for record in axes.records]
    if view.transposed and id_column is not None:
        lefse.find_sample_ids(draft, grid.header[id_column], options.id_column)
    elif id_column is not None and grid.header[id_column] in hints.requested:
        draft.fields[grid.header[id_column]] = draft.samples
    if draft.fields:
        kind = "row" if view.transposed else "column"
        draft.notes.append(
            f"Read {count(len(draft.fields), kind)} of {grid.name} as metadata and not as features: "
            f"{examples(list(draft.fields), 12)}."
        )
    require_unique(grid.name, draft.samples, "sample ID")
    _name_features(draft, axes)
    check_values(draft, block.place)
    return draft


def _orient(grid: Grid, id_column: int | None, options: ReadOptions, hints: Hints) -> _Axes:
    rows = list(range(len(grid.lines)))
    columns = [
        at
        for at, name in enumerate(grid.header)
        if at != id_column and (name or any(grid.column(at))) and not (at == 0 and _is_counter(grid))
    ]
    if id_column is not None:
        labels = grid.column(id_column)
    elif rank_columns(grid):
        labels = lineages_of_rows(grid, None) or []
    else:
        labels = [f"row_{row + 1}" for row in rows]
    settled = True
    if options.orientation:
        transposed = options.orientation == "samples-in-columns"
    elif id_column is None:
        transposed = bool(rank_columns(grid))
    else:
        transposed, settled = samples_are_columns(grid, id_column, labels, hints)
    if not transposed:
        axes = _Axes(View(grid), labels, grid.header, rows, columns, id_column is not None, settled=settled)
        if id_column is None:
            axes.notes.append(f"{grid.name} has no column of sample IDs, so its rows were numbered.")
        last = rows[-1]
        if names.key(labels[last]) in names.LINEAGE and grid.text_rows[last]:
            axes.lineages = grid.row(axes.records.pop())
        return axes

    ranks = rank_columns(grid)
    details = [at for at in columns if at in ranks or _describes_features(grid, at)]
    columns = sorted(set(columns) - set(details))
    axes = _Axes(View(grid, True), grid.header, labels, columns, rows, settled=settled)
    axes.lineages = lineages_of_rows(grid, id_column) if id_column is not None else None
    if details:
        axes.notes.append(
            f"Read {count(len(details), 'column')} of {grid.name} as describing the features, not as "
            f"samples: {examples([grid.header[at] for at in details], 8)}."
        )
    return axes


def _is_counter(grid: Grid) -> bool:
    return grid.keys[0] in names.ANY_ID | {"no", "nr", "row"} and is_row_numbers(grid.column(0))


def _describes_features(grid: Grid, at: int) -> bool:
    if grid.keys[at] in names.FEATURE_DETAIL or grid.keys[at] in names.LINEAGE:
        return True
    if names.is_statistic(grid.header[at]) and not names.is_total(grid.header[at]) and len(grid.header) > 2:
        return True
    if not grid.numbers_in_columns[at] and not any(map(str.isdigit, grid.header[at])):
        return True
    if not grid.text_columns[at]:
        return False
    # Rows of metadata put words into every column, so only the rows that hold numbers count.
    measured = grid.numbers_in_rows > 0
    return grid.words[measured, at].sum() > grid.numbers_in_columns[at] and not names.is_sample(
        grid.header[at]
    )


def _split_fields(axes: _Axes, draft: Draft, options: ReadOptions, hints: Hints) -> list[int]:
    """Leave only features in `axes.fields`, settle the units, and return the fields that are metadata."""
    view, labels = axes.view, axes.labels
    worded = view.text_fields.tolist()
    vacant = (view.numbers_in_fields == 0).tolist()
    # A column that the metadata has too is metadata, unless the metadata is a copy of the table.
    copied = hints.metadata_names.intersection(labels)
    copied = copied if 2 * len(copied) < len(labels) else frozenset()
    described = {
        at
        for at in axes.fields
        if labels[at] in hints.requested
        or ((worded[at] or labels[at] in copied) and not names.is_feature(labels[at]))
        or (vacant[at] and not view.transposed and not names.may_be_feature(labels[at]))
    }
    numeric = [at for at in axes.fields if at not in described]
    sample_totals = {at for at in axes.records if names.is_total(axes.ids[at])}
    sample_totals |= find_sums(
        axes.ids, view.values, [at for at in axes.records if at not in sample_totals], numeric
    )
    if not view.transposed:
        sample_totals |= {at for at in axes.records[-1:] if names.is_total(view.grid.row(at)[0])}
    axes.records = [at for at in axes.records if at not in sample_totals]
    if not numeric or not axes.records:
        raise no_table(view.grid)
    values = view.values[as_slice(axes.records)]
    totals = {at for at in numeric if names.is_total(labels[at])}
    numeric = [at for at in numeric if at not in totals]
    unlikely = view.transposed and any(
        key in names.FEATURE_ID or key in names.LINEAGE for key in view.grid.keys
    )
    covariates = find_covariates(labels, values, numeric, described, unlikely=unlikely) if numeric else set()
    if axes.lineages:
        covariates = {at for at in covariates if not split_lineage(axes.lineages[at])}
    features = [at for at in numeric if at not in covariates]
    totals |= find_sums(labels, view.values.T, features, axes.records)
    features = [at for at in features if at not in totals]

    titles = [labels[at] for at in features]
    of_taxa = bool(axes.lineages or hints.feature_ids) or names.share(names.is_microbial, titles) >= 0.4
    if features:
        found = find_units(values[:, as_slice(features)], of_taxa=of_taxa, has_ids=axes.has_ids)
        clinical = (
            not of_taxa and len(covariates) > 2 * len(features) and not any(map(names.is_numbered, titles))
        )
        draft.units = options.units or ("numeric" if clinical else found)
    if (draft.units or options.units) == "numeric" and not of_taxa:
        # In a plain table, age and the like are the features.
        covariates = {
            at for at in covariates if names.is_outcome(labels[at]) or names.is_id_heading(labels[at])
        }
        covariates -= {at for at in covariates if labels[at].lower() == "y" and labels[at - 1].lower() == "x"}
        features = [at for at in numeric if at not in covariates and at not in totals]
        draft.units = "numeric"
    if not features:
        raise no_table(view.grid)
    dropped = [axes.ids[at] for at in sorted(sample_totals)] + [labels[at] for at in sorted(totals)]
    if dropped:
        draft.notes.append(f"Left out the totals in {draft.name}: {examples(dropped)}.")
    axes.fields = features
    return sorted(described | covariates)


def no_table(grid: Grid) -> InputError:
    return InputError(
        f"{grid.name} holds no abundances: its columns are {examples(grid.header, 5)}. If it is the "
        "metadata, add the table of counts. Otherwise check that it has a header, and commas, semicolons or "
        "tabs between its cells."
    )


def _require_names(axes: _Axes, id_column: int | None) -> None:
    grid, transposed = axes.view.grid, axes.view.transposed
    rows, columns = (axes.fields, axes.records) if transposed else (axes.records, axes.fields)
    labels = axes.labels if transposed else axes.ids
    for row in rows:
        if not labels[row]:
            what = "feature name" if transposed else "sample ID"
            raise InputError(
                f"{grid.name}, line {grid.line_numbers[row]} has no {what}. Add one, or remove it."
            )
    for column in columns:
        if not grid.header[column]:
            row = next(row for row, cell in enumerate(grid.column(column)) if cell)
            raise InputError(
                f"{grid.name}, line {grid.line_numbers[row]} has a value in column {column + 1}, which has "
                "no name. Name the column in the header, or remove the extra cell."
            )
    corner = "" if id_column is None else grid.header[id_column]
    header = [grid.header[column] for column in columns]
    if _is_data(header, corner) and not (transposed and lefse.is_class_line(corner, header)):
        raise InputError(
            f"{grid.name} has no header: its first line holds values ({examples(grid.header)}). "
            "Add a first line that names the columns."
        )


def _is_data(header: Sequence[str], corner: str) -> bool:
    if not all(NUMBER.fullmatch(cell) for cell in header) or names.is_metadata(corner):
        return False
    if corner and names.is_id_heading(corner):
        return False
    fractions = any(cell.startswith("0.") for cell in header)
    return bool(repeated(header)) or fractions or names.is_feature_code(corner) or names.is_sample(corner)


def _name_features(draft: Draft, axes: _Axes) -> None:
    features = [axes.labels[at] for at in axes.fields]
    if duplicates := repeated(features):
        # Two taxa may share a name ("uncultured"), but two OTUs never share a number.
        if not all(map(names.may_be_shared, duplicates)):
            require_unique(draft.name, features, "feature name")
        draft.warn(f"Features with the same name were numbered and kept apart: {examples(duplicates)}.")
    draft.features = made_unique(features) if duplicates else features
    if axes.lineages:
        lineages = (axes.lineages[at] for at in axes.fields)
        draft.lineages = {
            name: text for name, text in zip(draft.features, lineages, strict=True) if text and text != name
        }
    elif duplicates:
        draft.lineages = {
            name: old for name, old in zip(draft.features, features, strict=True) if name != old
        }
