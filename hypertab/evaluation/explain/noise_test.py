"""Whether a feature goes with the outcome more than the luckiest of all features would by chance.

This is Westfall and Young's max-T test. The statistic is a score on ranks, divided by its own robust standard
error, so that rare taxa and unequal classes weigh alike and confounders do not upset the shuffling.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.stats import rankdata
from sklearn.utils import gen_batches

SHUFFLES = 999
_CELLS_AT_ONCE = 4_000_000
_NULL_KEPT = 400_000


@dataclass(frozen=True, eq=False)
class NoiseTest:
    """The arrays are (features, terms of the outcome)."""

    statistic: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray
    """Corrected for all features and terms."""


def noise_test(
    values: np.ndarray, terms: np.ndarray, groups: np.ndarray, strata: np.ndarray, adjusted_for: np.ndarray
) -> NoiseTest:
    """Test each column of `values` against each of `terms`; all have a row for each sample.

    Groups with one outcome each swap it within their stratum. Otherwise each group's whole contribution
    changes sign, which for a pair is the swap within it.
    """
    rng, groups = np.random.default_rng(0), pd.factorize(groups)[0]
    first = np.unique(groups, return_index=True)[1]
    members = sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    means = sparse.diags_array(1 / members.sum(axis=1)) @ members
    nuisance = np.column_stack([pd.get_dummies(strata).to_numpy(dtype=float), adjusted_for])
    one_outcome = np.array_equal(terms[first][groups], terms)
    basis = linalg.orth(means @ nuisance if one_outcome else nuisance).astype(np.float32)

    def residuals(columns: np.ndarray) -> np.ndarray:
        left = columns.astype(np.float32) - basis @ (basis.T @ columns.astype(np.float32))
        # What is left of a column that the confounders explain is rounding, which must not count.
        return left * (np.linalg.norm(left, axis=0) > 1e-4 * np.linalg.norm(columns, axis=0))

    if one_outcome:
        orders = _shuffles(strata[first], rng)
        outcomes = [residuals(term[orders].T).T for term in terms[first].T]
    else:
        signs = rng.choice(np.array([-1, 1], np.float32), (SHUFFLES + 1, len(first)))
        signs[0] = 1
        outcomes = list(residuals(terms).T)

    def statistics(ranks: np.ndarray) -> Iterator[np.ndarray]:
        """For each term, (shuffles, features); the first row is the outcome as it is."""
        left = residuals(means @ ranks if one_outcome else ranks)
        for outcome in outcomes:
            if one_outcome:
                yield outcome @ left / np.sqrt(np.square(outcome) @ np.square(left) + 1e-20)
            else:
                scores = members @ (outcome[:, None] * left)
                yield signs @ scores / np.sqrt(np.square(scores).sum(axis=0) + 1e-20)

    observed, luckiest, null = [], np.zeros(SHUFFLES + 1), []
    kept = max(2, _NULL_KEPT // (values.shape[1] * terms.shape[1]))
    for batch in gen_batches(values.shape[1], max(1, _CELLS_AT_ONCE // max(len(values), SHUFFLES))):
        ranks = pd.DataFrame(values[:, batch]).rank(pct=True).fillna(0.5).to_numpy(np.float32)
        found = list(statistics(ranks))
        observed.append(np.column_stack([each[0] for each in found]))
        luckiest = np.max([luckiest, *(np.abs(each).max(axis=1) for each in found)], axis=0)
        null += [np.abs(each[1:kept]).ravel() for each in found]
    statistic = np.vstack(observed)
    pooled = np.concatenate([*null, [np.inf]])
    return NoiseTest(statistic, _share_as_large(pooled, statistic), _share_as_large(luckiest, statistic))


def outcome_terms(y: np.ndarray, continuous: bool) -> np.ndarray:
    """(samples, terms): the outcome's ranks, or each class against the rest."""
    if continuous:
        return rankdata(y)[:, None] / len(y)
    classes = np.unique(y)
    return (y[:, None] == classes[len(classes) == 2 :]).astype(float)


def _shuffles(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    orders = np.tile(np.arange(len(strata)), (SHUFFLES + 1, 1))
    for stratum in np.unique(strata):
        orders[1:, strata == stratum] = rng.permuted(orders[1:, strata == stratum], axis=1)
    return orders


def _share_as_large(null: np.ndarray, statistic: np.ndarray) -> np.ndarray:
    return 1 - np.searchsorted(np.sort(null), np.abs(statistic) * (1 - 1e-4)) / len(null)
