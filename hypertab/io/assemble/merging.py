"""Several tables as one, with the same feature recognised under different spellings."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath

import numpy as np

from hypertab.errors import InputError
from hypertab.io.assemble.ranks import level_of, report_coverage
from hypertab.io.draft import Draft, made_unique, repeated, without_id
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import check_shape
from hypertab.io.source import Source
from hypertab.study import Match
from hypertab.taxonomy import RANKS, parse_lineage, split_id, split_lineage
from hypertab.wording import count, examples, listed

_Key = Callable[[str, str], str]
_Lineages = Mapping[str, str]
_GENUS = RANKS.index("genus")
OTU_NUMBER = re.compile(r"(?:z?otu|asv|sv|denovo)[ _.-]?\d+", re.IGNORECASE)
_LEAST_OVERLAP = 0.1


def _spelling(name: str, _: str = "") -> str:
    """R writes a dot for each mark, and an X before a digit."""
    return re.sub(r"[\W_]", ".", re.sub(r"^X(?=\d)", "", name)).casefold()


def _whole_lineage(name: str, lineage: str) -> str:
    parsed, levels = parse_lineage(lineage), split_lineage(lineage)
    if name != lineage:
        # Two OTUs that are known only to family or above are not thereby the same.
        return "|".join(map(names.key, parsed)) if any(parsed[_GENUS:]) else ""
    if not any(parsed) or not names.may_be_shared(name):
        return ""
    return "|".join(map(names.key, [*parsed, *(text for level, text in levels if level >= len(RANKS))]))


def _taxon_alone(name: str, lineage: str) -> str:
    """A genus or species keeps its name when the ranks above it are renamed or left out."""
    if name != lineage or not names.may_be_shared(name):
        return ""
    levels = split_lineage(lineage)
    if not levels:
        return names.key(name)
    level = levels[-1][0]
    return names.key(parse_lineage(lineage)[level]) if _GENUS <= level < len(RANKS) else ""


def _differ(one: str, other: str, levels: Sequence[int]) -> bool:
    """Whether two lineages disagree at the lowest of these levels that both name."""
    first, second = parse_lineage(one), parse_lineage(other)
    both = (level for level in reversed(levels) if first[level] and second[level])
    return next((names.key(first[level]) != names.key(second[level]) for level in both), False)


def match_features(
    known: Sequence[str], known_lineages: _Lineages, new: Sequence[str], new_lineages: _Lineages
) -> dict[str, str]:
    """New name -> known name, one to one: by taxon ID, by name, or by a lineage that only one feature has."""
    return _match(_with_ids(known, known_lineages), _with_ids(new, new_lineages))


def _with_ids(features: Sequence[str], lineages: _Lineages) -> Draft:
    parts = {name: split_id(text) for name, text in lineages.items()}
    draft = Draft("", "", [], list(features), np.empty(0))
    draft.add_lineages((name, lineage) for name, (lineage, _) in parts.items())
    draft.taxon_ids = {name: parts[name][1] for name in features if name in parts and parts[name][1]}
    return draft


def _match(known: Draft, new: Draft) -> dict[str, str]:
    matches = _by_id(known, new)
    # Taxa whose IDs differ are not the same, whatever their names.
    apart = bool(matches) and bool(known.taxon_ids and new.taxon_ids)
    taken = set(matches.values())
    ours = [name for name in known.features if name not in taken] if taken else known.features
    theirs = [name for name in new.features if name not in matches]
    if apart and all(name in new.taxon_ids for name in theirs):
        ours = [name for name in ours if name not in known.taxon_ids]
    pairs = _by_name(ours, known.lineages, theirs, new.lineages).items()
    return matches | {a: b for a, b in pairs if not (apart and a in new.taxon_ids and b in known.taxon_ids)}


def _by_id(known: Draft, new: Draft) -> dict[str, str]:
    if not (known.taxon_ids or new.taxon_ids):
        return {}
    # A table without names calls its taxa by their IDs.
    ours, theirs = (
        {id_: name for name, id_ in each.taxon_ids.items()} or {n: n for n in each.features if n.isdigit()}
        for each in (known, new)
    )
    shared = [id_ for id_ in theirs if id_ in ours]

    def agree(id_: str) -> bool:
        one, other = (names.key(without_id(each[id_], id_)) for each in (ours, theirs))
        return one in other or other in one or id_ in (one, other)

    # Databases such as GTDB's number their taxa in their own way.
    one_database = names.share(agree, shared) >= 0.5 or len(shared) < 3
    return {theirs[id_]: ours[id_] for id_ in shared} if one_database else {}


def _by_name(
    known: Sequence[str], known_lineages: _Lineages, new: Sequence[str], new_lineages: _Lineages
) -> dict[str, str]:
    def clash(name: str, partner: str) -> bool:
        lineages = new_lineages.get(name, name), known_lineages.get(partner, partner)
        if _spelling(name) != _spelling(partner):
            return _differ(*lineages, [0])
        # Every run numbers its OTUs from 1, so only the lineage can show that two are not the same.
        numbered = bool(OTU_NUMBER.fullmatch(name))
        return numbered and (_differ(*lineages, [0]) or _differ(*lineages, range(_GENUS + 1)))

    def by_key(key: _Key, features: Sequence[str], lineages: _Lineages) -> dict[str, str]:
        keys = [key(name, lineages.get(name, name)) for name in features]
        times = Counter(keys)
        return {text: name for text, name in zip(keys, features, strict=True) if text and times[text] == 1}

    free = set(known)
    matches = {name: name for name in new if name in free and not clash(name, name)}
    free -= matches.keys()
    for key in (_spelling, _whole_lineage, _taxon_alone):
        if not free or len(matches) == len(new):
            break
        partners = by_key(key, known, known_lineages)
        for text, name in by_key(key, new, new_lineages).items():
            if name not in matches and partners.get(text) in free and not clash(name, partners[text]):
                matches[name] = partners[text]
                free.remove(partners[text])
    return matches


def study_names(sources: Sequence[Source]) -> list[str]:
    stems, folders = [source.stem for source in sources], [PurePath(s.folder).name for s in sources]
    if repeated(stems) and all(folders) and len(set(folders)) > 1:
        stems = list(map("{}/{}".format, folders, stems)) if repeated(folders) else folders
    return made_unique(stems)


def merge(tables: Mapping[str, Draft]) -> Draft:
    """`tables` has each table under the name of its study."""
    drafts = list(tables.values())
    if not (filled := [draft for draft in drafts if draft.features]):
        ranks = {draft.rank for draft in drafts} - {None}
        cure = f" as far as the {ranks.pop()} level. Choose a higher rank (--rank)" if ranks else ""
        raise InputError(f"In none of the {len(drafts):,} files was anything classified{cure}.")
    formats = " and ".join(dict.fromkeys(draft.format for draft in filled))
    merged = Draft("the merged table", formats, [], [], np.empty(0))
    profiles = all(len(draft.samples) == 1 for draft in drafts)
    _check_alike(merged, filled, profiles)
    for study, draft in tables.items():
        label = f"{study}: " if study not in draft.name else ""
        merged.notes += [label + note for note in draft.notes if not profiles or note in draft.warnings]
        merged.warnings += [label + note for note in draft.warnings]
        merged.costs += [label + note for note in draft.costs if not profiles]
        merged.questions += draft.questions
        for name, values in draft.choices.items():
            merged.choices[name] = max(values, merged.choices.get(name, ()), key=len)
        merged.declared |= draft.declared
    for setting in ("orientation", "rank", "cutoff", "sheet"):
        found = {getattr(draft, setting) for draft in filled}
        setattr(merged, setting, found.pop() if len(found) == 1 else None)

    columns = [_add_features(merged, draft, study, profiles) for study, draft in tables.items()]
    merged.name_taxa()
    origins = [study for study, draft in tables.items() for _ in draft.samples]
    check_shape("The merged table", len(origins), len(merged.features))
    blocks, ends = _in_common_units(merged, drafts), np.cumsum([len(draft.samples) for draft in drafts])
    merged.values = np.full((ends[-1], len(merged.features)), np.nan if merged.units == "numeric" else 0.0)
    for block, end, positions in zip(blocks, ends, columns, strict=True):
        merged.values[end - len(block) : end, positions] = block
    _add_samples(merged, tables)
    if not profiles:
        name = next((name for name in merged.fields if name.lower() == "study"), "study")
        if name not in merged.fields:
            merged.notes.append("Added the metadata column 'study', which says where each sample is from.")
        merged.fields[name] = [old or new for old, new in zip_longest(merged.fields.get(name, ()), origins)]
    else:
        _report_profiles(merged, drafts, filled)
    everywhere = len(set.intersection(*map(set, columns)))
    merged.notes.append(
        f"Merged {len(drafts)} tables into {merged.size()}, of which {everywhere:,} are in every table. A "
        f"feature that a table lacks is {'missing' if merged.units == 'numeric' else '0'} there."
    )
    if not merged.lineages and names.share(OTU_NUMBER.fullmatch, merged.features) > 0.5:
        merged.warn(
            "The tables were matched by OTU number. That is right only if they were clustered or denoised "
            "together; otherwise add their taxonomies and collapse to a rank (--rank genus)."
        )
    return merged


def _check_alike(merged: Draft, drafts: Sequence[Draft], profiles: bool) -> None:
    """A model would tell such samples apart by how they were profiled."""
    stated = [draft for draft in drafts if draft.levels or draft.stacked or draft.format == "MetaPhlAn"]
    ranks = {level_of(each.rank): f"{each.name} is at the {each.rank} level" for each in stated if each.rank}
    if len(ranks) > 1 and all(draft.rank for draft in stated):
        raise InputError(
            f"The files are at different ranks, so they cannot be merged: {listed(ranks.values())}. Profile "
            "all samples at one rank or, if the files have lineages, choose one (--rank)."
        )
    databases = {
        draft.database: f"{draft.name} is from {draft.database}" for draft in drafts if draft.database
    }
    if len(databases) > 1:
        problem = f"The files are from different databases, whose taxa differ: {listed(databases.values())}."
        if profiles:
            raise InputError(
                f"{problem} Profile all samples with one database. Or merge each database's profiles into a "
                "table of its own, and give those: each then counts as a study."
            )
        merged.warn(f"{problem} A taxon that one database lacks counts as absent from its samples.")


def _report_profiles(merged: Draft, drafts: Sequence[Draft], filled: Sequence[Draft]) -> None:
    kind = "" if merged.format == "table" else f" ({merged.format})"
    rank = f" Used the {merged.rank} level (--rank)." if merged.rank else ""
    merged.notes.insert(0, f"Read each file{kind} as one sample. The values are {merged.units}.{rank}")
    report_coverage(merged)
    shared = set.intersection(*(set(draft.notes) for draft in filled)) - set(merged.notes)
    merged.notes += [note for note in filled[0].notes if note in shared and len(filled) > 1]
    if blanks := [draft.name for draft in drafts if not draft.features]:
        merged.warn(
            f"Nothing was classified{f' as far as the {merged.rank} level' if merged.rank else ''} in "
            f"{count(len(blanks), 'file')}, whose samples are empty: {examples(blanks)}."
        )


def _add_features(merged: Draft, draft: Draft, study: str, may_differ: bool) -> list[int]:
    """Where each of the draft's features goes in the merged table."""
    matches = _match(merged, draft)
    fewest = min(len(merged.features), len(draft.features))
    if len(matches) < _LEAST_OVERLAP * fewest and not may_differ:
        raise InputError(
            f"{draft.name} ({study}) shares only {len(matches):,} of its "
            f"{count(len(draft.features), 'feature')} with the other tables, so they cannot be merged. It "
            f"has {examples(draft.features, 2)}; they have {examples(merged.features, 2)}. Add each table's "
            "taxonomy and collapse to one rank (--rank genus), or load one table at a time."
        )
    added = [name for name in draft.features if name not in matches]
    taken, ids = set(merged.features), draft.taxon_ids
    titles = [f"{name} (taxon {ids[name]})" if name in taken and name in ids else name for name in added]
    before, merged.features = len(merged.features), made_unique([*merged.features, *titles])
    matches |= dict(zip(added, merged.features[before:], strict=True))
    merged.lineages = {matches[name]: lineage for name, lineage in draft.lineages.items()} | merged.lineages
    merged.taxon_ids |= {matches[name]: ids[name] for name in added if name in ids}
    positions = {name: at for at, name in enumerate(merged.features)}
    return [positions[matches[name]] for name in draft.features]


