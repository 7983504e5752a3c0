"""The probability above which a sample is called positive. Light to import, for `predict`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from hypertab.evaluation.fit_result import FitResult


def clearing(others: np.ndarray, specificity: float) -> float:
    """The lowest cut-off that at least `specificity` of these scores do not exceed."""
    if not len(others):
        return np.nan
    return float(np.sort(others)[int(np.ceil(round(specificity * len(others), 6))) - 1])


@dataclass(frozen=True)
class CutOff:
    code: int
    """The class to detect."""
    specificity: float
    """What it was chosen for."""
    probability: float

    @classmethod
    def chosen_on(cls, fits: Iterable[FitResult], y: np.ndarray, code: int, specificity: float) -> Self:
        """From all the held-out predictions of one model's fits."""
        others = np.concatenate([fit.predicted[y[fit.rows] != code, code] for fit in fits])
        return cls(code, specificity, clearing(others, specificity))

    def calls(self, predicted: np.ndarray) -> np.ndarray:
        """Above the cut-off, the class to detect; otherwise the most probable of the rest."""
        ranked = predicted.copy()
        ranked[:, self.code] = np.where(predicted[:, self.code] > self.probability, np.inf, -np.inf)
        return ranked.argmax(axis=1)

    def __str__(self) -> str:
        """With enough digits to tell it from 0 and from 1."""
        nearest_end = max(min(self.probability, 1 - self.probability), 1e-7)
        return f"{self.probability:.{max(3, 1 - int(np.floor(np.log10(nearest_end))))}f}"
