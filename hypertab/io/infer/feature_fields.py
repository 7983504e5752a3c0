"""Which fields of a table are features, which describe the samples, and which are totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from hypertab.errors import InputError
from hypertab.io.draft import Hints, as_slice
from hypertab.io.formats.data_frame import FrameGrid
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.name_clues import stem
from hypertab.io.infer.orientation import Axes
from hypertab.io.infer.units import adds_to_whole, are_measurements, find_units, is_whole, probe
from hypertab.reading_options import Units
from hypertab.taxonomy import split_lineage
from hypertab.wording import examples

_MOST = 0.6


def split_fields(axes: Axes, hints: Hints) -> tuple[list[int], Units]:
    """Leave only samples and features in `axes`. Returns the fields that are metadata, and the units."""
    grid, labels, turned = axes.grid, axes.labels, axes.transposed
    cells, described = grid.values.T if turned else grid.values, _known_metadata(axes, hints)
    numeric = [at for at in axes.fields if at not in described]
    sums = {at for at in axes.records if names.is_total(axes.ids[at])}
    sums |= _sums(axes.ids, cells, [at for at in axes.records if at not in sums], numeric)
    sums |= {at for at in axes.records[-1:] if not turned and names.is_total(grid.column(0)[at])}
    axes.records = [at for at in axes.records if at not in sums]
    totals = {at for at in numeric if names.is_total(labels[at])}
    numeric = [at for at in numeric if at not in totals]
    no_table = InputError(
        f"{grid.name} holds no abundances: its columns are {examples(grid.header, 5)}. If it is the "
        "metadata, add the table of counts. Otherwise check that it has a header, and commas, semicolons or "
        "tabs between its cells."
    )
    if not numeric or not axes.records:
        raise no_table
    values = cells[as_slice(axes.records)]
    unlikely = turned and not (names.FEATURE_ID | names.LINEAGE).isdisjoint(grid.keys)
    covariates = _covariates(labels, values, numeric, described, unlikely=unlikely)
    covariates = {at for at in covariates if not (axes.lineages and split_lineage(axes.lineages[at]))}
    totals |= _sums(labels, cells.T, [at for at in numeric if at not in covariates], axes.records)
    features = [at for at in numeric if at not in covariates and at not in totals]

    titles, units = [labels[at] for at in features], hints.options.units
    of_taxa = bool(axes.lineages or hints.feature_ids) or names.share(names.is_microbial, titles) >= 0.4
    if features and not units:
        has_ids = turned or (axes.corner is not None and not (isinstance(grid, FrameGrid) and grid.numbered))
        clinical = len(covariates) > 2 * len(titles) and not (of_taxa or any(map(names.is_numbered, titles)))
        units = "numeric" if clinical else find_units(values[:, as_slice(features)], of_taxa, has_ids)
        in_words = units == "counts" and not of_taxa and names.share(names.is_numbered, titles) < 0.5
        units = "numeric" if in_words and are_measurements(values[:, as_slice(features)]) else units
    if units == "numeric" and not of_taxa:
        # In a plain table, age and the like are the features.
        covariates = {i for i in covariates if names.is_outcome(labels[i]) or names.is_id_heading(labels[i])}
        covariates -= {at for at in covariates if labels[at].lower() == "y" and labels[at - 1].lower() == "x"}
        features = [at for at in numeric if at not in covariates and at not in totals]
    if not features or not units:
        raise no_table
    if dropped := [axes.ids[at] for at in sorted(sums)] + [labels[at] for at in sorted(totals)]:
        axes.notes.append(f"Left out the totals in {grid.name}: {examples(dropped)}.")
    axes.fields = features
    return sorted(described | covariates), units


def _known_metadata(axes: Axes, hints: Hints) -> set[int]:
    grid, labels = axes.grid, axes.labels
    worded = (grid.text_rows if axes.transposed else grid.text_columns).tolist()
    # A column that the metadata has too is metadata, unless the metadata is a copy of the table.
    copied = hints.metadata_names.intersection(labels)
    copied = copied if 2 * len(copied) < len(labels) else frozenset()
    return {
        at
        for at in axes.fields
        if labels[at] in hints.requested
        or ((worded[at] or labels[at] in copied) and not names.is_feature(labels[at]))
        or not (axes.transposed or grid.numbers_in_columns[at] or names.may_be_feature(labels[at]))
    }


def _covariates(
    labels: Sequence[str], values: np.ndarray, fields: list[int], sure: set[int], *, unlikely: bool
) -> set[int]:
    """Those of the numeric `fields` that are no abundances. `sure` are known to be metadata.

    Metadata is pasted before or after the features, so only there does an odd name count against a field.
    It is `unlikely` in the rows under a heading such as "#OTU ID", where an odd name is not enough.
    """
    titles = [labels[at] for at in fields]
    short = [at for at in fields if len(labels[at]) < 30]
    found = {at for at in short if labels[at].lower() in names.METADATA}
    belongs, coded = _family(titles)
    leading = list(takewhile(lambda at: not belongs(labels[at]), fields))
    trailing = list(takewhile(lambda at: not belongs(labels[at]), reversed(fields)))
    odd = {*leading, *trailing}
    amid = [at for at in short if not names.is_numbered(labels[at])] if coded else []
    found |= {at for at in (*odd, *amid) if names.is_metadata(labels[at])}
    if odd and len(leading) < len(fields):
        core = probe(values)[:, as_slice([at for at in fields if at not in odd])]
        if unlikely:
            suspects = [at for at in leading if labels[at].isalpha()]
        else:
            suspects = sorted(odd)
            series = Counter(stem(labels[at]) for at in odd)
            # Among codes, a word is out of place unless it is Latin, and so is a code of its own kind.
            lone = (at for at in odd if coded and series[stem(labels[at])] < 3)
            found |= {at for at in lone if not names.may_be_feature(labels[at])}
        differs = _test_against(core, names.share(str.islower, titles) >= 0.5, strictly=unlikely)
        found |= {at for at in suspects if differs(labels[at], values[np.isfinite(values[:, at]), at])}
        # Between the edge of the table and a field that is metadata, all is metadata.
        known_fields = sure | found
        last = max((at for at in known_fields if at < fields[len(leading)]), default=-1)
        first = min((at for at in known_fields if at > fields[-len(trailing) - 1]), default=len(labels))
        found |= {at for at in leading if at < last} | {at for at in trailing if at > first}
    return found | _outside_the_whole(values, [at for at in fields if at not in found])


def _family(titles: Sequence[str]) -> tuple[Callable[[str], bool], bool]:
    """A test for the names of this table's features, and whether they are codes rather than words."""
    some = names.spread(titles)
    common, times = Counter(map(stem, some)).most_common(1)[0]
    numbered = "#" in common and times >= max(2, _MOST * len(some))
    codes = sum(names.is_feature_code(title) or len(title) >= 32 for title in some)
    if numbered or codes >= max(2, _MOST * len(some)):
        return lambda title: (numbered and stem(title) == common) or names.may_join_codes(title), True
    latin = names.share(names.may_be_feature, titles) >= _MOST / 2
    return lambda title: latin and names.may_be_feature(title), False


