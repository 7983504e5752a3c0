"""Sample metadata, joined to a table by ID and never by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hypertab.errors import InputError
from hypertab.io.assemble.sample_ids import RepairOffered, find_repairs, loose
from hypertab.io.cells.grid import Grid, View, split_cells
from hypertab.io.cells.numerals import HIDDEN
from hypertab.io.draft import Draft, made_unique, repeated, require_unique
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.orientation import is_row_numbers
from hypertab.metadata.kinds import Declared, Kind
from hypertab.reading_options import ReadOptions
from hypertab.study import Match
from hypertab.wording import count, examples, quoted

_QIIME_TYPES: dict[str, Kind] = {"numeric": "number", "categorical": "category"}


@dataclass(eq=False)
class Metadata:
    grid: Grid
    folder: str = ""
    optional: bool = False
    """One sheet of several, which need not be about the samples."""

    @cached_property
    def columns(self) -> dict[str, int]:
        grid = self.grid
        used = [at for at, name in enumerate(grid.header) if name or any(grid.column(at))]
        return dict(zip(made_unique([grid.header[at] or "unnamed" for at in used]), used, strict=True))

    @cached_property
    def id_columns(self) -> dict[str, list[str]]:
        """The columns that could hold the IDs, likeliest first."""
        grid, first = self.grid, next(iter(self.columns.values()))
        ranked = []
        for name, at in self.columns.items():
            cells = grid.column(at)
            filled = [cell for cell in cells if cell]
            named = grid.keys[at] in names.SAMPLE_ID
            # Measurements can equal numeric IDs by chance.
            label_like = grid.text_columns[at] or not names.is_metadata(name) or names.is_outcome(name)
            if named or at == first or (label_like and len(set(filled)) > 0.9 * len(filled)):
                ranked.append((not named, name, cells))
        ranked.sort(key=lambda entry: entry[0])
        if len(ranked) > 1 and not ranked[0][0]:
            # Beside a column that is called the sample ID, a count of the rows is none.
            ranked[1:] = [entry for entry in ranked[1:] if not is_row_numbers(entry[2])]
        return {name: cells for _, name, cells in ranked}

    @cached_property
    def loose_ids(self) -> list[frozenset[str]]:
        return [frozenset(map(loose, cells)) for cells in self.id_columns.values()]

    def overlap(self, samples: Sequence[str]) -> set[str]:
        folded = {loose(sample) for sample in samples}
        return max((folded & ids for ids in self.loose_ids), key=len)

    def with_header(self) -> "Metadata":
        """The same metadata, for a file whose first line is a sample, as in a mothur design file."""
        grid = self.grid
        first = grid.delimiter.join(cell.replace(grid.delimiter, HIDDEN) for cell in grid.header)
        header = [f"column_{number + 1}" for number in range(len(grid.header))]
        notes = [f"{grid.name} has no header, so its columns were numbered."]
        grid = Grid(
            grid.name, header, [first, *grid.lines], [1, *grid.line_numbers], grid.delimiter, notes=notes
        )
        return Metadata(grid, self.folder, self.optional)

    def turned(self) -> "Metadata":
        """The same metadata, for a file that has its samples in columns."""
        grid = self.grid
        header, *rows = zip(grid.header, *map(grid.row, range(len(grid.lines))), strict=True)
        lines = ["\t".join(cell.replace("\t", " ") for cell in row) for row in rows]
        return Metadata(
            Grid(grid.name, list(header), lines, [1] * len(lines), "\t"), self.folder, self.optional
        )


def join(draft: Draft, sheets: Sequence[Metadata], options: ReadOptions, requested: frozenset[str]) -> None:
    """Add the columns of each sheet to the draft's fields, and report what matched."""
    embedded, draft.fields = draft.fields, {}
    matched: set[str] = set()
    extra: list[str] = []
    repairs: dict[str, str] = {}
    for sheet in sheets:
        grid = sheet.grid
        draft.notes += grid.notes
        _refuse_stray_cells(grid)
        _refuse_short_lines(grid, draft.samples)
        column = _id_column(draft, sheet, options.id_column)
        ids = grid.column(sheet.columns[column])
        offered = find_repairs(draft.samples, ids)
        wanted = (
            [offered.get(sample, sample) for sample in draft.samples] if options.repair_ids else draft.samples
        )
        needed = set(wanted)
        require_unique(grid.name, [name for name in ids if name in needed], "sample ID")
        rows = {name: row for row, name in enumerate(ids)}
        positions = [rows.get(name) for name in wanted]
        found = {sample for sample, row in zip(draft.samples, positions, strict=True) if row is not None}
        if not found:
            raise _no_match(draft, grid.name, column, ids, offered)
        for name, at in sheet.columns.items():
            if name != column or name in requested:
                cells = grid.column(at) if name == column else View(grid).text(at)
                _add_field(draft, name, ["" if row is None else cells[row] for row in positions], grid.name)
        draft.declared |= _directives(grid)
        matched |= found
        extra += [
            name for name in ids if name[:1] not in "#" and name not in needed and not names.is_total(name)
        ]
        repairs |= offered
        where = f"the column {quoted(column)}" if grid.header[sheet.columns[column]] else "the row names"
        draft.choices["id_column"] = tuple(sheet.columns)
        draft.notes.append(
            f"Matched {len(found):,} of {count(len(draft.samples), 'sample')} to {where} of {grid.name}, "
            "ignoring spaces around the IDs."
        )
    for name, cells in embedded.items():
        _add_field(draft, name, cells, draft.name)
    lacking = tuple(sample for sample in draft.samples if sample not in matched)
    repaired = options.repair_ids and bool(repairs)
    draft.match = Match(len(matched), lacking, tuple(dict.fromkeys(extra)), tuple(repairs.items()), repaired)


