"""Which samples belong together: proposed from the data, or as the user states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from hypertab.design.cluster_evidence import Evidence, Witness
from hypertab.design.id_parts import id_part, id_parts, is_id_part
from hypertab.design.likeness import Likeness
from hypertab.design.name_hints import name_hint
from hypertab.design.outcome import Outcome
from hypertab.design.subjects import joined, nests_in, sizes_by_row
from hypertab.metadata.column import Column, column_named, find_column, split_list
from hypertab.settings import NO_COLUMN

_BEYOND_DOUBT, _SURE, _LIKELY = 1e-5, 0.01, 0.05
# Fewer or larger clusters than this are more often kinds of sample, such as body sites.
_MANY_CLUSTERS = 6
# Plates and runs hold more samples than this, so only a strong likeness makes larger clusters subjects.
_SMALL_CLUSTER = 5
_WEAK_LIKENESS, _CLEAR_LIKENESS, _STRONG_LIKENESS = 0.05, 0.25, 0.5
_WEIGHT_OF_LUCK = 5
_NEARLY_ALWAYS = _ALMOST_ALL = 0.6


class Support(IntEnum):
    NONE = 0
    QUESTION = 1
    """Nothing shows that it could flatter, but only the researcher knows."""
    DOUBTFUL = 2
    """Grouped by, since that cannot flatter."""
    CLEAR = 3


@dataclass(frozen=True, eq=False)
class Proposal:
    chosen: list[Evidence]
    doubtful: list[Evidence]
    """Chosen or not, these need the researcher's word."""
    others: list[Evidence]
    """Every column that was not chosen, weighed beyond those that were."""


def grouping_columns(group: str, columns: Mapping[str, Column], ids: Sequence[str]) -> list[Column]:
    """The columns, or parts of the IDs, that the setting `group` names."""

    def is_known(name: str) -> bool:
        return column_named(columns, name) is not None or id_part(ids, name) is not None

    names = [] if group == NO_COLUMN else split_list(group, is_known)
    return [
        columns.get(name) or id_part(ids, name) or find_column(columns, name, "the subject") for name in names
    ]


def propose_grouping(
    columns: Mapping[str, Column],
    ids: Sequence[str],
    likeness: Likeness,
    outcome: Outcome,
    studies: np.ndarray,
) -> Proposal:
    """Take the best supported candidate, then any that groups those groups: the mouse, then the cage."""
    candidates = _distinct_candidates([*columns.values(), *id_parts(ids)])
    groups, chosen, doubtful = likeness.replicates, list[Evidence](), list[Evidence]()
    while True:
        witness = Witness(likeness, outcome, studies, groups)
        found = [witness.weigh(column) for column in candidates]
        supports = {each: _support(each, len(found), groups, first=not chosen) for each in found}
        supported = [each for each in found if supports[each] >= Support.DOUBTFUL]
        crossing = [each for each in supported if chosen and _collapses(each.column, groups)]
        supported = [each for each in supported if each not in crossing]
        if not supported:
            break
        best = max(supported, key=lambda each: (supports[each], each.alike.weight, len(each.sizes)))
        best = min((each for each in supported if _stands_in(best, each)), key=_unlike_an_id)
        candidates.remove(best.column)
        groups = joined(groups, best.column.codes)
        chosen = [*(each for each in chosen if not nests_in(each.column.codes, best.column.codes)), best]
        doubtful = [each for each in doubtful if each in chosen] + [best] * (supports[best] < Support.CLEAR)
    doubtful += [each for each in found if supports[each] == Support.QUESTION]
    return Proposal(chosen, doubtful, found)


def _stands_in(best: Evidence, other: Evidence) -> bool:
    """Whether another column parts the samples almost alike and as well, as people and their ages do."""
    finer, coarser = sorted((best.column, other.column), key=lambda column: -len(column.levels))
    close = len(coarser.levels) >= _ALMOST_ALL * len(finer.levels)
    as_good = other.alike.weight >= 0.8 * best.alike.weight - _WEIGHT_OF_LUCK
    return close and as_good and nests_in(finer.codes, coarser.codes)


def _unlike_a_name(column: Column) -> tuple[bool, bool]:
    return name_hint(column.name) != "subject", column.numbers is not None or is_id_part(column)


def _unlike_an_id(evidence: Evidence) -> tuple[bool, bool, int]:
    return *_unlike_a_name(evidence.column), -len(evidence.column.levels)


