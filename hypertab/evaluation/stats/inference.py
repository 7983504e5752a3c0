"""Intervals and tests for cross-validated scores.

Folds overlap in their training samples, so their scores agree more than independent ones would. The
variance of their mean follows Nadeau and Bengio (2003), and an interval is never narrower than that many
subjects allow, however well the folds happen to agree.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from hypertab.design.subjects import subjects_in_each_class
from hypertab.evaluation.stats.metrics import METRICS, chance_level

ALPHA = 0.05
_BOOTSTRAPS = 500


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def widened_to(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value, float(np.fmin(self.low, other.low)), float(np.fmax(self.high, other.high))
        )

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "undefined"
        if np.isnan(self.low):
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The held-out samples behind a score."""

    y: np.ndarray
    groups: np.ndarray
    classes: int
    test_to_train: float = 0.0

    def most_trials(self, metric: str) -> float | None:
        """For a score that is a share: the most independent yes-or-no trials these subjects are worth."""
        if not self.classes or metric not in ("auroc", "balanced_accuracy", "average_precision"):
            return None
        sizes = subjects_in_each_class(self.y, self.groups, self.classes)
        classes, usual = int(np.count_nonzero(sizes)), stats.hmean(sizes[sizes > 0])
        trials = {
            # This gives the Mann-Whitney variance of a guess, averaged over the classes.
            "auroc": 3 * (1 - 1 / max(classes, 2)) ** 2 * classes * usual,
            "balanced_accuracy": classes * usual,
            "average_precision": max(sizes[-1], 1) if self.classes == 2 else usual,
        }
        return float(trials[metric] / (1 + self.test_to_train))


def wilson(share: float, trials: float) -> Estimate:
    """An interval that stays within 0 to 1, and does not close up at either end."""
    return Estimate(share, *proportion_confint(share * trials, trials, ALPHA, "wilson"))


def _defined(scores: np.ndarray) -> np.ndarray:
    return scores[~np.isnan(scores)]


def _variance_of_mean(scores: np.ndarray, evidence: Evidence) -> float:
    return float((1 / len(scores) + evidence.test_to_train) * scores.var(ddof=1))


def _critical(folds: int) -> float:
    return float(stats.t.ppf(1 - ALPHA / 2, folds - 1))


def fold_estimate(scores: np.ndarray, metric: str, evidence: Evidence) -> Estimate:
    """The mean of the folds' scores, with its 95% interval."""
    scores = _defined(scores)
    if len(scores) < 2:
        return Estimate(float(scores[0]), np.nan, np.nan) if len(scores) else UNDEFINED
    mean, half = float(scores.mean()), _critical(len(scores)) * np.sqrt(_variance_of_mean(scores, evidence))
    estimate = Estimate(
        mean, max(METRICS[metric].lowest, mean - half), min(METRICS[metric].highest, mean + half)
    )
    trials = evidence.most_trials(metric)
    return estimate if trials is None else estimate.widened_to(wilson(mean, trials))


def _above_half(share: float, trials: float) -> float:
    """The one-sided p-value that goes with the Wilson interval."""
    return float(stats.norm.sf((share - 0.5) / np.sqrt(0.25 / trials)))


def chance_p_value(scores: np.ndarray, evidence: Evidence) -> float:
    """Whether the folds' AUROC or R² is above chance. Below 0.05 just when the 95% interval is above it."""
    scores = _defined(scores)
    if len(scores) < 2:
        return 1.0
    lead = scores.mean() - chance_level(not evidence.classes)
    p_value = float(
        stats.t.sf(lead / np.sqrt(max(_variance_of_mean(scores, evidence), 1e-12)), len(scores) - 1)
    )
    if trials := evidence.most_trials("auroc"):
        p_value = max(p_value, _above_half(float(scores.mean()), trials))
    return min(1.0, 2 * p_value)


def paired_difference(first: np.ndarray, second: np.ndarray, evidence: Evidence) -> tuple[Estimate, float]:
    """The mean lead of `first` over `second` on the same folds, and its two-sided p-value."""
    differences = _defined(first - second)
    if len(differences) < 2:
        return UNDEFINED, 1.0
    # No difference is known more finely than one subject's worth.
    resolution = 0.5 / len(np.unique(evidence.groups))
    error = max(np.sqrt(_variance_of_mean(differences, evidence)), resolution)
    mean, half = float(differences.mean()), _critical(len(differences)) * error
    return Estimate(mean, mean - half, mean + half), 2 * float(
        stats.t.sf(abs(mean) / error, len(differences) - 1)
    )


def holm(p_values: list[float]) -> np.ndarray:
    """Holm's correction. statsmodels' own collects garbage on each call, which holds a page up for 0.2 s."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def subject_bootstrap(statistic: Callable[[np.ndarray], float], groups: np.ndarray) -> Estimate:
    """`statistic` of all rows, with a 95% interval from redrawing whole subjects."""
    rows = np.arange(len(groups))
    value = statistic(rows)
    subjects, subject_of = np.unique(groups, return_inverse=True)
    if np.isnan(value) or len(subjects) < 5:
        return Estimate(value, np.nan, np.nan)
    draws = np.random.default_rng(0).multinomial(
        len(subjects), np.full(len(subjects), 1 / len(subjects)), _BOOTSTRAPS
    )
    redrawn = [statistic(np.repeat(rows, times[subject_of])) for times in draws]
    return Estimate(value, *np.nanquantile(redrawn, [ALPHA / 2, 1 - ALPHA / 2]))


def holdout_estimate(predicted: np.ndarray, metric: str, evidence: Evidence) -> Estimate:
    """The score of one fixed model on one set of new samples, with its 95% interval."""
    compute = METRICS[metric].compute
    if (most := evidence.most_trials(metric)) is None:
        return subject_bootstrap(lambda rows: compute(evidence.y[rows], predicted[rows]), evidence.groups)
    return wilson(compute(evidence.y, predicted), most)


def holdout_p_value(predicted: np.ndarray, evidence: Evidence) -> float:
    """Whether one fixed model beats chance on one set of new samples."""
    if trials := evidence.most_trials("auroc"):
        p_value = _above_half(METRICS["auroc"].compute(evidence.y, predicted), trials)
    else:
        gains = (evidence.y - evidence.y.mean()) ** 2 - (evidence.y - predicted) ** 2
        by_subject = np.bincount(np.unique(evidence.groups, return_inverse=True)[1], gains)
        p_value = stats.ttest_1samp(by_subject, 0, alternative="greater").pvalue if len(by_subject) > 4 else 1
    return float(min(1.0, 2 * np.nan_to_num(p_value, nan=1.0)))
