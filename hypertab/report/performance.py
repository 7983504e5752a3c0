"""How well each model did."""

import numpy as np
import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.inference import fold_estimate
from hypertab.evaluation.stats.metrics import METRICS, chance_level
from hypertab.models.registry import model_spec, transform_for
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.drawing import Plot
from hypertab.report.phrases import contrast, label, score_name
from hypertab.report.plots import Series

DIAGONAL = ([0, 1], [0, 1])


def model_series(model: str, values: np.ndarray, x: np.ndarray | None = None) -> Series:
    return Series(label(model), model_spec(model).colour, values, x)


def scored_axis(results: Results) -> str:
    classes = results.dataset.classes
    if results.dataset.log_offset is not None:
        return f"{score_name(results)} of {results.modelled_outcome}"
    return f"{score_name(results)}, {contrast(classes)}" if len(classes) == 2 else score_name(results)


def spread_chart(results: Results, name: str, title: str, rows: list[Series], reading: str = "") -> Chart:
    """Fold scores with their mean and interval, a row for each series."""
    estimates = [(row, fold_estimate(row.values, results.metrics[0], results.evidence)) for row in rows]
    return Chart(
        name,
        title,
        plots.intervals(estimates, scored_axis(results), chance_level(results.dataset.continuous)),
        "Further right is better, and the dotted line is guessing. Each dot is one set of held-out samples; "
        f"the diamond is their mean, and the bar its 95% interval. {reading}".strip(),
    )


def input_of(results: Results, model: str) -> str:
    return TRANSFORM_LABELS[transform_for(model, results.settings.transform, results.dataset.units)]


def score_table(results: Results) -> Table:
    seconds = results.scores.groupby("model")["fit_seconds"].mean()
    rows = [
        {
            "Model": label(model),
            **{
                METRICS[name].label: f"{estimate:{'.2f' if METRICS[name].highest == 1 else '.3g'}}"
                for name, estimate in results.estimates[model].items()
            },
            "Seconds a fit": f"{seconds[model]:.2f}",
            "Input": input_of(results, model),
        }
        for model in results.ranking
    ]
    meanings = " ".join(f"{METRICS[name].label} is {METRICS[name].meaning}." for name in results.metrics)
    classes = results.dataset.classes
    positive = f" The positive class is {classes[-1]}." if len(classes) == 2 else ""
    scale = f" All are of {results.modelled_outcome}." if results.dataset.continuous else ""
    return Table("All scores", pd.DataFrame(rows), f"Means, with 95% intervals.{positive}{scale} {meanings}")


def scores(results: Results) -> list[Block]:
    rows = [model_series(model, results.fold_scores(model)) for model in results.ranking]
    return [spread_chart(results, "scores", "Scores on held-out samples", rows), score_table(results)]


def roc_figure(lines: list[Series], detected: str) -> Plot:
    return plots.lines(lines, "False alarms (1 − specificity)", f"{detected} caught (sensitivity)", DIAGONAL)


def ranking_curves(results: Results, code: int) -> list[Block]:
    """The ROC and precision-recall curves of every model, for one class against the rest."""
    name, against = results.dataset.classes[code], contrast(results.dataset.classes, code)
    share = float(np.mean(results.evidence.y == code))
    roc, precision = (
        [model_series(model, curve(results, model, code), curves.GRID) for model in results.settings.models]
        for curve in (curves.mean_roc, curves.mean_precision)
    )
    return [
        Chart(
            "roc",
            f"ROC curve: {against}",
            roc_figure(roc, name),
            "Each point is one cut-off. A good model bends toward the top left; the dotted line is guessing.",
            half_width=True,
        ),
        Chart(
            "precision_recall",
            f"Precision and recall: {against}",
            plots.lines(
                precision,
                f"{name} caught (recall)",
                "Calls that are right (precision)",
                ([0, 1], [share] * 2),
            ),
            "A good model stays high as it catches more; the dotted line is guessing.",
            half_width=True,
        ),
    ]


def confusion_chart(title: str, counts: np.ndarray, classes: list[str]) -> Chart:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    cells = np.array(
        [
            f"{count:.1f}".removesuffix(".0") + f" ({share:.0%})"
            for count, share in zip(counts.flat, shares.flat, strict=True)
        ]
    )
    return Chart(
        "confusion",
        title,
        plots.heat_map(
            pd.DataFrame(shares, classes, classes), "Called", "Truly", (0, 1), cells.reshape(counts.shape)
        ),
        "Samples by their true class and the model's call (a confusion matrix). Right calls lie on "
        "the diagonal.",
        half_width=len(classes) <= 3,
    )


def agreement_chart(title: str, target: str, y: np.ndarray, predicted: Series) -> Chart:
    ends = [float(y.min()), float(y.max())]
    points = Series("", predicted.colour, predicted.values, y, predicted.labels)
    return Chart(
        "agreement",
        title,
        plots.lines([points], f"Observed {target}", f"Predicted {target}", (ends, ends), "markers"),
        "Each dot is a sample that the model did not train on. Perfect predictions lie on the dotted line.",
        half_width=True,
    )


def errors(results: Results) -> list[Block]:
    """For each model, where it goes wrong: a confusion matrix, or predicted against observed."""
    dataset, charts = results.dataset, list[Block]()
    for model in results.ranking:
        if not dataset.continuous:
            charts.append(
                confusion_chart(f"Calls of {label(model)}", curves.confusion(results, model), dataset.classes)
            )
            continue
        rows, predicted = results.pooled(model)
        rows, first = np.unique(rows, return_index=True)
        points = Series(
            "", model_spec(model).colour, predicted[first], labels=[dataset.samples[row] for row in rows]
        )
        charts.append(
            agreement_chart(
                f"Predictions of {label(model)}", results.modelled_outcome, dataset.y[rows], points
            )
        )
    return charts
