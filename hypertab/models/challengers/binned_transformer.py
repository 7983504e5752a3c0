"""A one-layer transformer encoder that reads each screened column as a token for the bin of its value.

While it learns to predict, some tokens are masked and it must also restore them.
"""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from torch import Tensor
from torch.nn import functional

from hypertab.models.challengers.both_tasks import EncodedOutcome, OutcomeClassifier, OutcomeRegressor
from hypertab.models.challengers.neural import NeuralModel, screen
from hypertab.models.challengers.neural_training import Arrays, Rng, Weights, prediction_loss

SIGMAS = 3.0
# Tokens, in order: masked, missing, minus infinity, low outlier, the bins, high outlier, plus infinity.
MASKED, MISSING, MINUS_INFINITY, LOW_OUTLIER = range(4)
WIDTH = 16
HEADS = 2
RESTORATION_WEIGHT = 0.3


def tokenise(standardised: np.ndarray, bins: int) -> np.ndarray:
    edges = np.linspace(-SIGMAS, SIGMAS, bins + 1)
    tokens = LOW_OUTLIER + np.digitize(standardised, edges)
    tokens[np.isneginf(standardised)] = MINUS_INFINITY
    tokens[np.isposinf(standardised)] += 1
    tokens[np.isnan(standardised)] = MISSING
    return tokens


def _encode(weights: Weights, tokens: Tensor) -> Tensor:
    """(rows, columns, WIDTH) from (rows, columns). Attention stays within a row."""
    state = functional.embedding(tokens, weights["token"]) + weights["column"]
    projected = functional.layer_norm(state, (WIDTH,)) @ weights["attention"]
    queries, keys, values = projected.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
    attended = functional.scaled_dot_product_attention(queries, keys, values)
    state = state + attended.transpose(1, 2).flatten(2) @ weights["merge"]
    return state + (functional.layer_norm(state, (WIDTH,)) @ weights["widen"]).relu() @ weights["narrow"]


def _read_out(weights: Weights, state: Tensor) -> Tensor:
    # Each column has its own output weights: a pooled token needs far more samples to tell them apart.
    flat = state.flatten(1)
    return flat @ weights["head"] / flat.shape[1] ** 0.5 + weights["bias"]


@dataclass(eq=False, repr=False)
class _BinnedTransformer(NeuralModel):
    """It reads the `max_features` columns that are most correlated with the outcome in the training rows."""

    max_features: int = 48
    bins: int = 12
    masked_share: float = 0.25
    epochs: int = 40
    batch_size: int = 32
    learning_rate: float = 5e-3
    random_state: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_inputs(self, X: np.ndarray, outcome: EncodedOutcome) -> None:
        finite = np.isfinite(X)
        known = np.where(finite, X, np.nan)
        known[:, ~finite.any(axis=0)] = 0
        scaler = StandardScaler(copy=False).fit(known)
        self.columns_ = screen(np.nan_to_num(scaler.transform(known), copy=False), outcome, self.max_features)
        self.centre_, self.scale_ = scaler.mean_[self.columns_], scaler.scale_[self.columns_]

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return tokenise((X.take(self.columns_, axis=1) - self.centre_) / self.scale_, self.bins)

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        columns = inputs.shape[1]
        # Tokens start in order along one line, so that one never seen in training still means something.
        middles = (np.arange(-1, self.bins + 1) + 0.5) * 2 * SIGMAS / self.bins - SIGMAS
        levels = np.concatenate([[0, 0], np.pad(middles, 1, mode="edge")])
        shapes = {
            "attention": (WIDTH, 3 * WIDTH),
            "merge": (WIDTH, WIDTH),
            "widen": (WIDTH, 2 * WIDTH),
            "narrow": (2 * WIDTH, WIDTH),
            "restore": (WIDTH, len(levels)),
        }
        return {
            **{name: rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) for name, shape in shapes.items()},
            "token": np.outer(levels, rng.choice([-1.0, 1.0], WIDTH)),
            "column": rng.normal(0, 0.5, (columns, WIDTH)),
            "head": np.zeros((columns * WIDTH, outputs)),
            "bias": np.zeros(outputs),
        }

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        return _read_out(weights, _encode(weights, inputs))

    def _loss(self, weights: Weights, inputs: Tensor, targets: Tensor, rng: Rng) -> Tensor:
        masked = torch.from_numpy(rng.random(tuple(inputs.shape)) < self.masked_share) & (inputs != MISSING)
        state = _encode(weights, inputs.masked_fill(masked, MASKED))
        guesses = state[masked] @ weights["restore"]
        restoration = functional.cross_entropy(guesses, inputs[masked], reduction="sum") / max(
            len(guesses), 1
        )
        return prediction_loss(_read_out(weights, state), targets) + RESTORATION_WEIGHT * restoration


class BinnedTransformerClassifier(OutcomeClassifier, _BinnedTransformer):
    pass


class BinnedTransformerRegressor(OutcomeRegressor, _BinnedTransformer):
    pass
