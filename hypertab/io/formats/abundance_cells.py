"""Cut the block of abundances out of a grid, refusing any cell that is not a number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hypertab.errors import InputError
from hypertab.io.cells.grid import View
from hypertab.io.draft import Draft, as_slice, require_unique
from hypertab.io.infer.name_clues import is_total
from hypertab.io.infer.units import check_values, find_units, first
from hypertab.io.size_limits import check_shape
from hypertab.wording import quoted


@dataclass(frozen=True)
class Block:
    view: View
    records: Sequence[int]
    fields: Sequence[int]

    def cut(self, cells: np.ndarray) -> np.ndarray:
        return cells[as_slice(self.records)][:, as_slice(self.fields)]

    def place(self, sample: int, feature: int) -> str:
        return self.view.grid.place(*self.view.cell(self.records[sample], self.fields[feature]))

    def numbers(self) -> np.ndarray:
        """(samples, features), NaN where a cell is missing."""
        grid = self.view.grid
        rows, columns = (self.fields, self.records) if self.view.transposed else (self.records, self.fields)
        for row in sorted(grid.short_rows.keys() & set(rows)):
            if grid.short_rows[row] <= columns[-1]:
                raise InputError(
                    f"{grid.name}, line {grid.line_numbers[row]} has {grid.short_rows[row]} cells where "
                    f"{len(grid.header)} are expected. The file may be cut short: export it again, or "
                    "complete the line."
                )
        words = self.cut(self.view.words)
        if words.any():
            sample, feature = first(words)
            row, column = self.view.cell(self.records[sample], self.fields[feature])
            kind = "row" if self.view.transposed else "column"
            raise InputError(
                f"{grid.place(row, column)}: {quoted(grid.row(row)[column])} is not a number. Correct the "
                f"cell or, if this {kind} describes the samples, mark it as metadata (--metadata-field)."
            )
        values, style = self.cut(self.view.values), grid.style
        if style.doubtful and not style.thousands:
            for cell in style.doubtful:
                if (values == float(style.plain(cell))).any():
                    raise InputError(
                        f"{grid.name} has numbers such as {cell}, where the mark may separate thousands or "
                        "decimals. Save it without thousands separators, or as an Excel workbook."
                    )
        return values


def block_draft(block: Block, format: str, samples: list[str], features: list[str]) -> Draft:
    """The table of a format whose layout is fixed, less any totals that were added to it."""
    grid = block.view.grid
    rows = [at for at, name in enumerate(samples) if not is_total(name) or len(samples) == 1]
    columns = [at for at, name in enumerate(features) if not is_total(name)]
    if not rows or not columns:
        raise InputError(f"{grid.name} has no samples or no features. Export it again.")
    block = Block(block.view, [block.records[at] for at in rows], [block.fields[at] for at in columns])
    samples, features = [samples[at] for at in rows], [features[at] for at in columns]
    check_shape(grid.name, len(samples), len(features))
    draft = Draft(grid.name, format, samples, features, block.numbers(), notes=list(grid.notes))
    if "" in samples or "" in features:
        at = (samples.index(""), 0) if "" in samples else (0, features.index(""))
        raise InputError(f"{block.place(*at)}: the sample or feature has no name. Add one, or remove it.")
    require_unique(grid.name, samples, "sample ID")
    require_unique(grid.name, features, "feature name")
    draft.units = find_units(draft.values, of_taxa=True)
    check_values(draft, block.place)
    return draft
