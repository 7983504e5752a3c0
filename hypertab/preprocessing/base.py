"""What the table transformers share."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from hypertab.errors import InputError

Table: TypeAlias = pd.DataFrame | np.ndarray


class TableTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step over a samples x features table.

    scikit-learn's own validation of wide DataFrames costs more than these steps do, so they skip it.
    """

    def __init_subclass__(cls) -> None:
        # `set_output` asks a step for its names without giving it the input's, which few steps here keep.
        super().__init_subclass__(auto_wrap_output_keys=None)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray | None:
        """A step that keeps its columns passes on their names, which a pipeline has from its filter."""
        return None if input_features is None else np.asarray(input_features, dtype=object)


def distinct_names(names: Iterable[str]) -> np.ndarray:
    """Number any name that is taken already, as a taxon's can be by a clade."""
    taken: dict[str, None] = {}
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name} ({number})"
        taken[free] = None
    return np.array(list(taken), dtype=object)


def as_frame(table: Table) -> pd.DataFrame:
    """Give a table text feature names; an array's features are named by position."""
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    if frame.columns.inferred_type == "string":
        return frame
    return frame.set_axis(frame.columns.map(str), axis=1)


def as_values(table: Table) -> np.ndarray:
    try:
        if isinstance(table, pd.DataFrame):
            return table.to_numpy(dtype=np.float32)
        return np.asarray(table, dtype=np.float32)
    except ValueError as error:
        raise InputError(
            f"The table must hold numbers only ({error}). Move text columns to the metadata."
        ) from error


def like(frame: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, index=frame.index, columns=frame.columns, copy=False)


def closure(values: ArrayLike) -> np.ndarray:
    """Divide each row by its total. An empty row stays all zero."""
    values = np.asarray(values, dtype=np.float32)
    # Summed in double precision, so that the result does not depend on the batch's memory layout.
    totals = values.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    return values / np.where(totals > 0, totals, np.float32(1))
