"""HUMAnN: each function's total is followed by its parts, one for each species."""

import re
from dataclasses import replace

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints
from hypertab.io.formats.wide_table import read_wide
from hypertab.taxonomy import split_lineage
from hypertab.wording import count

_PART = re.compile(r"([^|]+)\|(?:unclassified|[gs]__[^|]*)")
_ANY_PART = re.compile(r"([^|]+)\|.*")


def is_humann(grid: Grid) -> bool:
    return bool(re.match(r"#\s*(?:gene family|pathway)", grid.header[0], re.IGNORECASE))


def read_humann(grid: Grid, hints: Hints) -> Draft:
    # Its values are per kilobase, even where they happen to be whole.
    options = hints.options.model_copy(update={"units": hints.options.units or "abundances"})
    draft = read_wide(grid, replace(hints, options=options), options.orientation or "samples-in-columns")
    unmapped = draft.values[:, [name == "UNMAPPED" for name in draft.features]]
    named = all(name.lower().endswith("coverage") for name in draft.samples)
    if draft.values.max(initial=0) <= 1 and (named or (unmapped.size and (unmapped == 1).all())):
        draft.units = "numeric"
        draft.notes.append(f"{grid.name} holds coverage: how complete each pathway is, and not how abundant.")
    return replace(draft, format="HUMAnN")


def drop_parts(draft: Draft) -> None:
    """Keep the parts only of functions whose total is not in the table."""
    match = (_ANY_PART if draft.format == "HUMAnN" else _PART).fullmatch
    owners = {at: part[1] for at, name in enumerate(draft.features) if "|" in name and (part := match(name))}
    totals = {name for name in set(owners.values()).intersection(draft.features) if not split_lineage(name)}
    if parts := sum(name in totals for name in owners.values()):
        draft.keep_features([at for at in range(len(draft.features)) if owners.get(at) not in totals])
        draft.notes.append(f"Kept each function's total, and left out {count(parts, 'per-species part')}.")
