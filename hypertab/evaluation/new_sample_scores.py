"""Predictions for new samples, and their scores where the outcome is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.evaluation.run_results import prediction_columns
from hypertab.evaluation.stats.cut_off import CutOff
from hypertab.evaluation.stats.holdout import holdout_estimate
from hypertab.evaluation.stats.inference import Estimate, Evidence
from hypertab.evaluation.stats.metrics import metric_names
from hypertab.preprocessing.table_check import Overlap
from hypertab.settings import Settings


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    y: np.ndarray
    known: np.ndarray
    """Which samples have an outcome in `y`."""
    scored: np.ndarray
    """Which of them count as an external validation."""
    groups: np.ndarray
    """Of the scored samples."""
    together: str
    warnings: list[str]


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
    outcomes: KnownOutcomes
    cut_off: CutOff | None = None
    """Without one, a sample is called its most probable class."""

    @property
    def scored(self) -> np.ndarray:
        return self.outcomes.scored

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.outcomes.y[self.scored], self.outcomes.groups, len(self.training.classes))

    @cached_property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame({"sample_id": self.samples, **prediction_columns(self.predicted, self.training)})
        if self.cut_off:
            called = self.training.labels(self.cut_off.calls(self.predicted))
            table = table.assign(prediction=called, cut_off=self.cut_off.probability)
        table["prediction"] = table["prediction"].mask(np.isnan(self.predicted.reshape(len(table), -1)[:, 0]))
        return table

    @cached_property
    def table_with_truth(self) -> pd.DataFrame:
        """Also `truth`, and whether each sample was `scored`, if any outcome is known."""
        if not (known := self.outcomes.known).any():
            return self.table
        truth = pd.Series(self.training.labels(self.outcomes.y[known]), np.flatnonzero(known))
        return self.table.assign(truth=truth, scored=self.scored)

    @property
    def calls(self) -> np.ndarray:
        """For the scored samples, as probabilities of 1 for the class that is called and 0 for the rest."""
        predicted = self.predicted[self.scored]
        called = self.cut_off.calls(predicted) if self.cut_off else predicted.argmax(axis=1)
        return np.eye(predicted.shape[1])[called]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Empty unless the scored samples differ in their outcome."""
        if len(np.unique(self.evidence.y)) < 2:
            return {}
        predicted, names = self.predicted[self.scored], metric_names(self.training.continuous)
        return {
            name: holdout_estimate(
                self.calls if name == "balanced_accuracy" else predicted, name, self.evidence
            )
            for name in names
        }
