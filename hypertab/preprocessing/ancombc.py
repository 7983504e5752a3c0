"""ANCOM-BC, and an adaptation of it that is safe for prediction."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hypertab.errors import InputError
from hypertab.preprocessing.base import Table, TableTransformer, as_values, closure
from hypertab.preprocessing.filters import prevalence, varying

PSEUDOCOUNT = 1
MIN_PREVALENCE = 0.1  # the R package's default
UNCHANGED_P_VALUE = 0.05
MIN_TAXA = 3
NEEDS_COUNTS = (
    "ANCOM-BC needs read counts, and this table holds relative abundances. Name the metadata column with "
    "each sample's read depth (--depth-column), or choose another transform, such as CLR."
)


def outcome_design(y: ArrayLike, continuous: bool) -> np.ndarray:
    """(samples, terms): the outcome itself, or one indicator for each class after the first."""
    if continuous:
        return np.asarray(y, dtype=float)[:, None]
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    return np.eye(len(classes))[codes, 1:]


def run_ancombc(counts: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Test the common taxa of `counts` (samples, taxa) against `design` (samples, terms).

    Returns the tested columns, and "Log(FC)", "SE" and "pvalue", each (tested, terms).
    """
    from skbio.stats.composition import ancombc

    tested = np.flatnonzero((prevalence(counts) >= MIN_PREVALENCE) & varying(counts))
    if len(tested) < MIN_TAXA:
        raise InputError(
            f"ANCOM-BC needs at least {MIN_TAXA} taxa that occur in {MIN_PREVALENCE:.0%} of the samples, and "
            f"there are {len(tested)}. Collapse to a higher rank, or choose another transform."
        )
    # The formula is evaluated as Python, so no name of the user's may enter it.
    terms = [f"term{number}" for number in range(design.shape[1])]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # its mixture fit divides by empty components
        result = ancombc(
            pd.DataFrame(counts[:, tested].astype(float) + PSEUDOCOUNT),
            pd.DataFrame(design, columns=terms),
            " + ".join(terms),
        ).result
    return tested, {
        name: result[name].unstack()[terms].to_numpy(dtype=float, copy=True)
        for name in ("Log(FC)", "SE", "pvalue")
    }


class AncomBC(TableTransformer):
    """Log abundances, less each sample's mean deviation over the taxa that ANCOM-BC finds unchanged.

    ANCOM-BC's own corrected abundances use each sample's label, and so hand it to the model. Here labels
    only choose the reference taxa, in `fit`, which needs counts. `transform` takes counts or shares.
    """

    def __init__(self, continuous: bool = False) -> None:
        self.continuous = continuous

    def fit(self, X: Table, y: ArrayLike) -> Self:
        counts = as_values(X)
        if counts.min() < 0 or not np.array_equal(counts, np.round(counts)):
            raise InputError(NEEDS_COUNTS)
        tested, result = run_ancombc(counts, outcome_design(y, self.continuous))
        p_values = np.nan_to_num(result["pvalue"], nan=1.0).min(axis=1)
        # If nearly everything changes, the least changed half is the best reference there is.
        self.reference_ = tested[p_values >= min(UNCHANGED_P_VALUE, np.median(p_values))]
        self.floor_ = PSEUDOCOUNT / float(np.median(counts.sum(axis=1)))
        self.reference_mean_ = float(self._logs(counts)[:, self.reference_].mean(dtype=np.float64))
        return self

    def transform(self, X: Table) -> np.ndarray:
        logs = self._logs(as_values(X))
        offsets = logs[:, self.reference_].mean(axis=1, keepdims=True, dtype=np.float64)
        return logs - (offsets - self.reference_mean_).astype(np.float32)

    def _logs(self, values: np.ndarray) -> np.ndarray:
        return np.log(closure(values) + np.float32(self.floor_))