def report_match(draft: Draft) -> None:
    match = draft.match
    if match is None:
        return
    if match.only_in_table:
        others = f" The metadata's unmatched IDs are {examples(match.only_in_metadata)}."
        draft.warn(
            f"No metadata was found for {count(len(match.only_in_table), 'sample')}: "
            f"{examples(match.only_in_table)}.{others if match.only_in_metadata else ''}"
        )
    elif match.only_in_metadata:
        draft.notes.append(
            f"The table lacks {count(len(match.only_in_metadata), 'sample')} of the metadata: "
            f"{examples(match.only_in_metadata)}."
        )
    if match.repaired:
        draft.notes.append(f"Repaired {count(len(match.repairs), 'ID')}: {_pairs(match.repairs)}.")
    elif match.repairs:
        draft.warn(_offer(match.repairs))


def _refuse_stray_cells(grid: Grid) -> None:
    """An unquoted separator inside one cell moves the rest of its row under the wrong names."""
    if grid.header[-1] or grid.sheet or len(grid.short_rows) < len(grid.lines) / 2:
        return
    row = next(row for row, cell in enumerate(grid.column(len(grid.header) - 1)) if cell)
    raise InputError(
        f"{grid.name}, line {grid.line_numbers[row]} has more cells than the header. Put quotes around any "
        "text that holds the separator, or save the file from a spreadsheet."
    )


def _refuse_short_lines(grid: Grid, samples: Sequence[str]) -> None:
    """A lost separator moves the rest of its row under the wrong names, and a cut file ends mid-value."""
    named = max(at for at, name in enumerate(grid.header) if name or not at) + 1
    for row, cells in grid.short_rows.items():
        first = grid.column(0)[row]
        if cells < named and (first in samples or (cells > 1 and not first.startswith("#"))):
            raise InputError(
                f"{grid.name}, line {grid.line_numbers[row]} has {count(cells, 'cell')} where {named} are "
                "expected. The file may be cut short: export it again, or complete the line, with an empty "
                "cell for each missing value."
            )


def _directives(grid: Grid) -> dict[str, Declared]:
    """What QIIME 2's #q2:types and #q2:missing lines say of each column."""
    rows = {
        cells[0]: dict(zip(grid.header[1:], cells[1:], strict=False))
        for cells in (split_cells(line.lower(), grid.delimiter) for line in grid.comments)
    }
    types, missing = rows.get("#q2:types", {}), rows.get("#q2:missing", {})
    return {
        name: Declared(_QIIME_TYPES.get(types.get(name, "")), missing.get(name) or None)
        for name in (*types, *missing)
    }


def _id_column(draft: Draft, sheet: Metadata, chosen: str | None) -> str:
    if chosen in sheet.columns:
        return chosen
    samples = set(draft.samples)

    def matches(column: str) -> int:
        ids = sheet.id_columns[column]
        return len(samples.intersection(ids)) + len(find_repairs(draft.samples, ids))

    scores = {column: matches(column) for column in sheet.id_columns}
    likeliest, best = next(iter(scores)), max(scores, key=scores.__getitem__)
    if repeated(sheet.id_columns[likeliest]) and names.key(likeliest) not in names.SAMPLE_ID:
        return best
    return best if scores[best] >= len(samples) / 2 or not scores[likeliest] else likeliest


def _add_field(draft: Draft, name: str, cells: list[str], file: str) -> None:
    held = draft.fields.get(name)
    if held is None:
        draft.fields[name] = cells
    elif all(old == new or not (old and new) for old, new in zip(held, cells, strict=True)):
        draft.fields[name] = [old or new for old, new in zip(held, cells, strict=True)]
    else:
        renamed = made_unique([*draft.fields, f"{name} ({file})"])[-1]
        draft.fields[renamed] = cells
        draft.warn(
            f"The files disagree on {quoted(name)}. The values in {file} are kept as {quoted(renamed)}."
        )


def _pairs(repairs: Sequence[tuple[str, str]]) -> str:
    shown = ", ".join(f"{quoted(table)} = {quoted(metadata)}" for table, metadata in repairs[:3])
    return shown + (" and so on" if len(repairs) > 3 else "")


def _offer(repairs: Sequence[tuple[str, str]]) -> str:
    return (
        f"A repair would match {count(len(repairs), 'ID')} one to one: {_pairs(repairs)}. "
        "If those are the same samples, choose to repair the IDs (--repair-ids)."
    )


def _no_match(draft: Draft, file: str, column: str, ids: list[str], offered: dict[str, str]) -> InputError:
    problem = (
        f"No sample ID is in both files. {draft.name} has {count(len(draft.samples), 'sample')}: "
        f"{examples(draft.samples)}. The column {quoted(column)} of {file} has {len(ids):,}: {examples(ids)}."
    )
    if not offered:
        return InputError(
            f"{problem} Make the IDs agree, name the column that holds them (--id-column), or check that the "
            "table is the right way round (--orientation)."
        )
    error = RepairOffered(f"{problem} {_offer(list(offered.items()))}")
    error.repairs = tuple(offered.items())
    return error
