"""mothur: .shared files, with one or several cutoffs, and .tax.summary files."""

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.grid import Grid
from hypertab.io.cells.numerals import NUMBER
from hypertab.io.draft import Draft, Hints
from hypertab.io.formats.abundance_cells import read_abundances
from hypertab.io.infer.name_clues import is_feature

_USUAL_CUTOFF = "0.03"


def shared_columns(grid: Grid) -> list[int]:
    """The columns of the cutoff, the sample and the number of OTUs; none for any other grid."""
    found = [grid.find("label"), grid.find("group"), grid.find("numotus", "numasvs", "numphylos")]
    return [at for at in found if at is not None and None not in found]


def _value(cutoff: str) -> float | str:
    return float(cutoff) if NUMBER.fullmatch(cutoff) else cutoff


def read_shared(grid: Grid, hints: Hints) -> Draft:
    (label, group, size), wanted = shared_columns(grid), hints.options.cutoff
    labels = [cell.replace(",", ".") for cell in grid.column(label)]
    cutoffs = tuple(name for name in dict.fromkeys(labels) if name.lower() not in ("label", "total", ""))
    found = next((name for name in cutoffs if _value(name) == _value(wanted or _USUAL_CUTOFF)), None)
    if not cutoffs or (wanted and not found):
        raise InputError(f"{grid.name} has no cutoff {wanted}. Choose from: {', '.join(cutoffs)}.")
    cutoff = found or cutoffs[0]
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
    if any(cell and not name for name, cell in zip(header[size:], grid.row(rows[0])[size:], strict=True)):
        raise InputError(f"{grid.name} has more OTUs at cutoff {cutoff} than names. Export it again.")
    samples = {row: grid.column(group)[row] for row in rows}
    draft = read_abundances(grid, "mothur", samples, {at: header[at] for at in columns})
    for at in described:
        cells = grid.as_metadata(grid.column(at))
        draft.fields[header[at]] = [cells[row] for row in rows if samples[row] in draft.samples]
    draft.cutoff, draft.choices["cutoff"] = cutoff, cutoffs
    if len(cutoffs) > 1:
        sentence = f"{grid.name} holds the cutoffs {', '.join(cutoffs)}. Used only {cutoff} (--cutoff)."
        (draft.notes.append if found else draft.warn)(sentence)
        draft.questions += [] if found else ["cutoff"]
    return draft


def is_summary(grid: Grid) -> bool:
    return grid.keys[:5] == ["taxlevel", "rankid", "taxon", "daughterlevels", "total"]


def read_summary(grid: Grid, _: Hints) -> Draft:
    """Every rank is listed, each taxon after its parent. Written as lineages, they are stacked ranks."""
    path: list[str] = []
    lineages = {}
    for row, (level, taxon) in enumerate(zip(grid.column(0), grid.column(2), strict=True)):
        if level.isdigit() and int(level) > 0:
            path[int(level) - 1 :] = [taxon]
            lineages[row] = ";".join(path)
    samples = {at: grid.header[at] for at in range(5, len(grid.header)) or [4]}
    return read_abundances(grid, "mothur summary", samples, lineages, transposed=True)
