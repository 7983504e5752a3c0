"""The labelled samples that a run works on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from hypertab.design.covariate_encoding import Encoding, encode
from hypertab.design.outcome import to_own_units
from hypertab.design.sources import COVARIATES, AddedTable
from hypertab.metadata.column import Column
from hypertab.models.spec import Task
from hypertab.preprocessing.base import closure
from hypertab.reading_options import Units
from hypertab.taxonomy import readable_names
from hypertab.wording import readable_number

Inputs = Literal["chosen", "microbiome", "covariates", "both"]


class Block(NamedTuple):
    name: str
    columns: slice
    is_composition: bool


@dataclass(frozen=True, eq=False)
class Dataset:
    values: np.ndarray
    """(samples, features), float32, as read."""
    samples: list[str]
    features: list[str]
    lineages: dict[str, str]
    units: Units
    columns: dict[str, Column]
    """The metadata of these samples."""
    depths: np.ndarray | None
    """Each sample's reads, where all are known."""

    task: Task
    classes: list[str]
    """Empty for a number. Of two classes, the positive one is last."""
    y: np.ndarray
    """Positions in `classes`, or the numbers on the scale that they are modelled on."""
    groups: np.ndarray
    """Samples with the same code belong together, and never part in a split."""
    studies: list[str]
    """Each sample's study; empty for a single study."""
    covariates: Encoding
    """The covariates that the models are given."""
    confounders: Encoding
    """The covariates that are compared with the microbiome."""

    files: list[tuple[str, str]]
    set_aside: dict[str, int]
    """The samples lost since the files were loaded, for each reason that was checked."""
    notes: list[str]
    warnings: list[str]

    log_offset: float | None = None
    """If set, y is log10(number + log_offset)."""
    together: str = ""
    """Which samples belong together, and the evidence."""
    questions: dict[str, str] = field(default_factory=dict)
    """By column, why the researcher should say whether its samples belong together."""
    batches: dict[str, bool] = field(default_factory=dict)
    """The batches and sites that go with the outcome, and whether each can be left out in turn."""
    added: list[AddedTable] = field(default_factory=list)
    # Runs before 0.3 did not record these three.
    only_in_metadata: int | None = None
    """The samples that the metadata has and the table lacks, if that is known."""
    how_read: dict[str, str] = field(default_factory=dict)
    """The features' "rank" and mothur's "cutoff", whether they were chosen or found."""
    costs: list[str] = field(default_factory=list)
    """Those of the notes that say which features were removed or summed."""

    @property
    def continuous(self) -> bool:
        return self.task == "regression"

    @property
    def grouped(self) -> bool:
        return len(np.unique(self.groups)) < len(self.groups)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + sum(table.values.nbytes for table in self.added)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each feature's name as a biologist would say it."""
        added = {column: name for table in self.added for column, name in table.names.items()}
        return readable_names(self.features, self.lineages) | added

    @cached_property
    def blocks(self) -> list[Block]:
        """The sources of the models' table, from left to right."""
        sources = [("features" if self.units == "numeric" else "taxa", self.features, self.units)]
        sources += [(table.name, table.columns, table.units) for table in self.added]
        if self.covariates:
            sources.append((COVARIATES, self.covariate_table("chosen").columns.tolist(), "numeric"))
        ends = np.cumsum([len(columns) for _, columns, _ in sources]).tolist()
        return [
            Block(name, slice(end - len(columns), end), units != "numeric")
            for (name, columns, units), end in zip(sources, ends, strict=True)
        ]

    @cached_property
    def totals(self) -> np.ndarray:
        return self.values.sum(axis=1, dtype=np.float64)

    @cached_property
    def _feature_index(self) -> pd.Index:
        return pd.Index([*self.features, *(column for table in self.added for column in table.columns)])

    @cached_property
    def _covariate_tables(self) -> dict[Inputs, pd.DataFrame]:
        return {}

    def labels(self, y: np.ndarray) -> np.ndarray:
        """Outcomes as the user knows them: classes by name, and numbers in their own units."""
        if not self.continuous:
            return np.array(self.classes, dtype=object)[y]
        if self.log_offset is None:
            return y
        # Rounded, so that a true value comes back as it was written.
        numbers = to_own_units(y, self.log_offset)
        return np.array([float(f"{n:.12g}") if n > self.log_offset / 1e9 else 0.0 for n in numbers.tolist()])

    def on_model_scale(self, name: str) -> str:
        """The outcome's name, for an axis or a sentence about `y`."""
        if self.log_offset is None:
            return name
        return (
            f"log10({name} + {readable_number(self.log_offset, 6)})" if self.log_offset else f"log10({name})"
        )

    def covariate_table(self, inputs: Inputs) -> pd.DataFrame:
        if inputs not in self._covariate_tables:
            encoding = {"chosen": self.covariates, "microbiome": {}}.get(inputs, self.confounders)
            self._covariate_tables[inputs] = encode(self.columns, encoding, pd.RangeIndex(len(self.y)))
        return self._covariate_tables[inputs]

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """Reads: as read, or each share times the sample's read depth."""
        if self.units == "counts" or self.depths is None:
            return self.values[rows]
        return np.round(closure(self.values[rows]) * self.depths[rows, None].astype(np.float32))

    def table(self, rows: np.ndarray, inputs: Inputs = "chosen", as_counts: bool = False) -> pd.DataFrame:
        """What a model is given for these rows: the features, then any added tables and covariates."""
        covariates = self.covariate_table(inputs)
        if inputs == "covariates":
            return covariates.iloc[rows]
        values = self.counts(rows) if as_counts else self.values[rows]
        if covariates.columns.empty and not self.added:
            return pd.DataFrame(values, columns=self._feature_index, copy=False)
        values = np.hstack(
            [values, *(table.values[rows] for table in self.added), covariates.to_numpy()[rows]]
        )
        return pd.DataFrame(values, columns=self._feature_index.append(covariates.columns), copy=False)
