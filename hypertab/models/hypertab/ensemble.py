"""All families of targets as one model. It needs no torch, so predicting starts quickly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from hypertab.models.hypertab.encoding import Encoding
from hypertab.models.hypertab.rank_targets import RankTargets
from hypertab.models.hypertab.targets import Targets

# Prediction gathers about this many values at a time, which stays in the processor's cache.
_CHUNK_VALUES = 2**18
_RANK_CHUNK = 512


class Ensemble(NamedTuple):
    columns: np.ndarray  # those that the trained families see, which alone are encoded
    encoding: Encoding
    trained: list[Targets]
    ranked: list[RankTargets]

    @property
    def counts(self) -> list[int]:
        return [len(each.masks) for each in self.trained] + [len(each.fall) for each in self.ranked]

    def chunks(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        values = max(len(self.encoding.gain), *(family.masks.size for family in self.trained))
        for rows in gen_batches(len(X), max(8, _CHUNK_VALUES // values)):
            yield rows, self.encoding.apply(X[rows, self.columns])

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """(samples, targets, outputs)"""
        chunks = ([family.outputs(encoded) for family in self.trained] for _, encoded in self.chunks(X))
        parts = [np.concatenate(family, axis=2) for family in zip(*chunks, strict=True)]
        for family in self.ranked:
            parts.append(np.dstack([family.outputs(X[rows]) for rows in gen_batches(len(X), _RANK_CHUNK)]))
        return np.concatenate(parts).transpose(2, 0, 1)

    def outputs_without(self, X: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the trained targets: pairs (target, owner of columns), and (samples, pairs, outputs)."""
        encoded = self.encoding.apply(X[:, self.columns])
        of_rows = owners[self.columns].repeat(self.encoding.pieces)
        pairs, outputs = zip(
            *(family.outputs_without(encoded, of_rows) for family in self.trained), strict=True
        )
        numbered = [
            each + np.array([before, 0])
            for each, before in zip(pairs, np.cumsum([0, *self.counts]), strict=False)
        ]
        return np.concatenate(numbered), np.concatenate(outputs).transpose(2, 0, 1)

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """(samples, columns, outputs)"""
        result = np.zeros((X.shape[1], len(X), self.trained[0].offset.shape[1]))
        for rows, encoded in self.chunks(X):
            for family in self.trained:
                pieces = family.contributions(encoded)
                result[self.columns, rows] += pieces.reshape(len(self.columns), -1, *pieces.shape[1:]).sum(1)
        for ranked in self.ranked:
            for rows in gen_batches(len(X), _RANK_CHUNK):
                result[:, rows] += ranked.contributions(X[rows])
        result /= sum(self.counts)
        return result.swapaxes(0, 1)

    def rescaled(self, factor: float | np.ndarray, shift: np.ndarray) -> "Ensemble":
        """Multiply the targets' outputs by a factor, or by one for each family, and add a shift."""
        factors = iter(np.broadcast_to(factor, len(self.counts)))
        return self._replace(
            trained=[family.rescaled(next(factors), shift) for family in self.trained],
            ranked=[family.rescaled(next(factors), shift) for family in self.ranked],
        )
