"""Each source alone, and all together."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.source_gains import CONFOUNDERS, Folds, SourceComparison, chosen_sources
from hypertab.evaluation.stats import curves
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.gains import gain_notes, others_name, source_name
from hypertab.report.performance import roc_figure, spread_chart
from hypertab.report.phrases import contrast, label
from hypertab.report.plots import Series

_TOGETHER = "#D55E00"
_COLOURS = ("#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#999933", "#882255", "#8C8C8C")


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
    blocks: list[Block] = [*gain_notes(comparison), spread_chart(results, name, title, rows, reading)]
    for code in codes:
        classes = results.dataset.classes
        lines = [
            Series(side, colour, comparison.roc(folds, code), curves.GRID) for side, colour, folds in sides
        ]
        figure = roc_figure(lines, classes[code])
        meaning = (
            "Higher is better, and the dotted line is guessing. A gap between lines can be luck: the test "
            "above says whether a source adds anything."
        )
        blocks.append(
            Chart(f"{name}_roc", f"ROC curves by source: {contrast(classes, code)}", figure, meaning)
        )
        blocks.append(_sensitivities(comparison, code, specificity))
    return blocks


def _sides(comparison: SourceComparison) -> list[tuple[str, str, Folds]]:
    def short(source: str) -> str:
        merged = (
            CONFOUNDERS in comparison.alone and source != CONFOUNDERS and comparison.results.dataset.added
        )
        return "All tables" if merged else f"{source[0].upper()}{source[1:]} alone"

    alone = zip(comparison.alone.items(), cycle(_COLOURS), strict=False)
    return [
        *((short(source), colour, folds) for (source, folds), colour in alone),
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
        f"Sensitivity by source at {specificity:.0%} specificity: {contrast(classes, code)}",
        pd.DataFrame(rows),
        "With 95% intervals. A gain is paired, on the same samples, and counts only if its interval lies "
        "above 0.",
    )
