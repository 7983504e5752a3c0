"""MetaPhlAn's profile of one sample, which sylph writes too. A merged table is wide, with stacked ranks."""

import re

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints
from hypertab.io.formats.abundance_cells import read_abundances


def profile_column(grid: Grid) -> int:
    """Where a profile has its percentages; 0 for any other grid."""
    if grid.keys[0] == "cladename":
        return grid.find("relativeabundance") or 0
    return 1 if grid.keys in (["sampleid", "metaphlan2analysis"], ["sampleid", "metaphlananalysis"]) else 0


def database(grid: Grid) -> str:
    found = re.search(r"(?m)^#\S*?(mpa_v\w+)|Taxonomies_used:\W*([^\t\n]*\w)", "\n".join(grid.comments))
    return found[1] or found[2] if found else ""


def read_profile(grid: Grid, hints: Hints) -> Draft:
    sample, clades = {profile_column(grid): hints.stem}, dict(enumerate(grid.column(0)))
    return read_abundances(grid, "MetaPhlAn", sample, clades, transposed=True)
