"""QIIME 2: .qza and .qzv archives, and the level-N.csv of a bar plot."""

import re
from dataclasses import dataclass, field, replace
from zipfile import ZipFile

from hypertab.errors import InputError
from hypertab.io.cells.compression import read_member
from hypertab.io.cells.delimited import read_delimited
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.formats.biom_table import read_biom_hdf5
from hypertab.io.formats.wide_table import read_plain
from hypertab.io.infer.orientation import Hints
from hypertab.reading_options import ReadOptions
from hypertab.taxonomy import RANKS, split_lineage


@dataclass
class Barplot:
    name: str
    levels: dict[str, bytes]
    _grids: dict[str, Grid] = field(default_factory=dict)

    def read(self, options: ReadOptions, hints: Hints) -> Draft:
        rank = options.rank or list(self.levels)[-1]
        if rank not in self.levels:
            raise InputError(
                f"{self.name} has no {rank} level. Choose a rank from: {', '.join(self.levels)}."
            )
        if rank not in self._grids:
            self._grids[rank] = read_delimited(self.name, self.levels[rank])
        draft = read_barplot(self._grids[rank], options, hints)
        draft.rank, draft.choices["rank"] = rank, tuple(self.levels)
        draft.notes.append(
            f"{self.name} holds {len(self.levels)} ranks. Used only the {rank} level (--rank)."
        )
        return draft


@dataclass
class Unusable:
    reason: str


def read_archive(name: str, archive: ZipFile) -> Draft | Grid | Barplot | Unusable:
    # Provenance holds more files with these names, further down.
    top = next(
        (member for member in archive.namelist() if re.fullmatch(r"[^/]+/metadata\.yaml", member)), None
    )
    if top is None:
        raise InputError(
            f"{name} is a ZIP archive, but not from QIIME 2. Unpack it and add the files inside."
        )
    folder = top.removesuffix("metadata.yaml") + "data/"
    members = {
        member.removeprefix(folder): member for member in archive.namelist() if member.startswith(folder)
    }
    if "feature-table.biom" in members:
        draft = read_biom_hdf5(name, read_member(name, archive, members["feature-table.biom"]))
        return replace(draft, format="QIIME 2 table")
    levels = {
        rank: read_member(name, archive, members[f"level-{level}.csv"])
        for level, rank in enumerate(RANKS, 1)
        if f"level-{level}.csv" in members
    }
    if levels:
        return Barplot(name, levels)
    for member in ("taxonomy.tsv", "metadata.tsv"):
        if member in members:
            return read_delimited(name, read_member(name, archive, members[member]))
    kind = re.search(rb"^type: *(.{1,80})", read_member(name, archive, top), re.MULTILINE)
    held = kind[1].decode(errors="replace").strip() if kind else "something"
    return Unusable(f"{name} holds a QIIME 2 {held}, which is no feature table, taxonomy or bar plot")


def is_barplot(grid: Grid) -> bool:
    return grid.keys[0] == "index" and len(grid.header) > 1 and _is_taxon(grid.header[1])


def _is_taxon(name: str) -> bool:
    return ";" in name or bool(split_lineage(name))


def read_barplot(grid: Grid, options: ReadOptions, hints: Hints) -> Draft:
    """The metadata follows the taxa with no marker, and some of it is numeric."""
    taxa = (at for at in reversed(range(len(grid.header))) if _is_taxon(grid.header[at]))
    last = next(taxa, len(grid.header))
    hints = replace(hints, requested=hints.requested | set(grid.header[last + 1 :]))
    draft = read_plain(grid, options.model_copy(update={"orientation": "samples-in-rows"}), hints)
    return replace(draft, format="QIIME 2 bar plot", orientation=None)


def is_metadata(grid: Grid) -> bool:
    return any(line.lower().startswith("#q2:") for line in grid.comments)
