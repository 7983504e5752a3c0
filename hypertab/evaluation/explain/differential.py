"""Differential abundance by ANCOM-BC. It describes all samples, and no model sees it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.subjects import crossed
from hypertab.preprocessing.ancombc import outcome_design, run_ancombc


@dataclass(frozen=True, eq=False)
class Differential:
    rows: np.ndarray
    tested: np.ndarray
    """The columns of the table. The arrays below are (tested, contrasts)."""
    log_fold_change: np.ndarray
    standard_error: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray


def _independent(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """One sample of each subject and class. Drawn by lot, since first rows are often all of day 0."""
    rows = np.random.default_rng(0).permutation(rows[np.argsort(np.array(dataset.samples)[rows])])
    keys = dataset.groups[rows] if dataset.continuous else crossed(dataset.groups[rows], dataset.y[rows])
    return np.sort(rows[np.unique(keys, return_index=True)[1]])


def differential_abundance(dataset: Dataset, rows: np.ndarray) -> Differential:
    """Test taxa against the outcome, adjusted for the study, on one sample of each subject and class."""
    rows = _independent(dataset, rows)
    design = outcome_design(dataset.y[rows], dataset.continuous)
    terms = design.shape[1]
    if dataset.studies:
        studies = pd.get_dummies(np.array(dataset.studies)[rows], drop_first=True).to_numpy(dtype=float)
        design = np.hstack([design, studies])
    tested, result = run_ancombc(dataset.counts(rows), design)
    return Differential(
        rows, tested, *(result[name][:, :terms] for name in ("Log(FC)", "SE", "pvalue", "qvalue"))
    )
