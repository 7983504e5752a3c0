"""Support vector machines with a radial kernel.

The kernel is one matrix product that all the inner fits share; libsvm's own is far slower on wide tables.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.svm import SVC, SVR

from hypertab.errors import InputError
from hypertab.models.probability_classifier import ProbabilityClassifier

CALIBRATION_FOLDS = 5


class _KernelMachine(BaseEstimator):
    """`width` multiplies scikit-learn's default kernel width (gamma="scale")."""

    def __init__(self, C: float = 1.0, width: float = 1.0, random_state: int | None = None) -> None:
        self.C = C
        self.width = width
        self.random_state = random_state

    def _fit_kernel(self, X: np.ndarray) -> np.ndarray:
        self.rows_ = X
        self.gamma_ = 1 / (self.width * X.shape[1] * (float(X.var()) or 1.0))
        return self._kernel(X)

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return rbf_kernel(X, self.rows_, gamma=self.gamma_).astype(np.float64)


class KernelClassifier(ProbabilityClassifier, _KernelMachine):
    def fit(self, X: np.ndarray, y: ArrayLike, groups: np.ndarray | None = None) -> Self:
        """`groups` names each row's subject; the calibration keeps a subject's rows together."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        groups = np.arange(len(codes)) if groups is None else groups
        sizes = np.array([len(np.unique(groups[codes == code])) for code in range(len(self.classes_))])
        if sizes.min() < 2:
            raise InputError(
                "The support vector machine needs two training samples of each class. "
                "Use more folds, or leave the smallest class out."
            )
        folds = int(min(CALIBRATION_FOLDS, sizes.min()))
        repeated = len(np.unique(groups)) < len(groups)
        # A temperature keeps the order of the scores; a sigmoid can reverse it when the signal is weak.
        self.machine_ = CalibratedClassifierCV(
            SVC(C=self.C, kernel="precomputed", class_weight="balanced", random_state=self.random_state),
            method="temperature",
            cv=list(StratifiedGroupKFold(folds).split(X, codes, groups)) if repeated else folds,
            ensemble=False,
        ).fit(self._fit_kernel(X), y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.machine_.predict_proba(self._kernel(X))


class KernelRegressor(RegressorMixin, _KernelMachine):
    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        y = np.asarray(y, dtype=float)
        # C and epsilon are in the outcome's units, so their defaults suit only a standardised one.
        self.centre_, self.scale_ = float(y.mean()), float(y.std()) or 1.0
        self.machine_ = SVR(C=self.C, kernel="precomputed")
        self.machine_.fit(self._fit_kernel(X), (y - self.centre_) / self.scale_)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.machine_.predict(self._kernel(X)) * self.scale_ + self.centre_
