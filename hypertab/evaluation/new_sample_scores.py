"""Predictions for new samples, and their scores where the outcome is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.evaluation.run_results import prediction_columns
from hypertab.evaluation.stats.inference import Estimate, Evidence, holdout_estimate
from hypertab.evaluation.stats.metrics import metric_names
from hypertab.settings import Settings


@dataclass(frozen=True)
class Overlap:
    matched: int
    trained: int
    share_of_training: float | None
    """The training samples' abundance that the matched taxa hold; None for a plain numeric table."""
    known_share: float | None
    """The abundance of the median new sample that is in taxa which the model knows."""

    def __str__(self) -> str:
        text = f"The new table has {self.matched:,} of the {self.trained:,} features of the training table"
        if self.share_of_training is None:
            return f"{text}."
        return (
            f"{text}. They make up {self.share_of_training:.0%} of the training samples' abundance, and "
            f"{self.known_share:.0%} of a typical new sample's."
        )


@dataclass(frozen=True, eq=False)
class Prediction:
    settings: Settings
    model: str
    training: Dataset
    samples: list[str]
    predicted: np.ndarray
    """On the model's scale. NaN for a sample that could not be predicted."""
    overlap: Overlap
    warnings: list[str]
    scored: np.ndarray
    """Which samples count as an external validation."""
    evidence: Evidence
    together: str
    """Which of the scored samples belong together."""

    @cached_property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"sample_id": self.samples, **prediction_columns(self.predicted, self.training)})
        table["prediction"] = table["prediction"].mask(np.isnan(self.predicted.reshape(len(table), -1)[:, 0]))
        return table

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Empty unless the scored samples differ in their outcome."""
        if len(np.unique(self.evidence.y)) < 2:
            return {}
        predicted = self.predicted[self.scored]
        return {
            name: holdout_estimate(predicted, name, self.evidence)
            for name in metric_names(self.training.continuous)
        }
