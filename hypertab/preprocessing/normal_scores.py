"""Measurements by their rank, which no unit, logarithm or outlier changes."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from hypertab.preprocessing.base import Table, TableTransformer, as_frame, as_values, like

_STEPS = 400


class NormalScores(TableTransformer):
    """Each value's rank among the training samples, on a normal scale. A gap counts as the median."""

    def fit(self, X: Table, y: Any = None) -> Self:
        frame = as_frame(X)
        self.features_: list[str] = frame.columns.tolist()
        ordered = np.sort(as_values(frame), axis=0)
        self.steps_ = ordered[np.linspace(0, len(frame) - 1, min(len(frame), _STEPS)).astype(int)].T.copy()
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        frame = as_frame(X)
        if frame.columns.tolist() != self.features_:
            frame = frame.reindex(columns=self.features_)
        values, known = as_values(frame).T, np.count_nonzero(~np.isnan(self.steps_), axis=1)
        twice_the_rank = np.array(
            [
                steps.searchsorted(column) + steps.searchsorted(column, "right")
                for steps, column in zip(self.steps_, values, strict=True)
            ]
        )
        middle = self.steps_[np.arange(len(known)), known // 2, None]
        usual = (self.steps_ < middle).sum(axis=1) + (self.steps_ <= middle).sum(axis=1)
        ranks = np.where(np.isnan(values), usual[:, None], twice_the_rank) / 2
        return like(frame, ndtri((ranks.T + 0.5) / (known + 1)).astype(np.float32))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.features_, dtype=object)
