"""A profiler's table with a line for each taxon, of one sample or several: Kraken, Bracken, taxpasta, Emu."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hypertab.io.cells.grid import Grid
from hypertab.io.draft import Draft, Hints, made_unique, repeated, told_apart
from hypertab.io.formats.abundance_cells import read_abundances
from hypertab.io.formats.taxon_columns import Taxa
from hypertab.io.infer import name_clues as names
from hypertab.io.infer.orientation import describes_features
from hypertab.io.infer.value_columns import is_value, note_choice, only_sample, paired_samples, value_column
from hypertab.wording import count, examples

# A heading that gives the program away, and whether its clades count the reads of their members too.
_PROGRAMS = {
    "taxonomylvl": ("Bracken", True),
    "lvltype": ("Kraken report", True),
    "taxreads": ("Kraken report", True),
    "cladereads": ("Pavian", True),
    "taxonreads": ("Pavian", False),
}


def is_taxon_table(grid: Grid) -> bool:
    taxa = Taxa(grid)
    if taxa.name is None or not (taxa.stated or value_column(grid) is not None):
        return False
    # Sample sheets from the archives have a taxon ID too, but the same one throughout.
    identity = grid.column(taxa.name if taxa.id is None else taxa.id)
    describes_samples = not (names.SAMPLE_ID | {"age", "sex", "diagnosis"}).isdisjoint(grid.keys)
    if describes_samples or 2 * len(set(identity)) <= len(identity):
        return False
    columns = _numeric_columns(grid, taxa)
    return only_sample(grid, columns) is not None or (taxa.stated and bool(columns))


def _numeric_columns(grid: Grid, taxa: Taxa) -> list[int]:
    others = (at for at in grid.used_columns if at not in taxa.columns and (at or grid.header[at]))
    return [at for at in others if not describes_features(grid, at)]


def read_taxon_table(grid: Grid, hints: Hints) -> Draft:
    taxa = Taxa(grid)
    columns = _numeric_columns(grid, taxa)
    if (value := only_sample(grid, columns)) is not None:
        samples = {value: hints.stem}
    else:
        named = {at: grid.header[at] for at in columns if not (grid.header[at] and is_value(grid.header[at]))}
        samples = paired_samples(grid.header, columns, alone=True) or named
    worded = grid.text_rows.tolist()
    described = [row for row in grid.rows if worded[row] or taxa.labels[row] in hints.requested]
    described = [row for row in described if not taxa.ids[row] and value is None]
    rows = sorted(set(grid.rows) - set(described))
    ids = [taxa.ids[row] for row in rows]
    identify = not repeated(list(filter(None, ids)))
    features = dict(zip(rows, made_unique(told_apart([taxa.labels[row] for row in rows], ids)), strict=True))
    headings = "".join({grid.keys[at] for at in (*samples, *columns[:9], taxa.rank or 0)})
    program, nested = next((found for key, found in _PROGRAMS.items() if key in headings), ("table", None))
    draft = read_abundances(grid, program, _by_file(grid, samples), features, transposed=True)
    taxa.describe(draft, [row for row in rows if not names.is_total(features[row])], identify)
    if value is not None:
        note_choice(draft, grid, value)
    kept = [at for at, name in samples.items() if len(samples) == 1 or not names.is_total(name)]
    for row in described:
        cells = grid.as_metadata(grid.row(row))
        draft.fields[taxa.labels[row]] = [cells[at] for at in kept]
    if described:
        shown = f"{count(len(described), 'row')} of {grid.name} as metadata: {examples(draft.fields, 12)}"
        draft.notes.append(f"Read {shown}.")
    # Pavian leaves a cell empty where a sample's report lacks the taxon.
    values = np.nan_to_num(draft.values) if program == "Pavian" else draft.values
    return replace(draft, values=values, nested=nested)


def _by_file(grid: Grid, samples: dict[int, str]) -> dict[int, str]:
    """combine_kreports numbers the samples S1, S2, and lists their files above the header."""
    files = dict(re.findall(r"(?m)^#S(\d+)\t([^\t\n]+)", "\n".join(grid.comments)))
    numbers = {at: name.removeprefix("S") for at, name in samples.items() if not names.is_total(name)}
    if not files or list(numbers.values()) != list(files):
        return samples
    return samples | dict(zip(numbers, _shortest_distinct(list(files.values())), strict=True))


def _shortest_distinct(paths: Sequence[str]) -> Sequence[str]:
    stems = [names.file_stem(re.split(r"[/\\]", path)[-1]) for path in paths]
    return paths if repeated(stems) else stems
