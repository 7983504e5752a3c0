"""Several tables as one, with the same feature recognised under different spellings."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath

import numpy as np

from hypertab.errors import InputError
from hypertab.io.draft import Draft, made_unique, repeated
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import check_shape
from hypertab.io.source import Source
from hypertab.study import Match
from hypertab.taxonomy import RANKS, parse_lineage, split_lineage
from hypertab.wording import count, examples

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
    """New name -> known name, one to one: by name, else by lineage where only one feature has it."""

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
    formats = " and ".join(dict.fromkeys(draft.format for draft in drafts))
    merged = Draft("the merged table", formats, [], [], np.empty(0))
    profiles = all(len(draft.samples) == 1 for draft in drafts)
    for study, draft in tables.items():
        label = f"{study}: " if study not in draft.name else ""
        merged.notes += [label + note for note in draft.notes if not profiles or note in draft.warnings]
        merged.warnings += [label + note for note in draft.warnings]
        merged.costs += [label + note for note in draft.costs if not profiles]
        merged.questions += draft.questions
        merged.choices |= draft.choices
        merged.declared |= draft.declared
    for setting in ("orientation", "rank", "cutoff", "sheet"):
        found = {getattr(draft, setting) for draft in drafts}
        setattr(merged, setting, found.pop() if len(found) == 1 else None)

    columns = [_add_features(merged, draft, study, profiles) for study, draft in tables.items()]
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


def _add_features(merged: Draft, draft: Draft, study: str, may_differ: bool) -> list[int]:
    """Where each of the draft's features goes in the merged table."""
    matches = match_features(merged.features, merged.lineages, draft.features, draft.lineages)
    fewest = min(len(merged.features), len(draft.features))
    if len(matches) < _LEAST_OVERLAP * fewest and not may_differ:
        raise InputError(
            f"{draft.name} ({study}) shares only {len(matches):,} of its "
            f"{count(len(draft.features), 'feature')} with the other tables, so they cannot be merged. It "
            f"has {examples(draft.features, 2)}; they have {examples(merged.features, 2)}. Add each table's "
            "taxonomy and collapse to one rank (--rank genus), or load one table at a time."
        )
    added = [name for name in draft.features if name not in matches]
    before, merged.features = len(merged.features), made_unique([*merged.features, *added])
    matches |= dict(zip(added, merged.features[before:], strict=True))
    merged.lineages = {matches[name]: lineage for name, lineage in draft.lineages.items()} | merged.lineages
    positions = {name: at for at, name in enumerate(merged.features)}
    return [positions[matches[name]] for name in draft.features]


def _in_common_units(merged: Draft, drafts: Sequence[Draft]) -> list[np.ndarray]:
    units = {draft.units for draft in drafts}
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