def _in_common_units(merged: Draft, drafts: Sequence[Draft]) -> list[np.ndarray]:
    units = {draft.units for draft in drafts if draft.features}
    if "numeric" in units and len(units) > 1:
        plain = next(draft.name for draft in drafts if draft.units == "numeric")
        raise InputError(
            f"{plain} holds plain or transformed numbers, and the other tables hold abundances, so they "
            "cannot be merged. Use untransformed tables, or set the units (--units)."
        )
    totals = [draft.values.sum(axis=1, keepdims=True) for draft in drafts]
    in_percent = {total.max() > 1.01 for total in totals if total.any() and units == {"proportions"}}
    if len(units) == 1 and len(in_percent) < 2:
        merged.units = units.pop()
        return [draft.values for draft in drafts]
    merged.units = "proportions"
    merged.notes.append("The tables are in different units, so every sample was scaled to add up to 1.")
    return [draft.values / np.where(total > 0, total, 1) for draft, total in zip(drafts, totals, strict=True)]


def _add_samples(merged: Draft, tables: Mapping[str, Draft]) -> None:
    drafts = tables.values()
    written = [sample for draft in drafts for sample in draft.samples]
    if shared := dict.fromkeys(repeated(written)):
        rows = {(id_, hash(merged.values[at].tobytes())) for at, id_ in enumerate(written) if id_ in shared}
        if len(rows) == len(shared):
            raise InputError(
                f"The tables hold the same samples with the same values ({examples(shared)}), which "
                "would be counted twice. Remove one of the tables, or the copies."
            )
        merged.warn(
            f"Put the study's name before {count(len(shared), 'sample ID')} found in more than one table: "
            f"{examples(shared)}. They count as different samples: if they are from the same subjects, "
            "choose a subject column (--group)."
        )
    lacking = []
    for study, draft in tables.items():
        renamed = {name: f"{study}:{name}" if name in shared else name for name in draft.samples}
        merged.samples += renamed.values()
        unmatched = draft.match.only_in_table if draft.match else () if draft.fields else draft.samples
        lacking += [renamed[name] for name in unmatched]
    merged.samples = made_unique(merged.samples)
    for name in dict.fromkeys(name for draft in drafts for name in draft.fields):
        merged.fields[name] = [cell for d in drafts for cell in d.fields.get(name, [""] * len(d.samples))]
    if any(draft.unclassified is not None for draft in drafts):
        shares = [np.zeros(len(d.samples)) if d.unclassified is None else d.unclassified for d in drafts]
        merged.unclassified = np.concatenate(shares)
    if matches := [draft.match for draft in drafts if draft.match]:
        repairs = tuple(pair for match in matches for pair in match.repairs)
        repaired = any(match.repaired for match in matches)
        used = {*written, *(partner for _, partner in repairs if repaired)}
        extra = dict.fromkeys(name for m in matches for name in m.only_in_metadata if name not in used)
        merged.match = Match(sum(m.matched for m in matches), tuple(lacking), tuple(extra), repairs, repaired)
