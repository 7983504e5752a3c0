"""Whether values are counts, proportions, other abundances or plain numbers, and whether they are valid."""

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.io.draft import Draft, first
from hypertab.reading_options import Units
from hypertab.wording import count, quoted, readable_number

_PROBE_CELLS = 200_000
_SPARSE = 0.3


def probe(values: np.ndarray) -> np.ndarray:
    """Evenly spaced whole samples."""
    return values[:: min(values.size // _PROBE_CELLS + 1, len(values) // 10 + 1)]


def is_whole(values: np.ndarray) -> bool:
    rows = values if values.strides[0] >= values.strides[1] else values.T
    step = _PROBE_CELLS // max(rows.shape[1], 1) + 1
    blocks = (rows[start : start + step] for start in range(0, len(rows), step))
    return not any((np.floor(block) < block).any() for block in blocks)


def adds_to_whole(totals: np.ndarray) -> bool:
    """Whether nearly all totals are 1, or nearly all are 100."""
    totals = totals[totals > 0]
    return len(totals) > 0 and any(np.mean(abs(totals / whole - 1) < 0.005) >= 0.9 for whole in (1, 100))


def find_units(values: np.ndarray, of_taxa: bool, has_ids: bool = True) -> Units:
    """`of_taxa` says that the format or the names show the features to be microbial."""
    some = probe(values)
    known = some[np.isfinite(some)]
    negative = np.count_nonzero(known < 0)
    if negative > max(2, 0.1 * known.size):
        return "numeric"
    sparse = np.count_nonzero(known == 0) >= _SPARSE * known.size
    if is_whole(values):
        deep = sparse and known.max(initial=0) > 100 and values.shape[1] >= 20
        return "counts" if of_taxa or has_ids or deep else "numeric"
    totals = np.nansum(abs(some), axis=1)
    if adds_to_whole(totals):
        return "proportions"
    if not (of_taxa or (sparse and (has_ids or values.shape[1] >= 50))):
        return "numeric"
    return "proportions" if totals.max() <= 1.01 or 80 <= totals.max() <= 101 else "abundances"


def are_measurements(values: np.ndarray) -> bool:
    """Whether whole numbers are scores, or amounts such as glucose.

    Microbes are often absent, and their counts vary by more than their mean.
    """
    large = pd.DataFrame(probe(values)).loc[:, lambda frame: frame.max() > 10]
    if len(values) < 5 or large.empty:
        return len(values) >= 5
    return (large == 0).mean(axis=None) < 0.05 or (large.std() / large.mean()).median() < 0.75


def check_values(draft: Draft) -> None:
    """Refuse what abundances cannot hold."""
    if draft.units == "numeric" or draft.values.min() >= 0:
        return

    def by_name(row: int, at: int) -> str:
        return f"{draft.name}, sample {quoted(draft.samples[row])}, feature {quoted(draft.features[at])}"

    place = draft.locate or by_name
    if (negative := draft.values < 0).any():
        cell = first(negative)
        raise InputError(
            f"{place(*cell)}: {readable_number(draft.values[cell], 7)} is negative, and an abundance cannot "
            "be. Correct the cell. If the table is already transformed, set the units to numeric (--units "
            "numeric)."
        )
    gaps = np.isnan(draft.values)
    number = np.count_nonzero(gaps)
    # Pivot tables and outer joins leave a gap for every absent taxon. A stray gap is a lost value.
    if number < max(3, 0.05 * gaps.size) or number == gaps.size:
        raise InputError(
            f"{place(*first(gaps))}: the value is missing ({count(number, 'empty cell')} in all). "
            "Write 0 if the feature was absent, or remove the sample."
        )
    draft.values = np.where(gaps, 0.0, draft.values)
    draft.warn(f"Read {count(number, 'empty or NA cell')} in {draft.name} as 0, meaning absent.")
