"""Sample metadata, joined to a table by ID and never by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hypertab.errors import InputError
from hypertab.io.assemble.sample_ids import find_repairs, loose_forms
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, made_unique, repeated, require_unique
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.orientation import is_row_numbers
from hypertab.io.source import Source
from hypertab.metadata.kinds import Declared, Kind
from hypertab.reading_options import ReadOptions
from hypertab.study import Match
from hypertab.wording import count, examples, quoted

_QIIME_TYPES: dict[str, Kind] = {"numeric": "number", "categorical": "category"}


class RepairOffered(InputError):
    """No ID matches as written, but some would after a repair."""

    repairs: tuple[tuple[str, str], ...] = ()


@dataclass(eq=False)
class Metadata:
    source: Source
    grid: Grid

    @cached_property
    def columns(self) -> dict[str, int]:
        used = self.grid.used_columns
        return dict(zip(made_unique([self.grid.header[at] or "unnamed" for at in used]), used, strict=True))

    @cached_property
    def id_columns(self) -> dict[str, list[str]]:
        """The columns that could hold the IDs, likeliest first."""
        grid, named, others = self.grid, {}, {}
        for name, at in self.columns.items():
            filled = list(filter(None, grid.column(at)))
            # Measurements can equal numeric IDs by chance.
            label_like = grid.text_columns[at] or not names.is_metadata(name) or names.is_outcome(name)
            if grid.keys[at] in names.SAMPLE_ID:
                named[name] = grid.column(at)
            elif at == grid.used_columns[0] or (label_like and len(set(filled)) > 0.9 * len(filled)):
                others[name] = grid.column(at)
        # Beside a column that is called the sample ID, a count of the rows is none.
        return named | {name: ids for name, ids in others.items() if not (named and is_row_numbers(ids))}

    @cached_property
    def loose_ids(self) -> list[frozenset[str]]:
        return [form for cells in self.id_columns.values() for form in loose_forms(cells)]

    def overlap(self, samples: Sequence[str]) -> frozenset[str]:
        return max((form & ids for form in loose_forms(samples) for ids in self.loose_ids), key=len)


def join(draft: Draft, sheets: Sequence[Metadata], options: ReadOptions, requested: frozenset[str]) -> None:
    """Add the columns of each sheet to the draft's fields, and report what matched."""
    embedded, draft.fields = draft.fields, {}
    matched: set[str] = set()
    extra: list[str] = []
    repairs: dict[str, str] = {}
    for sheet in sheets:
        grid = sheet.grid
        draft.notes += grid.notes
        column = _id_column(draft, sheet, options.id_column)
        ids = grid.column(sheet.columns[column])
        offered = find_repairs(draft.samples, ids)
        wanted = [offered.get(name, name) if options.repair_ids else name for name in draft.samples]
        needed = set(wanted)
        require_unique(grid.name, [name for name in ids if name in needed], "sample ID")
        rows = {name: row for row, name in enumerate(ids)}
        positions = [rows.get(name) for name in wanted]
        found = {sample for sample, row in zip(draft.samples, positions, strict=True) if row is not None}
        if not found:
            raise _no_match(draft, grid.name, column, ids, offered)
        for name, at in sheet.columns.items():
            if name != column or name in requested:
                cells = grid.column(at) if name == column else grid.as_metadata(grid.column(at))
                _add_field(draft, name, ["" if row is None else cells[row] for row in positions], grid.name)
        draft.declared |= _directives(grid)
        matched |= found
        extra += [name for name in ids if not (name[:1] in "#" or name in needed or names.is_total(name))]
        repairs |= offered
        where = f"the column {quoted(column)}" if grid.header[sheet.columns[column]] else "the row names"
        draft.choices["id_column"] = tuple(sheet.columns)
        share = f"{len(found):,} of {count(len(draft.samples), 'sample')}"
        draft.notes.append(f"Matched {share} to {where} of {grid.name}, ignoring spaces around the IDs.")
    for name, cells in embedded.items():
        _add_field(draft, name, cells, draft.name)
    lacking = tuple(sample for sample in draft.samples if sample not in matched)
    repaired = options.repair_ids and bool(repairs)
    draft.match = Match(len(matched), lacking, tuple(dict.fromkeys(extra)), tuple(repairs.items()), repaired)


def report_match(draft: Draft, match: Match) -> None:
    lacking, extra = match.only_in_table, match.only_in_metadata
    if lacking:
        others = f" The metadata's unmatched IDs are {examples(extra)}." if extra else ""
        draft.warn(f"No metadata was found for {count(len(lacking), 'sample')}: {examples(lacking)}.{others}")
    elif extra:
        number = count(len(extra), "sample")
        draft.notes.append(f"The table lacks {number} of the metadata: {examples(extra)}.")
    if match.repaired:
        draft.notes.append(f"Repaired {count(len(match.repairs), 'ID')}: {_pairs(match.repairs)}.")
    elif match.repairs:
        draft.warn(_offer(match.repairs))


def refuse_uneven_lines(grid: Grid, samples: Sequence[str]) -> None:
    """A stray or lost separator moves the rest of its row under the wrong names."""
    if not grid.header[-1] and len(grid.short_rows) >= len(grid.rows) / 2:
        row = next(row for row, cell in enumerate(grid.column(len(grid.header) - 1)) if cell)
        raise InputError(
            f"{grid.line(row)} has more cells than the header. Put quotes around any text that holds the "
            "separator, or save the file from a spreadsheet."
        )
    named = max(at for at, name in enumerate(grid.header) if name or not at) + 1
    for row, cells in grid.short_rows.items():
        first = grid.column(0)[row]
        if cells < named and (first in samples or (cells > 1 and not first.startswith("#"))):
            raise InputError(grid.short_line(row, named))


def _directives(grid: Grid) -> dict[str, Declared]:
    """What QIIME 2's #q2:types and #q2:missing lines say of each column."""
    lines = (line.lower().split("\t") for line in grid.comments)
    rows = {cells[0]: dict(zip(grid.header[1:], cells[1:], strict=False)) for cells in lines}
    types, missing = rows.get("#q2:types", {}), rows.get("#q2:missing", {})
    return {
        name: Declared(_QIIME_TYPES.get(types.get(name, "")), missing.get(name) or None)
        for name in (*types, *missing)
    }


def _id_column(draft: Draft, sheet: Metadata, chosen: str | None) -> str:
    if chosen in sheet.columns:
        return chosen
    samples = set(draft.samples)
    exact = {name: len(samples.intersection(ids)) for name, ids in sheet.id_columns.items()}
    scores = {name: exact[name] + len(find_repairs(draft.samples, sheet.id_columns[name])) for name in exact}
    likeliest, best = next(iter(scores)), max(scores, key=lambda name: (scores[name], exact[name]))
    if repeated(sheet.id_columns[likeliest]) and names.key(likeliest) not in names.SAMPLE_ID:
        return best
    return best if scores[best] >= len(samples) / 2 or not scores[likeliest] else likeliest


def _add_field(draft: Draft, name: str, cells: list[str], file: str) -> None:
    held = draft.fields.get(name, cells)
    if all(old == new or not (old and new) for old, new in zip(held, cells, strict=True)):
        draft.fields[name] = [old or new for old, new in zip(held, cells, strict=True)]
    else:
        renamed = made_unique([*draft.fields, f"{name} ({file})"])[-1]
        draft.fields[renamed] = cells
        draft.warn(f"The files disagree on {quoted(name)}. The one in {file} is kept as {quoted(renamed)}.")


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
