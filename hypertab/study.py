"""A table with everything known about its samples and features."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.metadata.kinds import Declared
from hypertab.metadata.type_inference import type_column
from hypertab.reading_options import Orientation, Units
from hypertab.wording import count, examples, number_text, quoted, readable_number


@dataclass(frozen=True)
class Match:
    """How the sample IDs of the table met those of the metadata."""

    matched: int
    only_in_table: tuple[str, ...] = ()
    only_in_metadata: tuple[str, ...] = ()
    repairs: tuple[tuple[str, str], ...] = ()
    """Pairs (ID in the table, ID in the metadata) that match after a one-to-one repair."""
    repaired: bool = False


@dataclass(frozen=True, eq=False)
class Study:
    """A table and its metadata, joined by sample ID and checked.

    Parameters
    ----------
    table : DataFrame
        Samples x features, indexed by sample ID. Empty samples are kept, and nothing is rescaled.
    metadata : DataFrame
        Indexed by sample ID, in any order. It is lined up with the table; `columns` has it typed.
    lineages : dict, optional
        Feature -> lineage, for the features whose name is not their lineage.
    units : {"counts", "proportions", "abundances", "numeric"}
        Only a "numeric" table may hold negative or missing values.

    Raises
    ------
    InputError
        If IDs or names repeat, no ID is in both, or the table holds what it cannot.
    """

    table: pd.DataFrame
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    lineages: dict[str, str] = field(default_factory=dict)
    units: Units = "counts"
    notes: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """Name and SHA-256 of each file."""
    format: str = "table"
    orientation: Orientation | None = None
    """None where the format leaves no choice."""
    rank: str | None = None
    cutoff: str | None = None
    sheet: str | None = None
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The values on offer for each field of ReadOptions."""
    warnings: tuple[str, ...] = ()
    """Those of the notes that the user should check."""
    costs: tuple[str, ...] = ()
    """Those of the notes that say what an option removed."""
    questions: tuple[str, ...] = ()
    """Fields of ReadOptions that the files could not settle, so that a guess stands in."""
    match: Match | None = None
    unclassified: pd.Series | None = None
    """The share of each sample that bookkeeping rows held, or that the chosen rank does not cover."""
    declared: dict[str, Declared] = field(default_factory=dict)
    """What the files or the user state about metadata columns."""
    left_out: dict[str, int] = field(default_factory=dict)
    """The samples of the files that are no longer here, by the reason."""
    added: dict[str, "Study"] = field(default_factory=dict)
    """Further tables of some or all of these samples, by name."""
    offered_tables: tuple[str, ...] = ()
    """Files that are used as metadata, but look like such tables."""

    def __post_init__(self) -> None:
        table = _checked_table(self.table, self.units)
        vars(self).update(table=table, metadata=_lined_up(self.metadata, table.index))

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The metadata, typed."""
        return {
            name: type_column(self.metadata[name], self.declared.get(name, Declared()))
            for name in self.metadata.columns
        }

    @cached_property
    def totals(self) -> np.ndarray:
        return self.table.to_numpy().sum(axis=1)

    def without(self, unwanted: np.ndarray, reason: str) -> "Study":
        """The study less some samples. Its columns keep the types that all samples gave them."""
        kept = ~unwanted
        if not kept.any():
            raise InputError(f"No sample is left once those with {reason} are left out. Keep some.")
        smaller = replace(
            self,
            table=self.table[kept],
            metadata=self.metadata[kept],
            unclassified=None if self.unclassified is None else self.unclassified[kept],
            left_out=self.left_out | {reason: int(unwanted.sum())},
        )
        vars(smaller)["columns"] = {name: column[kept] for name, column in self.columns.items()}
        return smaller

    def with_metadata_columns(self, names: Iterable[str]) -> "Study":
        """Move any of `names` that are features to the metadata."""
        moved = [name for name in dict.fromkeys(names) if name in self.table.columns]
        if not moved:
            return self
        if len(moved) == self.table.shape[1]:
            raise InputError("No features are left once the chosen columns are set aside as metadata.")
        kept = ~self.table.columns.isin(moved)
        added = self.table[[name for name in moved if name not in self.metadata]]
        values = self.table.to_numpy()[:, kept]
        return replace(
            self,
            table=pd.DataFrame(values, self.table.index, self.table.columns[kept], copy=False),
            metadata=pd.concat([self.metadata, added], axis=1),
            lineages={name: text for name, text in self.lineages.items() if name not in moved},
            notes=(*self.notes, f"Treated as metadata and not as features: {', '.join(moved)}."),
        )


def text_labels(labels: pd.Index, what: str) -> pd.Index:
    """IDs or names as unique text. pandas makes 7.0 of the ID 7 where another is missing."""
    if labels.inferred_type == "string":
        texts = labels.astype(str).str.strip()
    else:
        as_text = number_text if labels.inferred_type == "floating" else str
        texts = pd.Index([as_text(label).strip() for label in labels], dtype=str)
    if not texts.is_unique:
        raise InputError(
            f"There are duplicate {what}: {examples(texts[texts.duplicated()].unique())}. Give each its own "
            "name, or remove the copies."
        )
    return texts


def _checked_table(table: pd.DataFrame, units: Units) -> pd.DataFrame:
    if table.empty:
        raise InputError("The table has no samples or no features. Give it a row for each sample.")
    samples = text_labels(table.index, "sample IDs in the table").rename("sample_id")
    features = text_labels(table.columns, "feature names")
    try:
        values = table.to_numpy(dtype=float)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The table must hold numbers only ({error}). Make the sample IDs its index, and move text "
            "columns to the metadata."
        ) from error
    plain = units == "numeric"
    if np.isinf(values).any() if plain else not (values.min() >= 0 and values.max() < np.inf):
        row, column = np.argwhere(np.isinf(values) | ~(plain | (values >= 0)))[0]
        raise InputError(
            f"Sample {quoted(samples[row])} has {readable_number(values[row, column], 7)} for "
            f"{quoted(features[column])}, which no abundance can be. Correct it or, if the table is already "
            "transformed, set the units to numeric."
        )
    if not values.flags.writeable:  # a view: the table is one block of floats already
        return table.set_axis(samples).set_axis(features, axis=1)
    return pd.DataFrame(values, samples, features, copy=False)


def _lined_up(metadata: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    if metadata.columns.empty:
        return pd.DataFrame(index=samples)
    ids = text_labels(metadata.index, "sample IDs in the metadata")
    if not ids.isin(samples).any():
        raise InputError(
            f"No sample ID is in both the table and the metadata. The table has "
            f"{count(len(samples), 'sample')}: {examples(samples)}. The metadata has {len(ids):,}: "
            f"{examples(ids)}. Index both by sample ID."
        )
    names = text_labels(metadata.columns, "column names in the metadata")
    return metadata.set_axis(ids).set_axis(names, axis=1).reindex(samples)
