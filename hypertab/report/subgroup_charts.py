"""The first model's scores in each subgroup."""

import numpy as np
import pandas as pd

from hypertab.design.characteristics import subjects_noun
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.metrics import METRICS, chance_level
from hypertab.evaluation.subgroup_scores import WITHIN, Subgroup, subgroups
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.performance import score_text, scored_axis
from hypertab.report.phrases import label, score_name
from hypertab.report.plots import Series, class_colour
from hypertab.wording import listed

_NO_TEST = (
    "No difference between subgroups is tested: among many, some stand apart by luck. The models were "
    "trained on all of them together."
)


def subgroup_blocks(results: Results) -> list[Block]:
    model, columns, metric = results.settings.lead_model, results.settings.subgroups, results.metrics[0]
    if not columns:
        return []
    found = subgroups(results, model)
    one_class = any(each.compared.startswith("these") for each in found)
    reading = "With 95% intervals."
    if "sensitivity" in found[0].scores:
        reading += " Sensitivity and specificity are those of the one cut-off for all samples."
    if results.dataset.continuous:
        reading += " R² is lower wherever the outcome varies less, so compare the MAE too."
    if one_class:
        reading += " A subgroup with only one class is set against all the samples of the other classes."
    table = Table(
        f"{label(model)} in each subgroup",
        pd.DataFrame(_row(results, each, any(one.compared != WITHIN for one in found)) for each in found),
        f"{reading} {_NO_TEST} subgroups.csv has every model.",
    )
    rows = [
        (Series(_name(each), class_colour(columns.index(each.column)), np.empty(0)), each.scores[metric])
        for each in found
        if not np.isnan(each.scores[metric].value)
    ]
    if not rows:
        return [table]
    marked = " A * marks one class only, set against all the samples of the others." * one_class
    chart = Chart(
        "subgroups",
        f"{score_name(results)} of {label(model)} by {listed(columns)}",
        plots.intervals(rows, scored_axis(results), chance_level(results.dataset.continuous)),
        "Each subgroup's score on held-out samples, with its 95% interval; the dotted line is "
        f"guessing.{marked} " + _NO_TEST,
    )
    return [chart, table]


def _name(subgroup: Subgroup) -> str:
    return (
        f"{subgroup.column}: {subgroup.name}{'*' * (subgroup.compared != WITHIN)} (n = "
        f"{len(subgroup.rows):,})"
    )


def _row(results: Results, subgroup: Subgroup, with_compared: bool) -> dict[str, str]:
    dataset, y = results.dataset, results.dataset.y[subgroup.rows]
    sizes = (f"{np.sum(y == code):,} {name}" for code, name in enumerate(dataset.classes) if code in y)
    row = {"Subgroup": f"{subgroup.column}: {subgroup.name}", "Samples": ", ".join(sizes) or f"{len(y):,}"}
    if dataset.grouped:
        noun = subjects_noun(results.settings)
        row[noun[0].upper() + noun[1:]] = f"{len(np.unique(dataset.groups[subgroup.rows])):,}"
    for name, score in subgroup.scores.items():
        heading = METRICS[name].label if name in METRICS else name.capitalize()
        row[heading] = (
            "" if np.isnan(score.value) else score_text(score, name) if name in METRICS else f"{score:.0%}"
        )
    return row | ({"Compared": subgroup.compared} if with_compared else {})
