"""XGBoost, with text labels, balanced classes and a fitted state that can be saved without pickle."""

from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight

from hypertab.models.probability_classifier import ProbabilityClassifier


class _Boosted(BaseEstimator):
    """The defaults are XGBoost's own."""

    def __init__(
        self,
        n_estimators: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        min_child_weight: float = 1,
        gamma: float = 0,
        subsample: float = 1,
        reg_lambda: float = 1,
        reg_alpha: float = 0,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.subsample = subsample
        self.reg_lambda = reg_lambda
        self.reg_alpha = reg_alpha
        self.random_state = random_state

    def _keep(self, fitted: Any) -> Self:
        self.booster_ = np.frombuffer(fitted.get_booster().save_raw("ubj"), dtype=np.uint8)
        return self

    def _output(self, X: np.ndarray) -> np.ndarray:
        booster = xgboost.Booster(model_file=bytearray(self.booster_))
        return booster.inplace_predict(X).astype(np.float64)


class BoostedClassifier(ProbabilityClassifier, _Boosted):
    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = compute_sample_weight("balanced", codes)
        return self._keep(xgboost.XGBClassifier(**self.get_params()).fit(X, codes, sample_weight=weights))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        output = self._output(X)
        return np.column_stack([1 - output, output]) if output.ndim == 1 else output


class BoostedRegressor(RegressorMixin, _Boosted):
    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        return self._keep(xgboost.XGBRegressor(**self.get_params()).fit(X, y))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output(X)
