"""From files and DataFrames of any role, in any order, to a Study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from hypertab.errors import InputError
from hypertab.io.assemble import added_tables
from hypertab.io.assemble.merging import merge, study_names
from hypertab.io.assemble.metadata_join import join, report_match
from hypertab.io.assemble.pairing import own_taxonomies, pair_metadata
from hypertab.io.assemble.ranks import level_of
from hypertab.io.assemble.sample_ids import loose
from hypertab.io.assemble.table_steps import read_one_table
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, repeated
from hypertab.io.infer.file_roles import Roles, assign_roles
from hypertab.io.size_limits import within_memory
from hypertab.io.source import Inputs, Source, open_sources
from hypertab.metadata.column import find_column
from hypertab.metadata.kinds import Declared, Kind
from hypertab.reading_options import ReadOptions
from hypertab.study import Study
from hypertab.taxonomy import split_lineage, with_id
from hypertab.wording import examples, quoted

AUTOMATIC = ReadOptions()
_HOW_READ = ("format", "units", "orientation", "rank", "cutoff", "sheet")


def load_study(
    paths: Inputs, metadata: Inputs = (), options: ReadOptions = AUTOMATIC, columns: Sequence[str] = ()
) -> Study:
    """Read tables, taxonomy and metadata, and join them by sample ID.

    Parameters
    ----------
    paths : path, DataFrame or list of them
        Files of any role and format, in any order. Each is recognised by its content.
    metadata : path, DataFrame, Series or list of them, optional
        Those that describe the samples, whatever their content suggests.
    options : ReadOptions, optional
        Corrections to what is found automatically.
    columns : sequence of str, optional
        Names that are metadata, and no features, if a table has them.

    Returns
    -------
    Study
        Its `notes` say how the files were understood.

    Raises
    ------
    InputError
        If the files cannot be read, or nothing in them shows which way round the table is.
    """
    study = build_study(*open_sources(paths, metadata, options.id_column), options, columns)
    if "orientation" in study.questions:
        raise InputError(
            "Nothing in the files says whether the samples are the table's rows or its columns. They may be "
            f"{examples(study.table.index)}, or {examples(study.table.columns)}. Give --orientation "
            "samples-in-rows or --orientation samples-in-columns (in Python, orientation=)."
        )
    return study


def read_table(path: Inputs, **options: Any) -> pd.DataFrame:
    """Read a table of abundances in any supported format.

    Parameters
    ----------
    path : path, DataFrame or list of them
        The table, with any taxonomy. Several tables are merged.
    **options
        Fields of `hypertab.io.ReadOptions`, such as ``rank="genus"``.

    Returns
    -------
    DataFrame
        Samples x features, indexed by sample ID as text. For the metadata too, use `hypertab.io.load_study`.
    """
    try:
        chosen = ReadOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"The option {problem['loc'][0]} cannot be used: {problem['msg']}.") from error
    return load_study(path, options=chosen).table


@within_memory()
def build_study(
    sources: Sequence[Source],
    metadata: Sequence[Source] = (),
    options: ReadOptions = AUTOMATIC,
    columns: Sequence[str] = (),
) -> Study:
    """`load_study` for files that are parsed already. They are left unchanged, and can be used again.

    A table that the files cannot orient is not refused here, but guessed at and listed in `questions`.
    """
    if unknown := options.roles.keys() - {source.name for source in (*sources, *metadata)}:
        shown = examples(sorted(unknown))
        raise InputError(f"There is no file {shown} to give a role to. Name it without its folder.")
    main, added = added_tables.split_off_added(sources, options.added_tables)
    roles = assign_roles(main, metadata, options)
    requested = frozenset([*columns, *options.metadata_fields, *options.leave_out])
    owners = [source for source, _ in roles.tables]
    studies = study_names(owners)
    drafts = _read_tables(roles, options, requested)
    if len(drafts) > 1 and "table" not in options.roles.values():
        one_metadata = len(roles.metadata) + sum(bool(draft.fields) for draft in drafts) < 2
        added_tables.refuse_same_samples(drafts, owners, sources, one_metadata)
    samples = [sample for draft in drafts for sample in draft.samples]
    if len(samples) == len(drafts) > 1 and not repeated(samples):
        # A file for each sample is one table, so its IDs meet the metadata together.
        drafts = [merge(dict(zip(studies, drafts, strict=True)))]
    for draft, sheets in zip(drafts, pair_metadata(drafts, owners, studies, roles.metadata), strict=True):
        if sheets:
            join(draft, sheets, options, requested)
    draft = drafts[0] if len(drafts) == 1 else merge(dict(zip(studies, drafts, strict=True)))
    if draft.match:
        report_match(draft, draft.match)
    _report_unused(draft, roles, options)
    _check_named_columns(draft, roles, options)
    unstated = [sheet for sheet in roles.metadata if sheet.source.name not in options.roles]
    offers = added_tables.tables_among_metadata(unstated, sources) if len(roles.metadata) > 1 else {}
    for offer in offers.values():
        draft.warn(offer)
    beside = {name: _read_added(name, files, draft, options, requested) for name, files in added.items()}
    study = _finish(draft, [*sources, *metadata], added=beside, offered_tables=tuple(offers))
    study = study.with_metadata_columns([*columns, *options.metadata_fields])
    study = with_column_types(study, options.column_types)
    for name, values in options.leave_out.items():
        column = find_column(study.columns, name, "leaving samples out")
        unwanted = np.any([column.matching(value) for value in values], axis=0)
        study = study.without(unwanted, f"{column.name} = {', '.join(values)}")
    return study


def with_column_types(study: Study, kinds: Mapping[str, Kind]) -> Study:
    declared = dict(study.declared)
    for name, kind in kinds.items():
        name = find_column(study.columns, name, "a type").name
        declared[name] = replace(declared.get(name, Declared()), kind=kind)
    return replace(study, declared=declared) if kinds else study


def _read_tables(roles: Roles, options: ReadOptions, requested: frozenset[str]) -> list[Draft]:
    samples = [ids for sheet in roles.metadata for ids in sheet.loose_ids]
    features = frozenset(feature for _, _, taxonomy in roles.taxonomies for feature in taxonomy)
    described = frozenset(name for sheet in roles.metadata for name in sheet.grid.header[1:] if name)
    owners = [owner for owner, _ in roles.tables]
    # Pipelines often give each sample a folder, with a file of the same name in each.
    stems = study_names(owners) if len({owner.stem for owner in owners}) == 1 else [s.stem for s in owners]

    def read(at: int, rank: str | None = options.rank, nested: bool | None = None) -> Draft:
        chosen, own = (
            options.model_copy(update={"rank": rank}),
            own_taxonomies(owners[at], owners, roles.taxonomies),
        )
        hints = Hints(chosen, stems[at], samples, features, described, requested, len(owners) > 1, nested)
        return read_one_table(roles.tables[at][1], hints, own)

    drafts = [read(at) for at in range(len(owners))]
    # A sample with few reads may not show how its clades are counted, or stop short of the others' rank.
    votes = [draft.nested for draft in drafts if draft.nested is not None and len(draft.samples) == 1]
    nested = mode(votes) if votes else None
    drafts = [
        read(at, nested=nested) if votes and d.nested is (not nested) else d for at, d in enumerate(drafts)
    ]
    stacked = {at: level_of(draft.rank) for at, draft in enumerate(drafts) if draft.stacked and draft.rank}
    finest = max(stacked, key=stacked.__getitem__, default=0)
    for at, level in stacked.items():
        if level < stacked[finest]:
            drafts[at] = read(at, drafts[finest].rank, nested)
    return drafts


def _read_added(
    name: str, files: Sequence[Source], main: Draft, options: ReadOptions, requested: frozenset[str]
) -> Study:
    """The corrections of the main table are not its own; the main table's IDs show which way round it is."""
    roles = assign_roles(files, (), ReadOptions(roles={files[0].name: "table"} if len(files) == 1 else {}))
    if len(roles.tables) > 1 or roles.metadata:
        raise InputError(
            f"The added table {name} must be one table, with any taxonomy. Give each its own name."
        )
    (source, table), taxonomies = roles.tables[0], roles.taxonomies
    features = frozenset(feature for _, _, taxonomy in taxonomies for feature in taxonomy)
    samples = [frozenset(map(loose, main.samples))]
    own = ReadOptions(units=options.added_units.get(name), trained_on=options.trained_on)
    draft = read_one_table(
        table, Hints(own, source.stem, samples, features, frozenset(), requested), taxonomies
    )
    return added_tables.under_main_ids(_finish(draft, ()), name, main, options.repair_ids)


