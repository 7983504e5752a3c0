"""What the data say of samples that share a value: are they alike, and do they share their outcome?

Both are asked beyond the groups found so far, so that a person's age earns nothing from the person.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special
from scipy.stats import rankdata

from hypertab.design.likeness import Likeness
from hypertab.design.outcome import Outcome
from hypertab.design.subjects import crossed, sizes_by_row
from hypertab.metadata.column import Column

# A value that nearly all of a class has, like stage 0, names the class and no cluster.
_WHOLE_CLASS = 0.9


@dataclass(frozen=True)
class Alike:
    """How often a sample's nearest neighbour shares its value."""

    share: float = 0.0
    by_chance: float = 0.0
    p_value: float = 1.0
    weight: float = 0.0
    """The log likelihood ratio, which favours the finest column that explains the neighbours."""

    @property
    def excess(self) -> float:
        return (self.share - self.by_chance) / (1 - self.by_chance)


@dataclass(frozen=True)
class Shared:
    """How far the outcome is the same within a value."""

    strength: float = 0.0
    """From 0, as by chance, to 1, where it never changes."""
    p_value: float = 1.0
    ordered: bool = False
    """The outcome rises or falls with the column, as obesity does with BMI."""


@dataclass(frozen=True, eq=False)
class Evidence:
    column: Column
    alike: Alike
    shared: Shared
    sizes: np.ndarray
    """How many of the groups so far have each value."""
    typical_share: float
    """Of the samples with a value, the share that has the median sample's."""
    splits_every_class: bool
    """Nearly all samples have a value, and none is a whole class's."""


