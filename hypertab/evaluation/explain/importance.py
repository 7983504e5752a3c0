"""Held-out importance, the same way for every model: swap one taxon's value and see what is lost.

The swap is made in the raw table, so all that a model derives from the taxon is credited to it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.evaluation.explain.noise_test import noise_test, outcome_terms
from hypertab.evaluation.model_training import predict
from hypertab.evaluation.splits import Split
from hypertab.preprocessing.base import closure
from hypertab.preprocessing.normal_scores import NormalScores

# Testing every taxon on every sample would cost (taxa x taxa x samples), far more than the fits.
CANDIDATES = 40
_SCREENING_SAMPLES = 600
_SAMPLES_A_FOLD = 30
_SAMPLES_A_STUDY = 120  # a left-out study is tested only once
_CELLS_A_BATCH = 20_000_000


@dataclass(frozen=True, eq=False)
class Importance:
    columns: np.ndarray
    """Those of the model's table that were tested."""
    costs: np.ndarray


def held_out_importance(
    model: Any, dataset: Dataset, split: Split, predicted: np.ndarray, seed: int
) -> Importance:
    """What swapping each of the likeliest columns costs.

    The cost is the probability lost for the true class, averaged over the classes; for a number, it is
    the rise in the squared error, as a share of the outcome's variance.
    """
    rng = np.random.default_rng(seed)
    picked = rng.permutation(len(split.test))[: _SAMPLES_A_STUDY if split.study else _SAMPLES_A_FOLD]
    donors = rng.permutation(split.train)[:_SCREENING_SAMPLES]
    table = dataset.table(split.test[picked])
    held_out, training = (_comparable(dataset, part.to_numpy()) for part in (table, dataset.table(donors)))
    columns = _screen(dataset, training, dataset.y[donors])

    swaps = training[rng.integers(len(donors), size=(len(picked), len(columns))), columns]
    # A swap that changes nothing needs no prediction, and one that would empty the sample has none.
    shares = np.array([block.is_composition for block in dataset.blocks])[block_of(dataset, columns)]
    only_taxon = (held_out[:, columns] == 1) & (swaps == 0) & shares
    rows, tested = np.nonzero((swaps != held_out[:, columns]) & ~only_taxon)
    y = dataset.y[split.test[picked]]
    before = _loss(dataset, y, predicted[picked], split)
    cost = np.zeros(swaps.shape)
    batch_size = max(1, _CELLS_A_BATCH // table.shape[1])
    for start in range(0, len(rows), batch_size):
        row, column = rows[start : start + batch_size], tested[start : start + batch_size]
        changed = held_out[row]
        changed[np.arange(len(row)), columns[column]] = swaps[row, column]
        after = predict(model, pd.DataFrame(changed, columns=table.columns, copy=False), len(dataset.classes))
        cost[row, column] = _loss(dataset, y[row], after, split) - before[row]
    weights = None if dataset.continuous else 1 / np.bincount(y)[y]
    return Importance(columns, np.average(cost, axis=0, weights=weights))


def block_of(dataset: Dataset, columns: np.ndarray) -> np.ndarray:
    """The place in `dataset.blocks` of each of these columns of the models' table."""
    return np.searchsorted([block.columns.stop for block in dataset.blocks], columns, "right")


def mean_costs(folds: Iterable[Importance], dataset: Dataset) -> np.ndarray:
    """For each column of the models' table, in proportion to its mean importance; none is negative."""
    total = np.zeros(dataset.blocks[-1].columns.stop)
    for fold in folds:
        total[fold.columns] += fold.costs
    return total.clip(0)


def link_q_values(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """For each column of the models' table: how often luck links any column so strongly to the outcome."""
    rows = rows[np.argsort(np.array(dataset.samples)[rows])]
    values = _comparable(dataset, dataset.table(rows).to_numpy())
    studies = np.array(dataset.studies or [""] * len(dataset.y))[rows]
    terms, nothing = outcome_terms(dataset.y[rows], dataset.continuous), np.empty((len(rows), 0))
    return noise_test(values, terms, dataset.groups[rows], studies, nothing).q_value.min(axis=1)


def _comparable(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    """Taxa as shares, so that a value means the same in the sample that it is swapped into."""
    return np.hstack(
        [
            closure(values[:, block.columns]) if block.is_composition else values[:, block.columns]
            for block in dataset.blocks
        ]
    )


def _screen(dataset: Dataset, training: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of each source, the columns that go most with the outcome in the training fold."""
    outcome = y[:, None] if dataset.continuous else np.eye(len(dataset.classes))[y]
    outcome = ((outcome - outcome.mean(axis=0)) / np.maximum(outcome.std(axis=0), 1e-12)).astype(np.float32)
    chosen = []
    for block in dataset.blocks:
        values = training[:, block.columns]
        values = (
            np.sqrt(np.sqrt(values))
            if block.is_composition
            else NormalScores().fit_transform(values).to_numpy()
        )
        strength = np.abs(outcome.T @ values).max(axis=0) / np.maximum(values.std(axis=0), 1e-6)
        strength[np.ptp(values, axis=0) == 0] = 0
        chosen.append(block.columns.start + np.argsort(-strength, kind="stable")[:CANDIDATES])
    return np.concatenate(chosen)


def _loss(dataset: Dataset, y: np.ndarray, predicted: np.ndarray, split: Split) -> np.ndarray:
    if dataset.continuous:
        return (y - predicted) ** 2 / (dataset.y[split.train].var() or 1.0)
    return -predicted[np.arange(len(y)), y]
