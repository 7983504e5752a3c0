"""Transforms for data in which only shares carry information."""

from typing import Self

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.preprocessing.base import Table, TableTransformer, as_frame, as_values, closure, like
from hypertab.wording import readable_number


class RowTransformer(TableTransformer):
    """A transform that learns nothing."""

    def fit(self, X: Table, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Proportions(RowTransformer):
    """Each taxon's share of its sample."""

    def transform(self, X: Table) -> pd.DataFrame:
        frame = as_frame(X)
        values = as_values(frame)
        if not (values.min() >= 0 and np.isfinite(values.max())):
            row, column = np.argwhere(~(np.isfinite(values) & (values >= 0)))[0]
            raise InputError(
                f"Abundances must be zero or more, but sample {frame.index[row]!r} has "
                f"{readable_number(values[row, column], 7)} for {frame.columns[column]!r}. Correct it or, if "
                "the table "
                'does not hold abundances, pass units="numeric".'
            )
        if (empty := ~values.any(axis=1)).any():
            raise InputError(f"Sample {frame.index[empty][0]!r} is empty: every taxon is zero. Leave it out.")
        return like(frame, closure(values))


class Presence(RowTransformer):
    """1 where a taxon was seen, 0 where it was not."""

    def transform(self, X: Table) -> np.ndarray:
        return (as_values(X) > 0).astype(np.float32)


class Values(RowTransformer):
    """The values alone, for models that cannot take every feature name."""

    def transform(self, X: Table) -> np.ndarray:
        return as_values(X)


class Log(TableTransformer):
    """log(share + floor), so that an absent taxon is always below a rare one.

    The floor is half the smallest training share. Higher floors blur presence, and cost ridge and the
    support vector machine 0.02 to 0.05 of AUROC on real cohorts.
    """

    def fit(self, X: Table, y: object = None) -> Self:
        values = as_values(X)
        self.floor_ = float(values.min(where=values > 0, initial=np.inf)) / 2
        return self

    def transform(self, X: Table) -> np.ndarray:
        shifted = as_values(X) + np.float32(self.floor_)
        return np.log(shifted, out=shifted)


class CenteredLogRatio(Log):
    """The log, less the sample's mean log (CLR)."""

    def transform(self, X: Table) -> np.ndarray:
        logs = super().transform(X)
        logs -= logs.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        return logs
