"""The steps that every table goes through, whatever its format: checks, units, taxonomy and one rank."""

from copy import copy
from dataclasses import replace

from hypertab.errors import InputError
from hypertab.io.assemble import ranks
from hypertab.io.assemble.pairing import Taxonomies
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, require_unique
from hypertab.io.formats import humann
from hypertab.io.formats.known_formats import Table, read_grid
from hypertab.io.formats.taxonomy_table import annotate
from hypertab.io.infer.units import check_values, find_units, is_whole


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
    if draft.units == "numeric" and not options.units and _was_trained_on_as_abundances(draft, hints):
        as_then = options.model_copy(update={"units": "abundances"})
        return read_one_table(table, replace(hints, options=as_then), taxonomies)
    check_values(draft)
    if options.orientation and draft.orientation is None:
        draft.notes.append(f"The orientation set does not apply: {draft.format} files have only one.")

    humann.drop_parts(draft)
    if draft.nested is None and len(draft.samples) == 1:
        draft.nested = hints.nested
    ranks.pick_stacked_rank(draft, hints, ranks.drop_bookkeeping(draft, hints))
    if not draft.features:
        if not hints.among_others:
            raise InputError(f"{draft.name} names no taxon: nothing was classified.")
        return draft
    draft.name_taxa()
    # A model that knows both "X" and "X (taxon 7)" was trained on files that were matched by name.
    namesakes = {name.partition(" (taxon ")[0] for name in options.trained_on if " (taxon " in name}
    draft.taxon_ids = draft.taxon_ids if namesakes.isdisjoint(options.trained_on) else {}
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


def _was_trained_on_as_abundances(draft: Draft, hints: Hints) -> bool:
    """A few new samples cannot show what whole numbers, or values up to 1, are."""
    known = len(set(hints.options.trained_on).intersection(draft.features)) > len(draft.features) / 2
    return known and draft.values.min() >= 0 and (is_whole(draft.values) or draft.values.max() <= 1)
