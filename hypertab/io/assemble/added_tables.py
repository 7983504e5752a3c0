"""Further tables of the same samples, such as metabolites: which files they are, or could be."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hypertab.errors import InputError
from hypertab.io.assemble.merging import OTU_NUMBER, match_features
from hypertab.io.assemble.metadata_join import Metadata, RepairOffered
from hypertab.io.assemble.sample_ids import find_repairs, loose
from hypertab.io.draft import Draft
from hypertab.io.infer import name_clues as names
from hypertab.io.source import Source, file_label
from hypertab.study import Study
from hypertab.wording import count, examples

_MANY_MEASUREMENTS = 40


class AddedTableOffered(InputError):
    """Tables that cannot be stacked, but could stand side by side."""

    files: tuple[str, ...] = ()


def split_off_added(
    sources: Sequence[Source], added: Mapping[str, str]
) -> tuple[list[Source], dict[str, list[Source]]]:
    """The main table's files, and those of each added table by its name."""
    labels = [file_label(source, sources) for source in sources]
    if unknown := [label for label in added if labels.count(label) != 1]:
        raise InputError(
            f"There is not exactly one file {examples(unknown)} to add as a table. Give each file its own "
            "name."
        )
    main, tables = list[Source](), dict[str, list[Source]]()
    for source, label in zip(sources, labels, strict=True):
        (tables.setdefault(added[label], []) if label in added else main).append(source)
    return main, tables


def refuse_same_samples(
    drafts: Sequence[Draft], owners: Sequence[Source], sources: Sequence[Source], one_metadata: bool
) -> None:
    """Stacked as studies, the same samples would be tested on models that were trained on them."""
    main = max(
        drafts, key=lambda each: (bool(each.lineages), names.share(names.is_feature, each.features) > 0.5)
    )
    samples, beside = set(map(loose, main.samples)), []
    for draft, owner in zip(drafts, owners, strict=True):
        shared = len(samples.intersection(map(loose, draft.samples)))
        if draft is main or shared < max(2, min(len(samples), len(draft.samples)) / 2):
            continue
        matches = match_features(main.features, main.lineages, draft.features, draft.lineages)
        overlap = len(matches) / min(len(main.features), len(draft.features))
        # Two studies may both call their samples S1, S2; they then have metadata of their own.
        renumbered = (
            names.share(OTU_NUMBER.fullmatch, draft.features) > 0.5 and main.features != draft.features
        )
        if overlap < 0.1 or (one_metadata and (overlap < 0.5 or renumbered)):
            beside.append(file_label(owner, sources))
    if beside:
        error = AddedTableOffered(
            f"{examples(beside)} has the same samples as {main.name}, and other features. If these are other "
            "measurements of them, such as metabolites or fungi, use it as an added table (--add-table "
            "NAME=FILE). If they are other samples, give them IDs of their own."
        )
        error.files = tuple(beside)
        raise error


def tables_among_metadata(sheets: Sequence[Metadata], sources: Sequence[Source]) -> dict[str, str]:
    """For each file that is used as metadata but looks like a table, the offer to add it."""
    offers = {}
    for sheet in sheets:
        measured = int(((sheet.grid.numbers_in_columns > 0) & ~sheet.grid.text_columns).sum())
        if measured >= max(_MANY_MEASUREMENTS, 0.95 * (len(sheet.columns) - 1)):
            offers[file_label(sheet.source, sources)] = (
                f"{sheet.grid.name} has {measured:,} columns of numbers, which are used as metadata and not "
                "given to the models. If they are measurements such as metabolites, use it as an added table "
                "(--add-table NAME=FILE)."
            )
    return offers


def under_main_ids(added: Study, name: str, main: Draft, repair_ids: bool) -> Study:
    """The added table with its IDs spelled as the main table's, which is told what matched."""
    repairs = find_repairs(added.table.index.tolist(), main.samples)
    table = added.table.rename(index=repairs) if repair_ids else added.table
    shared = table.index.isin(main.samples)
    offer = (
        f"The IDs of {count(len(repairs), 'sample')} in the table {name} would match once repaired, such as "
        f"{' and '.join(next(iter(repairs.items())))}. Repair them (--repair-ids)."
        if repairs and not repair_ids
        else ""
    )
    if not shared.any():
        error = (RepairOffered if offer else InputError)(
            f"The table {name} has none of the samples of {main.name}. It has {examples(table.index)}, and "
            f"not {examples(main.samples)}. {offer or 'Give a sample the same ID in both.'}"
        )
        vars(error)["repairs"] = tuple(repairs.items())
        raise error
    main.notes += [f"{name}: {note}" for note in added.notes]
    main.warnings += [f"{name}: {note}" for note in added.warnings]
    main.notes.append(
        f"Added the table {name}, which has {shared.sum():,} of the {len(main.samples):,} samples."
    )
    if not shared.all():
        main.notes.append(
            f"Only the table {name} has {count((~shared).sum(), 'sample')}, which cannot be used: "
            f"{examples(table.index[~shared], 10)}."
        )
    if offer:
        main.warn(offer)
    return replace(added, table=table[shared], metadata=added.metadata[[]], unclassified=None)
