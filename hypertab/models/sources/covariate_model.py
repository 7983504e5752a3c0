"""The model for a few clinical columns: a line on their ranks, which bends only if the data insist."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight

from hypertab.models.spec import Task
from hypertab.preprocessing.base import as_values
from hypertab.preprocessing.normal_scores import NormalScores

_BENDS = np.array([-0.6, 0.6])
_BEND_SIZE = 0.7
# A column's prior spread lies between these, by its own link to the outcome. So one strong marker is not held
# back by many idle ones.
_IDLE, _STRONG = 0.15, 2.0


class _CovariateLine(BaseEstimator):
    def _fit(self, X: Any, outcome: np.ndarray, weight: np.ndarray, line: Any, y: np.ndarray) -> None:
        terms = _terms(X)
        centred = terms - np.average(terms, axis=0, weights=weight)
        links = (centred * weight[:, None]).T @ outcome / weight.sum()
        squared = np.square(links).max(axis=1) / np.maximum(
            np.average(centred**2, axis=0, weights=weight) * np.average(outcome[:, 0] ** 2, weights=weight),
            1e-9,
        )
        # What luck gives a squared correlation is taken off.
        excess = np.maximum(squared - 2 * (weight @ weight) / weight.sum() ** 2, 0)
        spread = np.clip(3 * np.sqrt(excess.reshape(len(_BENDS) + 1, -1).max(axis=0)), _IDLE, _STRONG)
        spread = np.concatenate([spread, *[_BEND_SIZE * spread] * len(_BENDS)])
        line.fit(terms * spread, y, sample_weight=weight)
        self.coef_, self.intercept_ = np.atleast_2d(line.coef_) * spread, np.atleast_1d(line.intercept_)

    def _outputs(self, X: Any) -> np.ndarray:
        return _terms(X) @ self.coef_.T + self.intercept_


def _terms(X: Any) -> np.ndarray:
    scores = as_values(X).astype(float)
    return np.hstack([scores, *(np.maximum(np.sign(bend) * (scores - bend), 0) for bend in _BENDS)])


class CovariateClassifier(ClassifierMixin, _CovariateLine):
    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        outcome = np.eye(len(self.classes_))[codes] - 1 / len(self.classes_)
        self._fit(
            X, outcome, compute_sample_weight("balanced", codes), LogisticRegression(max_iter=500), codes
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        logits = self._outputs(X)
        return softmax(np.hstack([0 * logits, logits]) if logits.shape[1] == 1 else logits, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class CovariateRegressor(RegressorMixin, _CovariateLine):
    def fit(self, X: Any, y: Any) -> Self:
        y = np.asarray(y, dtype=float)
        self._fit(X, (y - y.mean())[:, None], np.ones(len(y)), Ridge(alpha=4), y)
        self.outcome_range_ = np.array([y.min(), y.max()])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._outputs(X)[:, 0].clip(*self.outcome_range_)


def covariate_model(task: Task) -> Pipeline:
    line = CovariateClassifier() if task == "classification" else CovariateRegressor()
    return Pipeline([("prepare", NormalScores()), ("model", line)])
