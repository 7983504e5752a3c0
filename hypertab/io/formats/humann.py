"""HUMAnN: each function's total is followed by its parts, one for each species."""

import re

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.taxonomy import split_lineage
from hypertab.wording import count

_PART = re.compile(r"([^|]+)\|(?:unclassified|[gs]__[^|]*)")
_ANY_PART = re.compile(r"([^|]+)\|.*")


def is_humann(grid: Grid) -> bool:
    return bool(re.match(r"#\s*(?:gene family|pathway)", grid.header[0], re.IGNORECASE))


def drop_parts(draft: Draft) -> None:
    """Keep the parts only of functions whose total is not in the table."""
    present = set(draft.features)
    pattern = _ANY_PART if draft.format == "HUMAnN" else _PART
    parts = {
        at
        for at, name in enumerate(draft.features)
        if "|" in name
        and (part := pattern.fullmatch(name))
        and part[1] in present
        and not split_lineage(part[1])
    }
    if parts:
        draft.keep_features([at for at in range(len(draft.features)) if at not in parts])
        draft.notes.append(
            f"Kept each function's total, and left out {count(len(parts), 'per-species part')}."
        )
