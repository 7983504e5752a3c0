"""One rank at a time: bookkeeping rows, stacked ranks, collapsing, and organelles."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from hypertab.errors import InputError
from hypertab.io.draft import Draft, Hints
from hypertab.io.formats.taxonomy_table import prefixed
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import probe
from hypertab.taxonomy import RANKS, ROOTS, parse_lineage, split_lineage
from hypertab.wording import count, examples

_BOOKKEEPING = {"UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED", "UNCLASSIFIED", "UNKNOWN"}
_UNASSIGNED = re.compile(
    r"-1|un(?:assigned|classified|mapped|known)|mapped_(?:unclassified|filtered)|unclassified(?:;unknown)+;?"
    r"|(?:cannot be assigned|belong) to a \(non-viral\) .*|(?:[kpcofgs]__;)+[kpcofgs]__",
    re.IGNORECASE,
)
# Their features are the researcher's own choice, or add up to the same total at every level.
_TAKEN_WHOLE = ("phyloseq", "QIIME 2 bar plot", "QIIME 2 table")
_BELOW_SPECIES = ("sgb", "strain")
_ORGANELLE = re.compile(r"(?<![a-z])(?:chloroplast|mitochondria)(?![a-z])", re.IGNORECASE)


def drop_bookkeeping(draft: Draft, hints: Hints) -> np.ndarray:
    """Returns what those rows held of each sample."""
    plain, features = draft.units == "numeric", draft.features
    found = [at for at, name in enumerate(features) if name.partition("|")[0] in _BOOKKEEPING]
    if draft.format == "MetaPhlAn" or not (plain or draft.format in _TAKEN_WHOLE):
        found += [
            at
            for at, name in enumerate(features)
            if _UNASSIGNED.fullmatch(name) and name not in _BOOKKEEPING and _is_of_no_clade(draft, name)
        ]
    found = [at for at in found if features[at] not in hints.options.trained_on]
    if not found:
        return np.zeros(len(draft.samples))
    shown = examples(features[at] for at in found)
    if len(found) == len(features) and not _may_be_blank(draft, hints):
        raise InputError(f"{draft.name} holds only {shown}: nothing was classified.")
    held, whole = draft.values[:, found].sum(axis=1), draft.values.sum(axis=1)
    draft.notes.append(f"Left out the bookkeeping rows {shown}.")
    draft.keep_features(sorted(set(range(len(draft.features))) - set(found)))
    draft.unclassified = None if plain else _fraction(held, whole)
    return held


def _is_of_no_clade(draft: Draft, name: str) -> bool:
    """A table of genera may call the remainder of each family "unclassified"."""
    return not any(parse_lineage(draft.lineage(name))) and f"{name} (2)" not in draft.features


def _may_be_blank(draft: Draft, hints: Hints) -> bool:
    return hints.among_others and len(draft.samples) == 1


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


def _are_totals(draft: Draft, features: list[str], values: np.ndarray, parents: dict[int, int]) -> bool:
    """A short lineage may instead hold only the reads that were classified no further."""
    # Transformed ranks no longer add up, but nearly every clade still has its parent in the table.
    direct = sum(features[child].rpartition("|")[0] == features[parent] for child, parent in parents.items())
    if draft.format == "MetaPhlAn" or direct >= max(10, 0.9 * len(features)):
        return True
    some, children = probe(values), defaultdict(list)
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


def _stack_by_names(draft: Draft) -> tuple[list[int], dict[int, int], np.ndarray] | None:
    """If ranks are stacked: each feature's level, its parent, and all that was classified of each sample."""
    parents = _parents(draft.features)
    single_level = names.share(lambda name: len(split_lineage(draft.lineage(name))) == 1, draft.features)
    if not (_are_totals(draft, draft.features, draft.values, parents) if parents else single_level >= 0.6):
        return None
    written = draft.features if parents else map(draft.lineage, draft.features)
    levels = [(split_lineage(name) or [(-1, "")])[-1][0] for name in written]
    tops = sorted(range(len(levels)) - parents.keys()) if parents else _nested_top(draft.values, levels)
    return (levels, parents, draft.values[:, tops].sum(axis=1)) if tops else None


