"""Intervals and tests for cross-validated scores.

Folds overlap in their training samples, so their scores agree more than independent ones would. The
variance of their mean follows Nadeau and Bengio (2003), and an interval is never narrower than that many
subjects allow, however well the folds happen to agree.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from hypertab.evaluation.stats.metrics import METRICS, chance_level, scored_classes, useful_score

ALPHA = 0.05
_BOOTSTRAPS = 500
# Each of two samples helps to predict the other, so luck counts twice: a cross-validated AUROC varies up to
# twice as much as one on new samples.
LUCK_COUNTS = 1.9
# The least that AUROC is taken to vary between studies, since a few may agree by luck.
STUDIES_DIFFER = 0.07


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def widened_to(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value, float(np.fmin(self.low, other.low)), float(np.fmax(self.high, other.high))
        )

    def within(self, lowest: float, highest: float) -> "Estimate":
        return Estimate(self.value, *np.clip([self.low, self.high], lowest, highest).tolist())

    def columns(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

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
    repeats: int = 1
    guess_variance: float = np.nan
    """That of one fold's AUROC with nothing to find, averaged over the folds."""
    by_study: bool = False
    """Each fold is a whole study."""

    @property
    def subjects(self) -> int:
        return len(np.unique(self.groups))

    def most_trials(self, metric: str) -> float | None:
        """For a score that is a share: the most independent yes-or-no trials these subjects are worth."""
        if not self.classes or metric not in ("auroc", "balanced_accuracy", "average_precision"):
            return None
        sizes = np.array([worth(self.groups[self.y == code]) for code in range(self.classes)])
        classes, usual = int(np.count_nonzero(sizes)), stats.hmean(sizes[sizes > 0])
        trials = {
            # This gives the Mann-Whitney variance of a guess, averaged over the classes.
            "auroc": 3 * (1 - 1 / max(classes, 2)) ** 2 * classes * usual,
            "balanced_accuracy": classes * usual,
            "average_precision": max(sizes[-1], 1) if self.classes == 2 else usual,
        }
        return float(trials[metric] / (1 + self.test_to_train))

    def range_of(self, metric: str) -> tuple[float, float]:
        highest = 2 if metric == "brier" and self.classes > 2 else METRICS[metric].highest
        return METRICS[metric].lowest, highest


def worth(groups: np.ndarray) -> float:
    """The number of subjects, less where a few of them gave most of the samples (Kish)."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if len(sizes) else 0.0


def guess_variance(y: np.ndarray, groups: np.ndarray, classes: int) -> float:
    """The variance of a guess's AUROC on these samples (Mann and Whitney); NaN where it has none."""
    sides = [(worth(groups[y == code]), worth(groups[y != code])) for code in scored_classes(y, classes)]
    if not sides:
        return np.nan
    variances = [(cases + others + 1) / (12 * cases * others) for cases, others in sides]
    return float(np.mean(variances) / max(1, len(sides) - 1))


def wilson(share: float, trials: float) -> Estimate:
    """An interval that stays within 0 to 1, and does not close up at either end."""
    return Estimate(share, *proportion_confint(share * trials, trials, ALPHA, "wilson"))


def _defined(scores: np.ndarray) -> np.ndarray:
    return scores[~np.isnan(scores)]


def _error_of_mean(scores: np.ndarray, metric: str, evidence: Evidence) -> tuple[float, float]:
    """The standard error of the folds' mean, and its degrees of freedom."""
    folds, spread = len(scores), scores.var(ddof=1)
    if not (evidence.by_study and metric == "auroc"):
        return float(np.sqrt(max((1 / folds + evidence.test_to_train) * spread, 1e-12))), folds - 1
    # How much a study's score varies by luck is known. Only the rest, between studies, rests on their number.
    between = max(0.0, spread - evidence.guess_variance)
    total = LUCK_COUNTS * evidence.guess_variance + max(between, STUDIES_DIFFER**2)
    return float(np.sqrt(total / folds)), min((folds - 1) * (total / max(between, 1e-12)) ** 2, 1e6)


def fold_estimate(scores: np.ndarray, metric: str, evidence: Evidence) -> Estimate:
    """The mean of the folds' scores, with its 95% interval."""
    scores = _defined(scores)
    if len(scores) < 2:
        return Estimate(float(scores[0]), np.nan, np.nan) if len(scores) else UNDEFINED
    mean, (error, freedom) = float(scores.mean()), _error_of_mean(scores, metric, evidence)
    estimate = Estimate(mean, *stats.t.interval(1 - ALPHA, freedom, mean, error)).within(
        *evidence.range_of(metric)
    )
    trials = evidence.most_trials(metric)
    return estimate if trials is None else estimate.widened_to(wilson(mean, trials))