def _report_unused(draft: Draft, roles: Roles, options: ReadOptions) -> None:
    for reason in roles.unused:
        draft.warn(f"{reason}, so it was not used.")
    if roles.sheets:
        draft.choices["sheet"] = roles.sheets
    if roles.sheets and not options.sheet:
        draft.questions.append("sheet")
        used = quoted(draft.sheet or "the largest")
        draft.warn(f"Several sheets hold a table: {examples(roles.sheets, 8)}. Used only {used} (--sheet).")


def _check_named_columns(draft: Draft, roles: Roles, options: ReadOptions) -> None:
    for name in options.metadata_fields:
        if name not in draft.fields and name not in draft.features:
            cure = f"There are {examples(draft.fields, 12)}." if draft.fields else "Check its spelling."
            raise InputError(f"There is no column or leading row called {quoted(name)}. {cure}")
    grids = [table for _, table in roles.tables if isinstance(table, Grid)] + [s.grid for s in roles.metadata]
    chosen = options.id_column
    if chosen and not any(chosen in grid.header or chosen in grid.column(0) for grid in grids):
        known = f" The columns are {examples(grids[-1].header, 12)}." if grids else ""
        raise InputError(f"No file has a column {quoted(chosen)} to take the sample IDs from.{known}")


def _own_lineage(draft: Draft, name: str) -> str:
    return draft.lineages.get(name, name if split_lineage(name) else "")


