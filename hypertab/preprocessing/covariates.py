"""The step with which models saved by version 0.1 put their covariates beside the taxa."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from hypertab.preprocessing.base import TableTransformer, as_values


class WithCovariates(TableTransformer):
    """It is only ever loaded, and never fitted."""

    taxa_: Pipeline
    scaler_: Pipeline

    def __init__(self, taxa: Pipeline, covariates: Sequence[str]) -> None:
        self.taxa = taxa
        self.covariates = covariates

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        columns = list(self.covariates)
        return np.hstack(
            [self.taxa_.transform(X.drop(columns=columns)), self.scaler_.transform(as_values(X[columns]))]
        )
