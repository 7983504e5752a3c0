"""MetaPhlAn. A merged table is a plain one with stacked ranks; the profile of one sample is read here."""

from hypertab.io.cells.grid import Grid, View
from hypertab.io.draft import Draft
from hypertab.io.formats.abundance_cells import Block, block_draft


def is_merged(grid: Grid) -> bool:
    marked = any(line.startswith("#mpa_") or "metaphlan" in line[:200].lower() for line in grid.comments)
    return marked or grid.keys[0] == "cladename"


def abundance_column(grid: Grid) -> int | None:
    """Where a single profile has its percentages."""
    if grid.keys[0] == "cladename":
        return grid.find("relativeabundance")
    return 1 if grid.keys in (["sampleid", "metaphlan2analysis"], ["sampleid", "metaphlananalysis"]) else None


def read_profile(grid: Grid, column: int, stem: str) -> Draft:
    block = Block(View(grid, True), [column], range(len(grid.lines)))
    draft = block_draft(block, "MetaPhlAn", [stem], grid.column(0))
    draft.units = "proportions"
    return draft
