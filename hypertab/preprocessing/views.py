"""Two views of every taxon and clade, as HyperTab's input."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from hypertab.preprocessing.base import Table, TableTransformer, as_frame, as_values, distinct_names
from hypertab.taxonomy import RANKS, parse_lineage

_CLADE_RANKS = ("genus", "family", "order")

Clade = tuple[str, str]  # its label, and its whole lineage


class AbundanceViews(TableTransformer):
    """Turn proportions into the presence and the square root of each taxon, genus, family and order.

    `lineages` maps a feature to its lineage; without an entry, the feature's name is read as one.

    After `fit`, `sources_` names the taxon or clade behind each output column, and `members_` is the
    sparse (output columns, input columns) 0/1 matrix of the taxa that each is made from.
    """

    def __init__(self, lineages: Mapping[str, str] | None = None) -> None:
        self.lineages = lineages

    def fit(self, X: Table, y: object = None) -> Self:
        names = as_frame(X).columns.tolist()
        lineages = self.lineages or {}
        clades = _group([lineages.get(name, name) for name in names])
        self.n_features_in_ = len(names)
        self.sources_ = 2 * [*names, *clades]
        sizes = 2 * [*[1] * len(names), *map(len, clades.values())]
        columns = 2 * [*range(len(names)), *(column for members in clades.values() for column in members)]
        self.members_ = sparse.csr_matrix(
            (np.ones(len(columns), np.float32), np.array(columns), np.cumsum([0, *sizes])),
            shape=(len(sizes), len(names)),
        )
        return self

    def transform(self, X: Table) -> np.ndarray:
        shares = as_values(X)
        taxa, width = self.n_features_in_, len(self.sources_) // 2
        views = np.empty((len(shares), 2 * width), np.float32)
        presence, root = views[:, :width], views[:, width:]
        root[:, :taxa] = shares
        root[:, taxa:] = (self.members_[taxa:width] @ shares.T).T
        np.greater(root, 0, out=presence)
        np.sqrt(root, out=root)
        return views

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        sources = distinct_names(self.sources_[: len(self.sources_) // 2])
        return np.concatenate(["presence of " + sources, "square root of " + sources])


def _group(lineages: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The columns of each clade, by label. A clade that repeats a taxon or a lower clade is left out."""
    columns_of: dict[Clade, list[int]] = {}
    for column, lineage in enumerate(lineages):
        for clade in _clades(lineage):
            columns_of.setdefault(clade, []).append(column)
    lowest = {tuple(columns): clade for clade, columns in reversed(columns_of.items()) if len(columns) > 1}
    groups: dict[str, tuple[int, ...]] = {}
    for members, (label, path) in lowest.items():
        # One name can stand in several places of a taxonomy.
        groups[f"{label} in {path}" if label in groups else label] = members
    return groups


@lru_cache(maxsize=2**18)
def _clades(lineage: str) -> tuple[Clade, ...]:
    names = parse_lineage(lineage)
    depths = {rank: RANKS.index(rank) for rank in _CLADE_RANKS}
    return tuple(
        (f"{names[depth]} ({rank})", "; ".join(names[:depth]))
        for rank, depth in depths.items()
        if names[depth]
    )
