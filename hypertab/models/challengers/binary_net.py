"""A network whose weights are signs with one scale a unit, after XNOR-Net (Rastegari and others, 2016).

Training moves real weights behind the signs. Only the signs are kept, eight to a byte.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hypertab.models.challengers.both_tasks import EncodedOutcome, OutcomeClassifier, OutcomeRegressor
from hypertab.models.challengers.neural import NeuralModel
from hypertab.models.challengers.neural_training import (
    Arrays,
    Rng,
    Weights,
    dense_layers,
    dropout,
    input_dropout,
)

LAYERS = 2


def _signs(values: Tensor) -> Tensor:
    """1 above zero and -1 otherwise."""
    return values.detach().sign().sub_(0.5).sign_()


@dataclass(eq=False, repr=False)
class _BinaryNet(NeuralModel):
    """With `binary_inputs`, a feature is only above or below its training mean, which makes the first layer
    an XNOR count. After the presence transform, that is present or absent.
    """

    hidden_size: int = 128
    binary_inputs: bool = False
    epochs: int = 100
    batch_size: int = 64
    learning_rate: float = 1e-3
    random_state: int | None = None

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        return dense_layers([inputs.shape[1], self.hidden_size, outputs], rng)

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        values = dropout(
            _signs(inputs) if self.binary_inputs else inputs, input_dropout(inputs.shape[1]), rng
        )
        for layer in range(LAYERS):
            weight = weights[f"weight{layer}"]
            if rng is not None:
                # Straight through: the signs go forward, and their gradient goes to the real weights.
                binary = _signs(weight).mul_(weight.detach().abs().mean(dim=0))
                weight = weight + binary.sub_(weight.detach())
            values = torch.addmm(weights[f"bias{layer}"], values.relu() if layer else values, weight)
        return values

    def _learn(self, X: np.ndarray, outcome: EncodedOutcome, rng: Rng) -> None:
        super()._learn(X, outcome, rng)
        for layer in range(LAYERS):
            real = self.weights_.pop(f"weight{layer}")
            self.weights_[f"signs{layer}"] = np.packbits(real > 0, axis=0)
            self.weights_[f"scale{layer}"] = np.abs(real).mean(axis=0)

    def _prediction_weights(self) -> Arrays:
        weights = {}
        for layer, inputs in enumerate((self.n_features_in_, self.hidden_size)):
            positive = np.unpackbits(self.weights_[f"signs{layer}"], axis=0, count=inputs)
            scale = self.weights_[f"scale{layer}"]
            weights[f"weight{layer}"] = np.where(positive, scale, -scale)
            weights[f"bias{layer}"] = self.weights_[f"bias{layer}"]
        return weights


class BinaryNetClassifier(OutcomeClassifier, _BinaryNet):
    pass


class BinaryNetRegressor(OutcomeRegressor, _BinaryNet):
    pass
