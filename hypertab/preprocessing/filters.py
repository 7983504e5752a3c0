"""Which features a model gets to see."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hypertab.errors import InputError
from hypertab.preprocessing.base import Table, TableTransformer, as_frame, as_values


def varying(values: np.ndarray) -> np.ndarray:
    """Mark the columns that take more than one value; missing values do not count as one."""
    return np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)


def prevalence(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(values, axis=0) / len(values)


def kept_features(values: np.ndarray, min_prevalence: float) -> np.ndarray:
    """Mark the columns that are neither constant nor rare; having none is an error."""
    return kept_among(varying(values), prevalence(values) if min_prevalence else 1.0, min_prevalence)


def kept_among(varies: np.ndarray, prevalences: np.ndarray | float, min_prevalence: float) -> np.ndarray:
    keep = varies & (prevalences >= min_prevalence)
    if not keep.any():
        raise InputError(
            "No feature is left once constant and rare ones are dropped. Lower the prevalence filter, or "
            "check that the samples differ."
        )
    return keep


class FeatureFilter(TableTransformer):
    """Drop constant and rare features, and line new tables up with the rest by name.

    A feature that a new table lacks is zero if `absent_is_zero`, as a taxon that was not seen is, and
    is otherwise an error.
    """

    def __init__(self, min_prevalence: float = 0.0, absent_is_zero: bool = True) -> None:
        self.min_prevalence = min_prevalence
        self.absent_is_zero = absent_is_zero

    def fit(self, X: Table, y: object = None) -> Self:
        frame = as_frame(X)
        keep = kept_features(as_values(frame), self.min_prevalence)
        self.features_: list[str] = frame.columns[keep].tolist()
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        frame = as_frame(X)
        if not frame.columns.is_unique:
            repeated = frame.columns[frame.columns.duplicated()][0]
            raise InputError(f"The feature name {repeated!r} is used twice. Give each feature its own name.")
        features = pd.Index(self.features_, dtype=frame.columns.dtype)
        positions = frame.columns.get_indexer(features)
        absent = positions < 0
        if absent.all() or (absent.any() and not self.absent_is_zero):
            raise InputError(
                f"The table lacks {absent.sum()} of the {len(features)} features that the model was "
                f"trained on, such as {features[absent][0]!r}. Name the features as in the training table."
            )
        values = as_values(frame).take(positions, axis=1)
        values[:, absent] = 0
        return pd.DataFrame(values, index=frame.index, columns=features, copy=False)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.features_, dtype=object)
