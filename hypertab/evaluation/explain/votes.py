"""A record of HyperTab's inside on held-out samples: each target network's vote, taxa and pushes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from hypertab.preprocessing.pipeline import column_sources

PUSHES_KEPT = 15
_BATCH = 100
_SAMPLES_PROBED = 40


def has_ensemble(model: Any) -> bool:
    return isinstance(model, Pipeline) and hasattr(model["model"], "mask_features_")


def record_ensemble(
    model: Pipeline, table: pd.DataFrame, rows: np.ndarray, predicted: np.ndarray, y: np.ndarray
) -> "Ensemble":
    estimator, inputs = model["model"], np.asarray(model["prepare"].transform(table))
    source_of, sources = pd.factorize(np.array(column_sources(model["prepare"]), dtype=object))
    masks = estimator.mask_features_
    targets = np.repeat(np.arange(len(masks)), [len(mask) for mask in masks])
    used, seen = np.unique(source_of[np.concatenate(masks)], return_inverse=True)
    to_source = csr_array((np.ones(len(source_of)), (np.arange(len(source_of)), source_of)))[:, used]

    continuous = predicted.ndim == 1
    pushes = []
    for batch in gen_batches(len(inputs), _BATCH):
        contributions = estimator.feature_contributions(inputs[batch])
        toward = pushed_class(predicted[batch])[:, None, None]
        pushes.append(np.take_along_axis(against_rest(contributions), toward, axis=2)[..., 0] @ to_source)
    push = np.vstack(pushes)
    strongest = np.argsort(-np.abs(push), axis=1)[:, :PUSHES_KEPT]
    votes = estimator.target_outputs(inputs)[..., None] if continuous else estimator.target_logits(inputs)
    probed = np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLES_PROBED)).astype(int)
    hidden, without = estimator.target_outputs_without(inputs[probed], used.searchsorted(source_of))
    return Ensemble(
        rows,
        predicted,
        sources=sources[used].tolist(),
        votes=against_rest(votes).astype(np.float32),
        holds=np.unique(np.column_stack([targets, seen]), axis=0),
        push_sources=strongest,
        pushes=np.take_along_axis(push, strongest, axis=1).astype(np.float32),
        families=estimator.mask_families_,
        probed=probed,
        hidden=hidden,
        merit_without=merit(against_rest(without), y[probed]).astype(np.float32),
    )


def against_rest(logits: np.ndarray) -> np.ndarray:
    """Each class's logit less the mean of the others' (last axis): for two classes, the log-odds."""
    classes = logits.shape[-1]
    if classes == 1:
        return logits
    return (logits - logits.mean(axis=-1, keepdims=True)) * classes / (classes - 1)


def margins(votes: np.ndarray, codes: np.ndarray, rivals: np.ndarray | None = None) -> np.ndarray:
    """(samples, targets): each vote for a sample's class in `codes`, less that for its rival.

    By default that is each target's own best other class, so a vote above zero picks the class.
    """
    classes, samples = votes.shape[2], np.arange(len(votes))
    logits = votes * (classes - 1) / classes
    if rivals is None:
        rival = np.where(np.arange(classes) == codes[:, None, None], -np.inf, logits).max(axis=2)
    else:
        rival = logits[samples, :, rivals]
    return logits[samples, :, codes] - rival


def merit(votes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(samples, targets): the margin for the true class, or the error of an estimate."""
    return votes[..., 0] - y[:, None] if votes.shape[2] == 1 else margins(votes, y)


def pushed_class(predicted: np.ndarray) -> np.ndarray:
    """What pushes are measured toward: the number, the positive class of two, or the predicted class."""
    if predicted.ndim == 1:
        return np.zeros(len(predicted), dtype=int)
    return np.ones(len(predicted), dtype=int) if predicted.shape[1] == 2 else predicted.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One fold's ensemble, on the samples that it did not train on."""

    rows: np.ndarray
    predicted: np.ndarray
    sources: list[str]
    votes: np.ndarray
    """(samples, targets, classes or 1)."""
    holds: np.ndarray
    """Pairs (target, source) for each taxon in each mask."""
    push_sources: np.ndarray
    pushes: np.ndarray
    families: np.ndarray | None = None
    """Equal for targets of one kind. Runs of format 1 lack this and what follows."""
    probed: np.ndarray | None = None
    """The positions in `rows` that were predicted again with each taxon hidden."""
    hidden: np.ndarray | None = None
    """Pairs (target, source)."""
    merit_without: np.ndarray | None = None
    """(probed, hidden)."""

    @property
    def kinds(self) -> np.ndarray:
        """The families or, failing those, whether each mask is nearer the largest or the smallest."""
        if self.families is not None:
            return self.families
        sizes = np.bincount(self.holds[:, 0], minlength=self.votes.shape[1])
        return (sizes**2 > sizes.min() * sizes.max()) & (sizes.max() > 2 * sizes.min())

    def targets_holding(self, source: str) -> np.ndarray:
        holding = np.zeros(self.votes.shape[1], dtype=bool)
        if source in self.sources:
            holding[self.holds[self.holds[:, 1] == self.sources.index(source), 0]] = True
        return holding

    def sources_of(self, target: int) -> list[str]:
        return [self.sources[source] for source in self.holds[self.holds[:, 0] == target, 1]]
