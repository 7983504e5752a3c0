"""The steps that every table goes through, whatever its format: checks, units, taxonomy and one rank."""

from copy import copy

from hypertab.errors import InputError
from hypertab.io.assemble import ranks
from hypertab.io.assemble.pairing import Taxonomies
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, require_unique
from hypertab.io.formats import humann
from hypertab.io.formats.known_formats import Table, read_grid
from hypertab.io.formats.taxonomy_table import annotate
from hypertab.io.infer.units import check_values, find_units


def read_one_table(table: Table, hints: Hints, taxonomies: Taxonomies) -> Draft:
    options = hints.options
    if isinstance(table, Draft):
        draft = Draft(**{key: part if key == "values" else copy(part) for key, part in vars(table).items()})
    else:
        draft = read_grid(table, hints) if isinstance(table, Grid) else table(hints)
    if not draft.values.size:
        raise InputError(f"{draft.name} is empty: it has no samples or no features. Export it again.")
    require_unique(draft.name, draft.samples, "sample ID")
    require_unique(draft.name, draft.features, "feature name")
    draft.units = options.units or draft.units or find_units(draft.values, of_taxa=True)
    check_values(draft)
    if options.orientation and draft.orientation is None:
        draft.notes.append(f"The orientation set does not apply: {draft.format} files have only one.")

    humann.drop_parts(draft)
    ranks.pick_stacked_rank(draft, options.rank, ranks.drop_bookkeeping(draft))
    if draft.format == "MetaPhlAn" and draft.units != "numeric" and draft.values.sum(axis=1).max() <= 101:
        draft.units = options.units or "proportions"
    elif draft.units == "abundances" and draft.unclassified is not None and draft.format != "HUMAnN":
        # Stacked ranks added up to several times the whole.
        draft.units = options.units or find_units(draft.values, of_taxa=True)
    ranks.report_coverage(draft)
    for _, file, taxonomy in taxonomies:
        annotate(draft, file, taxonomy)
    ranks.offer_collapsing(draft)
    kind = "" if draft.format == "table" else f" ({draft.format})"
    way = f", {draft.orientation.replace('-', ' ')}" if draft.orientation else ""
    units = "plain numbers, not abundances" if draft.units == "numeric" else draft.units
    draft.notes.insert(0, f"Read {draft.name}{kind}: {draft.size()}{way}. The values are {units}.")
    if options.drop_organelles:
        ranks.drop_organelles(draft)
    if options.rank:
        ranks.collapse(draft, options.rank)
    return draft
