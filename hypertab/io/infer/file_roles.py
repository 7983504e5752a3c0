"""Which of the files are tables, which are metadata and which are taxonomy."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hypertab.errors import InputError
from hypertab.io.assemble.metadata_join import Metadata
from hypertab.io.assemble.sample_ids import loose
from hypertab.io.assemble.table_steps import Table, has_table_format
from hypertab.io.cells.grid import Grid
from hypertab.io.formats import qiime2
from hypertab.io.formats.taxonomy_table import lineage_column, rank_columns, read_taxonomy
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.units import probe
from hypertab.io.source import Source
from hypertab.reading_options import ReadOptions
from hypertab.wording import examples, quoted


@dataclass
class Roles:
    tables: list[tuple[Source, Table]] = field(default_factory=list)
    metadata: list[Metadata] = field(default_factory=list)
    taxonomies: list[tuple[Source, str, dict[str, str]]] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    """The sheets of a workbook that could be the table."""

    def of(self, source: Source) -> str:
        """In a word or a few, what a file is used as."""
        held = {
            "table": any(owner is source for owner, _ in self.tables),
            "metadata": any(sheet.grid is item for sheet in self.metadata for item in source.contents),
            "taxonomy": any(owner is source for owner, _, _ in self.taxonomies),
        }
        return ", ".join(role for role, found in held.items() if found) or "not used"


def assign_roles(sources: Sequence[Source], known_metadata: Sequence[Source], options: ReadOptions) -> Roles:
    roles = Roles()
    undecided: list[tuple[Source, Grid]] = []
    for source in [*sources, *known_metadata]:
        stated = options.roles.get(source.name)
        no_table = stated != "table" if stated else source in known_metadata
        for content in source.contents:
            if isinstance(content, qiime2.Unusable):
                roles.unused.append(content.reason)
            elif not isinstance(content, Grid):
                if no_table:
                    raise InputError(f"{source.name} is a table of abundances. Give it as the table.")
                roles.tables.append((source, content))
            elif not no_table and (
                stated or has_table_format(content) or (options.sheet and content.sheet == options.sheet)
            ):
                roles.tables.append((source, content))
            elif stated != "metadata" and (taxonomy := read_taxonomy(content)) is not None:
                roles.taxonomies.append((source, content.name, taxonomy))
            elif stated == "taxonomy":
                raise InputError(
                    f"{content.name} cannot be the taxonomy, which has the features' names, their lineages "
                    "and no abundances. Choose another role for it (--role)."
                )
            elif no_table or qiime2.is_metadata(content):
                roles.metadata.append(_as_metadata(source, content))
            else:
                undecided.append((source, content))

    has_metadata = bool(known_metadata) or "metadata" in options.roles.values()
    if len(undecided) == 1 and not roles.tables and (has_metadata or not _is_mostly_words(undecided[0][1])):
        roles.tables += undecided
    else:
        # The likeliest table goes first, and the others are judged against it.
        for source, grid in sorted(undecided, key=lambda pair: _likeness_to_a_table(pair[1]))[::-1]:
            if _is_table(grid, [table for _, table in roles.tables]):
                roles.tables.append((source, grid))
            else:
                roles.metadata.append(_as_metadata(source, grid))
    order = {
        id(content): at
        for at, content in enumerate(c for s in [*sources, *known_metadata] for c in s.contents)
    }
    roles.tables.sort(key=lambda pair: order[id(pair[1])])
    roles.metadata.sort(key=lambda sheet: order[id(sheet.grid)])
    _pick_sheets(roles, options.sheet)
    if not roles.tables:
        raise _no_table(roles)
    return roles


def _as_metadata(source: Source, grid: Grid) -> Metadata:
    return Metadata(grid, source.folder, optional=len(source.contents) > 1)


def _numbers(grid: Grid) -> int:
    return int(grid.numbers_in_columns.sum())


def _likeness_to_a_table(grid: Grid) -> tuple[bool, bool, int]:
    return _names_taxa(grid), not _holds_only_flags(grid), _numbers(grid)


def _holds_only_flags(grid: Grid) -> bool:
    values = probe(grid.values)[:, 1:]
    return bool(np.isin(values[~np.isnan(values)], (0, 1)).all())


def _names_taxa(grid: Grid) -> bool:
    if not grid.numbers_in_columns[1:].any():
        return False
    if names.share(names.is_feature, grid.header[1:]) > (0.4 if len(grid.header) > 6 else 0.5):
        return True
    _, measured = _described_and_measured(grid)
    if not measured and grid.text_columns[1:].any() and grid.keys[0] not in names.FEATURE_ID:
        return False
    if names.share(names.is_feature, grid.column(0)) >= 0.4 and (
        measured or grid.keys[0] not in names.SAMPLE_ID
    ):
        return True
    return (
        grid.keys[0] in names.FEATURE_ID or bool(rank_columns(grid)) or lineage_column(grid, None) is not None
    )


def _described_and_measured(grid: Grid) -> tuple[int, int]:
    """How many columns after the first look like metadata, and how many like measurements."""
    columns = [at for at in range(1, len(grid.header)) if grid.header[at]]
    worded = grid.text_columns | (grid.numbers_in_columns == 0)
    # Samples are often named like metadata, but with a number: Control_1.
    named = {
        at
        for at in columns[:200]
        if not names.is_numbered(grid.header[at]) and names.is_metadata(grid.header[at])
    }
    described = len(named.union(at for at in columns if worded[at]))
    return described, len(columns) - described


def _is_mostly_words(grid: Grid) -> bool:
    if len(grid.header) > 200 or _names_taxa(grid) or grid.text_rows[0]:
        return False
    _, measured = _described_and_measured(grid)
    return int(grid.text_columns[1:].sum()) > measured


def _labels(table: Table) -> list[Sequence[str]]:
    if isinstance(table, Grid):
        return [table.header[1:], table.column(0), table.column(min(1, len(table.header) - 1))]
    return [] if isinstance(table, qiime2.Barplot) else [table.samples]


def _is_table(grid: Grid, tables: Sequence[Table]) -> bool:
    if _names_taxa(grid):
        return True
    if _is_mostly_words(grid) or not _numbers(grid):
        return False
    if not tables:
        return True
    described, measured = _described_and_measured(grid)
    numeric = {name for name, words in zip(grid.header[1:], grid.text_columns[1:], strict=True) if not words}
    if any(
        isinstance(table, Grid) and 2 * len(numeric & set(table.header)) > len(numeric) for table in tables
    ):
        return measured > 0
    if measured <= max(1, 2 * described):
        return False
    sparse = np.mean(probe(grid.values) == 0) >= 0.3
    ids = {loose(label) for label in grid.column(0)}
    same_ids = any(ids.intersection(map(loose, labels)) for table in tables for labels in _labels(table))
    if same_ids and _holds_only_flags(grid):
        return False
    same_rows = any(isinstance(t, Grid) and ids.intersection(map(loose, t.column(0))) for t in tables)
    if same_ids and (grid.keys[0] in names.SAMPLE_ID or names.share(names.is_sample, grid.column(0)) > 0.5):
        return bool(sparse and not described)
    # Two tables with their features in rows also share their first column.
    return not same_ids or (
        same_rows and not described and (sparse or not any(map(_has_taxa_on_top, tables)))
    )


def _has_taxa_on_top(table: Table) -> bool:
    return isinstance(table, Grid) and names.share(names.may_be_feature, table.header[1:]) >= 0.4


def _pick_sheets(roles: Roles, chosen: str | None) -> None:
    """One table from each workbook: its sheets are usually the same samples at other ranks."""
    for source in dict.fromkeys(source for source, _ in roles.tables):
        grids = [table for owner, table in roles.tables if owner is source and isinstance(table, Grid)]
        titles = tuple(grid.sheet for grid in grids if grid.sheet)
        if not titles:
            continue
        if chosen and chosen not in titles:
            every = [item.sheet or "" for item in source.contents if isinstance(item, Grid)]
            raise InputError(
                f"{source.name} has no sheet {quoted(chosen)}. Choose from: {examples(every, 12)}."
            )
        kept = (
            grids[titles.index(chosen)] if chosen else max(grids, key=lambda g: (_names_taxa(g), _numbers(g)))
        )
        roles.tables = [
            (owner, table) for owner, table in roles.tables if owner is not source or table is kept
        ]
        roles.sheets = titles if len(titles) > 1 else roles.sheets


class NoTable(InputError):
    """The files are in order, but the table is not among them yet."""


def _no_table(roles: Roles) -> InputError:
    seen = [f"{name} is a taxonomy" for _, name, _ in roles.taxonomies]
    seen += [
        f"{sheet.grid.name} looks like metadata, with the columns {examples(sheet.grid.header)}"
        for sheet in roles.metadata
    ]
    return NoTable(
        f"There is no table of abundances: {'; '.join(seen + roles.unused) or 'no file was given'}. "
        "Add the table, with a number for each sample and feature."
    )
