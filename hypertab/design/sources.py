"""The sources that a model may be given: the main table, added tables and covariates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.preprocessing.filters import varying
from hypertab.reading_options import Units
from hypertab.study import Study
from hypertab.taxonomy import readable_names
from hypertab.wording import examples

COVARIATES = "covariates"
_AGREEMENT = 0.95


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


def added_tables(
    study: Study, samples: Sequence[str], columns: Mapping[str, Column], target: str
) -> tuple[list[AddedTable], list[str]]:
    """The tables without any copies of the outcome or of other metadata, and warnings that name those."""
    namesakes, tables, warnings = defaultdict(list), [], []
    for column in columns.values():
        namesakes[column.name.casefold()].append(column)
    for name, added in study.added.items():
        table = added.table.loc[list(samples)]
        copies = [
            feature
            for feature in table.columns.tolist()
            for column in namesakes.get(feature.casefold(), ())
            if column.name == target or _is_copy(table[feature].to_numpy(), column)
        ]
        if copies:
            warnings.append(
                f"Left out of the table {name}, for having the outcome's name, or the name and the values of "
                f"a metadata column: {examples(dict.fromkeys(copies), 20)}. To use one anyway, rename it in "
                "the file."
            )
        table = table.drop(columns=copies)
        features, values = table.columns.tolist(), table.to_numpy(np.float32)
        if not varying(values).any():
            raise InputError(f"Nothing in the table {name} differs between these samples. Leave it out.")
        tables.append(AddedTable(name, np.ascontiguousarray(values), features, added.lineages, added.units))
    return tables, warnings


def _is_copy(values: np.ndarray, column: Column) -> bool:
    """Numbers agree in their order, whatever their units or rounding; categories, as codes for them."""
    both = column.known & ~np.isnan(values)
    if not both.any():
        return False
    if column.numbers is None:
        counts = pd.crosstab(values[both], column.codes[both])
        return min(counts.max(axis=side).sum() for side in (0, 1)) >= _AGREEMENT * both.sum()
    ours, theirs = pd.Series(values[both]), pd.Series(column.numbers[both])
    if min(ours.nunique(), theirs.nunique()) < 2:
        return bool(np.allclose(ours, theirs))
    return abs(ours.rank().corr(theirs.rank())) >= _AGREEMENT
