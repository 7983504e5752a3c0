"""XGBoost, with text labels, balanced classes, calibration, and a state that is saved without pickle."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.class_weight import compute_sample_weight

from hypertab.models.openmp import explaining_missing_openmp
from hypertab.models.probability_classifier import ProbabilityClassifier
from hypertab.models.temperature import fit_temperature

with explaining_missing_openmp():
    import xgboost

_CALIBRATION_FOLDS = 3
# So many held-out samples settle the one factor, and each further fold is half a fit.
_ENOUGH_A_CLASS = 150
# On very few samples the inner fits hardly split, and would ask for the whole fit to be blown up.
_MOST_FACTOR = 2.0
# XGBoost skips the zeros of a sparse matrix, and learns at each split which way they go. That is as accurate,
# and on a large table of rare taxa twice as quick; on a small one it is slower.
_LARGE_CELLS, _MOST_FILLED = 1_000_000, 0.1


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

    def _choose_layout(self, X: np.ndarray) -> None:
        self.sparse_ = bool(
            X.size >= _LARGE_CELLS and np.count_nonzero(X) <= _MOST_FILLED * X.size and X.min() >= 0
        )

    def _laid_out(self, X: np.ndarray) -> np.ndarray | csr_matrix:
        return csr_matrix(X) if self.sparse_ else X

    def _keep(self, fitted: Any) -> Self:
        self.booster_ = np.frombuffer(fitted.get_booster().save_raw("ubj"), dtype=np.uint8)
        return self

    def _output(self, X: np.ndarray) -> np.ndarray:
        booster = xgboost.Booster(model_file=bytearray(self.booster_))
        return booster.inplace_predict(self._laid_out(X)).astype(np.float64)


def _uncalibrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 gave XGBoost's own probabilities."""
    return fields | {"factor_": 1.0, "shift_": np.zeros(len(fields["classes_"])), "doubt_": 0.0}


def _dense(fields: dict[str, Any]) -> dict[str, Any]:
    """Earlier versions never skipped zeros."""
    return fields | {"sparse_": False}


class BoostedClassifier(ProbabilityClassifier, _Boosted):
    """Calibrated on held-out samples, in ways that keep the order of the samples for every class.

    Two classes get a temperature. With more that would change the order, so their probabilities are instead
    blended with equal ones, by the share `doubt_`.
    """

    stored_upgrades = (_uncalibrated, _dense)

    def fit(self, X: np.ndarray, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        """`groups` names each row's subject; the calibration keeps a subject's rows together."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.factor_, self.shift_, self.doubt_ = 1.0, np.zeros(len(self.classes_)), 0.0
        self._choose_layout(X := np.asarray(X))
        subjects = np.arange(len(codes)) if groups is None else np.asarray(groups)
        held_out = self._held_out(X, codes, subjects)
        tested = ~np.isnan(held_out[:, 0])
        held_out, truth = held_out[tested], codes[tested]
        if tested.any() and len(self.classes_) == 2:
            self.factor_, self.shift_ = fit_temperature(_logs(held_out), truth, _MOST_FACTOR)
        elif tested.any():
            doubts = np.linspace(0.01, 0.99, 99)[:, None]
            blends = (1 - doubts) * held_out[np.arange(len(truth)), truth] + doubts / len(self.classes_)
            self.doubt_ = doubts[(np.log(blends) @ compute_sample_weight("balanced", truth)).argmax()].item()
        return self._keep(self._boost(X, codes))

    def _boost(self, X: np.ndarray, codes: np.ndarray) -> xgboost.XGBClassifier:
        weights = compute_sample_weight("balanced", codes)
        return xgboost.XGBClassifier(**self.get_params()).fit(self._laid_out(X), codes, sample_weight=weights)

    def _held_out(self, X: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Probabilities from fits without each sample's subject; all NaN if a class is too small for that."""
        classes = len(self.classes_)
        folds = min(_CALIBRATION_FOLDS, *(len(np.unique(groups[codes == code])) for code in range(classes)))
        held_out = np.full((len(codes), classes), np.nan)
        for train, test in StratifiedGroupKFold(folds).split(X, codes, groups) if folds > 1 else ():
            if len(np.unique(codes[train])) < classes or not len(test):
                return held_out * np.nan
            held_out[test] = self._boost(X[train], codes[train]).predict_proba(self._laid_out(X[test]))
            if np.bincount(codes[~np.isnan(held_out[:, 0])], minlength=classes).min() >= _ENOUGH_A_CLASS:
                break
        return held_out

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        output = self._output(X)
        if output.ndim == 2:
            return (1 - self.doubt_) * output + self.doubt_ / len(self.classes_)
        return softmax(self.factor_ * _logs(np.column_stack([1 - output, output])) + self.shift_, axis=1)


def _logs(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(1e-15))


class BoostedRegressor(RegressorMixin, _Boosted):
    stored_upgrades = (_dense,)

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        self._choose_layout(X := np.asarray(X))
        return self._keep(xgboost.XGBRegressor(**self.get_params()).fit(self._laid_out(X), y))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output(X)
