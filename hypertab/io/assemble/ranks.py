"""One rank at a time: bookkeeping rows, stacked ranks, collapsing, and organelles."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from hypertab.errors import InputError
from hypertab.io.draft import Draft
from hypertab.io.formats.taxonomy_table import prefixed
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import probe
from hypertab.taxonomy import RANKS, parse_lineage, split_lineage
from hypertab.wording import count, examples

_BOOKKEEPING = {"UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED", "UNCLASSIFIED", "UNKNOWN", "-1"}
_ORGANELLE = re.compile(r"(?<![a-z])(?:chloroplast|mitochondria)(?![a-z])", re.IGNORECASE)


def drop_bookkeeping(draft: Draft) -> np.ndarray:
    """Returns what those rows held of each sample."""
    words = {*_BOOKKEEPING, "unclassified"} if draft.format == "MetaPhlAn" else _BOOKKEEPING
    found = [at for at, name in enumerate(draft.features) if name.partition("|")[0] in words]
    plain, shown = draft.units == "numeric", examples(draft.features[at] for at in found)
    if not found or (plain and draft.features[found[0]] == "-1"):
        return np.zeros(len(draft.samples))
    if len(found) == len(draft.features):
        raise InputError(f"{draft.name} holds only {shown}: nothing was classified.")
    held, whole = draft.values[:, found].sum(axis=1), draft.values.sum(axis=1)
    draft.notes.append(f"Left out the bookkeeping rows {shown}.")
    draft.keep_features(sorted(set(range(len(draft.features))) - set(found)))
    draft.unclassified = None if plain else _fraction(held, whole)
    return held


def _fraction(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0).clip(0, 1)


def _parents(features: list[str]) -> dict[int, int]:
    """For each feature whose name continues another's, the position of the nearest such one."""
    marks = ";|." if names.share(split_lineage, features) > 0.5 else "|"
    if marks == "|" and not names.share(lambda name: "|" in name, features):
        return {}
    bare = [name.rstrip(";") for name in features]
    if not any(b.startswith(a) and b[len(a) : len(a) + 1] in marks for a, b in pairwise(sorted(bare))):
        return {}
    positions, cut = {name: at for at, name in enumerate(bare)}, re.compile(r"[;|]|\.+(?=[a-z]__)")
    # The longest prefix comes last, and wins.
    prefixes = ((at, name[: mark.start()]) for at, name in enumerate(bare) for mark in cut.finditer(name))
    return {at: positions[prefix] for at, prefix in prefixes if prefix in positions}


def _are_totals(draft: Draft, parents: dict[int, int]) -> bool:
    """A short lineage may instead hold only the reads that were classified no further."""
    # Transformed ranks no longer add up, but nearly every clade still has its parent in the table.
    features = draft.features
    direct = sum(features[child].rpartition("|")[0] == features[parent] for child, parent in parents.items())
    if draft.format == "MetaPhlAn" or direct >= max(10, 0.9 * len(features)):
        return True
    some, children = probe(draft.values), defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    covers, equals = [], []
    for parent, members in children.items():
        whole, parts = some[:, parent], some[:, members].sum(axis=1)
        if parts.any():
            rounding = 0.01 * parts + (0.005 * len(members) if (parts % 1).any() else 0)
            covers.append(whole.any() and np.all(whole >= parts - rounding))
            equals.append(np.allclose(whole, parts, rtol=0.01))
    return bool(covers) and bool(np.mean(covers) >= 0.8) and (len(covers) >= 3 or any(equals))


def _nested_top(values: np.ndarray, levels: list[int]) -> list[int]:
    """For names that give their rank but no lineage: the highest rank's features, if it holds the others."""
    members = [np.flatnonzero(np.equal(levels, level)).tolist() for level in sorted(set(levels) - {-1})]
    totals = [probe(values)[:, positions].sum(axis=1) for positions in members]
    nested = len(totals) > 1 and all(np.all(high >= 0.99 * low) for high, low in pairwise(totals))
    return members[0] if nested and totals[-1].sum() > 0.1 * totals[0].sum() else []


