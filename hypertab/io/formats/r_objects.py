"""Saved R objects: phyloseq's, with their metadata and taxonomy, or else data frames and matrices."""

import warnings
from typing import TYPE_CHECKING

import pandas as pd

from hypertab.io.cells.compression import refusing_damage
from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Unusable, made_unique
from hypertab.io.formats.data_frame import FrameGrid
from hypertab.io.formats.taxonomy_table import prefixed
from hypertab.io.infer import name_clues as names
from hypertab.io.size_limits import MAX_PARSED_BYTES, check_shape, check_size
from hypertab.metadata.kinds import Declared

if TYPE_CHECKING:
    from rdata.parser import RObject

SIGNATURE = rb"(?:RDX[23]\n)?X\n\0\0\0[\2\3]"
_DAMAGE = (AssertionError, LookupError, TypeError, AttributeError, OverflowError)
_MOST_LEVELS = 12
_CURE = "Save the phyloseq object alone, with saveRDS, or export its tables with write.csv."


def read_r_file(name: str, data: bytes) -> list[Draft] | list[Grid] | list[Unusable]:
    from hypertab.io.cells import r_data

    check_size(name, len(data) / 2**20, MAX_PARSED_BYTES // 2**20, "MB for R objects, unpacked", _CURE)
    with refusing_damage(name, "R objects", *_DAMAGE, cure=_CURE), warnings.catch_warnings(action="ignore"):
        objects = r_data.read_objects(data)
        slots = {title: r_data.attributes(item) for title, item in objects.items()}
        tables = {
            title: own if "otu_table" in own else {"otu_table": objects[title]}
            for title, own in slots.items()
            if "otu_table" in own or "taxa_are_rows" in own
        }
        # A workspace that holds a phyloseq object also holds the parts that it was made from.
        tables = {title: own for title, own in tables.items() if "sam_data" in own} or tables
        if tables:
            return [
                _read_phyloseq(name, title if len(tables) > 1 else "", own) for title, own in tables.items()
            ]
        frames = {
            title: frame for title, item in objects.items() if (frame := r_data.frame(item)) is not None
        }
    grids: list[Grid] = []
    for title, frame in frames.items():
        if not frame.empty:
            label, indexed = _label(name, title if len(frames) > 1 else ""), frame.index.dtype.kind != "i"
            grids.append(FrameGrid(label, frame, indexed, samples_in_rows=False))
            grids[-1].sheet = title or None
    return grids or [Unusable(f"{name} holds no phyloseq object, data frame or matrix with names")]


def _label(name: str, title: str) -> str:
    return f"{name} (object {title})" if title else name


def _read_phyloseq(name: str, title: str, slots: dict[str, "RObject"]) -> Draft:
    from hypertab.io.cells.r_data import attributes, frame

    counts = frame(slots["otu_table"])
    assert counts is not None
    counts = counts.T if attributes(slots["otu_table"])["taxa_are_rows"].value[0] else counts
    check_shape(name, *counts.shape)
    samples, features = counts.index.astype(str).tolist(), counts.columns.astype(str).tolist()
    draft = Draft(
        _label(name, title), "phyloseq", samples, features, counts.to_numpy(float), sheet=title or None
    )
    metadata, taxonomy = (frame(slots[slot]) if slot in slots else None for slot in ("sam_data", "tax_table"))
    if metadata is not None:
        grid = FrameGrid(name, metadata.set_axis(metadata.index.astype(str)).reindex(samples), indexed=False)
        draft.fields = {column: grid.column(at) for at, column in enumerate(made_unique(grid.header))}
        # R also makes a factor of measurements that have one stray word among them.
        factors = metadata.select_dtypes("category").nunique()
        draft.declared = dict.fromkeys(factors.index[factors <= _MOST_LEVELS], Declared("category"))
    if taxonomy is not None:
        draft.add_lineages(zip(features, _lineages(taxonomy.reindex(features).fillna("")), strict=True))
    return draft


def _lineages(taxonomy: pd.DataFrame) -> list[str]:
    """phyloseq calls columns without names ta1, ta2 and so on. Their order then gives the rank."""
    levels = {at: names.RANK_OF_COLUMN.get(names.key(title)) for at, title in enumerate(taxonomy.columns)}
    ranks = sorted((level, at) for at, level in levels.items() if level is not None)
    rows = taxonomy.to_numpy(object).tolist()
    if not ranks or names.key(taxonomy.columns[0]) == "rank1":
        return [";".join(row).rstrip(";") for row in rows]
    return [";".join(prefixed(level, row[at]) for level, at in ranks) for row in rows]
