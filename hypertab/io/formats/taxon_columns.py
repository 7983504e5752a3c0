"""The columns in which a profiler says which taxon a line is about: its ID, name, rank and lineage."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np
import pyarrow.compute as pc

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.formats.taxonomy_table import lineages_of_rows, prefixed, rank_columns
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.rank_words import LEVEL_OF_CODE, UNRANKED, check_rank_words, levels_of
from hypertab.taxonomy import RANKS, ROOTS, split_lineage

_NAME = ("name", "taxname", "taxonname", "scientificname", "taxon")
_RANK = ("rank", "taxrank", "taxonrank", "taxonomicrank", "taxonomylvl", "lvltype", "taxlevel", "level")

Path = tuple[tuple[int, str], ...]


class Taxa:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.code = grid.find(*sorted(names.FEATURE_ID))
        # Beside a column of OTUs, these only annotate: several OTUs may be of one taxon.
        self.id = grid.find(*names.TAXON_ID) if self.code is None else None
        self.rank = grid.find(*_RANK) if self.code is None else None
        if self.rank is not None and not _holds_ranks(grid, self.rank, self.id is not None):
            self.rank = None
        self.stated = self.id is not None or self.rank is not None
        lowest = sorted(rank_columns(grid).items(), key=lambda item: -item[1])
        named = grid.find(*(_NAME if self.stated else ()), *sorted(names.LINEAGE), "species", "genus")
        if named is None and self.rank is not None and not lowest:
            named = next((int(at) for at in grid.text_columns.nonzero()[0] if at != self.rank), None)
        ordered = (self.code, named, lowest[0][0] if lowest else None, self.id, grid.find("genomefile"))
        self.name = next((at for at in ordered if at is not None), None)
        self.columns = {self.id, self.rank, self.name, *dict(lowest)}

    @cached_property
    def ids(self) -> list[str]:
        return [cell if cell.isdigit() else "" for cell in self._written(self.id)]

    def _written(self, column: int | None) -> list[str]:
        cells = [""] * len(self.grid.rows) if column is None else self.grid.column(column)
        # pandas makes 7.0 of the ID 7 where another is missing.
        return [cell.removesuffix(".0") for cell in cells] if column == self.id else cells

    @cached_property
    def labels(self) -> list[str]:
        """A line without a name, such as Emu's last, goes by its ID."""
        if self.id is None:
            return self._written(self.name)
        pairs = zip(self._written(self.name), self._written(self.id), strict=True)
        return ["unclassified" if id_ == "0" and name in ("", "0") else name or id_ for name, id_ in pairs]

    @cached_property
    def levels(self) -> list[int]:
        return [] if self.rank is None else levels_of(self.grid.column(self.rank))

    def describe(self, draft: Draft, rows: Sequence[int], identify: bool = True) -> None:
        """Give the draft's features what these rows, one for each, say of them."""
        pairs = list(zip(draft.features, rows, strict=True))
        if self.rank is not None:
            check_rank_words(draft, map(self.grid.column(self.rank).__getitem__, rows))
        lineages = self._ranked_lineages() if self.levels else lineages_of_rows(self.grid, self.name)
        if lineages:
            draft.add_lineages((name, lineages[row]) for name, row in pairs)
        draft.levels = {name: self.levels[row] for name, row in pairs if self.levels}
        draft.taxon_ids = {name: self.ids[row] for name, row in pairs if identify and self.ids[row]}

    def _ranked_lineages(self) -> list[str] | None:
        """NCBI's lineages have any number of steps, so a name's place in one does not give its rank."""
        paths = self._written_paths() or self._indented_paths()
        lineages = list(map(_as_lineage, paths))
        return lineages or (lineages_of_rows(self.grid, self.name) if rank_columns(self.grid) else None)

    def _written_paths(self) -> list[Path]:
        grid, ranks = self.grid, self.grid.find("ranklineage")
        if (column := grid.find("lineage", "taxlineage", "taxonomy")) in (None, self.name):
            return []
        listed: dict[str, set[int]] = defaultdict(set)
        for name, level in zip(self.labels, self.levels, strict=True):
            listed[name].add(level)

        @cache
        def path(lineage: str, stated: str) -> Path:
            steps = [step.strip() for step in re.split("[;|>]", lineage.replace("\u00a0", " "))]
            if stated and stated.count(";") + 1 == len(steps):
                return tuple(zip(levels_of(stated.split(";")), steps, strict=True))
            steps = [step for step in steps if step and step.lower() not in ROOTS]
            if not all(step in listed for step in steps):
                return split_lineage(";".join(steps))
            found, above = [], UNRANKED
            for step in steps:  # Actinobacteria is both a phylum and a class.
                if deeper := [level for level in listed[step] if level > above]:
                    found.append((above := min(deeper), step))
            return tuple(found)

        stated = [""] * len(grid.rows) if ranks is None else grid.column(ranks)
        lines = zip(map(path, grid.column(column or 0), stated), self.levels, self.labels, strict=True)
        return [(*above, (level, name)) for above, level, name in lines]

    def _indented_paths(self) -> Iterable[Path]:
        """A Kraken report lists each taxon below its parent, and two spaces further in."""
        grid, size = self.grid, len(self.grid.rows)
        if self.name is None or len(grid.cells) < size * len(grid.header):
            return []
        cells = grid.cells.slice(self.name * size, size)
        depths = (pc.subtract(*map(pc.utf8_length, (cells, pc.utf8_ltrim(cells, " ")))).to_numpy()) // 2
        in_order = depths.any() and depths[0] == depths.min() and (np.diff(depths) <= 1).all()
        return self._walk((depths - depths[0]).tolist()) if in_order else []

    def _walk(self, depths: list[int]) -> Iterator[Path]:
        path: Path = ()
        for depth, level, name in zip(depths, self.levels, self.labels, strict=True):
            path = (*path[:depth], (level, name))
            yield path


def _holds_ranks(grid: Grid, column: int, beside_ids: bool) -> bool:
    """Elsewhere a "level" or a "rank" of C or D is as likely to describe a sample."""
    codes = {*LEVEL_OF_CODE, "u", "r", "no rank"} if beside_ids or grid.keys[column] == "taxrank" else ()
    return any(cell in names.RANK_OF_COLUMN or cell in codes for cell in map(str.lower, grid.column(column)))


@lru_cache(maxsize=2**16)
def _as_lineage(path: Path) -> str:
    last = path[-1][0] if path[-1][0] != UNRANKED else len(RANKS) - 1
    ranked = {level: name for level, name in path if 0 <= level <= last}
    return ";".join(prefixed(*step) for step in sorted(ranked.items()))
