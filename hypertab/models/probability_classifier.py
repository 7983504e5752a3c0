"""A base for classifiers that give probabilities."""

import numpy as np
from sklearn.base import ClassifierMixin


class ProbabilityClassifier(ClassifierMixin):
    """Predicts the most probable class, so that predictions and probabilities never disagree."""

    classes_: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]
