"""The pieces of the first screen: one figure, and the leading taxa."""

from dataclasses import replace

import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.report import performance, taxon_charts
from hypertab.report.blocks import Block, Table
from hypertab.report.phrases import label
from hypertab.report.plots import class_colour

_TAXA = 6
# Past this many, the curves of the classes would hide each other.
_MOST_CURVES = 4


def headline_chart(results: Results) -> list[Block]:
    """Of the model that scored highest."""
    best, classes = results.ranking[0], results.dataset.classes
    if pd.isna(results.estimates[best][results.metrics[0]].value):
        return []
    if not classes:
        chart = performance.predictions_chart(results, best)
    elif len(classes) == 2:
        chart = performance.roc_chart(results, "", "", [performance.model_roc(results, best, 1)], classes[1])
    elif len(classes) <= _MOST_CURVES:
        curves = [
            performance.model_roc(results, best, code, name, class_colour(code))
            for code, name in enumerate(classes)
        ]
        chart = performance.roc_chart(results, "", "", curves, "each class")
    else:
        chart = performance.calls_chart(results, best)
    against = ", each class against the rest" * (2 < len(classes) <= _MOST_CURVES)
    reading = chart.reading
    if (tried := len(results.ranking)) > 1:
        reading += f" It is the best of {tried} models by these same samples, which flatters it a little."
    title = f"{label(best)} on held-out samples{against}"
    return [replace(chart, name="headline", title=title, reading=reading, half_width=True)]


def leading_taxa(results: Results) -> list[Block]:
    """Those of the best model that has any that stand out from noise."""
    for model in results.ranking:
        if len(named := taxon_charts.named_taxa(results, model)):
            noun = taxon_charts.feature_noun(results).capitalize()
            frame = pd.DataFrame({noun: named["name"], "Direction": named["direction"]}).head(_TAXA)
            some = f"The first {_TAXA} of {len(named)} that" if len(named) > _TAXA else "Only these"
            reading = f"{some} stand out from noise. That shows a link, not a cause."
            return [Table(f"What {label(model)} relies on most", frame, reading, half_width=True)]
    model = next(filter(results.beats_chance, results.ranking), results.ranking[0])
    return [taxon_charts.leading_note(results, model)]
