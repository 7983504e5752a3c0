"""The training loop and the layers that the neural challengers share.

A network is a function of a dict of weights. All chance comes from a NumPy generator that is passed in,
so torch's global one is neither read nor moved.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from sklearn.utils import gen_even_slices
from torch import Tensor
from torch.nn import functional

from hypertab.models.challengers.both_tasks import EncodedOutcome

Arrays = dict[str, np.ndarray]
Weights = dict[str, Tensor]
Rng = np.random.Generator

# An epoch of a large table is a random part of it, which bounds the time of a fit.
MAX_BATCHES_AN_EPOCH = 16


def train(
    initial: Arrays,
    batch_loss: Callable[[Weights, Tensor, Tensor], Tensor],
    inputs: np.ndarray,
    outcome: EncodedOutcome,
    rng: Rng,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float = 0.0,
    average_weights: bool = False,
) -> Arrays:
    """Minimise `batch_loss(weights, inputs, targets)` with AdamW.

    A class's target is its one-hot row times its weight. The rate falls to zero over the second half of
    training; with `average_weights` it stays, and the result is the mean of that half's weights.
    """
    weights = {name: torch.tensor(a, dtype=torch.float32, requires_grad=True) for name, a in initial.items()}
    result = {name: weight.detach().clone() for name, weight in weights.items()}
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=weight_decay, fused=True)
    targets = outcome.values * outcome.weights[:, None]
    halfway = epochs // 2
    for epoch in range(epochs):
        cooling = 1.0 if average_weights else min(1.0, 2 * (1 - epoch / epochs))
        optimiser.param_groups[0]["lr"] = learning_rate * cooling
        for rows in _batches(len(inputs), batch_size, rng):
            optimiser.zero_grad()
            batch_loss(weights, torch.from_numpy(inputs[rows]), torch.from_numpy(targets[rows])).backward()
            optimiser.step()
        if average_weights and epoch >= halfway:
            for name, weight in weights.items():
                result[name].lerp_(weight.detach(), 1 / (epoch - halfway + 1))
    return {
        name: weight.detach().numpy() for name, weight in (result if average_weights else weights).items()
    }


def _batches(samples: int, size: int, rng: Rng) -> Iterator[np.ndarray]:
    rows = rng.permutation(samples)[: size * MAX_BATCHES_AN_EPOCH]
    return (rows[part] for part in gen_even_slices(len(rows), -(-len(rows) // size)))


def prediction_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    if outputs.shape[1] == 1:
        return functional.mse_loss(outputs, targets)
    return functional.cross_entropy(outputs, targets)


def dropout(values: Tensor, rate: float, rng: Rng | None) -> Tensor:
    """Zero a share of the values while training, which is when there is a generator."""
    if rng is None or not rate:
        return values
    kept = rng.random(tuple(values.shape), dtype=np.float32) >= rate
    return values * torch.from_numpy(kept * np.float32(1 / (1 - rate)))


def dense_layers(sizes: Sequence[int], rng: Rng) -> Arrays:
    """Initial "weight0", "bias0", "weight1" and so on, for layers of these widths."""
    layers = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        layers[f"weight{layer}"] = rng.uniform(-1, 1, (inputs, outputs)) / np.sqrt(inputs)
        layers[f"bias{layer}"] = np.zeros(outputs)
    return layers


def perceptron(weights: Weights, values: Tensor, dropouts: Sequence[float], rng: Rng | None) -> Tensor:
    """Run `dense_layers` with ReLU between them, and one dropout rate before each."""
    for layer, rate in enumerate(dropouts):
        values = dropout(values.relu() if layer else values, rate, rng)
        values = torch.addmm(weights[f"bias{layer}"], values, weights[f"weight{layer}"])
    return values


def input_dropout(features: int) -> float:
    """The share of features to hide: hundreds of taxa stand in for one another, ten columns do not."""
    return min(0.7, max(0.1, features / 500))
