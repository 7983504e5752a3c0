"""Curves and counts over the held-out predictions of one model."""

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import metrics
from hypertab.evaluation.stats.cut_off import clearing
from hypertab.evaluation.stats.inference import ALPHA, Estimate, bootstrap_draws, wilson

GRID = np.linspace(0, 1, 201)
_CALIBRATION_BINS = 8


def scored_folds(
    y: np.ndarray, rows: list[np.ndarray], folds: list[np.ndarray], code: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each fold that has both a class and the rest: which samples are of it, and their scores."""
    sides = [(y[own] == code, predicted[:, code]) for own, predicted in zip(rows, folds, strict=True)]
    return [(positive, scores) for positive, scores in sides if positive.any() and not positive.all()]


def _counts(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true and the false positives at each cut-off, from the highest."""
    # scikit-learn's curves check their input for a millisecond a call, and a report makes hundreds.
    level = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(level, positive).cumsum(), np.bincount(level, ~positive).cumsum()


def fold_roc(positive: np.ndarray, scores: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Sensitivity at these false-positive rates."""
    true, false = _counts(positive, scores)
    return np.interp(rates, np.append(0, false / false[-1]), np.append(0, true / true[-1]))


def held_out(results: Results, model: str) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    fits = results.of("main", model)
    return results.dataset.y, [fit.rows for fit in fits], [fit.predicted for fit in fits]


def _mean(curves: list[np.ndarray]) -> np.ndarray:
    return np.mean(curves, axis=0) if curves else np.full(len(GRID), np.nan)


def roc_of(y: np.ndarray, rows: list[np.ndarray], folds: list[np.ndarray], code: int) -> np.ndarray:
    """Sensitivity at each false-alarm rate of GRID, averaged over folds, as the AUROC is."""
    return _mean([fold_roc(*fold, GRID) for fold in scored_folds(y, rows, folds, code)])


def mean_roc(results: Results, model: str, code: int) -> np.ndarray:
    return roc_of(*held_out(results, model), code)


def mean_precision(results: Results, model: str, code: int) -> np.ndarray:
    """Precision on first reaching each recall of GRID, averaged over folds."""
    curves = []
    for fold in scored_folds(*held_out(results, model), code):
        true, false = _counts(*fold)
        curves.append((true / (true + false))[np.searchsorted(true / true[-1], np.maximum(GRID, 1e-9))])
    return _mean(curves)


def confusion(results: Results, model: str) -> np.ndarray:
    """(true class, called class): samples, averaged over the repeats."""
    rows, predicted = results.pooled(model)
    return metrics.confusion(results.dataset.y[rows], predicted) * len(np.unique(rows)) / len(rows)


def calibration(results: Results, model: str, code: int) -> tuple[np.ndarray, np.ndarray]:
    """In bins of equal size: the mean probability given to a class, and the share that had it."""
    rows, predicted = results.pooled(model)
    positive, scores = results.dataset.y[rows] == code, predicted[:, code]
    bins = np.array_split(np.argsort(scores), max(2, min(_CALIBRATION_BINS, len(np.unique(rows)) // 10)))
    return np.array([scores[each].mean() for each in bins]), np.array(
        [positive[each].mean() for each in bins]
    )


def caught(positive: np.ndarray, scores: np.ndarray, specificity: float) -> float:
    """The share of the positives that is caught by one cut-off that clears `specificity` of the rest."""
    if positive.all() or not positive.any():
        return np.nan
    return float(np.mean(scores[positive] > clearing(scores[~positive], specificity)))


def sensitivity_at(results: Results, model: str, code: int, specificity: float) -> Estimate:
    return sensitivity_of(results.dataset, *results.pooled(model), code, specificity)


def sensitivity_of(
    dataset: Dataset, rows: np.ndarray, predicted: np.ndarray, code: int, specificity: float
) -> Estimate:
    positive, scores, groups = dataset.y[rows] == code, predicted[:, code], dataset.groups[rows]
    value = caught(positive, scores, specificity)
    subjects, subject_of = np.unique(groups, return_inverse=True)
    drawn = Estimate(value, np.nan, np.nan)
    if not np.isnan(value) and len(subjects) >= 5:
        redrawn = _caught_in_each(
            bootstrap_draws(len(subjects))[:, subject_of], positive, scores, specificity
        )
        drawn = Estimate(value, *np.quantile(redrawn, [ALPHA / 2, 1 - ALPHA / 2]))
    # The bootstrap allows for the uncertain cut-off, but closes up when every case is caught.
    return drawn.widened_to(wilson(drawn.value, len(np.unique(groups[positive]))))


def _caught_in_each(
    times: np.ndarray, positive: np.ndarray, scores: np.ndarray, specificity: float
) -> np.ndarray:
    """`caught` in all bootstraps at once, since one by one they would take half of a report's time."""
    others = np.flatnonzero(~positive)[np.argsort(scores[~positive])]
    cleared, cases = times[:, others].cumsum(axis=1, dtype=np.int32), times[:, positive]
    needed = np.ceil(np.round(specificity * cleared[:, -1:], 6))
    cut_offs = scores[others][(cleared >= needed).argmax(axis=1)]
    found, drawn = (cases * (scores[positive] > cut_offs[:, None])).sum(axis=1), cases.sum(axis=1)
    both = (drawn > 0) & (cleared[:, -1] > 0)
    return found[both] / drawn[both]
