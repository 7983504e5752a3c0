"""Which metadata and which taxonomy belong to which table."""

from collections.abc import Sequence

from hypertab.errors import InputError
from hypertab.io.assemble.metadata_join import Metadata, refuse_uneven_lines
from hypertab.io.draft import Draft, repeated
from hypertab.io.infer import name_clues as names
from hypertab.io.source import Source
from hypertab.wording import words_in

Taxonomies = list[tuple[Source, str, dict[str, str]]]
_RENAME = "Give each table and its companions a name in common, such as a_counts.csv and a_metadata.csv."


def pair_metadata(
    drafts: Sequence[Draft], sources: Sequence[Source], studies: Sequence[str], sheets: Sequence[Metadata]
) -> list[list[Metadata]]:
    """The sheets to join to each table."""
    samples = [sample for draft in drafts for sample in draft.samples]
    for sheet in sheets:
        refuse_uneven_lines(sheet.grid, samples)
    sheets = [_right_way_round(sheet, samples) for sheet in sheets]
    overlaps = [{sheet: found for sheet in sheets if (found := sheet.overlap(d.samples))} for d in drafts]
    matching = {sheet for overlap in overlaps for sheet in overlap}

    def closest(at: int, rivals: list[Metadata]) -> Metadata:
        """By folder, then by name, then by the fit of the IDs, and last by the order of the files."""
        draft, closeness = drafts[at], {}
        for sheet in rivals:
            fit = len(overlaps[at][sheet]) / max(len(draft.samples), len(sheet.grid.rows))
            closeness[sheet] = *_kinship(sources[at], sheet.source, sheet.grid.name, sources), fit
        tied = [sheet for sheet in rivals if closeness[sheet] == max(closeness.values())]
        if len(tied) == 1:
            return tied[0]
        claimants = [other for other, overlap in enumerate(overlaps) if overlap.keys() >= set(tied)]
        if len(claimants) != len(tied):
            raise InputError(f"Several tables and their metadata have the IDs of {draft.name}. {_RENAME}")
        sheet = tied[claimants.index(at)]
        sentence = (
            "Several tables have the same sample IDs, so they were paired with the metadata in the order "
            f"given: table {at + 1} ({draft.name}) with {sheet.grid.name}. Check that this is right."
        )
        if sentence not in draft.warnings:
            draft.warn(sentence)
        return sheet

    paired: list[list[Metadata]] = [[] for _ in drafts]
    for at, overlap in enumerate(overlaps):
        for sheet, found in overlap.items():
            # Another table claims the same rows of this sheet, and another sheet may have them too.
            if not any(found & other.get(sheet, set()) for other in overlaps if other is not overlap):
                paired[at].append(sheet)
            elif sheet is closest(at, [rival for rival, ids in overlap.items() if ids & found]):
                paired[at].append(_rows_of_study(sheet, studies[at]))
    for sheet in (sheet for sheet in sheets if sheet not in matching):
        # One sheet of several need not be about the samples.
        remarks = sheet.source in sources and sheet.grid.keys[0] not in names.SAMPLE_ID
        if len(sheet.source.contents) > 1 and (remarks or matching or any(draft.fields for draft in drafts)):
            drafts[0].notes.append(f"{sheet.grid.name} was not used: it names none of the samples.")
        else:
            # Joining it fails with a message that shows the IDs of both.
            min(paired, key=len).append(sheet)
    return paired


def _right_way_round(sheet: Metadata, samples: Sequence[str]) -> Metadata:
    """Metadata may have its samples in columns or, as in a mothur design file, no header."""
    grid, header = sheet.grid, sheet.grid.header
    if len(set(samples).intersection(header[1:])) > max(1, len(header) / 2) and not sheet.overlap(samples):
        top, *rows = ([title, *grid.column(at)] for at, title in enumerate(header))
        grid = grid.rearranged(top, rows, [1] * len(rows))
    elif header[0] in samples and header[0] not in grid.column(0):
        numbered = [f"column_{at + 1}" for at in range(len(header))]
        grid = grid.rearranged(numbered, [header, *map(grid.row, grid.rows)], [1, *grid.line_numbers])
        grid.notes.append(f"{grid.name} has no header, so its columns were numbered.")
    return sheet if grid is sheet.grid else Metadata(sheet.source, grid)


def _kinship(table: Source, companion: Source, name: str, tables: Sequence[Source]) -> tuple[bool, ...]:
    """The same file, the same folder, and a word in `name` that is in this table's name and no other's."""
    others = {word for other in tables if other is not table for word in words_in(other.stem)}
    own_words = set(words_in(table.stem)) - others
    return companion is table, companion.folder == table.folder, not own_words.isdisjoint(words_in(name))


def _rows_of_study(sheet: Metadata, study: str) -> Metadata:
    """One sheet for tables with the same IDs tells their rows apart by a study column."""
    grid, column = sheet.grid, sheet.grid.find("study")
    studies = [] if column is None else map(names.key, grid.column(column))
    rows = [row for row, name in enumerate(studies) if name == names.key(study)]
    if not rows or not repeated(next(iter(sheet.id_columns.values()))):
        return sheet
    lines = [grid.line_numbers[row] for row in rows]
    return Metadata(sheet.source, grid.rearranged(grid.header, map(grid.row, rows), lines))


def own_taxonomies(source: Source, tables: Sequence[Source], taxonomies: Taxonomies) -> Taxonomies:
    """Every run has an OTU_1, so where there are several tables each must get its own taxonomy."""
    if len(tables) < 2 or len(taxonomies) < 2:
        return taxonomies
    kinship = {owner: _kinship(source, owner, owner.name, tables) for owner, _, _ in taxonomies}
    own = [entry for entry in taxonomies if kinship[entry[0]] == max(kinship.values())]
    one, other = own[0][2], own[-1][2]
    if 2 * len(one.items() & other.items()) < len(one.keys() & other.keys()):
        problem = "The taxonomies number different organisms alike, and nothing says which belongs to"
        raise InputError(f"{problem} {source.name}. {_RENAME}")
    return own
