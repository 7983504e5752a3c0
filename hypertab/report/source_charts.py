"""Each source alone, and all together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.source_gains import CONFOUNDERS, Folds, SourceComparison, chosen_sources
from hypertab.report.blocks import Block, Table
from hypertab.report.gains import gain_notes, others_name, source_name
from hypertab.report.performance import banded, roc_chart, spread_chart
from hypertab.report.phrases import contrast, label
from hypertab.report.plots import Series
from hypertab.wording import percent

_TOGETHER, _CONFOUNDERS = "#D55E00", "#009E73"
_COLOURS = ("#0072B2", "#CC79A7", "#E69F00", "#44AA99", "#56B4E9", "#999933", "#882255", "#8C8C8C")


def sources(results: Results, model: str, codes: Sequence[int], specificity: float) -> list[Block]:
    comparison = chosen_sources(results, model)
    return (
        comparison_blocks(comparison, "sources", "What does each source add?", codes, specificity)
        if comparison
        else []
    )


def comparison_blocks(
    comparison: SourceComparison, name: str, title: str, codes: Sequence[int], specificity: float
) -> list[Block]:
    results, sides = comparison.results, _sides(comparison)
    rows = [Series(side, colour, comparison.scores(folds)) for side, colour, folds in sides]
    reading = f"The model is {label(comparison.model)}."
    spread = replace(spread_chart(results, name, title, rows, reading), half_width=bool(codes))
    blocks: list[Block] = [*gain_notes(comparison), spread]
    for code in codes:
        classes = results.dataset.classes
        lines = [
            banded(results, Series(side, colour, comparison.roc(folds, code)), comparison.rows, folds, code)
            for side, colour, folds in sides
        ]
        heading = (
            f"ROC curves {'by source' if name == 'sources' else 'with the confounders'}: "
            f"{contrast(classes, code)}"
        )
        luck = (
            f"{reading} A gap between lines can be luck: only the paired test says whether a source adds "
            "anything."
        )
        blocks.append(roc_chart(results, f"{name}_roc", heading, lines, classes[code], luck))
        blocks.append(_sensitivities(comparison, code, specificity))
    return blocks


def _sides(comparison: SourceComparison) -> list[tuple[str, str, Folds]]:
    def short(source: str) -> str:
        merged = (
            CONFOUNDERS in comparison.alone and source != CONFOUNDERS and comparison.results.dataset.added
        )
        return "All tables" if merged else f"{source[0].upper()}{source[1:]} alone"

    # The main table has the first colour in every comparison.
    others = [source for source in comparison.alone if source != CONFOUNDERS]
    colours = dict(zip(others, cycle(_COLOURS), strict=False)) | {CONFOUNDERS: _CONFOUNDERS}
    return [
        *((short(source), colours[source], folds) for source, folds in comparison.alone.items()),
        ("Together", _TOGETHER, comparison.together),
    ]


def _sensitivities(comparison: SourceComparison, code: int, specificity: float) -> Table:
    rows = [
        {"Source": side, "Sensitivity": f"{comparison.sensitivity(folds, code, specificity):.0%}"}
        for side, _, folds in _sides(comparison)
    ]
    rows += [
        {
            "Source": f"Gain: {source_name(comparison, source)} over {others_name(comparison, source)}",
            "Sensitivity": f"{comparison.sensitivity_gain(source, code, specificity):+z.0%}",
        }
        for source in comparison.without
    ]
    classes = comparison.results.dataset.classes
    return Table(
        f"Sensitivity by source at {percent(specificity)} specificity: {contrast(classes, code)}",
        pd.DataFrame(rows),
        "With 95% intervals. A gain is paired, on the same samples, and counts only if its interval lies "
        "above 0.",
    )