def _finish(draft: Draft, sources: Sequence[Source], **more: Any) -> Study:
    index = pd.Index(draft.samples, dtype=str, name="sample_id")
    ids = [(name, id_) for name, id_ in draft.taxon_ids.items() if name != id_]
    return Study(
        table=pd.DataFrame(draft.values, index, pd.Index(draft.features, dtype=str), copy=False),
        metadata=pd.DataFrame(draft.fields, index, dtype=str),
        lineages=draft.lineages | {name: with_id(_own_lineage(draft, name), id_) for name, id_ in ids},
        notes=tuple(draft.notes),
        files=tuple((source.name, source.sha256) for source in sources if source.sha256),
        choices=draft.choices,
        warnings=tuple(draft.warnings),
        costs=tuple(draft.costs),
        questions=tuple(dict.fromkeys(draft.questions)),
        match=draft.match,
        declared=draft.declared,
        unclassified=None if draft.unclassified is None else pd.Series(draft.unclassified, index),
        **{name: getattr(draft, name) for name in _HOW_READ},
        **more,
    )


def describe(study: Study) -> dict[str, Any]:
    """What was read, before any filter, as JSON-ready values."""
    values = study.table.to_numpy()
    totals = np.nansum(values, axis=1) if study.units == "numeric" else values.sum(axis=1)
    total = float(f"{totals.sum():.14g}")
    description = {
        "samples": study.table.shape[0],
        "features": study.table.shape[1],
        "total": int(total) if total.is_integer() else total,
        **{name: getattr(study, name) for name in _HOW_READ},
        "empty_samples": [] if study.units == "numeric" else study.table.index[totals == 0].tolist(),
        "metadata_columns": study.metadata.columns.tolist(),
        "column_types": {name: column.kind for name, column in study.columns.items()},
    }
    if study.added:
        description["added_tables"] = {
            name: {"samples": len(each.table), "features": each.table.shape[1], "units": each.units}
            for name, each in study.added.items()
        }
    if match := study.match:
        description |= {
            "matched": match.matched,
            "only_in_table": list(match.only_in_table),
            "only_in_metadata": list(match.only_in_metadata),
            "repairs": dict(match.repairs),
        }
    elif len(study.metadata.columns):
        description["matched"] = len(study.table)
    choices = {name: list(values) for name, values in study.choices.items()}
    return description | {"choices": choices, "notes": list(study.notes), "warnings": list(study.warnings)}
