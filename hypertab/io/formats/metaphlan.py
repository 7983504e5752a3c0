"""MetaPhlAn's profile of one sample. A merged table is a wide one with stacked ranks."""

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints
from hypertab.io.formats.abundance_cells import read_abundances


def profile_column(grid: Grid) -> int:
    """Where a profile has its percentages; 0 for any other grid."""
    if grid.keys[0] == "cladename":
        return grid.find("relativeabundance") or 0
    return 1 if grid.keys in (["sampleid", "metaphlan2analysis"], ["sampleid", "metaphlananalysis"]) else 0


def read_profile(grid: Grid, hints: Hints) -> Draft:
    sample, clades = {profile_column(grid): hints.stem}, dict(enumerate(grid.column(0)))
    return read_abundances(grid, "MetaPhlAn", sample, clades, transposed=True)
