"""The step with which the models of format-1 runs put their covariates beside the taxa."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from hypertab.preprocessing.base import TableTransformer, as_values, distinct_names


class WithCovariates(TableTransformer):
    """Send taxa through `taxa`, and append the `covariates` columns, filled in and standardised."""

    def __init__(self, taxa: Pipeline, covariates: Sequence[str]) -> None:
        self.taxa = taxa
        self.covariates = covariates

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        taxa, covariates = self._split(X)
        self.taxa_ = clone(self.taxa).fit(taxa, y)
        self.scaler_ = make_pipeline(
            SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
        ).fit(covariates)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        taxa, covariates = self._split(X)
        return np.hstack([self.taxa_.transform(taxa), self.scaler_.transform(covariates)])

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        return distinct_names([*self.taxa_.get_feature_names_out(), *self.covariates])

    def _split(self, X: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        columns = list(self.covariates)
        return X.drop(columns=columns), as_values(X[columns])
