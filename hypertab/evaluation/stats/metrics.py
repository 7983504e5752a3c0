"""Scores of one set of held-out predictions. An undefined score is NaN, and none is ever flipped.

`predicted` is (samples, classes) of probabilities, or (samples,) of numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, brier_score_loss, confusion_matrix, recall_score


def scored_classes(y: np.ndarray, classes: int) -> list[int]:
    """The classes that are scored against the rest: the positive one of two, or all that occur."""
    present = np.unique(y).tolist()
    if len(present) < 2:
        return []
    return [1] if classes == 2 else present


def _against_rest(
    score: Callable[[np.ndarray, np.ndarray], float], y: np.ndarray, predicted: np.ndarray
) -> float:
    scores = [score(y == code, predicted[:, code]) for code in scored_classes(y, predicted.shape[1])]
    return float(np.mean(scores)) if scores else np.nan


def class_auroc(positive: np.ndarray, scores: np.ndarray) -> float:
    # roc_auc_score gives the same, but its input checks would dominate a permutation test.
    cases = positive.sum()
    return (rankdata(scores)[positive].mean() - (cases + 1) / 2) / (len(scores) - cases)


def auroc(y: np.ndarray, predicted: np.ndarray) -> float:
    return _against_rest(class_auroc, y, predicted)


def average_precision(y: np.ndarray, predicted: np.ndarray) -> float:
    return _against_rest(average_precision_score, y, predicted)


def balanced_accuracy(y: np.ndarray, predicted: np.ndarray) -> float:
    present = np.unique(y)
    return (
        recall_score(y, predicted.argmax(axis=1), labels=present, average="macro")
        if present[1:].size
        else np.nan
    )


def brier(y: np.ndarray, predicted: np.ndarray) -> float:
    if not np.isfinite(predicted).all():
        return np.nan
    shares = predicted / predicted.sum(axis=1, keepdims=True)  # single precision leaves them a hair off
    return brier_score_loss(y, shares, labels=np.arange(predicted.shape[1]))


def confusion(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(true class, called class)"""
    return confusion_matrix(y, predicted.argmax(axis=1), labels=np.arange(predicted.shape[1]))


# scikit-learn's three check their input for 0.2 ms a call, and a bootstrap makes 1,500 calls.
def r2(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - ((y - predicted) ** 2).mean() / y.var()) if np.ptp(y) else np.nan


def mae(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.abs(y - predicted).mean())


def rmse(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(((y - predicted) ** 2).mean()))


@dataclass(frozen=True)
class Metric:
    label: str
    meaning: str
    compute: Callable[[np.ndarray, np.ndarray], float]
    lowest: float = 0.0
    highest: float = np.inf
    higher_is_better: bool = True


METRICS = {
    "auroc": Metric(
        "AUROC",
        "how often a sample of a class is ranked above one of the rest: 0.5 is guessing, 1 is perfect",
        auroc,
        highest=1,
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        "the share of right calls, averaged over the classes",
        balanced_accuracy,
        highest=1,
    ),
    "average_precision": Metric(
        "Average precision",
        "the area under the precision-recall curve: guessing scores the class's share of the samples",
        average_precision,
        highest=1,
    ),
    "brier": Metric(
        "Brier score",
        "the squared error of the probabilities: lower is better",
        brier,
        highest=1,
        higher_is_better=False,
    ),
    "r2": Metric(
        "R²", "the share of the variation explained: 0 is guessing the average, 1 is perfect", r2, -np.inf, 1
    ),
    "mae": Metric(
        "MAE", "the average error, on the scale that the outcome is modelled on", mae, higher_is_better=False
    ),
    "rmse": Metric(
        "RMSE", "like the average error, but large misses count more", rmse, higher_is_better=False
    ),
}


def metric_names(continuous: bool) -> tuple[str, ...]:
    """The first is the one that models are ranked by."""
    return (
        ("r2", "mae", "rmse") if continuous else ("auroc", "balanced_accuracy", "average_precision", "brier")
    )


def chance_level(continuous: bool) -> float:
    return 0.0 if continuous else 0.5


def useful_score(continuous: bool) -> float:
    """The R², or the AUROC, that a study must rule out before it can say that there is little to find."""
    return 0.1 if continuous else 0.7
