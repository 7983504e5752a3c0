"""QIIME 2: .qza and .qzv archives, and the level-N.csv of a bar plot."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from hypertab.errors import InputError
from hypertab.io.cells.compression import read_member, refusing_damage
from hypertab.io.cells.delimited import read_delimited
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, Unusable
from hypertab.io.formats.biom_table import read_hdf5
from hypertab.io.formats.wide_table import read_wide
from hypertab.reading_options import Units
from hypertab.taxonomy import RANKS, split_lineage

# Whole numbers of these types are no reads: a composition has had a pseudocount added.
_UNITS_OF_TYPE: dict[str, Units] = {
    "FeatureTable[PresenceAbsence]": "numeric",
    "FeatureTable[PercentileNormalized]": "numeric",
    "FeatureTable[Composition]": "abundances",
    "FeatureTable[Normalized]": "abundances",
}


def read_archive(name: str, data: bytes) -> list[Draft | Grid | Callable[[Hints], Draft] | Unusable]:
    with refusing_damage(name, "an archive or workbook", BadZipFile), ZipFile(BytesIO(data)) as archive:
        members, read = archive.namelist(), partial(read_member, name, archive)
        # Provenance holds more files with these names, further down.
        top = next(filter(re.compile(r"[^/]+/metadata\.yaml").fullmatch, members), None)
        if top is None:
            raise InputError(f"{name} is a ZIP archive, but not from QIIME 2. Unpack it and add its files.")
        folder = top.removesuffix("metadata.yaml") + "data"
        kind = re.search(rb"^type: *(.{1,80})", read(top), re.MULTILINE)
        held = kind[1].decode(errors="replace").strip() if kind else "something"
        if (table := f"{folder}/feature-table.biom") in members:
            draft = replace(read_hdf5(name, read(table))[0], format="QIIME 2 table")
            if units := _UNITS_OF_TYPE.get(held.partition(" ")[0]):
                draft.units = "numeric" if draft.values.min(initial=0) < 0 else units
                draft.notes.append(f"{name} is a {held}, so its values are not read counts.")
            return [draft]
        files = {rank: f"{folder}/level-{level}.csv" for level, rank in enumerate(RANKS, 1)}
        if levels := {rank: read(file) for rank, file in files.items() if file in members}:
            return [partial(_read_level, name, levels)]
        for file in (f"{folder}/taxonomy.tsv", f"{folder}/metadata.tsv"):
            if file in members:
                return [read_delimited(name, read(file))]
    return [Unusable(f"{name} holds a QIIME 2 {held}, which is no feature table, taxonomy or bar plot")]


def _read_level(name: str, levels: dict[str, bytes], hints: Hints) -> Draft:
    rank = hints.options.rank or list(levels)[-1]
    if rank not in levels:
        raise InputError(f"{name} has no {rank} level. Choose a rank from: {', '.join(levels)}.")
    draft = replace(read_barplot(read_delimited(name, levels[rank]), hints), rank=rank)
    draft.offer_ranks(list(levels))
    return draft


def is_barplot(grid: Grid) -> bool:
    return grid.keys[0] == "index" and len(grid.header) > 1 and _is_taxon(grid.header[1])


def _is_taxon(name: str) -> bool:
    return ";" in name or bool(split_lineage(name))


def read_barplot(grid: Grid, hints: Hints) -> Draft:
    """The metadata follows the taxa with no marker, and some of it is numeric."""
    last = max((at for at, name in enumerate(grid.header) if _is_taxon(name)), default=len(grid.header))
    hints = replace(hints, requested=hints.requested | set(grid.header[last + 1 :]))
    return replace(read_wide(grid, hints, "samples-in-rows"), format="QIIME 2 bar plot", orientation=None)
