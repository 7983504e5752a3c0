"""Differential abundance by ANCOM-BC. It describes all samples, and no model sees it."""

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.subjects import crossed
from hypertab.preprocessing.ancombc import outcome_design, run_ancombc


def _independent(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """One sample of each subject and class. Drawn by lot, since first rows are often all of day 0."""
    rows = np.random.default_rng(0).permutation(rows[np.argsort(np.array(dataset.samples)[rows])])
    keys = dataset.groups[rows] if dataset.continuous else crossed(dataset.groups[rows], dataset.y[rows])
    return np.sort(rows[np.unique(keys, return_index=True)[1]])


def differential_abundance(dataset: Dataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Test taxa against the outcome, adjusted for the study, on one sample of each subject and class."""
    rows = _independent(dataset, rows)
    design = outcome_design(dataset.y[rows], dataset.continuous)
    terms = design.shape[1]
    if dataset.studies:
        studies = pd.get_dummies(np.array(dataset.studies)[rows], drop_first=True).to_numpy(dtype=float)
        design = np.hstack([design, studies])
    tested, result = run_ancombc(dataset.counts(rows), design)
    return {"tested": tested, "rows": rows} | {name: values[:, :terms] for name, values in result.items()}
