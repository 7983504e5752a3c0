"""Whether a new table is enough like the training table for a prediction to mean anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from hypertab.errors import InputError
from hypertab.preprocessing.base import Table, TableTransformer, as_frame, as_values, closure
from hypertab.preprocessing.scales import abundance_scale, check_abundances, check_numbers, number_profile
from hypertab.taxonomy import readable_names
from hypertab.wording import examples

# One profile lists only its own taxa, so it may lack much of a study's; but most of it must be known.
MIN_SHARE_OF_TRAINING = 0.2
MIN_KNOWN_SHARE = 0.5
MIN_KNOWN_SHARE_OF_A_SAMPLE = 0.1
MAX_LOST_RELIANCE = 0.3
_NOTABLE_RELIANCE = 0.05
_SAMPLES_READ = 400
_SAME_TOOL = "Profile the new samples with the same tool, database and rank as the training samples."


@dataclass(frozen=True)
class Overlap:
    matched: int
    trained: int
    share_of_training: float | None
    """The training samples' abundance that the matched taxa hold; None for a plain numeric table."""
    known_share: float | None
    """The abundance of the median new sample that is in taxa which the model knows."""

    def __str__(self) -> str:
        text = f"The new table has {self.matched:,} of the {self.trained:,} features of the training table"
        if self.share_of_training is None:
            return f"{text}."
        return (
            f"{text}. They make up {self.share_of_training:.0%} of the training samples' abundance, and "
            f"{self.known_share:.0%} of a typical new sample's."
        )


@dataclass(frozen=True, eq=False)
class Checked:
    table: pd.DataFrame
    """Under the training table's names. Unknown taxa stay, as they are part of each sample's total."""
    known: np.ndarray
    """Each column's place in the training table, or -1."""
    usable: np.ndarray
    """The samples that can be predicted."""
    overlap: Overlap
    warnings: list[str]


