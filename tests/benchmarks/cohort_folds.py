"""Folds of a folder of cohorts, for the model benchmarks.

Each cohort is a subfolder with abundance.csv.gz and metadata.csv (sample_id, label, and maybe subject_id).
A file FOLDER_folds.csv beside the folder holds published folds, which are then used as they are.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, PredefinedSplit, StratifiedGroupKFold
from sklearn.utils.validation import has_fit_parameter

from hypertab import make_model


class Fold(NamedTuple):
    train: pd.DataFrame
    y: np.ndarray  # class codes, or numbers as floats
    subjects: np.ndarray
    test: pd.DataFrame
    truth: np.ndarray

    @property
    def task(self):
        return "regression" if self.y.dtype.kind == "f" else "classification"

    def predict(self, name, seed=0, **settings):
        """Fit the named model, and return its probabilities or numbers for the test samples."""
        model = make_model(name, self.task, seed, **settings)
        grouped = has_fit_parameter(model[-1], "groups")
        model.fit(self.train, self.y, **({"model__groups": self.subjects} if grouped else {}))
        return model.predict(self.test) if self.task == "regression" else model.predict_proba(self.test)


def cohorts_in(folder):
    return sorted(file.parent for file in Path(folder).glob("*/abundance.csv.gz"))


def folds_of(cohort, repeats, seed):
    """Five folds for each repeat, grouped by subject."""
    table = pd.read_csv(cohort / "abundance.csv.gz", index_col=0)
    table = pd.DataFrame(table.to_numpy("float32"), table.index, table.columns)
    metadata = pd.read_csv(cohort / "metadata.csv", index_col=0).loc[table.index]
    label, subjects = metadata["label"], pd.factorize(metadata.get("subject_id", metadata.index))[0]
    numeric = pd.api.types.is_numeric_dtype(label)
    y = label.to_numpy(float) if numeric else pd.factorize(label, sort=True)[0]
    splitter = GroupKFold if numeric else StratifiedGroupKFold
    splits = [
        splitter(5, shuffle=True, random_state=1000 * seed + repeat).split(table, y, subjects)
        for repeat in range(repeats)
    ]
    if (published := Path(f"{cohort.parent}_folds.csv")).exists():
        numbers = pd.read_csv(published, index_col=0).query("cohort == @cohort.name")["fold"]
        splits = [PredefinedSplit(numbers.loc[table.index]).split()]
    return [
        Fold(table.iloc[train], y[train], subjects[train], table.iloc[test], y[test])
        for split in splits
        for train, test in split
    ]