def _distinct_candidates(columns: Sequence[Column]) -> list[Column]:
    """Those whose values repeat. Of several that part the samples alike, the one most like an ID."""

    by_partition: dict[bytes, Column] = {}
    for column in sorted(
        columns, key=lambda each: (*_unlike_a_name(each), _is_no_code(each), is_id_part(each))
    ):
        known = column.labels != ""
        codes = pd.factorize(np.where(known, column.labels, ""))[0]
        sizes = np.bincount(codes[known])
        # One repeated number, like a metabolite's floor, is no cluster.
        needed = 2 if column.numbers is not None and name_hint(column.name) != "subject" else 1
        if np.count_nonzero(sizes) > 1 and np.count_nonzero(sizes > 1) >= needed:
            by_partition.setdefault(codes.tobytes() + known.tobytes(), column)
    return list(by_partition.values())


def _support(evidence: Evidence, tried: int, groups: np.ndarray, first: bool) -> Support:
    codes = evidence.column.codes
    if nests_in(codes, groups):
        # It adds nothing, but may be the researcher's name for the replicates.
        return Support.CLEAR if first and nests_in(groups, codes) else Support.NONE
    likeness = evidence.alike.excess if evidence.alike.p_value < _SURE / tried else 0
    linked = evidence.shared.p_value < _SURE / tried
    if "character" in evidence.column.name and is_id_part(evidence.column) and likeness < _STRONG_LIKENESS:
        return Support.NONE  # S01 to S09 share all but a character too
    if len(evidence.sizes) < _MANY_CLUSTERS or evidence.typical_share > 1 / (_MANY_CLUSTERS - 1):
        return _support_for_few(evidence, likeness)
    support = _support_for_many(evidence, likeness, linked)
    if first or support == Support.NONE or name_hint(evidence.column.name) == "subject":
        return support
    # Larger groups cost the study its power, so they must be able to flatter.
    if nests_in(np.where(codes >= 0, groups, -1), codes):
        cheap = likeness and evidence.sizes.mean() <= 2
        worth_it = cheap or evidence.shared.p_value < _LIKELY or likeness >= _STRONG_LIKENESS
        return support if worth_it else Support.NONE
    return support if linked and likeness else Support.NONE


def _support_for_few(evidence: Evidence, likeness: float) -> Support:
    """Four cages, or four kinds of tumour? Only cages are alike beyond their class, in every class."""
    sizes, one_outcome = evidence.sizes, evidence.shared.strength == 1 and evidence.shared.p_value < _LIKELY
    if name_hint(evidence.column.name) == "subject" and len(sizes) > 2 and (likeness or one_outcome):
        return Support.DOUBTFUL
    if not (one_outcome and evidence.splits_every_class and sizes.min() > 1):
        return Support.NONE
    even = sizes.var() <= sizes.mean() / 3
    if likeness >= _CLEAR_LIKENESS or (even and evidence.alike.p_value < _LIKELY):
        return Support.DOUBTFUL
    return Support.QUESTION if even else Support.NONE


def _support_for_many(evidence: Evidence, likeness: float, linked: bool) -> Support:
    column, shared, sizes = evidence.column, evidence.shared, evidence.sizes
    hint = name_hint(column.name)
    if hint not in ("batch", "site"):
        small = sizes.mean() <= _SMALL_CLUSTER
        # With no link to the outcome, a weak likeness can flatter little, so it must be beyond doubt.
        weak_will_do = linked or hint == "subject" or (small and evidence.alike.p_value < _BEYOND_DOUBT)
        if likeness >= (_WEAK_LIKENESS if weak_will_do else _STRONG_LIKENESS):
            return Support.CLEAR
    # Cages and visits are planned in like numbers; equal ages and dates fall as they may.
    even = sizes.var() <= 0.7 * (sizes.mean() - 1)
    codes = not (is_id_part(column) or _is_no_code(column) or shared.ordered)
    if (
        shared.strength >= _NEARLY_ALWAYS
        and linked
        and (even or likeness or (codes and shared.strength == 1))
    ):
        return Support.CLEAR
    if shared.strength == 1 and hint == "subject":
        return Support.CLEAR
    if hint == "subject" or (shared.strength == 1 and shared.p_value < _LIKELY and even):
        return Support.DOUBTFUL
    return Support.NONE


def _is_no_code(column: Column) -> bool:
    numbers = column.numbers
    return numbers is not None and (name_hint(column.name) == "age" or bool((numbers % 1 > 0).any()))


def _collapses(column: Column, groups: np.ndarray) -> bool:
    """Whether a column cuts across the groups, as visits do across people, and so chains them into a few."""
    alone, both = joined(column.codes), joined(groups, column.codes)
    largest = max(sizes_by_row(alone).max(), sizes_by_row(groups).max())
    return bool(sizes_by_row(both).max() > max(1.5 * largest, len(groups) / _MANY_CLUSTERS))
