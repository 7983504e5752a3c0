"""The estimator that the neural challengers share: scale, train, and predict in chunks."""

from functools import partial

import numpy as np
import torch
from sklearn.feature_selection import r_regression
from sklearn.utils import gen_batches
from torch import Tensor

from hypertab.models.challengers.both_tasks import EncodedOutcome, OutcomeModel
from hypertab.models.challengers.neural_training import Arrays, Rng, Weights, prediction_loss, train

PREDICTION_ROWS = 256
# Standardised values are clipped, so that one wild measurement cannot swamp a network.
LARGEST_INPUT = 10.0


def screen(X: np.ndarray, outcome: EncodedOutcome, count: int) -> np.ndarray:
    """The `count` columns most correlated with the outcome. Classes take turns to pick theirs."""
    if X.shape[1] <= count:
        return np.arange(X.shape[1])
    strength = np.abs([r_regression(X, column) for column in outcome.values.T])
    best_rank = (-strength).argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    return np.sort(best_rank.argsort(kind="stable")[:count])


class NeuralModel(OutcomeModel):
    """A model gives `_initial_weights` and `_forward`. What it learns is held as NumPy arrays."""

    epochs: int
    batch_size: int
    learning_rate: float

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        raise NotImplementedError

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        """(rows, outputs). There is a generator only while training."""
        raise NotImplementedError

    def _loss(self, weights: Weights, inputs: Tensor, targets: Tensor, rng: Rng) -> Tensor:
        return prediction_loss(self._forward(weights, inputs, rng), targets)

    def _fit_inputs(self, X: np.ndarray, outcome: EncodedOutcome) -> None:
        self.centre_, spread = X.mean(axis=0), X.std(axis=0)
        # Adding the median keeps rare taxa, which barely vary, from being blown up to the size of the rest.
        scale = spread + np.median(spread)
        scale[scale == 0] = 1
        self.scale_ = scale * (np.sqrt(np.mean((spread / scale) ** 2)) or 1)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        scaled = X - self.centre_
        scaled /= self.scale_
        return scaled.clip(-LARGEST_INPUT, LARGEST_INPUT, out=scaled)

    def _learn(self, X: np.ndarray, outcome: EncodedOutcome, rng: Rng) -> None:
        self._fit_inputs(X, outcome)
        inputs = self._inputs(X)
        self.weights_ = train(
            self._initial_weights(inputs, outcome.values.shape[1], rng),
            partial(self._loss, rng=rng),
            inputs,
            outcome,
            rng,
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            **self._training_options(),
        )

    def _training_options(self) -> dict:
        """Further keywords for `train`."""
        return {}

    def _prediction_weights(self) -> Arrays:
        return self.weights_

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        weights = {name: torch.tensor(array) for name, array in self._prediction_weights().items()}
        parts = [
            self._forward(weights, torch.from_numpy(self._inputs(X[rows])), None)
            for rows in gen_batches(len(X), PREDICTION_ROWS)
        ]
        return torch.cat(parts).numpy()