def _stack_by_rank_column(draft: Draft) -> tuple[list[int], dict[int, int], np.ndarray] | None:
    """The same from a rank column, whose clades may instead hold only the reads classified no further."""
    levels = np.array([draft.levels[name] for name in draft.features])
    ranked, present = np.flatnonzero(levels >= 0), np.unique(levels[levels >= 0])
    if len(ranked) == len(levels) and len(present) == 1 and draft.format != "Kraken report":
        draft.rank = RANKS[present[0]]
        return None
    totals = [draft.values[:, levels == level].sum(axis=1) for level in present]
    if draft.nested is None:
        lineages = [draft.lineage(draft.features[at]) for at in ranked]
        if parents := _parents(lineages):
            draft.nested = _are_totals(draft, lineages, draft.values[:, ranked], parents)
        else:  # Some species have no class or order, so a rank may hold a little less than the next.
            draft.nested = len(present) > 1 and bool((totals[0] >= 0.9 * np.max(totals, axis=0)).all())
    if draft.nested:
        return levels.tolist(), {}, np.max([*totals, draft.values.max(axis=1)], axis=0)
    if len(ranked):
        draft.keep_features([at for at, name in enumerate(draft.features) if name.lower() not in ROOTS])
        draft.notes.append(
            f"In {draft.name}, a clade holds only the reads that were classified no further, so all its "
            "ranks were kept."
        )
    return None


def _rank_name(draft: Draft, level: int) -> str:
    if level < len(RANKS):
        return RANKS[level]
    return "sgb" if any("t__SGB" in name or "t__EUK" in name for name in draft.features) else "strain"


def level_of(rank: str) -> int:
    return len(RANKS) if rank in _BELOW_SPECIES else RANKS.index(rank)


def pick_stacked_rank(draft: Draft, hints: Hints, bookkeeping: np.ndarray) -> None:
    # A model that was trained on several ranks together needs them all.
    if len({draft.levels[name] for name in hints.options.trained_on if name in draft.levels}) > 2:
        return
    if not (stack := _stack_by_rank_column(draft) if draft.levels else _stack_by_names(draft)):
        return
    (levels, parents, classified), everything, wanted = stack, len(draft.features), hints.options.rank
    whole, draft.stacked = classified + bookkeeping, True
    found = sorted(set(levels).intersection(range(len(RANKS) + 1)))
    present = tuple(_rank_name(draft, level) for level in found)
    if found:
        usual = max((level for level in found if level < len(RANKS)), default=found[0])
        level = level_of(wanted) if wanted else usual
        if level not in found and not _may_be_blank(draft, hints):
            raise InputError(f"{draft.name} has no {wanted} rows. Choose a rank from: {', '.join(present)}.")
        below_a_peer = {child for child, parent in parents.items() if levels[parent] == level}
        kept = [at for at in range(everything) if levels[at] == level and at not in below_a_peer]
        draft.rank, draft.choices["rank"] = _rank_name(draft, level), present
        used = f"the {draft.rank} level (--rank)"
    else:
        finest = sorted(set(range(everything)) - set(parents.values()))
        kept, used = [] if draft.levels else finest, "the finest level"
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
    if named_by_taxon and usual == max(depths) <= len(RANKS) and (usual < len(RANKS) or min(depths) == usual):
        draft.rank = _rank_name(draft, usual)


def collapse(draft: Draft, rank: str) -> None:
    """Sum the features that share a whole lineage down to `rank`. Those without one are kept together."""
    if not draft.features or (draft.rank and level_of(draft.rank) == level_of(rank)):
        return
    if rank in _BELOW_SPECIES:
        raise InputError(
            f"{draft.name} has no {rank} rows, which MetaPhlAn marks with t__. Choose another rank."
        )
    if draft.units == "numeric":
        raise InputError(f"{draft.name} holds plain numbers, which cannot be summed. Unset the rank.")
    depth, groups = RANKS.index(rank) + 1, defaultdict(list)
    for at, name in enumerate(draft.features):
        groups[parse_lineage(draft.lineage(name))[:depth]].append(at)
    if not any(lineage[-1] for lineage in groups):
        raise InputError(
            f"{draft.name} cannot be collapsed to {rank}: no feature has a lineage that names one. "
            "Add the taxonomy file, run the profiler at that rank, or choose a higher one (--rank)."
        )
    summed = f"summed {count(len(draft.features), 'feature')} into {len(groups):,}"
    draft.charge(f"Collapsing to {rank} {summed}; no reads were lost.")
    draft.values = np.column_stack([draft.values[:, members].sum(axis=1) for members in groups.values()])
    draft.features = [";".join(prefixed(*level) for level in enumerate(lineage)) for lineage in groups]
    draft.lineages, draft.taxon_ids, draft.levels, draft.rank = {}, {}, {}, rank