class Witness:
    """Weighs columns against one outcome, within studies, given the groups so far."""

    def __init__(self, likeness: Likeness, outcome: Outcome, studies: np.ndarray, groups: np.ndarray) -> None:
        self._likeness, self._outcome, self._studies, self._groups = likeness, outcome, studies, groups
        self._values = pd.factorize(outcome.y)[0]
        self._classes = np.zeros(len(groups), dtype=int) if outcome.continuous else self._values
        self._strata = crossed(studies, self._classes)

    def weigh(self, column: Column) -> Evidence:
        codes, splits_every_class = self._without_class_names(column.codes)
        units = np.unique(crossed(codes, self._groups), return_index=True)[1]
        sizes = np.bincount(codes[units] + 1)[1:]
        if not (sizes > 1).any():
            return Evidence(column, Alike(), Shared(), sizes[sizes > 0], 1.0, False)
        numeric = column.numbers is not None
        alike = max((self._alike(codes, numeric, side) for side in self._nearest), key=lambda a: a.weight)
        typical_share = float(np.median(sizes_by_row(codes)[codes >= 0]) / (codes >= 0).sum())
        shared = self._shared(codes, numeric)
        return Evidence(column, alike, shared, sizes[sizes > 0], typical_share, splits_every_class)

    def _without_class_names(self, codes: np.ndarray) -> tuple[np.ndarray, bool]:
        shares = sizes_by_row(crossed(codes, self._classes)) / sizes_by_row(self._classes)
        whole = np.unique(codes[shares >= _WHOLE_CLASS])
        codes = np.where(np.isin(codes, whole), -1, codes)
        return codes, bool((codes >= 0).mean() >= _WHOLE_CLASS)

    @cached_property
    def _nearest(self) -> dict[bool, tuple[np.ndarray, np.ndarray]]:
        """Rows and their nearest neighbours: of the same class (True) and, for pairs, of another."""
        probes, found = self._likeness.probes, {}

        def same(codes: np.ndarray) -> np.ndarray:
            return codes[probes, None].astype(np.int32) == codes.astype(np.int32)

        eligible, same_class = same(self._studies) & ~same(self._groups), same(self._classes)
        for side in (True, False) if self._classes.any() else (True,):
            allowed = eligible & (same_class == side)
            has_one = allowed.any(axis=1)
            rows = probes[has_one]
            nearest = np.where(allowed, self._likeness.cosines, -2).argmax(axis=1)[has_one]
            # Two groups that are each other's nearest count once.
            ends = np.sort([self._groups[rows], self._groups[nearest]], axis=0)
            first = np.unique(crossed(*ends), return_index=True)[1]
            found[side] = rows[first], nearest[first]
        return found

    def _eligible(self, codes: np.ndarray, same_class: bool) -> np.ndarray:
        """For each row, how many of its possible neighbours have its code."""

        def within(strata: np.ndarray) -> np.ndarray:
            cells = crossed(strata, codes)
            return sizes_by_row(cells) - sizes_by_row(crossed(cells, self._groups))

        return within(self._strata) if same_class else within(self._studies) - within(self._strata)

    @cached_property
    def _possible(self) -> dict[bool, np.ndarray]:
        return {side: self._eligible(np.zeros_like(self._groups), side) for side in self._nearest}

    def _alike(self, codes: np.ndarray, numeric: bool, same_class: bool) -> Alike:
        rows, nearest = self._nearest[same_class]
        chance = self._eligible(codes, same_class)[rows] / self._possible[same_class][rows]
        judged = (codes[rows] >= 0) & (chance > 0) & (chance < 1)
        if not judged.any():
            return Alike()
        own, theirs, chance = codes[rows[judged]], codes[nearest[judged]], chance[judged]
        hits = own == theirs
        if numeric and codes.max() >= 4:
            # Along a gradient, such as infants' age, the next value is about as near as the same one.
            sizes = np.bincount(codes + 1, minlength=codes.max() + 3) * (np.arange(codes.max() + 3) > 0)
            beside = ((abs(own - theirs) == 1) & (theirs >= 0)).sum() / max(
                (sizes[own] + sizes[own + 2]).sum(), 1
            )
            chance = np.clip(beside * (sizes[own + 1] - 1), chance, 0.99)
        found = Alike(float(hits.mean()), float(chance.mean()))
        if found.excess <= 0:
            return found
        weight = np.log(found.excess * hits / chance + max(1 - found.excess, 1e-9)).sum()
        p_value = special.bdtrc(int(hits.sum()) - 1, len(hits), found.by_chance)
        return Alike(found.share, found.by_chance, float(p_value), float(weight))

    def _shared(self, codes: np.ndarray, numeric: bool) -> Shared:
        # One row for each group and outcome, so that neither repeats nor their order count.
        rows = np.unique(crossed(crossed(codes, self._groups), self._values), return_index=True)[1]
        rows = rows[codes[rows] >= 0]
        values, studies = self._values[rows], self._studies[rows]
        cells = crossed(studies, codes[rows])
        sizes, scores = np.bincount(cells), self._scores(rows)
        between, within = len(sizes) - len(np.unique(studies)), len(rows) - len(sizes)
        if min(between, within) < 1 or not (total := float((scores**2).sum())):
            return Shared()
        explained = sum(float((np.bincount(cells, score) ** 2 / sizes).sum()) for score in scores.T)
        trend = np.abs(np.corrcoef(rankdata(codes[rows]), rankdata(self._outcome.y[rows]))[0, 1])
        ordered = numeric and bool(trend > 0.5)
        if crossed(cells, values).max() == cells.max():
            # The chance that each value's other samples all have the outcome of its first.
            shares = sizes_by_row(crossed(studies, values)) / sizes_by_row(studies)
            return Shared(1.0, float(np.prod(shares ** (1 - 1 / sizes[cells]))), ordered)
        noise = max(total - explained, 1e-12) / within
        strength = max(0.0, 1 - noise / (total / (between + within)))
        return Shared(strength, float(special.fdtrc(between, within, explained / between / noise)), ordered)

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """(rows, 1) of ranks or (rows, classes) of indicators, less their study's mean."""
        if self._outcome.continuous:
            scores = rankdata(self._outcome.y[rows])[:, None]
        else:
            scores = np.eye(self._values.max() + 1)[self._values[rows]]
        studies = self._studies[rows]
        means = np.column_stack([np.bincount(studies, score) for score in scores.T])
        return scores - means[studies] / np.bincount(studies)[studies, None]
