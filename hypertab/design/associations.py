"""Which columns go with the outcome. A subject counts once, through all of its samples."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeClassifier

from hypertab.design.covariate_encoding import is_measured, is_usable
from hypertab.design.subjects import crossed, sizes_by_row
from hypertab.metadata.column import Column

# The balanced accuracy, or correlation, at which a covariate alone is as good as the outcome.
GIVES_AWAY = 0.95
LINKED_P_VALUE = 0.05
# A number with no gaps that is linked more weakly than this cannot part the classes.
_WORTH_CUTTING = 0.2


@dataclass(frozen=True)
class Association:
    column: str
    strength: float
    """From 0 to 1: Cramér's V, or a correlation of ranks."""
    p_value: float
    gives_away: bool

    @property
    def linked(self) -> bool:
        return self.gives_away or self.p_value < LINKED_P_VALUE


def associations(
    columns: Iterable[Column], y: np.ndarray, groups: np.ndarray, continuous: bool
) -> list[Association]:
    """Test each usable column against the outcome; the strongest come first."""
    y = y if continuous else pd.factorize(y)[0]
    weights = 1 / sizes_by_row(groups if continuous else crossed(groups, y))
    found = [_associate(each, y, groups, weights, continuous) for each in columns if is_usable(each)]
    return sorted(found, key=lambda each: (not each.gives_away, each.p_value))


def _associate(
    column: Column, y: np.ndarray, groups: np.ndarray, weights: np.ndarray, continuous: bool
) -> Association:
    # A blank is a category too: a column that is filled in for cases only gives the outcome away.
    levels, known = column.codes + 1, column.known
    numbers = column.numbers if is_measured(column) else None
    if numbers is not None:
        test = _by_correlation if continuous else _by_ranks
        strength, p_value = test(numbers[known], y[known], weights[known]) if known.sum() > 2 else (0.0, 1.0)
    else:
        strength, p_value = _by_ranks(y, levels, weights) if continuous else _by_counts(levels, y, weights)
    if continuous:
        gives_away = strength >= GIVES_AWAY and p_value < 0.001
    elif numbers is not None and strength < _WORTH_CUTTING and known.all():
        gives_away = False
    else:
        gives_away = _predicts(levels if numbers is None else _cut(numbers, y, weights), y, groups, weights)
    return Association(column.name, strength, p_value, gives_away)


def _weighted_counts(levels: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.zeros((levels.max() + 1, y.max() + 1))
    np.add.at(counts, (levels, y), weights)
    return counts


def _by_counts(levels: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Pearson's χ²."""
    table = _weighted_counts(pd.factorize(levels)[0], y, weights)
    if min(table.shape) < 2:
        return 0.0, 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic, freedom = ((table - expected) ** 2 / expected).sum(), np.subtract(table.shape, 1)
    return float(np.sqrt(statistic / table.sum() / freedom.min())), special.chdtrc(freedom.prod(), statistic)


def _centred_ranks(numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With a weighted sum of squares of 1; all zero if the numbers are equal."""
    ranks = rankdata(numbers)
    ranks -= np.average(ranks, weights=weights)
    return ranks / np.sqrt(weights @ ranks**2) if np.ptp(numbers) else np.zeros(len(ranks))


def _by_ranks(numbers: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Kruskal and Wallis's test."""
    levels = pd.factorize(levels)[0]
    sums = np.bincount(levels, weights * _centred_ranks(numbers, weights))
    explained = float((sums**2 / np.bincount(levels, weights)).sum())
    if levels.max() == 0 or weights.sum() <= 1:
        return 0.0, 1.0
    return explained**0.5, special.chdtrc(levels.max(), (weights.sum() - 1) * explained)


def _by_correlation(numbers: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Spearman's."""
    strength = min(1.0, abs(float(weights @ (_centred_ranks(numbers, weights) * _centred_ranks(y, weights)))))
    freedom = weights.sum() - 2
    return strength, special.betainc(freedom / 2, 0.5, 1 - strength**2) if freedom > 0 else 1.0


def _cut(numbers: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cut a number into the ranges, one more than there are classes, that part the classes best."""
    tree = DecisionTreeClassifier(max_leaf_nodes=int(y.max()) + 2, min_samples_leaf=3, random_state=0)
    numbers = numbers.clip(-1e30, 1e30)[:, None]  # the tree works in single precision
    return tree.fit(numbers, y, weights).apply(numbers)


def _predicts(levels: np.ndarray, y: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> bool:
    """Whether other subjects' samples of the same level nearly always name a sample's class."""
    cells = crossed(levels, groups)
    others = _weighted_counts(levels, y, weights)[levels] - _weighted_counts(cells, y, weights)[cells]
    judged = others.max(axis=1) > 1e-9
    right = (others / np.bincount(y, weights)).argmax(axis=1) == y
    totals = np.bincount(y, weights * judged)
    # A level of one subject proves nothing, so most of each class must be judged.
    if (totals < np.bincount(y, weights) / 2).any():
        return False
    return bool(np.mean(np.bincount(y, weights * (judged & right)) / totals) >= GIVES_AWAY)
