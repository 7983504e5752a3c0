"""Scores of any part of one model's held-out predictions, with intervals by subject.

Each score comes with every prediction's influence on it. Summed by subject, those give its variance, however
many samples and repeats a subject has.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.holdout import auroc_influence, on_logit_scale
from hypertab.evaluation.stats.inference import (
    ALPHA,
    STUDIES_DIFFER,
    UNDEFINED,
    Estimate,
    Evidence,
    wilson,
    worth,
)
from hypertab.evaluation.stats.metrics import class_auroc, mae, r2

# The folds' models are not the final one, and each sample also helps to predict the others.
INFLATION = 1.5
_NORMAL = stats.norm.ppf(1 - ALPHA / 2)


@dataclass(frozen=True, eq=False)
class Pooled:
    """A sample is here once for each repeat."""

    rows: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    predicted: np.ndarray
    by_study: bool
    """Each fold is a whole study."""

    @classmethod
    def of(cls, results: Results, model: str) -> Self:
        (rows, predicted), fits = results.pooled(model), results.of("main", model)
        folds = np.repeat(np.arange(len(fits)), [len(fit.rows) for fit in fits])
        dataset = results.dataset
        return cls(rows, dataset.y[rows], dataset.groups[rows], folds, predicted, results.leaves_studies_out)

    def __getitem__(self, kept: np.ndarray) -> Self:
        arrays = ("rows", "y", "groups", "folds", "predicted")
        return replace(self, **{name: getattr(self, name)[kept] for name in arrays})

    @property
    def subjects(self) -> int:
        return len(np.unique(self.groups))

    @property
    def fewest_in_a_class(self) -> int:
        return min(self[self.y == code].subjects for code in np.unique(self.y))

    def margin(self, influence: np.ndarray, subjects: int) -> float:
        """Half a 95% interval. With studies left out in turn, it also allows for how much they differ."""
        units = [(self.groups, subjects, INFLATION)]
        if self.by_study and (studies := len(np.unique(self.folds))) > 1:
            units.append((self.folds, studies, 1))
        if subjects < 2:
            return np.nan
        return max(
            stats.t.ppf(1 - ALPHA / 2, number - 1)
            * np.sqrt(inflation * (np.bincount(codes, influence) ** 2).sum() * number / (number - 1))
            for codes, number, inflation in units
        )

    def share(self, hits: np.ndarray) -> Estimate:
        """Of right calls at a fixed cut-off."""
        if not len(hits):
            return UNDEFINED
        share = float(hits.mean())
        margin = self.margin((hits - share) / len(hits), self.subjects)
        of_folds = wilson(share, worth(self.groups) / INFLATION).widened_to(on_logit_scale(share, margin))
        # The final model is one more fit, whose probabilities may sit higher or lower, as each fold's do.
        refit = _NORMAL * np.sqrt(self._variance_between_folds(hits) / (4 * hits.var() or 1))
        # As angles, shares vary alike near 0 or 1 and in the middle.
        middle, *ends = np.arcsin(np.sqrt(np.clip([share, of_folds.low, of_folds.high], 0, 1)))
        angles = middle + np.hypot(np.array(ends) - middle, refit) * [-1, 1]
        return Estimate(share, *(np.sin(angles.clip(0, np.pi / 2)) ** 2).tolist())

    def _variance_between_folds(self, values: np.ndarray) -> float:
        """Beyond what their samples' luck explains, by a one-way analysis of variance."""
        _, fold, sizes = np.unique(self.folds, return_inverse=True, return_counts=True)
        if not 1 < len(sizes) < len(values):
            return 0.0
        means = np.bincount(fold, values) / sizes
        within = ((values - means[fold]) ** 2).sum() / (len(values) - len(sizes))
        excess = sizes @ (means - values.mean()) ** 2 - (len(sizes) - 1) * within
        return max(0.0, excess / (len(values) - sizes @ sizes / len(values)))

    def auroc(self, codes: list[int]) -> Estimate:
        """Of each of these classes against the rest. As in the main score, only one fold's samples meet."""
        influence, weights, scores = np.zeros((3, len(self.y)))
        for own in (self.folds == fold for fold in np.unique(self.folds)):
            y, predicted = self.y[own], self.predicted[own]
            if present := [code for code in codes if 0 < (y == code).sum() < len(y)]:
                scores[own] = np.mean([class_auroc(y == code, predicted[:, code]) for code in present])
                weights[own] = np.mean([(y == code).var() for code in present])
                influence[own] = auroc_influence(y, predicted, present) * len(y)
        if not weights.any():
            return UNDEFINED
        weights /= weights.sum()
        score, met = float(np.clip(weights @ scores, 0, 1)), self[weights > 0]
        margin = met.margin((weights * (influence + scores - score))[weights > 0], met.fewest_in_a_class)
        if self.by_study and (studies := len(np.unique(met.folds))) > 1:  # a few may agree by luck
            margin = np.hypot(margin, _NORMAL * STUDIES_DIFFER / np.sqrt(studies))
        sides = (met.y == codes[0]).astype(int) if len(codes) == 1 else met.y
        trials = Evidence(sides, met.groups, sides.max() + 1).most_trials("auroc") or np.nan
        return wilson(score, trials / INFLATION).widened_to(on_logit_scale(score, margin))

    def mae(self) -> Estimate:
        value = mae(self.y, self.predicted)
        return Estimate(value, *self._on_log_scale(value, _relative(np.abs(self.y - self.predicted))))

    def r2(self) -> Estimate:
        if np.isnan(value := r2(self.y, self.predicted)):
            return UNDEFINED
        influence = _relative((self.y - self.predicted) ** 2) - _relative((self.y - self.y.mean()) ** 2)
        least, most = self._on_log_scale(1 - value, influence)
        return Estimate(value, 1 - most, 1 - least)

    def _on_log_scale(self, value: float, influence: np.ndarray) -> list[float]:
        return (value * np.exp(np.array([-1, 1]) * self.margin(influence, self.subjects))).tolist()


def _relative(amounts: np.ndarray) -> np.ndarray:
    """Each one's influence on the logarithm of their mean."""
    return (amounts - amounts.mean()) / (amounts.sum() or 1)
