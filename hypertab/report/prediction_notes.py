"""What came of predicting new samples."""

import pandas as pd

from hypertab.evaluation.new_sample_scores import Prediction
from hypertab.evaluation.stats.holdout import beats_chance
from hypertab.evaluation.stats.inference import rules_out_a_useful_score, wilson, worth
from hypertab.evaluation.stats.metrics import METRICS, confusion
from hypertab.models.registry import model_spec
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.performance import agreement_chart, confusion_chart
from hypertab.report.phrases import contrast, label
from hypertab.report.plots import Series
from hypertab.wording import count, listed, percent


def prediction_blocks(prediction: Prediction) -> list[Block]:
    made = int(prediction.table["prediction"].notna().sum())
    return [
        Note(
            f"{label(prediction.model)} predicted {prediction.settings.target} for {count(made, 'sample')}. "
            f"{prediction.overlap}"
        ),
        *_cut_off(prediction),
        *(Note(warning, "caution") for warning in prediction.warnings),
        *(_validation(prediction) if prediction.estimates else _one_class(prediction)),
    ]


def _cut_off(prediction: Prediction) -> list[Block]:
    if (cut_off := prediction.cut_off) is None:
        return []
    name, evidence = prediction.training.classes[cut_off.code], prediction.evidence
    text = (
        f"A sample is called {name} if its p_{name} is above {cut_off}, the cut-off that cleared "
        f"{percent(cut_off.specificity)} of the others among the run's held-out samples."
    )
    cases = evidence.y == cut_off.code
    right = prediction.calls[:, cut_off.code] == cases
    scores = [
        f"its {score} is {wilson(float(right[own].mean()), worth(evidence.groups[own])):.0%}"
        for score, own in (("sensitivity", cases), ("specificity", ~cases))
        if own.any()
    ]
    return [Note(f"{text} On the new samples, {listed(scores)}." if scores else text)]


def _one_class(prediction: Prediction) -> list[Block]:
    classes, evidence = prediction.training.classes, prediction.evidence
    if not classes or not len(evidence.y):
        return []
    right = prediction.calls.argmax(axis=1) == evidence.y
    return [
        Note(
            f"All samples with a known outcome are {classes[evidence.y[0]]}. {right.sum():,} of "
            f"{len(right):,} were called right: {wilson(float(right.mean()), evidence.subjects):.0%}. With "
            "one class there is no AUROC, and a model that called everyone so would do as well."
        )
    ]


def _validation(prediction: Prediction) -> list[Block]:
    training, y = prediction.training, prediction.evidence.y
    predicted, target = (
        prediction.predicted[prediction.scored],
        training.on_model_scale(prediction.settings.target),
    )
    metric, estimate = next(iter(prediction.estimates.items()))
    if training.classes:
        against = f", {contrast(training.classes)}" if len(training.classes) == 2 else ""
        chart = confusion_chart("Calls on the new samples", confusion(y, prediction.calls), training.classes)
    else:
        against = "" if training.log_offset is None else f", on the scale of {target}"
        points = Series("", model_spec(prediction.model).colour, predicted)
        chart = agreement_chart("Predictions for the new samples", target, y, points)
    better = beats_chance(estimate, prediction.evidence)
    ruled_out = rules_out_a_useful_score(estimate, training.continuous)
    finding = "better than chance" if better else "no better than chance" if ruled_out else "inconclusive"
    scores = pd.DataFrame(
        [{METRICS[name].label: f"{each:.2f}" for name, each in prediction.estimates.items()}]
    )
    return [
        Note(
            f"External validation on {len(y)} new samples{against}: {METRICS[metric].label} {estimate:.2f}, "
            f"which is {finding}. The brackets give the 95% interval.",
            "good" if better else "caution",
        ),
        Note(prediction.outcomes.together),
        Table("Scores on the new samples", scores, "With 95% intervals."),
        chart,
    ]
