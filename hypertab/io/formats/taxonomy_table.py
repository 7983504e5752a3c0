"""Taxonomy: in a file of its own (QIIME 2, mothur, DADA2, phyloseq) or in columns beside the counts."""

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.cells.numerals import MISSING
from hypertab.io.draft import Draft
from hypertab.io.infer import name_clues as names
from hypertab.taxonomy import RANKS
from hypertab.wording import count, examples, quoted


def rank_columns(grid: Grid) -> dict[int, int]:
    """Column -> level. One or two such names ("class", "family") are as likely to be metadata."""
    found = {at: names.RANK_OF_COLUMN[key] for at, key in enumerate(grid.keys) if key in names.RANK_OF_COLUMN}
    enough = len(found) >= 3 or (len(found) == 2 and {1, 5} & set(found.values()))
    return found if enough else {}


def lineage_column(grid: Grid, besides: int | None) -> int | None:
    columns = [at for at in map(int, grid.text_columns.nonzero()[0]) if at != besides]
    named = (at for at in columns if grid.keys[at] in names.LINEAGE)
    written = (at for at in columns if names.share(names.is_lineage, grid.column(at)) > 0.5)
    return next(named, next(written, None))


def prefixed(level: int, name: str) -> str:
    return name if name[1:3] == "__" or name.startswith("D_") else f"{RANKS[level][0]}__{name}"


def lineages_of_rows(grid: Grid, id_column: int | None) -> list[str] | None:
    if (column := lineage_column(grid, id_column)) is not None:
        return grid.column(column)
    ranks = rank_columns(grid)
    if not ranks:
        return _lowest_levels(grid)
    levels = []
    for column, level in sorted(ranks.items(), key=lambda item: item[1]):
        cells = grid.column(column)
        written = {cell: prefixed(level, "" if cell.lower() in MISSING else cell) for cell in set(cells)}
        levels.append(map(written.__getitem__, cells))
    return [";".join(row) for row in zip(*levels, strict=True)]


def _lowest_levels(grid: Grid) -> list[str] | None:
    """From a column of names beside one of ranks, as taxpasta writes them."""
    name, rank = grid.find("name", "taxon"), grid.find("rank", "level", "taxrank")
    if name is None or rank is None:
        return None
    levels = [names.RANK_OF_COLUMN.get(cell.lower()) for cell in grid.column(rank)]
    pairs = zip(levels, grid.column(name), strict=True)
    return ["" if at is None else prefixed(at, taxon) for at, taxon in pairs] if any(levels) else None


def read_taxonomy(grid: Grid) -> dict[str, str] | None:
    """Feature -> lineage, if the grid is a taxonomy and holds no abundances."""
    id_column = next((at for at, key in enumerate(grid.keys) if key in names.FEATURE_ID), 0)
    measured = ~grid.text_columns & (grid.numbers_in_columns > 0)
    others = (at for at in measured.nonzero()[0] if at != id_column and grid.keys[at] not in names.ANY_ID)
    if not all(names.is_feature_detail(grid.header[at]) for at in others):
        return None
    lineages = lineages_of_rows(grid, id_column)
    if lineages is None or grid.keys[0] in names.SAMPLE_ID:
        return None
    titles = (name for name in grid.header if names.key(name) not in names.RANK_OF_COLUMN)
    if grid.keys[id_column] not in names.FEATURE_ID and any(map(names.is_trait, titles)):
        return None
    pairs = list(zip(grid.column(id_column), lineages, strict=True))
    if len(grid.header) > 1 and names.is_lineage(grid.header[1]):
        pairs.insert(0, (grid.header[0], grid.header[1]))  # The file has no header.
    taxonomy: dict[str, str] = {}
    for feature, lineage in pairs:
        if taxonomy.setdefault(feature, lineage) != lineage and feature:
            raise InputError(f"{grid.name} gives {quoted(feature)} two different lineages. Keep one of them.")
    return taxonomy


def _folded_id(feature: str) -> str:
    """Without R's X before a digit, and without the zeros that mothur pads to the number of OTUs."""
    folded = names.key(feature)
    if folded.startswith("otu"):
        return "otu" + folded[3:].lstrip("0")
    return folded[1:] if folded[:1] == "x" and folded[1:2].isdigit() else folded


def annotate(draft: Draft, file: str, taxonomy: dict[str, str]) -> None:
    """Join by name. A feature with no lineage keeps its counts."""
    found = {feature: taxonomy[feature] for feature in draft.features if feature in taxonomy}
    if len(found) < len(draft.features):
        folded = {_folded_id(feature): lineage for feature, lineage in taxonomy.items()}
        if len(folded) == len(taxonomy):
            keys = ((feature, _folded_id(feature)) for feature in draft.features)
            found = {feature: folded[key] for feature, key in keys if key in folded} | found
    if not found:
        draft.warn(
            f"The taxonomy in {file} was not used: it names {examples(list(taxonomy))}, but the features of "
            f"{draft.name} are {examples(draft.features)}."
        )
        return
    draft.add_lineages(found.items())
    lacking, extra = len(draft.features) - len(found), len(taxonomy) - len(found)
    kept = f"; {lacking:,} without one are kept" if lacking else ""
    unused = f"; {extra:,} of its rows are not in the table" if extra > 0 else ""
    draft.notes.append(f"Took the taxonomy of {count(len(found), 'feature')} from {file}{kept}{unused}.")
