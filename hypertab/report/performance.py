"""How well each model did."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.inference import Estimate, fold_estimate
from hypertab.evaluation.stats.metrics import METRICS, chance_level
from hypertab.evaluation.stats.roc_bands import class_auroc, roc_band
from hypertab.models.registry import model_spec, transform_for
from hypertab.preprocessing.transforms import TRANSFORM_LABELS
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Table
from hypertab.report.phrases import contrast, label, score_name
from hypertab.report.plots import Series
from hypertab.wording import readable_number

DIAGONAL = ([0, 1], [0, 1])
_SHARES = (-0.01, 1.01)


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


def score_text(estimate: Estimate, metric: str) -> str:
    if METRICS[metric].highest == 1 or np.isnan(estimate.low):
        return f"{estimate:z,.2f}"
    return "{} ({} to {})".format(*map(readable_number, (estimate.value, estimate.low, estimate.high)))


def score_table(results: Results) -> Table:
    rows = [
        {
            "Model": label(model),
            **{
                METRICS[name].label: score_text(estimate, name)
                for name, estimate in results.estimates[model].items()
            },
            "Seconds a fit": f"{np.mean([fit.seconds for fit in results.of('main', model)]):.2f}",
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
    return [
        spread_chart(results, "scores", "Scores on held-out samples", rows),
        score_table(results),
        *class_scores(results),
    ]


def class_scores(results: Results) -> list[Block]:
    """With three classes or more, the AUROCs that the legends of their curves give."""
    if len(classes := results.dataset.classes) < 3:
        return []
    rows = [
        [
            name,
            *(
                f"{class_auroc(results, *curves.held_out(results, model)[1:], code):.2f}"
                for model in results.ranking
            ),
        ]
        for code, name in enumerate(classes)
    ]
    frame = pd.DataFrame(rows, columns=["Class", *map(label, results.ranking)])
    reading = "Means, with 95% intervals. The AUROC in the table of all scores is their average."
    return [Table("AUROC of each class against the rest", frame, reading)]


def banded(
    results: Results, curve: Series, rows: list[np.ndarray], folds: list[np.ndarray], code: int
) -> Series:
    """A ROC curve with its band, and its AUROC after its name."""
    name = f"{curve.name}: {class_auroc(results, rows, folds, code):.2f}"
    return replace(curve, name=name, x=curves.GRID, band=roc_band(results, rows, folds, code))


def model_roc(results: Results, model: str, code: int, name: str = "", colour: str = "") -> Series:
    curve = Series(
        name or label(model), colour or model_spec(model).colour, curves.mean_roc(results, model, code)
    )
    return banded(results, curve, *curves.held_out(results, model)[1:], code)


def roc_chart(
    results: Results, name: str, title: str, lines: list[Series], detected: str, more: str = ""
) -> Chart:
    of_class = f", {detected} against the rest" * (len(results.dataset.classes) > 2)
    plot = plots.lines(
        lines,
        "1 − specificity",
        "Sensitivity",
        DIAGONAL,
        x_range=_SHARES,
        y_range=_SHARES,
        legend=f"AUROC (95% interval){of_class}",
    )
    folds = "left-out studies" if results.leaves_studies_out else "held-out folds"
    unit = "subjects or groups" if results.dataset.grouped else "subjects"
    reading = (
        f"The share of {detected} caught (sensitivity) against false alarms among the others (1 − "
        f"specificity), averaged over the {folds}; the dotted line is guessing. Shading is a pointwise 95% "
        "interval, from their spread (Nadeau and Bengio) and never narrower than Wilson's for "
        f"{results.evidence.subjects:,} independent {unit}. {more}"
    )
    return Chart(name, title, plot, reading.strip(), half_width=True)


def ranking_curves(results: Results, code: int) -> list[Block]:
    """The ROC and precision-recall curves of every model, for one class against the rest."""
    name, against = results.dataset.classes[code], contrast(results.dataset.classes, code)
    share, models = float(np.mean(results.evidence.y == code)), results.ranking
    precision = [
        model_series(model, curves.mean_precision(results, model, code), curves.GRID) for model in models
    ]
    return [
        roc_chart(
            results,
            "roc",
            f"ROC curve: {against}",
            [model_roc(results, model, code) for model in models],
            name,
        ),
        Chart(
            "precision_recall",
            f"Precision and recall: {against}",
            plots.lines(
                precision,
                "Recall",
                "Precision",
                ([0, 1], [share] * 2),
                x_range=_SHARES,
                y_range=_SHARES,
                legend=against * (len(results.dataset.classes) > 2),
            ),
            f"The share of the calls of {name} that are right (precision) against the share of {name} that "
            "is caught (recall). A good model stays high as it catches more; the dotted line is guessing.",
            half_width=True,
        ),
    ]


def confusion_chart(title: str, counts: np.ndarray, classes: list[str], repeats: int = 1) -> Chart:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    cells = np.array(
        [
            f"{count:,.1f}".removesuffix(".0") + f" ({share:.0%})"
            for count, share in zip(counts.flat, shares.flat, strict=True)
        ]
    )
    averaged = f" The counts are averaged over {repeats} repeats." * (repeats > 1)
    return Chart(
        "confusion",
        title,
        plots.heat_map(
            pd.DataFrame(shares, classes, classes),
            "Predicted class",
            "True class",
            (0, 1),
            cells.reshape(counts.shape),
        ),
        "Samples by their true class and the model's call (a confusion matrix), with their share of the row. "
        f"Right calls lie on the diagonal.{averaged}",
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


def calls_chart(results: Results, model: str) -> Chart:
    counts, classes = curves.confusion(results, model), results.dataset.classes
    return confusion_chart(f"Calls of {label(model)}", counts, classes, results.evidence.repeats)


def predictions_chart(results: Results, model: str) -> Chart:
    dataset, (rows, predicted) = results.dataset, results.pooled(model)
    rows, first = np.unique(rows, return_index=True)
    points = Series(
        "", model_spec(model).colour, predicted[first], labels=[dataset.samples[row] for row in rows]
    )
    return agreement_chart(
        f"Predictions of {label(model)}", results.modelled_outcome, dataset.y[rows], points
    )


def errors(results: Results) -> list[Block]:
    """For each model, where it goes wrong: a confusion matrix, or predicted against observed."""
    chart = predictions_chart if results.dataset.continuous else calls_chart
    return [chart(results, model) for model in results.ranking]
