"""How alike samples are, and which are one sample under several IDs."""

from functools import cached_property

import numpy as np
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin, pairwise_distances_argmin_min
from sklearn.utils import gen_batches

from hypertab.design.subjects import linked
from hypertab.preprocessing.base import closure
from hypertab.preprocessing.filters import prevalence

_TAXA = 1000  # the commonest taxa are enough to tell samples apart, and keep the search quick
_MIN_RICHNESS = 10  # two samples with a handful of taxa can be alike by chance
_NEIGHBOURS = 6
_MAX_DISTANCE = 0.2
_MAX_SHARE_OF_USUAL_DISTANCE = 0.3
# A larger set of alike samples is a class or a kind of sample.
_MAX_SHARE_OF_SAMPLES = 0.25
_MIN_SHARE_REPLICATED = 0.2
# Standardising draws the samples that it was fitted on closer together than new ones.
_NEW_NUMBERS_SPREAD = 1.5
_PAIRS_AT_ONCE = 8_000_000


def _profiles(values: np.ndarray, plain_numbers: bool = False) -> np.ndarray:
    """Rows of unit length. Fourth roots let rare taxa count; plain numbers are standardised."""
    common = values.take(np.argsort(-prevalence(values), kind="stable")[:_TAXA], axis=1)
    if not plain_numbers:
        return np.sqrt(closure(np.sqrt(common)))
    scores = _standardised(common, common)
    return scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-9)


def _standardised(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """A missing value, and a constant column, become 0."""
    held = np.ma.masked_invalid(reference)
    return (
        ((np.ma.masked_invalid(values) - held.mean(axis=0)) / held.std(axis=0)).filled(0).astype(np.float32)
    )


def nearest_rows(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each row of `new`, the row of `old` that is most like it."""
    profiles = _profiles(np.vstack([old, new]))
    return pairwise_distances_argmin(profiles[len(old) :], profiles[: len(old)])


def strangers(old: np.ndarray, groups: np.ndarray, new: np.ndarray, plain_numbers: bool) -> np.ndarray:
    """The rows of `new` that lie further from all of `old` than old subjects ever do from each other."""
    if plain_numbers:
        profiles = _standardised(np.vstack([old[:, :_TAXA], new[:, :_TAXA]]), old[:, :_TAXA])
    else:
        # By the training samples' taxa alone, so that a sample's answer does not depend on its batch.
        common = np.argsort(-prevalence(old), kind="stable")[:_TAXA]
        profiles = np.sqrt(closure(np.sqrt(np.vstack([old.take(common, axis=1), new.take(common, axis=1)]))))
    known, probes = profiles[: len(old)], np.arange(len(old))[:: len(old) // 400 + 1]
    apart = np.where(groups[probes, None] == groups, np.inf, euclidean_distances(known[probes], known)).min(
        axis=1
    )
    middle, upper = np.quantile(apart, [0.5, 0.9])
    # One odd training sample must not make every stranger look at home.
    limit = max(np.quantile(apart, 0.98), middle + 3 * (upper - middle))
    limit *= _NEW_NUMBERS_SPREAD if plain_numbers else 1
    return pairwise_distances_argmin_min(profiles[len(old) :], known)[1] > limit


class Likeness:
    """The cosines between samples. No label is used, and no model sees them."""

    def __init__(self, values: np.ndarray, plain_numbers: bool = False) -> None:
        self._profiles, self._plain_numbers = _profiles(values, plain_numbers), plain_numbers
        self._batch = max(1, _PAIRS_AT_ONCE // len(values))
        self.probes = np.sort(np.random.default_rng(0).permutation(len(values))[: max(400, self._batch)])
        """All rows or, of a large study, enough of them to judge a column by."""

    @cached_property
    def cosines(self) -> np.ndarray:
        """(probes, samples)"""
        return self._profiles[self.probes] @ self._profiles.T

    @cached_property
    def replicates(self) -> np.ndarray:
        """A code for each sample, shared by those that are nearly identical and far from all others."""
        samples = len(self._profiles)
        if self._plain_numbers or samples <= _NEIGHBOURS:
            return np.arange(samples)
        rich = np.count_nonzero(self._profiles, axis=1) >= _MIN_RICHNESS
        # Few reads make rare taxa come and go, which square roots hardly notice.
        shallow = self._near(np.sqrt(closure(np.square(np.square(self._profiles)))), rich)
        # They also pair the odd two samples that one taxon fills, so only a study's worth of pairs counts.
        by_design = len(np.unique(shallow)) > _MIN_SHARE_REPLICATED * samples
        return linked(
            samples, np.vstack([self._near(self._profiles, rich), shallow if by_design else shallow[:0]])
        )

    def _near(self, profiles: np.ndarray, rich: np.ndarray) -> np.ndarray:
        """Pairs of rows, each of which lies within the other's reach."""
        samples, links = len(profiles), []
        for batch in gen_batches(samples, self._batch):
            known = profiles is self._profiles and self._batch >= samples
            cosines = self.cosines if known else profiles[batch] @ profiles.T
            rows = np.flatnonzero(rich[batch] & ((cosines >= 1 - _MAX_DISTANCE**2 / 2).sum(axis=1) > 1))
            distances = np.sqrt(np.maximum(2 - 2 * cosines[rows], 0))
            within, others = np.nonzero(distances <= _reach(distances)[:, None])
            links.append(np.column_stack([batch.start + rows[within], others]))
        pairs = np.vstack(links)
        mutual = np.isin(pairs[:, 1] * samples + pairs[:, 0], pairs[:, 0] * samples + pairs[:, 1])
        return pairs[mutual & (pairs[:, 0] < pairs[:, 1])]


def _reach(distances: np.ndarray) -> np.ndarray:
    """For each row, the distance of its furthest replicate: the last before a wide gap; or else -1."""
    samples = distances.shape[1]
    most = max(_NEIGHBOURS - 1, int(_MAX_SHARE_OF_SAMPLES * samples) - 1)
    ordered = np.sort(distances, axis=1)[:, 1:]
    ranks = np.arange(most)
    near, beyond = ordered[:, ranks], ordered[:, np.maximum(ranks + 1, _NEIGHBOURS - 1)]
    gap = near <= np.minimum(_MAX_DISTANCE, _MAX_SHARE_OF_USUAL_DISTANCE * beyond)
    return np.where(gap & (beyond > 0), near, -1).max(axis=1, initial=-1)
