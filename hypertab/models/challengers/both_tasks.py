"""One form for classes and numbers, so that a model is written once and serves both tasks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hypertab.models.held_out import deal_folds
from hypertab.models.probability_classifier import ProbabilityClassifier

INNER_FOLDS = 5


@dataclass(frozen=True)
class EncodedOutcome:
    """The outcome of the training rows.

    `values` is (samples, classes) of 0 and 1, or (samples, 1) of a standardised number.
    `subjects` numbers the samples' subjects from 0.
    """

    values: np.ndarray
    subjects: np.ndarray
    is_class: bool

    def __getitem__(self, rows: np.ndarray) -> "EncodedOutcome":
        return EncodedOutcome(self.values[rows], self.subjects[rows], self.is_class)

    @property
    def weights(self) -> np.ndarray:
        """A weight for each sample, with a mean of 1, that makes the classes equally common."""
        if not self.is_class:
            return np.ones(len(self.values), dtype=np.float32)
        inverse = 1 / (self.values @ self.values.sum(axis=0))
        return inverse / inverse.mean()

    def errors(self, outputs: np.ndarray) -> np.ndarray:
        """Each sample's log loss, given logits, or its squared error."""
        if self.is_class:
            return -(self.values * log_softmax(outputs, axis=1)).sum(axis=1)
        return ((outputs - self.values) ** 2).sum(axis=1)

    def inner_splits(self, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
        """Up to five (training rows, validation rows), each subject on one side.

        Subjects are dealt out in order of their outcome, which stratifies classes and numbers alike.
        A split that would leave nothing to learn, or a class unlearned, is dropped, so a tiny table
        may have none; scikit-learn's splitters refuse such tables.
        """
        level = self.values.argmax(axis=1) if self.is_class else self.values[:, 0]
        fold_of_row = deal_folds(level, self.subjects, INNER_FOLDS, rng)
        return [
            (np.flatnonzero(~held), np.flatnonzero(held))
            for held in (fold_of_row == fold for fold in np.unique(fold_of_row))
            if not held.all() and np.ptp(self.values[~held], axis=0).all()
        ]


class OutcomeModel(BaseEstimator):
    """A model implements `_learn` and `_outputs`; the two classes below make it an estimator."""

    random_state: int | None

    def _learn(self, X: np.ndarray, outcome: EncodedOutcome, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes) of logits, or (samples, 1) of the standardised number."""
        raise NotImplementedError

    def _encode(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's subject, for the models that split their training rows."""
        tags = get_tags(self)
        table, truth = validate_data(
            self, X, y, dtype=np.float32, ensure_all_finite=not tags.input_tags.allow_nan
        )
        subjects = np.arange(len(table)) if groups is None else np.unique(groups, return_inverse=True)[1]
        values = self._encode(truth).astype(np.float32)
        outcome = EncodedOutcome(values, subjects, is_class=tags.estimator_type == "classifier")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self._learn(table, outcome, rng)
        return self

    def _checked_outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        finite = not get_tags(self).input_tags.allow_nan
        table = validate_data(self, X, reset=False, dtype=np.float32, ensure_all_finite=finite)
        return self._outputs(table).astype(np.float64)


class OutcomeClassifier(ProbabilityClassifier, OutcomeModel):
    def _encode(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return np.eye(len(self.classes_))[codes]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(self._checked_outputs(X), axis=1)


class OutcomeRegressor(RegressorMixin, OutcomeModel):
    def _encode(self, y: np.ndarray) -> np.ndarray:
        y = y.astype(np.float64)
        self.outcome_mean_, self.outcome_spread_ = float(y.mean()), float(y.std())
        return ((y - self.outcome_mean_) / (self.outcome_spread_ or 1.0))[:, None]

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._checked_outputs(X)[:, 0] * self.outcome_spread_ + self.outcome_mean_
