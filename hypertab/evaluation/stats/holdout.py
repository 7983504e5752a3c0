"""Intervals and tests for one fixed model on one set of new samples."""

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from hypertab.evaluation.stats.inference import (
    ALPHA,
    UNDEFINED,
    Estimate,
    Evidence,
    subject_bootstrap,
    wilson,
)
from hypertab.evaluation.stats.metrics import METRICS, chance_level, scored_classes


def holdout_estimate(predicted: np.ndarray, metric: str, evidence: Evidence) -> Estimate:
    """The score, with its 95% interval."""
    compute = METRICS[metric].compute
    if (trials := evidence.most_trials(metric)) is None:
        return subject_bootstrap(lambda rows: compute(evidence.y[rows], predicted[rows]), evidence.groups)
    if np.isnan(score := compute(evidence.y, predicted)):
        return UNDEFINED
    # DeLong's allows for cases that differ among themselves, but closes up when all are ranked right.
    estimate = wilson(score, trials)
    return estimate.widened_to(_delong(score, predicted, evidence)) if metric == "auroc" else estimate


def _delong(auroc: float, predicted: np.ndarray, evidence: Evidence) -> Estimate:
    """On the logit scale, with each subject's samples summed (DeLong et al., 1988; Obuchowski, 1997)."""
    y, codes = evidence.y, scored_classes(evidence.y, evidence.classes)
    fewest = min(len(np.unique(evidence.groups[y == code])) for code in np.unique(y))
    if fewest < 2:
        return UNDEFINED
    subject = np.unique(evidence.groups, return_inverse=True)[1]
    by_subject = np.bincount(subject, auroc_influence(y, predicted, codes))
    error = np.sqrt((by_subject**2).sum() * fewest / (fewest - 1))
    return on_logit_scale(auroc, stats.t.ppf(1 - ALPHA / 2, fewest - 1) * error)


def auroc_influence(y: np.ndarray, predicted: np.ndarray, codes: list[int]) -> np.ndarray:
    """How far each sample moves the mean AUROC of these classes, each against the rest."""
    influence = np.zeros(len(y))
    for code in codes:
        ranks = stats.rankdata(predicted[:, code])
        for side, sign in ((y == code, 1), (y != code, -1)):
            # The share of the other side that lies below each sample.
            placements = (ranks[side] - stats.rankdata(ranks[side])) / (~side).sum()
            influence[side] += sign * (placements - placements.mean()) / side.sum() / len(codes)
    return influence


def on_logit_scale(share: float, margin: float) -> Estimate:
    """The interval of about `margin` to each side that stays within 0 to 1."""
    if not 0 < share < 1:
        return UNDEFINED
    half = margin / (share * (1 - share))
    return Estimate(share, float(expit(logit(share) - half)), float(expit(logit(share) + half)))


def beats_chance(estimate: Estimate, evidence: Evidence) -> bool:
    """For an AUROC or R²: whether its whole interval lies above chance."""
    return bool(estimate.low > chance_level(not evidence.classes))