class TableCheck(TableTransformer):
    """Match a new table's taxa to the training table's, and refuse one that has no sound prediction."""

    def __init__(
        self, numeric: bool = False, lineages: Mapping[str, str] | None = None, covariates: Sequence[str] = ()
    ) -> None:
        self.numeric = numeric
        self.lineages = lineages
        self.covariates = covariates

    def fit(self, X: Table, y: Any = None) -> Self:
        frame = self._features(as_frame(X))
        self.features_: list[str] = frame.columns.tolist()
        rows = np.linspace(0, len(frame) - 1, min(len(frame), _SAMPLES_READ)).astype(int)
        values = as_values(frame if len(rows) == len(frame) else frame.iloc[rows])
        if self.numeric:
            self.profile_ = number_profile(values)
            return self
        # Bad values are the next step's to explain.
        shares = (
            closure(np.nan_to_num(values, posinf=0).clip(0)) if not values.min() >= 0 else closure(values)
        )
        outcome = _indicators(np.asarray(y)[rows] if y is not None else np.zeros(len(rows)))
        by_class = outcome.T @ (shares > 0).astype(np.float32) / outcome.sum(axis=0)[:, None]
        self.prevalence_, self.least_prevalence_ = outcome.mean(axis=0) @ by_class, by_class.min(axis=0)
        self.abundance_ = shares.mean(axis=0)
        self.scale_, self.spans_ = abundance_scale(values)
        self.reliance_ = _links(np.sqrt(np.sqrt(shares)), outcome)
        return self

    def fit_transform(self, X: Table, y: Any = None) -> Table:
        self.fit(X, y)
        return X

    def transform(self, X: Table) -> pd.DataFrame:
        frame = as_frame(X)
        checked = self.check(self._features(frame))
        if not checked.usable.all():
            raise InputError(
                f"Sample {frame.index[~checked.usable][0]!r} is empty, or has almost no taxon that the model "
                "knows. Leave it out."
            )
        return (
            pd.concat([checked.table, frame[list(self.covariates)]], axis=1)
            if self.covariates
            else checked.table
        )

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([*self.features_, *self.covariates], dtype=object)

    def _features(self, frame: pd.DataFrame) -> pd.DataFrame:
        if absent := [name for name in self.covariates if name not in frame]:
            raise InputError(
                f"The model also needs the covariates {examples(absent)}. Add them to the table."
            )
        return frame.drop(columns=list(self.covariates)) if self.covariates else frame

    def check(
        self,
        frame: pd.DataFrame,
        lineages: Mapping[str, str] | None = None,
        importance: np.ndarray | None = None,
    ) -> Checked:
        """`importance` is what the model was seen to rely on, for each feature, where that is known."""
        check_is_fitted(self)
        names, values = frame.columns.tolist(), as_values(frame)
        table = frame
        if names != self.features_ or lineages:
            from hypertab.io import match_features

            if not frame.columns.is_unique:
                repeated = frame.columns[frame.columns.duplicated()][0]
                raise InputError(
                    f"The feature name {repeated!r} is used twice. Give each feature its own name."
                )
            matches = match_features(self.features_, self.lineages or {}, names, lineages or {})
            # The names of unknown taxa must not clash with known ones.
            columns = [matches.get(name, f"\0{position}") for position, name in enumerate(names)]
            table = pd.DataFrame(values, frame.index, columns, copy=False)
        known = (
            np.arange(len(names)) if table is frame else pd.Index(self.features_).get_indexer(table.columns)
        )
        if self.numeric:
            check_numbers(self.profile_, values[:, known >= 0], known[known >= 0])
            overlap = Overlap(int((known >= 0).sum()), len(self.features_), None, None)
            return Checked(table, known, np.ones(len(values), dtype=bool), overlap, [])
        check_abundances(self.scale_, self.spans_, values)
        overlap, usable = self._overlap(values, known, names)
        return Checked(table, known, usable, overlap, self._check_reliance(values[usable], known, importance))

    def _overlap(self, values: np.ndarray, known: np.ndarray, names: list[str]) -> tuple[Overlap, np.ndarray]:
        found, filled = known[known >= 0], values.any(axis=1)
        if not filled.any():
            raise InputError(
                "Every new sample is empty: all of its taxa are zero. Check the table and its rank."
            )
        known_shares = closure(np.nan_to_num(values)) @ ((known >= 0) & (self.abundance_[known] > 0)).astype(
            np.float32
        )
        held, typical = float(self.abundance_[found].sum()), float(np.median(known_shares[filled]))
        overlap = Overlap(len(found), len(self.features_), held, typical)
        if held < MIN_SHARE_OF_TRAINING or typical < MIN_KNOWN_SHARE:
            raise InputError(
                f"The overlap is too small for a prediction to mean anything. {overlap} The model knows taxa "
                f"such as {examples(self.features_[:2])}; the new table has {examples(names[:2])}. "
                f"{_SAME_TOOL}"
            )
        return overlap, known_shares >= MIN_KNOWN_SHARE_OF_A_SAMPLE

    def _check_reliance(
        self, values: np.ndarray, known: np.ndarray, importance: np.ndarray | None
    ) -> list[str]:
        """A taxon is lacking, and not just absent, if so many samples would hardly all be without it."""
        found, samples = known[known >= 0], len(values)
        listed, seen = np.zeros((2, len(self.features_)), dtype=bool)
        listed[found], seen[found] = True, values[:, known >= 0].any(axis=0)
        # The chance that no sample has it: in a batch like the training samples, and in one of any class.
        in_a_mix, in_any_class = (1 - self.prevalence_) ** samples, (1 - self.least_prevalence_) ** samples
        unlisted = ~listed & (((in_a_mix < 0.05) & (samples >= 5)) | (in_any_class < 0.02))
        # A taxon that is listed with zeros was looked for, so it takes far more to doubt those.
        lacking = unlisted | (~seen & (in_any_class < 1e-4) & (samples >= 10))
        weights = [
            each / each.sum() for each in (self.reliance_, importance) if each is not None and each.any()
        ]
        weight = max(weights, key=lambda each: each[lacking].sum(), default=np.zeros(len(lacking)))
        if (lost := weight[lacking].sum()) < _NOTABLE_RELIANCE:
            return []
        most = [self.features_[at] for at in np.argsort(-weight * lacking)[:3] if lacking[at] and weight[at]]
        text = (
            f"The new table lacks taxa that the model relies on, such as "
            f"{examples(readable_names(most, self.lineages or {}).values())}: together, {lost:.0%} of its "
            "evidence."
        )
        if lost > MAX_LOST_RELIANCE:
            raise InputError(
                f"{text} Taken as absent, they would decide every call. {_SAME_TOOL} If they were looked for "
                "and not found, list them with zeros."
            )
        return [f"{text} They count as absent, which is right only if they were looked for."]


def _indicators(y: np.ndarray) -> np.ndarray:
    """(samples, classes); a number is cut into its lower and upper half."""
    if y.dtype.kind in "fiu" and len(np.unique(y)) > max(2, len(y) // 5):
        y = y > np.median(y)
    return pd.get_dummies(y).to_numpy(dtype=np.float32)


def _links(values: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Grows with how far a column's link to the outcome exceeds what luck gives one taxon in twenty."""
    centred = (outcome - outcome.mean(axis=0)) / np.maximum(outcome.std(axis=0), 1e-6)
    squares = np.square(centred.T @ values).max(axis=0) / len(values) / np.maximum(values.var(axis=0), 1e-9)
    return np.maximum(squares - 4, 0) ** 2
