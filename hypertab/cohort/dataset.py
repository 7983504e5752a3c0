"""The labelled samples that a run works on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from hypertab.cohort.covariates import Encoding, encode
from hypertab.models.spec import Task
from hypertab.preprocessing.base import closure
from hypertab.reading_options import Units
from hypertab.taxonomy import readable_names

READ_DEPTH = "read depth"
Inputs = Literal["chosen", "microbiome", "covariates", "both"]


@dataclass(frozen=True, eq=False)
class Dataset:
    values: np.ndarray
    """(samples, features), float32, as read."""
    samples: list[str]
    features: list[str]
    lineages: dict[str, str]
    units: Units
    metadata: dict[str, list[str]]
    depths: np.ndarray | None
    """Each sample's reads, where all are known."""

    task: Task
    classes: list[str]
    """Empty for a number. Of two classes, the positive one is last."""
    y: np.ndarray
    """Positions in `classes`, or the numbers."""
    groups: np.ndarray
    """Samples with the same code share a subject or are duplicates, and never part in a split."""
    studies: list[str]
    """Each sample's study; empty for a single study."""
    covariates: Encoding
    """The covariates that the models get as features."""
    confounders: Encoding
    """The covariates that are compared with the microbiome."""

    files: list[tuple[str, str]]
    set_aside: dict[str, int]
    """The samples lost, for each reason that was checked."""
    notes: list[str]
    warnings: list[str]

    @property
    def continuous(self) -> bool:
        return self.task == "regression"

    @property
    def grouped(self) -> bool:
        return len(np.unique(self.groups)) < len(self.groups)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each feature's name as a biologist would say it."""
        return readable_names(self.features, self.lineages)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.values.sum(axis=1, dtype=np.float64)

    @cached_property
    def _columns(self) -> pd.Index:
        return pd.Index(self.features)

    def metadata_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.metadata, index=self.samples, dtype=str)

    def labels(self, y: np.ndarray) -> np.ndarray:
        """Outcomes as the user wrote them."""
        return y if self.continuous else np.array(self.classes, dtype=object)[y]

    def covariate_table(self, inputs: Inputs) -> pd.DataFrame:
        encoding = {"chosen": self.covariates, "microbiome": {}}.get(inputs, self.confounders)
        columns = pd.DataFrame(
            {name: self.metadata[name] for name in encoding}, range(len(self.y)), dtype=str
        )
        return encode(columns, encoding)

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """Reads: as read, or each share times the sample's read depth."""
        if self.units == "counts" or self.depths is None:
            return self.values[rows]
        return np.round(closure(self.values[rows]) * self.depths[rows, None].astype(np.float32))

    def table(self, rows: np.ndarray, inputs: Inputs = "chosen", as_counts: bool = False) -> pd.DataFrame:
        """What a model is given for these rows: the features, then any covariates."""
        covariates = self.covariate_table(inputs)
        if inputs == "covariates":
            return covariates.iloc[rows]
        values = self.counts(rows) if as_counts else self.values[rows]
        if covariates.columns.empty:
            return pd.DataFrame(values, columns=self._columns, copy=False)
        values = np.hstack([values, covariates.to_numpy()[rows]])
        return pd.DataFrame(values, columns=self._columns.append(covariates.columns), copy=False)
