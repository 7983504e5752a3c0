"""What a model says of training samples that it was not fitted on."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

_INNER_FOLDS = 4
# A forest's probability can be 0, which has no logarithm.
_LEAST_PROBABILITY = 1e-4


def deal_folds(value: np.ndarray, subject: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each sample's fold. Subjects are dealt in order of the outcome, so that all folds see its range."""
    level = np.bincount(subject, value) / np.bincount(subject)
    return (np.lexsort((rng.random(len(level)), level)).argsort() % folds)[subject]


def fit_with_groups(pipeline: Pipeline, X: pd.DataFrame, y: np.ndarray, groups: np.ndarray) -> Pipeline:
    takes_groups = has_fit_parameter(pipeline["model"], "groups")
    return pipeline.fit(X, y, **({"model__groups": groups} if takes_groups else {}))


def raw_outputs(model: Any, X: pd.DataFrame) -> np.ndarray:
    """(samples, outputs): logits that add up to zero over the classes, or the one number."""
    if not is_classifier(model):
        return np.asarray(model.predict(X), dtype=float)[:, None]
    logits = np.log(model.predict_proba(X) + _LEAST_PROBABILITY)
    return logits - logits.mean(axis=1, keepdims=True)


def held_out_outputs(
    fitted: Pipeline, X: pd.DataFrame, y: np.ndarray, subject: np.ndarray, seed: int | None
) -> np.ndarray:
    """`raw_outputs` for the training samples, each from a model that never saw its subject; else NaN."""
    if (known := getattr(fitted["model"], "held_out_outputs_", None)) is not None:
        return known
    classes = len(np.unique(y)) if is_classifier(fitted) else 0
    fold = deal_folds(y, subject, _INNER_FOLDS, np.random.default_rng(seed))
    outputs = np.full((len(y), classes or 1), np.nan)
    for test in (fold == number for number in np.unique(fold)):
        if (~test).sum() > 2 and (not classes or np.bincount(y[~test], minlength=classes).min() > 1):
            inner = fit_with_groups(clone(fitted), X[~test], y[~test], subject[~test])
            outputs[test] = raw_outputs(inner, X[test])
    return outputs
