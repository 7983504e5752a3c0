"""The hypernetworks, which turn masks into the weights of target networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor


class Weights(NamedTuple):
    """Target networks with one hidden layer. The first axis runs over targets, family after family."""

    first: list[Tensor]  # for each family, (targets, hidden, mask size)
    bias: Tensor  # (targets, hidden, 1)
    second: Tensor  # (targets, outputs, hidden)
    offset: Tensor  # (targets, outputs, 1)


@dataclass
class Parameter:
    value: Tensor
    rate_factor: float = 1.0  # its multiple of the learning rate


class Hypernetwork(Protocol):
    parameters: list[Parameter]

    def generate(self, picks: Sequence[Tensor]) -> Weights:
        """The weights for the masks that `picks` numbers within each family."""


class AlignedHypernetwork:
    """Keeps a row of first-layer weights for each feature, so that a taxon means the same in every mask.

    A mask picks its features' rows. Their sum is the mask's code, from which a dense layer generates the
    target's scales, biases and output layer. Families and teams each have their own rows: a taxon needs a
    different weight beside a few chosen others than beside many random ones.
    """

    def __init__(
        self,
        keys: Sequence[np.ndarray],
        emphases: Sequence[np.ndarray],
        hidden: int,
        outputs: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        """Each family has (masks, size) `keys`, equal where a row is shared, and `emphases` to scale it."""
        self.slots, self.rows = [], []
        for key in keys:
            used = np.bincount(key.ravel()) > 0
            self.slots.append(torch.as_tensor(used.cumsum()[key] - 1, device=device))
            self.rows.append(_trainable(rng.normal(0, 0.02, (used.sum(), hidden)), device))
        self.gains = [
            torch.as_tensor(each[..., None] / np.sqrt(np.vecdot(each, each).mean()), device=device).float()
            for each in emphases
        ]
        self.parts = [hidden, hidden, outputs * hidden, outputs]
        second = rng.normal(0, 0.5, (outputs, hidden))
        if outputs > 1:
            second -= second.mean(axis=0)
        start = [np.ones(hidden), rng.normal(0, 0.5, hidden), second.ravel(), np.zeros(outputs)]
        self.shift = _trainable(np.concatenate(start), device)
        self.matrix = _trainable(rng.normal(0, 0.02, (hidden, sum(self.parts))), device)
        self.parameters = [
            *(Parameter(rows, 2.0) for rows in self.rows),
            Parameter(self.shift, 0.5),
            Parameter(self.matrix, 1 / hidden),
        ]

    def generate(self, picks: Sequence[Tensor]) -> Weights:
        picked = [
            gather(rows, slots.index_select(0, pick)) * gains.index_select(0, pick)
            for rows, slots, gains, pick in zip(self.rows, self.slots, self.gains, picks, strict=True)
        ]
        code = torch.cat([rows.sum(1) for rows in picked]).tanh()
        scale, bias, second, offset = self.shift.addmm(code, self.matrix)[..., None].split(self.parts, 1)
        scales = scale.split([len(pick) for pick in picks])
        first = [rows.mT * each for rows, each in zip(picked, scales, strict=True)]
        return Weights(first, bias, second.view(len(code), self.parts[-1], -1), offset)


class PaperHypernetwork:
    """As published: the binary mask passes layers of 128, 64 and 64 units, and gives every target weight."""

    def __init__(
        self, masks: np.ndarray, hidden: int, outputs: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        # Columns that no mask holds would only ever multiply by zero.
        used, local = np.unique(masks, return_inverse=True)
        self.binary = torch.zeros(len(masks), len(used), dtype=torch.float32, device=device)
        self.binary.scatter_(1, torch.as_tensor(local.reshape(masks.shape), device=device), 1.0)
        self.parts = [hidden * masks.shape[1], hidden, outputs * hidden, outputs]
        self.layers = [
            [
                _trainable(rng.uniform(-1, 1, shape) / inputs**0.5, device)
                for shape in [(inputs, units), units]
            ]
            for inputs, units in pairwise([len(used), 128, 64, 64, sum(self.parts)])
        ]
        self.parameters = [Parameter(value) for layer in self.layers for value in layer]

    def generate(self, picks: Sequence[Tensor]) -> Weights:
        code = self.binary[picks[0]]
        for matrix, shift in self.layers:
            code = shift.addmm(code.relu(), matrix)
        first, bias, second, offset = code[..., None].split(self.parts, 1)
        _, hidden, _, outputs = self.parts
        return Weights([first.view(len(code), hidden, -1)], bias, second.view(-1, outputs, hidden), offset)


def gather(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, by a route that is several times faster on a CPU."""
    return table.index_select(0, index.view(-1)).view(*index.shape, -1)


def _trainable(values: np.ndarray, device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device, requires_grad=True)