def pick_stacked_rank(draft: Draft, wanted: str | None, bookkeeping: np.ndarray) -> None:
    parents, everything = _parents(draft.features), len(draft.features)
    single_level = names.share(lambda name: len(split_lineage(draft.lineage(name))) == 1, draft.features)
    if not (_are_totals(draft, parents) if parents else single_level >= 0.6):
        return
    written = draft.features if parents else map(draft.lineage, draft.features)
    levels = [(split_lineage(name) or [(-1, "")])[-1][0] for name in written]
    tops = sorted(range(everything) - parents.keys()) if parents else _nested_top(draft.values, levels)
    if not tops:
        return
    whole = draft.values[:, tops].sum(axis=1) + bookkeeping
    present = tuple(rank for level, rank in enumerate(RANKS) if level in levels)
    if present:
        rank = wanted or present[-1]
        if rank not in present:
            raise InputError(f"{draft.name} has no {rank} rows. Choose a rank from: {', '.join(present)}.")
        level = RANKS.index(rank)
        below_a_peer = {child for child, parent in parents.items() if levels[parent] == level}
        kept = [at for at in range(everything) if levels[at] == level and at not in below_a_peer]
        draft.rank, draft.choices["rank"] = rank, present
        used = f"the {rank} level (--rank)"
    else:
        kept, used = sorted(set(range(everything)) - set(parents.values())), "the finest level"
    draft.keep_features(kept)
    if draft.units != "numeric":
        draft.unclassified = _fraction(whole - draft.values.sum(axis=1), whole)
    draft.charge(
        f"{draft.name} stacks several ranks, which count the same reads again. Used only {used}: "
        f"{len(kept):,} of {count(everything, 'row')}."
    )


def report_coverage(draft: Draft) -> None:
    if draft.unclassified is None or draft.unclassified.max() < 0.0005:
        return
    covered = 1 - draft.unclassified
    draft.notes.append(
        f"The features that are kept cover {covered.min():.0%} to {covered.max():.0%} of each sample "
        f"(median {np.median(covered):.0%}). They were not rescaled on loading."
    )


def drop_organelles(draft: Draft) -> None:
    kept = [at for at, name in enumerate(draft.features) if not _ORGANELLE.search(draft.lineage(name))]
    if not kept:
        raise InputError(f"Every feature of {draft.name} is a chloroplast or a mitochondrion. Keep them.")
    if dropped := len(draft.features) - len(kept):
        before = draft.values.sum(axis=1)
        draft.keep_features(kept)
        after = draft.values.sum(axis=1)
        draft.charge(
            f"Dropping chloroplasts and mitochondria cost {count(dropped, 'feature')} and "
            f"{1 - after.sum() / (before.sum() or 1):.1%} of the total, and emptied "
            f"{count(np.count_nonzero((before > 0) & (after == 0)), 'sample')}."
        )
    elif draft.lineages or names.share(names.may_be_shared, draft.features):
        draft.charge(f"{draft.name} has no chloroplast or mitochondrial features to drop.")
    else:
        draft.warn(f"No organelles could be dropped: {draft.name} has no taxonomy. Add the taxonomy file.")


def offer_collapsing(draft: Draft) -> None:
    """Note the rank that the features are at, and those they can be collapsed to."""
    some = names.spread(draft.features, 100)
    depths = [levels[-1][0] for name in some if (levels := split_lineage(draft.lineage(name)))]
    if not depths or draft.units == "numeric" or "rank" in draft.choices:
        return
    if not draft.lineages and len(depths) < len(some) / 2:
        return
    draft.choices["rank"] = RANKS[: max(depths) + 1]
    usual = Counter(depths).most_common(1)[0][0]
    named_by_taxon = not draft.lineages and names.share(names.may_be_shared, some) > 0.5
    if named_by_taxon and usual == max(depths) < len(RANKS):
        draft.rank = RANKS[usual]


def collapse(draft: Draft, rank: str) -> None:
    """Sum the features that share a whole lineage down to `rank`. Those without one are kept together."""
    if draft.rank == rank:
        return
    if draft.units == "numeric":
        raise InputError(f"{draft.name} holds plain numbers, which cannot be summed. Unset the rank.")
    depth, groups = RANKS.index(rank) + 1, defaultdict(list)
    for at, name in enumerate(draft.features):
        groups[parse_lineage(draft.lineage(name))[:depth]].append(at)
    if not any(lineage[-1] for lineage in groups):
        raise InputError(
            f"{draft.name} cannot be collapsed to {rank}: no feature has a lineage that names one. "
            "Add the taxonomy file, or choose a higher rank (--rank)."
        )
    summed = f"summed {count(len(draft.features), 'feature')} into {len(groups):,}"
    draft.charge(f"Collapsing to {rank} {summed}; no reads were lost.")
    draft.values = np.column_stack([draft.values[:, members].sum(axis=1) for members in groups.values()])
    draft.features = [";".join(prefixed(*level) for level in enumerate(lineage)) for lineage in groups]
    draft.lineages, draft.rank = {}, rank
