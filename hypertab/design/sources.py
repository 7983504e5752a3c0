"""The sources that a model may be given: the main table, added tables and covariates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.preprocessing.filters import varying
from hypertab.reading_options import Units
from hypertab.study import Study
from hypertab.taxonomy import readable_names

COVARIATES = "covariates"


@dataclass(frozen=True, eq=False)
class AddedTable:
    name: str
    values: np.ndarray
    """(samples, features), float32, in the order of the dataset's samples."""
    features: list[str]
    lineages: dict[str, str]
    units: Units

    def column(self, feature: str) -> str:
        """Its name in the models' table, where two sources may both have an OTU_1."""
        return f"{feature} ({self.name})"

    @cached_property
    def columns(self) -> list[str]:
        return list(map(self.column, self.features))

    @cached_property
    def column_lineages(self) -> dict[str, str]:
        return {self.column(feature): self.lineages.get(feature, feature) for feature in self.features}

    @cached_property
    def names(self) -> dict[str, str]:
        readable = readable_names(self.features, self.lineages)
        return {self.column(feature): self.column(name) for feature, name in readable.items()}


def lacking_samples(added: Study, samples: pd.Index) -> np.ndarray:
    """Which of the samples an added table does not have, or has nothing for."""
    values = added.table.to_numpy()
    filled = ~np.isnan(values).all(axis=1) if added.units == "numeric" else values.any(axis=1)
    return ~samples.isin(added.table.index[filled])


def added_tables(study: Study, samples: Sequence[str], not_features: Collection[str]) -> list[AddedTable]:
    """`not_features` are the outcome and other metadata, of which a table may hold a copy."""
    unwanted, tables = {name.casefold() for name in not_features}, []
    for name, added in study.added.items():
        features = [each for each in added.table.columns.tolist() if each.casefold() not in unwanted]
        values = added.table.loc[list(samples), features].to_numpy(np.float32)
        if not varying(values).any():
            raise InputError(f"Nothing in the table {name} differs between these samples. Leave it out.")
        tables.append(AddedTable(name, np.ascontiguousarray(values), features, added.lineages, added.units))
    return tables
