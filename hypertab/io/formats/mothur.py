"""mothur: .shared files, with one or several cutoffs, and .tax.summary files."""

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid, View
from hypertab.io.cells.numerals import NUMBER
from hypertab.io.draft import Draft
from hypertab.io.formats.abundance_cells import Block, block_draft
from hypertab.io.infer.name_clues import is_feature
from hypertab.reading_options import ReadOptions

_USUAL_CUTOFF = "0.03"


def _shared_columns(grid: Grid) -> list[int]:
    found = [grid.find("label"), grid.find("group"), grid.find("numotus", "numasvs", "numphylos")]
    return [at for at in found if at is not None]


def is_shared(grid: Grid) -> bool:
    return len(_shared_columns(grid)) == 3


def _same_cutoff(one: str, other: str) -> bool:
    return one == other or bool(
        NUMBER.fullmatch(one) and NUMBER.fullmatch(other) and float(one) == float(other)
    )


def read_shared(grid: Grid, options: ReadOptions) -> Draft:
    label, group, size = _shared_columns(grid)
    labels = [cell.replace(",", ".") for cell in grid.column(label)]
    cutoffs = tuple(name for name in dict.fromkeys(labels) if name.lower() not in ("label", "total", ""))
    cutoff = next((name for name in cutoffs if _same_cutoff(name, options.cutoff or _USUAL_CUTOFF)), None)
    if not cutoffs or (cutoff is None and options.cutoff):
        raise InputError(f"{grid.name} has no cutoff {options.cutoff}. Choose from: {', '.join(cutoffs)}.")
    guessed = cutoff is None and len(cutoffs) > 1
    cutoff = cutoff or cutoffs[0]
    rows = [row for row, name in enumerate(labels) if name == cutoff]
    # Newer versions repeat the header above each cutoff.
    header = grid.row(rows[0] - 1) if rows[0] and labels[rows[0] - 1] == "label" else grid.header
    columns = [at for at, name in enumerate(header) if at not in (label, group, size) and name]
    # People paste metadata beside the OTUs.
    described = [at for at in columns if not is_feature(header[at]) and not header[at].isdigit()]
    described = described if len(described) < len(columns) else []
    columns = sorted(set(columns) - set(described))
    stated = grid.values[rows[0], size]
    if stated >= 1 and np.isnan(grid.values[np.ix_(rows, columns[int(stated) :])]).all():
        columns = columns[: int(stated)]
    if any(not name and grid.row(rows[0])[at] for at, name in enumerate(header) if at > size):
        raise InputError(
            f"{grid.name} has more OTUs at cutoff {cutoff} than its header names. Export it again."
        )
    samples = [grid.column(group)[row] for row in rows]
    draft = block_draft(Block(View(grid), rows, columns), "mothur", samples, [header[at] for at in columns])
    row_of = dict(zip(samples, rows, strict=True))
    for at in described:
        cells = View(grid).text(at)
        draft.fields[header[at]] = [cells[row_of[sample]] for sample in draft.samples]
    draft.cutoff, draft.choices["cutoff"] = cutoff, cutoffs
    if len(cutoffs) > 1:
        sentence = f"{grid.name} holds the cutoffs {', '.join(cutoffs)}. Used only {cutoff} (--cutoff)."
        (draft.warn if guessed else draft.notes.append)(sentence)
        draft.questions += ["cutoff"] * guessed
    return draft


def is_summary(grid: Grid) -> bool:
    return grid.keys[:5] == ["taxlevel", "rankid", "taxon", "daughterlevels", "total"]


def read_summary(grid: Grid) -> Draft:
    """Every rank is listed, each taxon after its parent. Written as lineages, they are stacked ranks."""
    path: list[str] = []
    lineages = {}
    for row, (level, taxon) in enumerate(zip(grid.column(0), grid.column(2), strict=True)):
        if level.isdigit() and int(level) > 0:
            path[int(level) - 1 :] = [taxon]
            lineages[row] = ";".join(path)
    columns = list(range(5, len(grid.header))) or [4]
    block = Block(View(grid, True), columns, list(lineages))
    return block_draft(block, "mothur summary", [grid.header[at] for at in columns], list(lineages.values()))
