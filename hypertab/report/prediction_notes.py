"""What came of predicting new samples."""

import pandas as pd

from hypertab.evaluation.new_sample_scores import Prediction
from hypertab.evaluation.stats.inference import ALPHA, holdout_p_value
from hypertab.evaluation.stats.metrics import METRICS, confusion
from hypertab.models.registry import model_spec
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.performance import agreement_chart, confusion_chart
from hypertab.report.phrases import contrast, label, p_text
from hypertab.report.plots import Series
from hypertab.wording import count


def prediction_blocks(prediction: Prediction) -> list[Block]:
    made = int(prediction.table["prediction"].notna().sum())
    return [
        Note(
            f"{label(prediction.model)} predicted {prediction.settings.target} for {count(made, 'sample')}. "
            f"{prediction.overlap}"
        ),
        *(Note(warning, "caution") for warning in prediction.warnings),
        *(_validation(prediction) if prediction.estimates else []),
    ]


def _validation(prediction: Prediction) -> list[Block]:
    classes, y = prediction.training.classes, prediction.evidence.y
    predicted, target = prediction.predicted[prediction.scored], prediction.settings.target
    metric, estimate = next(iter(prediction.estimates.items()))
    p_value = holdout_p_value(predicted, prediction.evidence)
    against = f", {contrast(classes)}" if len(classes) == 2 else ""
    if prediction.training.log_offset is not None:
        against = f", on the scale of {prediction.training.on_model_scale(target)}"
    finding = "better than chance" if p_value < ALPHA else "no better than chance"
    if classes:
        chart = confusion_chart("Calls on the new samples", confusion(y, predicted), classes)
    else:
        points = Series("", model_spec(prediction.model).colour, predicted)
        chart = agreement_chart(
            "Predictions for the new samples", prediction.training.on_model_scale(target), y, points
        )
    scores = pd.DataFrame(
        [{METRICS[name].label: f"{each:.2f}" for name, each in prediction.estimates.items()}]
    )
    return [
        Note(
            f"External validation on {len(y)} new samples{against}: {METRICS[metric].label} {estimate:.2f}, "
            f"{finding} ({p_text(p_value)}).",
            "good" if p_value < ALPHA else "caution",
        ),
        Note(prediction.together),
        Table("Scores on the new samples", scores, "With 95% intervals."),
        chart,
    ]
