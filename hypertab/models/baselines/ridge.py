"""Ridge: logistic for classes, linear for a number. Both expect standardised features."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

from hypertab.models.probability_classifier import ProbabilityClassifier


class _Ridge(BaseEstimator):
    """`penalty_scale` multiplies the automatic penalty."""

    def __init__(self, penalty_scale: float = 1.0, random_state: int | None = None) -> None:
        self.penalty_scale = penalty_scale
        self.random_state = random_state


class RidgeLogistic(ProbabilityClassifier, _Ridge):
    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        # C = 0.01 suits hundreds of taxa, but would flatten a model of ten columns.
        strength = max(0.01, 4 / X.shape[1]) / self.penalty_scale
        self.linear_ = LogisticRegression(C=strength, class_weight="balanced", max_iter=1000).fit(X, y)
        self.classes_ = self.linear_.classes_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.linear_.predict_proba(X.astype(np.float64))


class RidgeLinear(RegressorMixin, _Ridge):
    def fit(self, X: np.ndarray, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        """The penalty is chosen by leaving out one training subject, as named by `groups`, at a time."""
        X, y = X.astype(np.float64), np.asarray(y, dtype=float)
        search = RidgeCV(alphas=self.penalty_scale * X.shape[1] * np.logspace(-2, 2, 13))
        if groups is None or len(np.unique(groups)) == len(y):
            self.linear_ = search.fit(X, y)
            return self
        subjects = pd.DataFrame(np.column_stack([X, y])).groupby(groups)
        means = subjects.mean().to_numpy()
        search.fit(means[:, :-1], means[:, -1], sample_weight=subjects.size().to_numpy())
        self.linear_ = Ridge(search.alpha_).fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.linear_.predict(X.astype(np.float64))
