"""A table with names down one side and along the top, either way round, perhaps with metadata in it."""

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.cells.numerals import NUMBER
from hypertab.io.draft import Draft, Hints, made_unique, repeated
from hypertab.io.formats import lefse
from hypertab.io.formats.abundance_cells import read_abundances
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.feature_fields import split_fields
from hypertab.io.infer.orientation import Axes, find_axes
from hypertab.reading_options import Orientation
from hypertab.wording import count, examples


def read_wide(grid: Grid, hints: Hints, orientation: Orientation | None = None) -> Draft:
    axes = find_axes(grid, hints, orientation or hints.options.orientation)
    described, units = split_fields(axes, hints)
    samples = {at: axes.ids[at] for at in axes.records}
    features = {at: axes.labels[at] for at in axes.fields}
    _require_header(axes)
    draft = read_abundances(grid, _program(grid), samples, features, axes.transposed)
    draft.units, draft.orientation = units, "samples-in-columns" if axes.transposed else "samples-in-rows"
    draft.notes += axes.notes
    if not axes.settled:
        draft.questions.append("orientation")
        draft.warn(
            f"Nothing in {grid.name} says whether the samples are its rows or its columns. Took them to be "
            f"{examples(draft.samples)}. If those are features, change the orientation (--orientation)."
        )
    titles = made_unique([axes.labels[at] or "unnamed" for at in described])
    for title, at in zip(titles, described, strict=True):
        cells = grid.as_metadata(grid.row(at) if axes.transposed else grid.column(at))
        draft.fields[title] = [cells[record] for record in samples]
    if axes.transposed and axes.corner is not None:
        lefse.find_sample_ids(draft, axes.corner, hints.options.id_column)
    elif axes.corner in hints.requested:
        draft.fields[axes.corner] = draft.samples
    if draft.fields:
        fields = count(len(draft.fields), "row" if axes.transposed else "column")
        shown = examples(draft.fields, 12)
        draft.notes.append(f"Read {fields} of {grid.name} as metadata and not as features: {shown}.")
    # Two taxa may share a name ("uncultured"), but two OTUs never share a number.
    if (duplicates := repeated(draft.features)) and all(map(names.may_be_shared, duplicates)):
        draft.warn(f"Features with the same name were numbered and kept apart: {examples(duplicates)}.")
        draft.features = made_unique(draft.features)
    if axes.lineages or duplicates:
        lineages = axes.lineages or axes.labels
        draft.add_lineages(zip(draft.features, (lineages[at] for at in features), strict=True))
    return draft


def _program(grid: Grid) -> str:
    """Programs whose tables need no reader of their own."""
    marked = any(line.startswith("#mpa_") or "metaphlan" in line[:200].lower() for line in grid.comments)
    if marked or grid.keys[0] == "cladename":
        return "MetaPhlAn"
    return "BIOM as text" if any("from biom file" in line for line in grid.comments) else "table"


def _require_header(axes: Axes) -> None:
    grid, corner = axes.grid, axes.corner or ""
    header = [grid.header[at] for at in (axes.records if axes.transposed else axes.fields)]
    named = names.is_metadata(corner) or (corner and names.is_id_heading(corner))
    if named or not all(map(NUMBER.fullmatch, header)):
        return
    fractions = any(cell.startswith("0.") for cell in header)
    is_data = repeated(header) or fractions or names.is_feature_code(corner) or names.is_sample(corner)
    if is_data and not (axes.transposed and lefse.is_class_line(corner, header)):
        raise InputError(
            f"{grid.name} has no header: its first line holds values ({examples(grid.header)}). "
            "Add a first line that names the columns."
        )
