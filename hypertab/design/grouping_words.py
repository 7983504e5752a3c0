"""Which samples belong together, and why, in sentences."""

from collections.abc import Sequence

import numpy as np

from hypertab.design.cluster_evidence import Evidence
from hypertab.design.id_parts import is_id_part
from hypertab.design.subjects import joined, sizes_by_row
from hypertab.metadata.column import Column
from hypertab.wording import count, examples, listed, quoted

_NOUNS = (
    "subject",
    "patient",
    "participant",
    "donor",
    "infant",
    "animal",
    "cow",
    "cage",
    "litter",
    "household",
)
_SHOWN_P_VALUE = 0.05


def group_count(number: int, group: str) -> str:
    """Such as "12 cages", or "12 groups by pen_no"."""
    return count(number, group.lower()) if group.lower() in _NOUNS else f"{count(number, 'group')} by {group}"


def evidence_text(evidence: Evidence, ids: Sequence[str], target: str | None) -> str:
    """Such as "60 samples, 12 cages; each cage has one treatment"."""
    column, alike, shared = evidence.column, evidence.alike, evidence.shared
    noun = column.name.lower() if column.name.lower() in _NOUNS else "group"
    parts = [f"{count(len(ids), 'sample')}, {group_count(joined(column.codes).max() + 1, column.name)}"]
    if is_id_part(column):
        row = int(np.argmax(sizes_by_row(column.codes) * column.known))
        parts[0] += f" ({quoted(column.labels[row])} in {quoted(ids[row])})"
    if target and shared.strength == 1:
        parts.append(f"each {noun} has one {target}")
    elif target and shared.p_value < _SHOWN_P_VALUE:
        parts.append(f"a {noun}'s samples tend to share their {target}")
    if alike.p_value < _SHOWN_P_VALUE:
        parts.append(
            f"the most similar sample is from the same {noun} in {alike.share:.0%} of cases, against "
            f"{max(alike.by_chance, 0.01):.0%} by chance"
        )
    if len(parts) == 1:
        parts.append("its values repeat, though its samples are not detectably alike")
    return "; ".join(parts)


def replicates_warning(replicates: np.ndarray, by_columns: np.ndarray, ids: Sequence[str]) -> list[str]:
    """Only for those that the grouping columns do not keep together anyway."""
    repeated = np.flatnonzero(np.bincount(replicates) > 1)
    sets = [rows for code in repeated if np.ptp(by_columns[rows := np.flatnonzero(replicates == code)])]
    if not sets:
        return []
    pairs = sum(len(rows) * (len(rows) - 1) // 2 for rows in sets)
    within = f", in {count(len(sets), 'set')}," if pairs > len(sets) else ""
    shown = (" = ".join(ids[row] for row in rows.tolist()) for rows in sets)
    return [
        f"Found {count(pairs, 'pair')}{within} of what looks like one sample under two IDs (technical "
        f"replicates): {examples(shown)}. A model is never trained on one of a pair and tested on the other."
    ]


def ungrouped_text(groups: np.ndarray, columns: Sequence[Column], stated: bool) -> str:
    if groups.max() + 1 < len(groups):
        return (
            f"{count(len(groups), 'sample')} count as {groups.max() + 1:,}, since some are technical "
            "replicates. No column groups them further."
        )
    if columns:
        return f"Each sample stands alone: no two have the same {listed(each.name for each in columns)}."
    if stated:
        return "Each sample stands alone, as you stated."
    return "Each sample stands alone: no column, and no part of the IDs, marks samples that belong together."
