"""Which column holds the abundances, where a profiler gives several numbers for each sample and taxon."""

import re
from collections import defaultdict
from collections.abc import Sequence

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft
from hypertab.io.infer.name_clues import key
from hypertab.wording import quoted, words_in

# Both are best first. Reads go before percentages and fractions, which are rounded and lose the rare taxa.
_VALUES = words_in(
    "newestreads cladereads abundance relativeabundance taxonomicabundance count counts reads readcount "
    "readcounts numreads value frequency estimatedcounts relabundance relabund percent percentage fraction "
    "proportion unnamedsample"
)
_ENDINGS = words_in(
    "num all cladereads reads count counts abundance taxonreads lvl frac fraction percent pct"
)
_ENDED = re.compile(rf"(?i)(.+?)[ _.-]({'|'.join(_ENDINGS)}|(?:clade|taxon)[ _]reads)(\W*%\W*)?")
_OTHER_VALUES = re.compile(
    r"|perc|(?:tax|taxon|added|krakenassigned|fractiontotal|numunique|unique|direct)reads|sequenceabundance"
    r"|genomesize|.*taxid"
)
_QUALITY = {"cov", "coverage", "ani", "kmer", "kmers", "minimizers", "dup", "score", "size", "error", "depth"}
_NEVER_A_NAME = ("num", "cladereads", "taxonreads", "frac")


def value_column(grid: Grid) -> int | None:
    found = (grid.keys.index(name) for name in _VALUES if name in grid.keys)
    return next((at for at in found if not grid.text_columns[at]), None)


def is_value(heading: str) -> bool:
    """Whether a column is some measure of a taxon, and so is named after no sample."""
    if not heading or key(heading) in _VALUES or _OTHER_VALUES.fullmatch(key(heading)):
        return True
    return not _QUALITY.isdisjoint(words_in(heading)) and not re.search(r"\d", heading)


def only_sample(grid: Grid, numeric: Sequence[int]) -> int | None:
    """The column to read, if these columns are all measures of one sample."""
    return value_column(grid) if all(is_value(grid.header[at]) for at in numeric) else None


def note_choice(draft: Draft, grid: Grid, column: int) -> None:
    draft.notes.append(f"Took the values from the column {quoted(grid.header[column])}.")


def paired_samples(header: Sequence[str], columns: Sequence[int], alone: bool = False) -> dict[int, str]:
    """Column -> sample, where each sample has several, such as a_num and a_frac; one may do if `alone`."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for at in columns:
        if found := _ENDED.fullmatch(header[at]):
            groups[key(found[2]) + ("%" if found[3] else "")][at] = found[1]
    if 2 * sum(map(len, groups.values())) < len(columns):
        return {}
    samples = {frozenset(group.values()) for group in groups.values()}
    best = min(groups, key=lambda end: ("%" in end, _ENDINGS.index(end.rstrip("%"))), default="")
    paired = len(groups) > 1 or (alone and best.rstrip("%") in _NEVER_A_NAME)
    return groups[best] if paired and len(samples) == 1 else {}
