"""The lasso, with its penalty chosen by cross-validation within the training rows.

Expects standardised features. Several classes are fitted each against the rest.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LogisticRegression

from hypertab.models.challengers.both_tasks import (
    EncodedOutcome,
    OutcomeClassifier,
    OutcomeModel,
    OutcomeRegressor,
)

# Shares of the smallest penalty that sets every weight to zero, tried from the strongest down.
PENALTY_SHARES = np.geomspace(0.7, 0.001, 14)
SHARE_WITHOUT_SPLITS = 0.2
# Weak penalties are the slow ones, so the search ends after this many in a row fail to improve.
PATIENCE = 2
# On nearly collinear columns liblinear's last steps take most of its time; only the final fit gets them.
SEARCH_STEPS, FINAL_STEPS = 20, 100

Line = tuple[np.ndarray, np.ndarray]


def _fit_line(X: np.ndarray, outcome: EncodedOutcome, penalty: float, seed: int, logistic_steps: int) -> Line:
    """The (features, outputs) coefficients and (outputs,) intercepts."""
    with warnings.catch_warnings():
        # A penalty too weak to converge is judged, like any other, by its validation error.
        warnings.simplefilter("ignore", ConvergenceWarning)
        if outcome.is_class:
            columns = outcome.values.T[1:] if outcome.values.shape[1] == 2 else outcome.values.T
            fits = [
                # liblinear penalises the intercept; scaling it up makes that negligible.
                LogisticRegression(
                    C=1 / (penalty * len(X)),
                    l1_ratio=1,
                    solver="liblinear",
                    intercept_scaling=10,
                    tol=1e-3,
                    max_iter=logistic_steps,
                    random_state=seed,
                ).fit(X, column, sample_weight=outcome.weights)
                for column in columns
            ]
        else:
            fits = [Lasso(alpha=penalty, tol=1e-3).fit(X, outcome.values[:, 0])]
    return np.vstack([fit.coef_ for fit in fits]).T, np.hstack([fit.intercept_ for fit in fits])


def _apply(line: Line, X: np.ndarray, is_class: bool) -> np.ndarray:
    coefficients, intercepts = line
    used = coefficients.any(axis=1)
    scores = X[:, used].astype(np.float64) @ coefficients[used] + intercepts
    if not is_class:
        return scores
    return log_expit(np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores)


def _choose_penalty(X: np.ndarray, outcome: EncodedOutcome, rng: np.random.Generator, seed: int) -> float:
    weights = outcome.weights
    residuals = outcome.values - np.average(outcome.values, axis=0, weights=weights)
    strongest = float(np.abs((residuals.T * weights) @ X).max()) / len(X) or 1.0
    splits = outcome.inner_splits(rng)
    if not splits:
        return strongest * SHARE_WITHOUT_SPLITS
    losses: list[float] = []
    for share in PENALTY_SHARES:
        loss = 0.0
        for train, held in splits:
            line = _fit_line(X[train], outcome[train], strongest * share, seed, SEARCH_STEPS)
            loss += weights[held] @ outcome[held].errors(_apply(line, X[held], outcome.is_class))
        losses.append(loss)
        if len(losses) - np.argmin(losses) > PATIENCE:
            break
    return strongest * float(PENALTY_SHARES[np.argmin(losses)])


@dataclass(eq=False, repr=False)
class _Lasso(OutcomeModel):
    """`penalty_scale` multiplies the chosen penalty."""

    penalty_scale: float = 1.0
    random_state: int | None = None

    def _learn(self, X: np.ndarray, outcome: EncodedOutcome, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**31))
        self.penalty_ = self.penalty_scale * _choose_penalty(X, outcome, rng, seed)
        self.coefficients_, self.intercepts_ = _fit_line(X, outcome, self.penalty_, seed, FINAL_STEPS)

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return _apply((self.coefficients_, self.intercepts_), X, isinstance(self, OutcomeClassifier))


class LassoClassifier(OutcomeClassifier, _Lasso):
    pass


class LassoRegressor(OutcomeRegressor, _Lasso):
    pass
