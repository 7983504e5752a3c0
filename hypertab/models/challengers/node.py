"""Neural Oblivious Decision Ensembles (Popov, Morozov and Babenko, 2019).

Each level of a tree asks one soft question of a sparse, learned mix of features. A layer of trees reads the
features and the outputs of all earlier layers, and the prediction is the mean of every tree.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hypertab.models.challengers.both_tasks import EncodedOutcome, OutcomeClassifier, OutcomeRegressor
from hypertab.models.challengers.neural import NeuralModel, screen
from hypertab.models.challengers.neural_training import Arrays, Rng, Weights, dropout, input_dropout

# Every question holds a weight for every feature, so wider tables are screened down to this.
MAX_FEATURES = 1000
NEWTON_STEPS = 6
INITIALISATION_ROWS = 256
# A mean of many trees moves slowly; this lets a short training reach confident logits.
OUTPUT_GAIN = 4.0


class Entmax(torch.autograd.Function):
    """1.5-entmax along the last axis: like softmax, but small scores get a weight of exactly zero."""

    @staticmethod
    def forward(context: Any, scores: Tensor) -> Tensor:
        # The weights are relu(scores / 2 - t)^2. Newton's method finds t from below, far faster than a sort.
        roots = (scores - (scores.amax(dim=-1, keepdim=True) - 2)).mul_(0.5).relu_()
        for _ in range(NEWTON_STEPS):
            norm = torch.linalg.vector_norm(roots, dim=-1, keepdim=True)
            roots.sub_((norm - 1) * norm / roots.sum(dim=-1, keepdim=True)).relu_()
        roots /= torch.linalg.vector_norm(roots, dim=-1, keepdim=True)
        context.save_for_backward(roots)
        return roots.square()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (roots,) = context.saved_tensors
        scaled = gradient * roots
        shift = scaled.sum(dim=-1, keepdim=True) / roots.sum(dim=-1, keepdim=True)
        return scaled.addcmul_(roots, shift, value=-1)


def entmoid(scores: Tensor) -> Tensor:
    """The first weight of 1.5-entmax over (score, 0): a sigmoid that reaches 0 and 1 at -2 and 2."""
    clipped = scores.clamp(-2, 2)
    return 0.5 + clipped * (8 - clipped.square()).sqrt() / 8


def _mixes(weights: Weights, layer: int, features: Tensor) -> Tensor:
    """(depth, trees, rows) from (features, rows)."""
    return Entmax.apply(weights[f"choice{layer}"]) @ features


def _trees(weights: Weights, layer: int, features: Tensor) -> Tensor:
    """Each tree's answer, (trees, outputs, rows), from (features, rows)."""
    distances = _mixes(weights, layer, features) - weights[f"threshold{layer}"]
    gates = entmoid(distances * weights[f"log_sharpness{layer}"].exp())
    reach = torch.ones(gates.shape[1], 1, gates.shape[2])
    for gate in gates.unsqueeze(2):
        right = reach * gate
        reach = torch.cat([reach - right, right], dim=1)
    return weights[f"leaves{layer}"] @ reach


@dataclass(eq=False, repr=False)
class _Node(NeuralModel):
    """`n_trees` is the number in each layer."""

    n_trees: int = 32
    n_layers: int = 1
    depth: int = 4
    epochs: int = 60
    batch_size: int = 64
    learning_rate: float = 3e-2
    random_state: int | None = None

    def _fit_inputs(self, X: np.ndarray, outcome: EncodedOutcome) -> None:
        self.columns_ = screen(X, outcome, MAX_FEATURES)
        super()._fit_inputs(X[:, self.columns_], outcome)

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return super()._inputs(X.take(self.columns_, axis=1))

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        """Thresholds start at the values of random rows, and gates wide enough to stay soft for all."""
        features = torch.from_numpy(inputs[rng.permutation(len(inputs))[:INITIALISATION_ROWS]]).T
        questions = (self.depth, self.n_trees)
        weights: Weights = {}
        for layer in range(self.n_layers):
            choice = rng.random((*questions, len(features)), dtype=np.float32)
            weights[f"choice{layer}"] = torch.from_numpy(choice)
            mixes = _mixes(weights, layer, features)
            thresholds = mixes.gather(2, torch.from_numpy(rng.integers(mixes.shape[2], size=(*questions, 1))))
            widest = (mixes - thresholds).abs().amax(dim=2, keepdim=True)
            leaves = 0.1 * rng.standard_normal((self.n_trees, outputs, 2**self.depth), dtype=np.float32)
            weights[f"threshold{layer}"] = thresholds
            weights[f"log_sharpness{layer}"] = -widest.clamp(min=1e-3).log()
            weights[f"leaves{layer}"] = torch.from_numpy(leaves)
            features = torch.cat([features, _trees(weights, layer, features).flatten(0, 1)])
        return {name: weight.numpy() for name, weight in weights.items()}

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        features = dropout(inputs, input_dropout(inputs.shape[1]), rng).T
        answers = [_trees(weights, 0, features)]
        for layer in range(1, self.n_layers):
            features = torch.cat([features, answers[-1].flatten(0, 1)])
            answers.append(_trees(weights, layer, features))
        return OUTPUT_GAIN * torch.cat(answers).mean(dim=0).T


class NodeClassifier(OutcomeClassifier, _Node):
    pass


class NodeRegressor(OutcomeRegressor, _Node):
    pass
