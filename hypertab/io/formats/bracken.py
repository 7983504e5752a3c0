"""Bracken: the combined table, or the output for one sample."""

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, repeated
from hypertab.io.formats.abundance_cells import read_abundances
from hypertab.taxonomy import RANKS

_COLUMNS = ("name", "taxonomyid", "taxonomylvl")
_RANK_OF_CODE = {rank[0].upper(): rank for rank in RANKS} | {"D": "kingdom"}


def is_bracken(grid: Grid) -> bool:
    return set(_COLUMNS) <= set(grid.keys)


def read_bracken(grid: Grid, hints: Hints) -> Draft:
    name, taxid, level = (grid.column(grid.keys.index(key)) for key in _COLUMNS)
    titles, wanted = dict(enumerate(grid.header)), hints.options.rank
    # The fractions are rounded to five decimals, which loses the rare taxa.
    samples = (
        {at: hints.stem for at in titles if grid.keys[at] == "newestreads"}
        or {at: title[:-4] for at, title in titles.items() if title.lower().endswith(("_num", " num"))}
        or {at: title[:-5] for at, title in titles.items() if title.endswith("_frac")}
        or {at: titles[at] for at in titles if grid.keys[at] not in _COLUMNS and not grid.text_columns[at]}
    )
    present = [rank for rank in RANKS if rank in {_RANK_OF_CODE.get(code) for code in level}]
    if wanted and wanted not in present:
        raise InputError(f"{grid.name} has no {wanted} level and no lineages. Run Bracken at that level.")
    rank = wanted or (present[-1] if present else None)
    rows = [row for row, code in enumerate(level) if len(present) < 2 or _RANK_OF_CODE.get(code) == rank]
    shared = set(repeated([name[row] for row in rows]))
    features = {at: f"{name[at]} (taxon {taxid[at]})" if name[at] in shared else name[at] for at in rows}
    draft = read_abundances(grid, "Bracken", samples, features, transposed=True)
    draft.rank = rank
    if len(present) > 1:
        draft.offer_ranks(present)
    return draft
