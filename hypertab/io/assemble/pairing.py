"""Which metadata and which taxonomy belong to which table."""

from collections.abc import Sequence

from hypertab.errors import InputError
from hypertab.io.assemble.metadata_join import Metadata
from hypertab.io.draft import Draft, repeated
from hypertab.io.infer import name_clues as names
from hypertab.io.source import Source
from hypertab.wording import words_in

_RENAME = "Give each table and its companions a name in common, such as a_counts.csv and a_metadata.csv."


def pair_metadata(
    drafts: Sequence[Draft], sources: Sequence[Source], studies: Sequence[str], sheets: Sequence[Metadata]
) -> list[list[Metadata]]:
    """The sheets to join to each table."""
    sheets = [_right_way_round(sheet, drafts) for sheet in sheets]
    overlaps = [{sheet: found for sheet in sheets if (found := sheet.overlap(d.samples))} for d in drafts]
    matching = {sheet for overlap in overlaps for sheet in overlap}
    paired = []
    for at, overlap in enumerate(overlaps):
        own = []
        for sheet, found in overlap.items():
            # Another table claims the same rows of this sheet, and another sheet has them too.
            contested = any(found & other.get(sheet, set()) for other in overlaps if other is not overlap)
            rivals = [rival for rival, ids in overlap.items() if ids & found]
            if not contested or len(rivals) == 1 or sheet is _closest(drafts, sources, at, rivals, overlaps):
                own.append(_rows_of_study(sheet, studies[at]) if contested else sheet)
        paired.append(own)
    for sheet in (sheet for sheet in sheets if sheet not in matching):
        # One sheet of several need not be about the samples.
        remarks = sheet.source in sources and sheet.grid.keys[0] not in names.SAMPLE_ID
        if len(sheet.source.contents) > 1 and (remarks or matching or any(draft.fields for draft in drafts)):
            drafts[0].notes.append(f"{sheet.grid.name} was not used: it names none of the samples.")
        else:
            # Joining it fails with a message that shows the IDs of both.
            paired[min(range(len(drafts)), key=lambda at: len(paired[at]))].append(sheet)
    return paired


def _right_way_round(sheet: Metadata, drafts: Sequence[Draft]) -> Metadata:
    """Metadata may have its samples in columns or, as in a mothur design file, no header."""
    samples = [sample for draft in drafts for sample in draft.samples]
    grid, header = sheet.grid, sheet.grid.header
    if len(set(samples).intersection(header[1:])) > max(1, len(header) / 2) and not sheet.overlap(samples):
        top, *rows = ([title, *grid.column(at)] for at, title in enumerate(header))
        grid = grid.rearranged(top, rows, [1] * len(rows))
    elif header[0] in samples and header[0] not in grid.column(0):
        numbered = [f"column_{at + 1}" for at in range(len(header))]
        grid = grid.rearranged(numbered, [header, *map(grid.row, grid.rows)], [1, *grid.line_numbers])
        grid.notes.append(f"{grid.name} has no header, so its columns were numbered.")
    return sheet if grid is sheet.grid else Metadata(sheet.source, grid)


def _closest(
    drafts: Sequence[Draft],
    sources: Sequence[Source],
    at: int,
    rivals: list[Metadata],
    overlaps: list[dict[Metadata, set[str]]],
) -> Metadata:
    """By folder, then by name, then by the fit of the IDs, and last by the order of the files."""
    draft = drafts[at]

    def closeness(sheet: Metadata) -> tuple[float, ...]:
        fit = len(overlaps[at][sheet]) / max(len(draft.samples), len(sheet.grid.rows))
        return *_kinship(sources[at], sheet.source, sheet.grid.name, sources), fit

    best = max(map(closeness, rivals))
    tied = [sheet for sheet in rivals if closeness(sheet) == best]
    if len(tied) == 1:
        return tied[0]
    claimants = [other for other, overlap in enumerate(overlaps) if all(sheet in overlap for sheet in tied)]
    if len(claimants) != len(tied):
        raise InputError(f"Several metadata files and tables have the sample IDs of {draft.name}. {_RENAME}")
    sheet = tied[claimants.index(at)]
    sentence = (
        f"Several tables have the same sample IDs, so they were paired with the metadata in the order given: "
        f"table {at + 1} ({draft.name}) with {sheet.grid.name}. Check that this is right."
    )
    if sentence not in draft.warnings:
        draft.warn(sentence)
    return sheet


def _kinship(table: Source, companion: Source, name: str, tables: Sequence[Source]) -> tuple[bool, ...]:
    """The same file, the same folder, and a word in `name` that is in this table's name and no other's."""
    others = {word for other in tables if other is not table for word in words_in(other.stem)}
    own_words = set(words_in(table.stem)) - others
    return companion is table, companion.folder == table.folder, not own_words.isdisjoint(words_in(name))


def _rows_of_study(sheet: Metadata, study: str) -> Metadata:
    """One sheet for tables with the same IDs tells their rows apart by a study column."""
    grid = sheet.grid
    column = grid.find("study")
    if column is None or not repeated(next(iter(sheet.id_columns.values()))):
        return sheet
    rows = [row for row, name in enumerate(grid.column(column)) if names.key(name) == names.key(study)]
    if not rows:
        return sheet
    lines = [grid.line_numbers[row] for row in rows]
    return Metadata(sheet.source, grid.rearranged(grid.header, map(grid.row, rows), lines))


def own_taxonomies(
    source: Source, tables: Sequence[Source], taxonomies: Sequence[tuple[Source, str, dict[str, str]]]
) -> list[tuple[str, dict[str, str]]]:
    """Every run has an OTU_1, so where there are several tables each must get its own taxonomy."""
    if len(tables) > 1 and len(taxonomies) > 1:
        kinship = {owner: _kinship(source, owner, owner.name, tables) for owner, _, _ in taxonomies}
        taxonomies = [entry for entry in taxonomies if kinship[entry[0]] == max(kinship.values())]
        if len(taxonomies) > 1 and _contradict(taxonomies[0][2], taxonomies[1][2]):
            raise InputError(
                f"The taxonomies number different organisms alike, and nothing says which belongs to "
                f"{source.name}. {_RENAME}"
            )
    return [(name, taxonomy) for _, name, taxonomy in taxonomies]


def _contradict(one: dict[str, str], other: dict[str, str]) -> bool:
    shared = one.keys() & other.keys()
    return 2 * sum(one[feature] != other[feature] for feature in shared) > len(shared)
