"""How sure a ROC curve is: a pointwise 95% band, and the interval of its area.

The band is made as a score's interval is: from the spread of the folds, by Nadeau and Bengio's variance,
and never narrower than that many subjects allow. Neither repeats nor further samples of a subject count
as more subjects.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats import metrics
from hypertab.evaluation.stats.curves import GRID, fold_roc, roc_of, scored_folds
from hypertab.evaluation.stats.inference import (
    ALPHA,
    Estimate,
    Evidence,
    fold_estimate,
    guess_variance,
    worth,
)


def roc_band(
    results: Results, rows: list[np.ndarray], predicted: list[np.ndarray], code: int
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest sensitivity at each false-positive rate of GRID."""
    y, evidence = results.dataset.y, results.evidence
    mean = roc_of(y, rows, predicted, code)
    if not (folds := scored_folds(y, rows, predicted, code)):
        return mean, mean
    unbiased = np.array([_among_new_samples(*fold) for fold in folds])
    centre = unbiased.mean(axis=0)
    below, above = _luck_of_subjects(centre, evidence, code)
    if len(folds) > 1:
        variance = (1 / len(folds) + evidence.test_to_train) * unbiased.var(axis=0, ddof=1)
        spread = stats.t.ppf(1 - ALPHA / 2, len(folds) - 1) * np.sqrt(variance)
        below, above = np.maximum(below, spread), np.maximum(above, spread)
    # A curve never falls, so its edges are widened until they do not either.
    low = np.minimum.accumulate(np.minimum(centre - below, mean)[::-1])[::-1]
    high = np.maximum.accumulate(np.maximum(centre + above, mean))
    return low.clip(0, 1), high.clip(0, 1)


def _among_new_samples(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """One fold's curve, without the flattery of a small fold.

    A cut-off at the highest of m controls has no false positive in the fold, but 1 in m + 1 among new ones.
    """
    controls = np.count_nonzero(~positive)
    at_controls = fold_roc(positive, scores, (np.arange(controls) + 0.5) / controls)
    return np.interp(GRID, np.linspace(0, 1, controls + 2), np.r_[0, at_controls, 1])


def _luck_of_subjects(curve: np.ndarray, evidence: Evidence, code: int) -> tuple[np.ndarray, np.ndarray]:
    """How far below and above it the truth may lie. Cases blur the sensitivity, and others the cut-off."""
    cases, others = (
        worth(evidence.groups[side]) / (1 + evidence.test_to_train)
        for side in (evidence.y == code, evidence.y != code)
    )
    by_cases = np.array(proportion_confint(curve * cases, cases, ALPHA, "wilson"))
    by_others = np.interp(proportion_confint(GRID * others, others, ALPHA, "wilson"), GRID, curve)
    below, above = np.hypot(by_cases - curve, by_others - curve)
    return below, above


def class_auroc(results: Results, rows: list[np.ndarray], predicted: list[np.ndarray], code: int) -> Estimate:
    """Of one class against the rest. With two classes, this is the AUROC of the run."""
    evidence, positive = results.evidence, (results.dataset.y == code).astype(int)
    if evidence.classes > 2:
        guesses = [guess_variance(positive[own], results.dataset.groups[own], 2) for own in rows]
        usual = float(pd.Series(guesses).mean())
        evidence = replace(evidence, y=(evidence.y == code).astype(int), classes=2, guess_variance=usual)
    areas = [
        metrics.auroc(positive[own], each[:, [code, code]]) for own, each in zip(rows, predicted, strict=True)
    ]
    return fold_estimate(np.array(areas), "auroc", evidence)
