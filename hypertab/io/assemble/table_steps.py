"""Hand a table to the reader of its format, and bring it to one rank."""

from copy import copy
from dataclasses import replace

from hypertab.io.assemble import ranks
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.formats import bracken, humann, metaphlan, mothur, qiime2
from hypertab.io.formats import long_table as long
from hypertab.io.formats.taxonomy_table import annotate
from hypertab.io.formats.wide_table import read_plain
from hypertab.io.infer.orientation import Hints
from hypertab.io.infer.units import check_values, find_units
from hypertab.reading_options import ReadOptions
from hypertab.wording import count

Table = Grid | Draft | qiime2.Barplot


def has_table_format(grid: Grid) -> bool:
    tests = (mothur.is_shared, mothur.is_summary, bracken.is_bracken, humann.is_humann, qiime2.is_barplot)
    return (
        any(test(grid) for test in tests)
        or metaphlan.abundance_column(grid) is not None
        or long.long_columns(grid) is not None
    )


def _read_grid(grid: Grid, stem: str, options: ReadOptions, hints: Hints) -> Draft:
    if mothur.is_shared(grid):
        return mothur.read_shared(grid, options)
    if mothur.is_summary(grid):
        return mothur.read_summary(grid)
    if bracken.is_bracken(grid):
        return bracken.read_bracken(grid, stem, options)
    if qiime2.is_barplot(grid):
        return qiime2.read_barplot(grid, options, hints)
    if (column := metaphlan.abundance_column(grid)) is not None:
        return metaphlan.read_profile(grid, column, stem)
    if (columns := long.long_columns(grid)) is not None:
        return long.read_long(grid, *columns)
    if humann.is_humann(grid):
        # Its values are per kilobase, even where they happen to be whole.
        known = {
            "orientation": options.orientation or "samples-in-columns",
            "units": options.units or "abundances",
        }
        return replace(read_plain(grid, options.model_copy(update=known), hints), format="HUMAnN")
    draft = read_plain(grid, options, hints)
    if metaphlan.is_merged(grid):
        draft.format = "MetaPhlAn"
    elif any("from biom file" in line for line in grid.comments):
        draft.format = "BIOM as text"
    return draft


def read_one_table(
    table: Table, stem: str, options: ReadOptions, hints: Hints, taxonomies: list[tuple[str, dict[str, str]]]
) -> Draft:
    if isinstance(table, Grid):
        draft = _read_grid(table, stem, options, hints)
        draft.sheet = table.sheet
    elif isinstance(table, Draft):
        draft = Draft(
            **{name: copy(part) if name != "values" else part for name, part in vars(table).items()}
        )
    else:
        draft = table.read(options, hints)
    if isinstance(table, Draft) or options.units:
        draft.units = options.units or draft.units
        check_values(draft, draft.place)
    if options.orientation and draft.orientation is None:
        draft.notes.append(
            f"The orientation that was set does not apply: {draft.format} files have only one."
        )

    humann.drop_parts(draft)
    ranks.pick_stacked_rank(draft, options.rank, ranks.drop_bookkeeping(draft))
    if draft.format == "MetaPhlAn" and draft.units != "numeric" and draft.values.sum(axis=1).max() <= 101:
        draft.units = "proportions"
    elif draft.units == "abundances" and draft.unclassified is not None and draft.format != "HUMAnN":
        # Stacked ranks added up to several times the whole.
        draft.units = find_units(draft.values, of_taxa=True)
    draft.units = options.units or draft.units
    ranks.report_coverage(draft)
    for file, taxonomy in taxonomies:
        annotate(draft, file, taxonomy)
    ranks.offer_ranks(draft)
    draft.notes.insert(0, _summary(draft))
    if options.drop_organelles:
        ranks.drop_organelles(draft)
    if options.rank:
        ranks.collapse(draft, options.rank)
    return draft


def _summary(draft: Draft) -> str:
    kind = "" if draft.format == "table" else f" ({draft.format})"
    way = f", {draft.orientation.replace('-', ' ')}" if draft.orientation else ""
    units = "plain numbers, not abundances" if draft.units == "numeric" else draft.units
    return (
        f"Read {draft.name}{kind}: {count(len(draft.samples), 'sample')} and "
        f"{count(len(draft.features), 'feature')}{way}. The values are {units}."
    )