def _test_against(core: np.ndarray, lower_case: bool, strictly: bool) -> Callable[[str, np.ndarray], bool]:
    """Whether a field, by its name and its known values, differs from the undoubted features in `core`."""
    whole, sparse, deep = is_whole(core), np.mean(core == 0) >= 0.3, np.nanmax(core, initial=0) > 20

    def differs(title: str, known: np.ndarray) -> bool:
        if is_whole(known[None]) != whole and known.any() and (whole or len(known) >= 6):
            return True
        # The taxa without a Latin name (UCG-005, CAG-56) have a digit.
        if any(map(str.isdigit, title)) or len(known) < 6:
            return False
        flag = deep and set(np.unique(known)) in ({0, 1}, {1, 2}) and known.mean() >= 0.2
        return flag or (not strictly and ((title.islower() and not lower_case) or (sparse and all(known))))

    return differs


def _outside_the_whole(values: np.ndarray, fields: list[int]) -> set[int]:
    """The few fields at the edges without which every sample adds up to 1 or 100."""
    some = np.nan_to_num(probe(values)[:, as_slice(fields)])
    if len(some) < 4 or len(fields) < 4 or is_whole(some):
        return set()
    running = np.column_stack([np.zeros(len(some)), some.cumsum(axis=1)])
    for dropped in range(min(8, len(fields) // 2) + 1):
        for left in range(dropped + 1):
            right = len(fields) - (dropped - left)
            totals = running[:, right] - running[:, left]
            if adds_to_whole(totals) and totals.all():
                outside = [at for at in (*fields[:left], *fields[right:]) if values[:, at].any()]
                return set(outside) if is_whole(values[:, outside]) or running[:, -1].min() > 105 else set()
    return set()


def _sums(labels: Sequence[str], lines: np.ndarray, positions: list[int], across: list[int]) -> set[int]:
    """Which rows of `lines` are totals by their values: first or last, and the sum of the others."""
    totals: set[int] = set()
    if len(positions) < 3 or not across:
        return totals
    common = stem(labels[positions[len(positions) // 2]])
    for edge in (0, -1):
        label = labels[positions[edge]]
        # A label such as 1.10 is an ID.
        if stem(label) == common or names.is_feature(label) or re.fullmatch(r"[\d\W]*\d[\d\W]*", label):
            continue
        some = np.nan_to_num(lines[np.ix_(positions, across[:: len(across) // 12 + 1])])
        is_sum = np.allclose(2 * some[edge], some.sum(axis=0), rtol=1e-4)
        # Equalling one other value is no sum.
        if is_sum and np.count_nonzero(some[edge, np.count_nonzero(some, axis=0) > 2]) >= 2:
            totals.add(positions[edge])
    return totals
