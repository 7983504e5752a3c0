"""Bracken: the combined table, or the output for one sample."""

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, View
from hypertab.io.draft import Draft, repeated
from hypertab.io.formats.abundance_cells import Block, block_draft
from hypertab.reading_options import ReadOptions
from hypertab.taxonomy import RANKS

_RANK_OF_CODE = {rank[0].upper(): rank for rank in RANKS} | {"D": "kingdom"}


def is_bracken(grid: Grid) -> bool:
    return {"name", "taxonomyid", "taxonomylvl"} <= set(grid.keys)


def read_bracken(grid: Grid, stem: str, options: ReadOptions) -> Draft:
    name, taxid, level = (grid.column(grid.keys.index(key)) for key in ("name", "taxonomyid", "taxonomylvl"))
    # The fractions are rounded to five decimals, which loses the rare taxa.
    samples = {
        at: title[:-4] for at, title in enumerate(grid.header) if title.lower().endswith(("_num", " num"))
    }
    if (estimate := grid.find("newestreads")) is not None:
        samples = {estimate: stem}
    samples = samples or {at: title[:-5] for at, title in enumerate(grid.header) if title.endswith("_frac")}
    samples = samples or {
        at: title
        for at, title in enumerate(grid.header)
        if grid.keys[at] not in ("name", "taxonomyid", "taxonomylvl") and not grid.text_columns[at]
    }
    present = [rank for rank in RANKS if rank in {_RANK_OF_CODE.get(code) for code in level}]
    rank = options.rank if options.rank in present else present[-1] if present else None
    if options.rank and options.rank != rank:
        raise InputError(
            f"{grid.name} has no {options.rank} level and no lineages. Run Bracken at that level."
        )
    rows = [row for row, code in enumerate(level) if len(present) < 2 or _RANK_OF_CODE.get(code) == rank]
    shared = set(repeated([name[row] for row in rows]))
    features = [f"{name[row]} (taxon {taxid[row]})" if name[row] in shared else name[row] for row in rows]
    draft = block_draft(
        Block(View(grid, True), list(samples), rows), "Bracken", list(samples.values()), features
    )
    draft.rank = rank
    if len(present) > 1:
        draft.choices["rank"] = tuple(present)
        draft.notes.append(f"{grid.name} holds {len(present)} ranks. Used only the {rank} level (--rank).")
    return draft