def chance_p_value(scores: np.ndarray, evidence: Evidence) -> float:
    """Whether the folds' AUROC or R² is above chance.

    One-sided within a study. Over studies it is two-sided, and so agrees with the interval.
    """
    scores, metric = _defined(scores), "auroc" if evidence.classes else "r2"
    if len(scores) < 2:
        return 1.0
    lead = scores.mean() - chance_level(not evidence.classes)
    if evidence.classes and not evidence.by_study:
        folds = len(scores) / evidence.repeats
        # Two samples in one fold cannot help each other. Repeats even out which ones those are.
        luck = LUCK_COUNTS * (1 - (1 - 1 / evidence.repeats) / max(folds, 2))
        return float(stats.norm.sf(lead / np.sqrt(luck * evidence.guess_variance / folds)))
    error, freedom = _error_of_mean(scores, metric, evidence)
    return float(min(1.0, (1 + evidence.by_study) * stats.t.sf(lead / error, freedom)))


def first_favoured(p_values: Sequence[float]) -> np.ndarray:
    """Correct for several models. The first, fixed in advance, gets nine tenths of the error rate."""
    others = len(p_values) - 1
    shares = np.array([0.9, *[0.1 / max(others, 1)] * others]) if others else 1
    return np.minimum(1, np.array(p_values) / shares)


def paired_difference(first: np.ndarray, second: np.ndarray, evidence: Evidence) -> tuple[Estimate, float]:
    """The mean lead of `first` over `second` on the same folds, and its two-sided p-value."""
    differences = _defined(first - second)
    if len(differences) < 2:
        return UNDEFINED, 1.0
    # Repeats bring no new samples, so they do not count as further folds.
    folds = max(2.0, len(differences) / evidence.repeats)
    variance = (1 / folds + evidence.test_to_train) * differences.var(ddof=1)
    # No difference is known more finely than one subject's worth.
    error, freedom = max(np.sqrt(variance), 0.5 / evidence.subjects), len(differences) - 1
    mean, limit = float(differences.mean()), 1 if evidence.classes else np.inf
    estimate = Estimate(mean, *stats.t.interval(1 - ALPHA, freedom, mean, error)).within(-limit, limit)
    return estimate, 2 * float(stats.t.sf(abs(mean) / error, freedom))


def holm(p_values: list[float]) -> np.ndarray:
    """Holm's correction. statsmodels' own collects garbage on each call, which holds a page up for 0.2 s."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def rules_out_a_useful_score(estimate: Estimate, continuous: bool) -> bool:
    """A score below chance is bad luck, and shows no more than one at chance would."""
    bad_luck = max(0.0, chance_level(continuous) - estimate.value)
    return bool(estimate.high + bad_luck < useful_score(continuous))


def subjects_to_settle(estimate: Estimate, continuous: bool, subjects: int) -> int:
    """About how many subjects would, four times in five, rule out chance or else a useful score."""
    chance = chance_level(continuous)
    gap = max(estimate.value - chance, useful_score(continuous) - max(estimate.value, chance))
    error = (estimate.high - estimate.low) / (2 * stats.norm.ppf(1 - ALPHA / 2))
    needed = subjects * max(1.5, (error * stats.norm.ppf([1 - ALPHA / 2, 0.8]).sum() / gap) ** 2)
    return int(float(f"{max(needed, 30):.1g}" if needed < 100 else f"{needed:.2g}"))


@lru_cache(maxsize=1)
def bootstrap_draws(subjects: int) -> np.ndarray:
    """(bootstraps, subjects): how often each is drawn."""
    chances = np.full(subjects, 1 / subjects)
    return np.random.default_rng(0).multinomial(subjects, chances, _BOOTSTRAPS).astype(np.uint8)


def subject_bootstrap(statistic: Callable[[np.ndarray], float], groups: np.ndarray) -> Estimate:
    """`statistic` of all rows, with a 95% interval from redrawing whole subjects."""
    rows = np.arange(len(groups))
    value = statistic(rows)
    subjects, subject_of = np.unique(groups, return_inverse=True)
    if np.isnan(value) or len(subjects) < 5:
        return Estimate(value, np.nan, np.nan)
    redrawn = [statistic(np.repeat(rows, times[subject_of])) for times in bootstrap_draws(len(subjects))]
    return Estimate(value, *np.nanquantile(redrawn, [ALPHA / 2, 1 - ALPHA / 2]))
