"""From files of any role, in any order, to a Study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from hypertab.errors import InputError
from hypertab.io.assemble.merging import merge, study_names
from hypertab.io.assemble.metadata_join import join, report_match
from hypertab.io.assemble.pairing import own_taxonomies, pair_metadata
from hypertab.io.assemble.table_steps import read_one_table
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.infer.file_roles import Roles, assign_roles
from hypertab.io.infer.orientation import Hints
from hypertab.io.source import Source
from hypertab.metadata.column import find_column
from hypertab.metadata.kinds import Declared, Kind
from hypertab.reading_options import ReadOptions
from hypertab.study import Study
from hypertab.wording import examples, quoted

AUTOMATIC = ReadOptions()


def load_study(
    paths: Sequence[str | PathLike[str]],
    metadata: Sequence[str | PathLike[str]] = (),
    options: ReadOptions = AUTOMATIC,
    columns: Sequence[str] = (),
) -> Study:
    """Read tables, taxonomy and metadata. Any of `columns` that is in a table becomes metadata."""
    sources, known = ([Source.from_path(Path(path)) for path in group] for group in (paths, metadata))
    return build_study(sources, known, options, columns)


def read_table(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Samples x features, with text IDs, from a file in any supported format. Takes ReadOptions' fields."""
    try:
        chosen = ReadOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"The option {problem['loc'][0]} cannot be used: {problem['msg']}.") from error
    return load_study([path], options=chosen).table


def build_study(
    sources: Sequence[Source],
    metadata: Sequence[Source] = (),
    options: ReadOptions = AUTOMATIC,
    columns: Sequence[str] = (),
) -> Study:
    """`load_study` for files that are parsed already. They are left unchanged, and can be used again."""
    if unknown := options.roles.keys() - {source.name for source in (*sources, *metadata)}:
        raise InputError(
            f"There is no file {examples(sorted(unknown))} to give a role to. Name it without its folder."
        )
    roles = assign_roles(sources, metadata, options)
    requested = frozenset([*columns, *options.metadata_fields, *options.leave_out])
    owners = [source for source, _ in roles.tables]
    studies = study_names(owners)
    drafts = _read_tables(roles, options, requested)
    for draft, sheets in zip(drafts, pair_metadata(drafts, owners, studies, roles.metadata), strict=True):
        if sheets:
            join(draft, sheets, options, requested)
    draft = drafts[0] if len(drafts) == 1 else merge(drafts, studies)
    report_match(draft)
    _report_unused(draft, roles, options)
    _check_named_columns(draft, roles, options)
    study = _finish(draft, [*sources, *metadata]).with_metadata_columns([*columns, *options.metadata_fields])
    study = with_column_types(study, options.column_types)
    for column, values in options.leave_out.items():
        study = _leave_out(study, column, values)
    return study


def with_column_types(study: Study, kinds: Mapping[str, Kind]) -> Study:
    declared = dict(study.declared)
    for name, kind in kinds.items():
        name = find_column(study.columns, name, "a type").name
        declared[name] = replace(declared.get(name, Declared()), kind=kind)
    return replace(study, declared=declared) if kinds else study


def _read_tables(roles: Roles, options: ReadOptions, requested: frozenset[str]) -> list[Draft]:
    hints = Hints(
        sample_ids=[ids for sheet in roles.metadata for ids in sheet.loose_ids],
        feature_ids=frozenset(feature for _, _, taxonomy in roles.taxonomies for feature in taxonomy),
        metadata_names=frozenset(name for sheet in roles.metadata for name in sheet.grid.header[1:] if name),
        requested=requested,
    )
    drafts = []
    for source, table in roles.tables:
        taxonomies = own_taxonomies(source, [owner for owner, _ in roles.tables], roles.taxonomies)
        drafts.append(read_one_table(table, source.stem, options, hints, taxonomies))
    return drafts


def _report_unused(draft: Draft, roles: Roles, options: ReadOptions) -> None:
    for reason in roles.unused:
        draft.warn(f"{reason}, so it was not used.")
    if roles.sheets:
        draft.choices["sheet"] = roles.sheets
        if not options.sheet:
            draft.questions.append("sheet")
            draft.warn(
                f"Several sheets hold a table: {examples(roles.sheets, 8)}. Used only "
                f"{quoted(draft.sheet or 'the largest')} (--sheet)."
            )


def _check_named_columns(draft: Draft, roles: Roles, options: ReadOptions) -> None:
    for name in options.metadata_fields:
        if name not in draft.fields and name not in draft.features:
            raise InputError(
                f"There is no column or leading row called {quoted(name)}. "
                + (
                    f"The metadata has {examples(list(draft.fields), 12)}."
                    if draft.fields
                    else "Check its spelling."
                )
            )
    grids = [table for _, table in roles.tables if isinstance(table, Grid)] + [s.grid for s in roles.metadata]
    chosen = options.id_column
    if chosen and not any(chosen in grid.header or chosen in grid.column(0) for grid in grids):
        known = f" The columns are {examples(grids[-1].header, 12)}." if grids else ""
        raise InputError(f"No file has a column {quoted(chosen)} to take the sample IDs from.{known}")


def _leave_out(study: Study, name: str, values: Sequence[str]) -> Study:
    column = find_column(study.columns, name, "leaving samples out")
    unwanted = np.any([column.matching(value) for value in values], axis=0)
    return study.without(unwanted, f"{column.name} = {', '.join(values)}")


def _finish(draft: Draft, sources: Sequence[Source]) -> Study:
    index = pd.Index(draft.samples, dtype=str, name="sample_id")
    return Study(
        table=pd.DataFrame(draft.values, index, pd.Index(draft.features, dtype=str), copy=False),
        metadata=pd.DataFrame(draft.fields, index, dtype=str),
        lineages=draft.lineages,
        units=draft.units or "counts",
        notes=tuple(draft.notes),
        files=tuple((source.name, source.sha256) for source in sources),
        format=draft.format,
        orientation=draft.orientation,
        rank=draft.rank,
        cutoff=draft.cutoff,
        sheet=draft.sheet,
        choices=draft.choices,
        warnings=tuple(draft.warnings),
        costs=tuple(draft.costs),
        questions=tuple(dict.fromkeys(draft.questions)),
        match=draft.match,
        declared=draft.declared,
        unclassified=None if draft.unclassified is None else pd.Series(draft.unclassified, index),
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
        "format": study.format,
        "units": study.units,
        "orientation": study.orientation,
        "rank": study.rank,
        "cutoff": study.cutoff,
        "sheet": study.sheet,
        "empty_samples": [] if study.units == "numeric" else study.table.index[totals == 0].tolist(),
        "metadata_columns": study.metadata.columns.tolist(),
        "column_types": {name: column.kind for name, column in study.columns.items()},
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
