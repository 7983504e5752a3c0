"""The paper's DN: a fully connected network with dropout before each of its four layers."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from hypertab.models.challengers.both_tasks import OutcomeClassifier, OutcomeRegressor
from hypertab.models.challengers.neural import NeuralModel
from hypertab.models.challengers.neural_training import (
    Arrays,
    Rng,
    Weights,
    dense_layers,
    input_dropout,
    perceptron,
)

HIDDEN_SIZES = (128, 64, 64)


@dataclass(eq=False, repr=False)
class _DropoutNet(NeuralModel):
    """`dropout_1` hides features. Left at None, it is 0.1 on a narrow table and up to 0.7 on a wide one."""

    dropout_1: float | None = None
    dropout_2: float = 0.3
    dropout_3: float = 0.1
    dropout_4: float = 0.1
    epochs: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-3
    random_state: int | None = None

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        return dense_layers([inputs.shape[1], *HIDDEN_SIZES, outputs], rng)

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        first = input_dropout(inputs.shape[1]) if self.dropout_1 is None else self.dropout_1
        return perceptron(weights, inputs, (first, self.dropout_2, self.dropout_3, self.dropout_4), rng)


class DropoutNetClassifier(OutcomeClassifier, _DropoutNet):
    pass


class DropoutNetRegressor(OutcomeRegressor, _DropoutNet):
    pass
