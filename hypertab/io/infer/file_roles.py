"""Which of the files are tables, which are metadata and which are taxonomy."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hypertab.errors import InputError
from hypertab.io.assemble.metadata_join import Metadata
from hypertab.io.assemble.sample_ids import loose
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Unusable
from hypertab.io.formats.known_formats import Table, format_of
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
            "metadata": any(sheet.source is source for sheet in self.metadata),
            "taxonomy": any(owner is source for owner, _, _ in self.taxonomies),
        }
        return ", ".join(role for role, found in held.items() if found) or "not used"


def assign_roles(sources: Sequence[Source], known_metadata: Sequence[Source], options: ReadOptions) -> Roles:
    roles = Roles()
    undecided: list[tuple[Source, Grid]] = []
    contents = [(source, content) for source in (*sources, *known_metadata) for content in source.contents]
    for source, content in contents:
        stated = options.roles.get(source.name)
        no_table = stated != "table" if stated else source in known_metadata
        if isinstance(content, Unusable):
            roles.unused.append(content)
        elif not isinstance(content, Grid):
            if no_table:
                raise InputError(f"{source.name} is a table of abundances. Give it as the table.")
            roles.tables.append((source, content))
        elif not no_table and (stated or format_of(content) or content.sheet == (options.sheet or "")):
            roles.tables.append((source, content))
        elif stated != "metadata" and (taxonomy := read_taxonomy(content)) is not None:
            roles.taxonomies.append((source, content.name, taxonomy))
        elif stated == "taxonomy":
            raise InputError(
                f"{content.name} cannot be the taxonomy, which has the features' names, their lineages "
                "and no abundances. Choose another role for it (--role)."
            )
        elif no_table or any(line.lower().startswith("#q2:") for line in content.comments):
            roles.metadata.append(Metadata(source, content))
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
                roles.metadata.append(Metadata(source, grid))
    roles.tables.sort(key=contents.index)
    roles.metadata.sort(key=lambda sheet: contents.index((sheet.source, sheet.grid)))
    _pick_sheets(roles, options.sheet)
    if not roles.tables:
        raise _no_table(roles)
    return roles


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
    corner, (_, measured) = grid.keys[0], _described_and_measured(grid)
    if not measured and grid.text_columns[1:].any() and corner not in names.FEATURE_ID:
        return False
    taxa_in_rows = names.share(names.is_feature, grid.column(0)) >= 0.4
    if corner in names.FEATURE_ID or (taxa_in_rows and (measured or corner not in names.SAMPLE_ID)):
        return True
    return bool(rank_columns(grid)) or lineage_column(grid, None) is not None


def _described_and_measured(grid: Grid) -> tuple[int, int]:
    """How many columns after the first look like metadata, and how many like measurements."""
    titles = {at: name for at, name in enumerate(grid.header) if at and name}
    worded = grid.text_columns | (grid.numbers_in_columns == 0)
    # Samples are often named like metadata, but with a number: Control_1.
    named = {at for at in list(titles)[:200] if names.is_metadata(titles[at])}
    described = sum(bool(worded[at] or (at in named and not names.is_numbered(titles[at]))) for at in titles)
    return described, len(titles) - described


def _is_mostly_words(grid: Grid) -> bool:
    if len(grid.header) > 200 or _names_taxa(grid) or grid.text_rows[0]:
        return False
    return int(grid.text_columns[1:].sum()) > _described_and_measured(grid)[1]


def _labels(table: Table) -> list[Sequence[str]]:
    if isinstance(table, Grid):
        return [table.header[1:], table.column(0), table.column(min(1, len(table.header) - 1))]
    return [table.samples] if isinstance(table, Draft) else []


def _is_table(grid: Grid, tables: Sequence[Table]) -> bool:
    if _names_taxa(grid):
        return True
    if _is_mostly_words(grid) or not _numbers(grid):
        return False
    if not tables:
        return True
    described, measured = _described_and_measured(grid)
    numeric = {name for name, words in zip(grid.header[1:], grid.text_columns[1:], strict=True) if not words}
    grids = [table for table in tables if isinstance(table, Grid)]
    if any(2 * len(numeric & set(table.header)) > len(numeric) for table in grids):
        return measured > 0
    if measured <= max(1, 2 * described):
        return False
    sparse = np.mean(probe(grid.values) == 0) >= 0.3
    ids = {loose(label) for label in grid.column(0)}
    same_ids = any(ids.intersection(map(loose, labels)) for table in tables for labels in _labels(table))
    if same_ids and _holds_only_flags(grid):
        return False
    if same_ids and (grid.keys[0] in names.SAMPLE_ID or names.share(names.is_sample, grid.column(0)) > 0.5):
        return bool(sparse and not described)
    # Two tables with their features in rows also share their first column.
    same_rows = any(ids.intersection(map(loose, table.column(0))) for table in grids)
    taxa_on_top = any(names.share(names.may_be_feature, table.header[1:]) >= 0.4 for table in grids)
    return not same_ids or (same_rows and not described and (sparse or not taxa_on_top))


def _size(table: Grid | Draft) -> tuple[bool, int]:
    return (_names_taxa(table), _numbers(table)) if isinstance(table, Grid) else (True, table.values.size)


def _pick_sheets(roles: Roles, chosen: str | None) -> None:
    """One table from each workbook or R workspace: its sheets are usually the same samples at other ranks."""
    for source in dict.fromkeys(source for source, _ in roles.tables):
        tables = [table for owner, table in roles.tables if owner is source]
        sheets = {table.sheet: table for table in tables if isinstance(table, Grid | Draft) and table.sheet}
        if not sheets:
            continue
        if chosen and chosen not in sheets:
            every = examples((getattr(item, "sheet", None) or "" for item in source.contents), 12)
            raise InputError(f"{source.name} has no sheet {quoted(chosen)}. Choose from: {every}.")
        kept = sheets[chosen] if chosen else max(sheets.values(), key=_size)
        roles.tables = [pair for pair in roles.tables if pair[0] is not source or pair[1] is kept]
        roles.sheets = tuple(sheets) if len(sheets) > 1 else roles.sheets


class NoTable(InputError):
    """The files are in order, but the table is not among them yet."""


def _no_table(roles: Roles) -> InputError:
    seen = [f"{name} is a taxonomy" for _, name, _ in roles.taxonomies]
    grids = [sheet.grid for sheet in roles.metadata]
    seen += [f"{grid.name} looks like metadata, with the columns {examples(grid.header)}" for grid in grids]
    return NoTable(
        f"There is no table of abundances: {'; '.join(seen + roles.unused) or 'no file was given'}. "
        "Add the table, with a number for each sample and feature."
    )
