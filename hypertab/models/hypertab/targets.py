"""Trained target networks, as plain arrays."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


class Targets(NamedTuple):
    """One family of target networks. Its methods take an encoded table, (rows, samples)."""

    activation: str
    masks: np.ndarray  # (targets, size) encoded rows
    first: np.ndarray  # (targets, hidden, size)
    bias: np.ndarray  # (targets, hidden, 1)
    second: np.ndarray  # (targets, outputs, hidden)
    offset: np.ndarray  # (targets, outputs, 1)

    def outputs(self, encoded: np.ndarray) -> np.ndarray:
        """(targets, outputs, samples)"""
        hidden = _ACTIVATIONS[self.activation](self.first @ encoded[self.masks] + self.bias)
        return self.second @ hidden + self.offset

    def outputs_without(self, encoded: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each target's outputs with one owner's rows at zero, for each owner in its mask.

        Returns the pairs (target, owner) and their (pairs, outputs, samples).
        """
        seen, held = encoded[self.masks], owners[self.masks]
        whole, pairs, outputs = self.first @ seen + self.bias, [], []
        for target, own in enumerate(held):
            distinct = np.unique(own)
            parts = (self.first[target] * (own == distinct[:, None])[:, None]) @ seen[target]
            hidden = _ACTIVATIONS[self.activation](whole[target] - parts)
            outputs.append(self.second[target] @ hidden + self.offset[target])
            pairs.append(np.column_stack([np.full(len(distinct), target), distinct]))
        return np.concatenate(pairs), np.concatenate(outputs)

    def contributions(self, encoded: np.ndarray) -> np.ndarray:
        """Share out among the rows how far the summed output is from that at zero: (rows, samples, outputs).

        Each hidden unit is replaced by the straight line from its value at zero to its value at the
        sample (DeepLIFT's rescale rule), so the shares add up exactly.
        """
        activate = _ACTIVATIONS[self.activation]
        moved = self.first @ encoded[self.masks]
        moved[np.abs(moved) < 1e-9] = 1e-9
        slope = (activate(moved + self.bias) - activate(self.bias)) / moved
        places = self.masks.size
        to_rows = sparse.csc_array(
            (np.ones(places), self.masks.ravel(), np.arange(places + 1)), shape=(len(encoded), places)
        )
        pulls = [
            to_rows @ ((self.first.mT * second[:, None]) @ slope).reshape(places, -1)
            for second in self.second.swapaxes(0, 1)
        ]
        return np.stack(pulls, axis=2) * encoded[..., None]

    def part(self, targets: slice) -> "Targets":
        return Targets(self.activation, *(layer[targets] for layer in self[1:]))

    def rescaled(self, factor: float, shift: np.ndarray) -> "Targets":
        return self._replace(second=self.second * factor, offset=self.offset * factor + shift[:, None])

    def centred(self) -> "Targets":
        """The same probabilities, from logits that add up to zero, so that 0 reads as undecided."""
        return self._replace(
            second=self.second - self.second.mean(axis=1, keepdims=True),
            offset=self.offset - self.offset.mean(axis=1, keepdims=True),
        )
