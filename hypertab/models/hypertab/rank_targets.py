"""Target networks that compare a sample with the training samples, by the ranks of their mask's columns.

A column is read as steps: whether it is above each of its training octiles. The number of steps on which two
samples differ is then the distance between their ranks. A target has a hidden unit for each training
sample, whose weights are that sample's steps within the mask, and whose value is exp(-distance). All masks
share one output layer, which ridge regression gives exactly.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from sklearn.utils import gen_batches

_STEPS = 7
_PENALTY = 0.3  # for a fall of 1
# On a long table a fixed penalty fits the noise, and what sets pooled studies apart. So it grows.
_LONG, _PENALTY_A_SAMPLE = 500, 0.004
_LEAST_VARIANCE = 0.01
_BLOCK_VALUES = 2**17  # sorted at a time, which stays in the processor's cache


class Steps(NamedTuple):
    """The distinct steps of a table's columns, in the order of the columns."""

    column: np.ndarray  # (steps,)
    threshold: np.ndarray  # (steps,)
    octiles: np.ndarray  # (steps,) how many fall on this threshold: all, for the presence of a rare taxon
    packed: np.ndarray  # (steps, samples / 8) whether each sample is above it, as bits


def learn_steps(X: np.ndarray) -> Steps:
    """A two-valued column has no step if it only says where another column leaves its minimum."""
    blocks = [_block_steps(X, block) for block in gen_batches(X.shape[1], max(1, _BLOCK_VALUES // len(X)))]
    *steps, raised, graded = (np.concatenate(part) for part in zip(*blocks, strict=True))
    patterns = [row.tobytes() for row in raised]
    covered = {patterns[column] for column in np.flatnonzero(graded)}
    kept = graded | np.array([pattern not in covered for pattern in patterns])
    return Steps(*(part[kept[steps[0]]] for part in steps))


def _block_steps(X: np.ndarray, block: slice) -> tuple[np.ndarray, ...]:
    """The fields of Steps; then where each column leaves its minimum, and whether it has a third value."""
    columns = np.ascontiguousarray(X[:, block].T)
    ordered = np.sort(columns, axis=1)
    least, most = ordered[:, :1], ordered[:, -1:]
    cuts = ordered[:, np.arange(1, _STEPS + 1) * len(X) // (_STEPS + 1)]
    # Nothing is above the maximum.
    cuts = np.sort(np.where(cuts == most, least, cuts), axis=1)
    column, place = np.nonzero((np.diff(cuts, axis=1, prepend=-np.inf) > 0) & (most > least))
    threshold = cuts[column, place]
    octiles = (cuts[column] == threshold[:, None]).sum(axis=1)
    packed = np.packbits(columns[column] > threshold[:, None], axis=1)
    raised = columns > least
    graded = np.asarray((raised & (columns < most)).any(axis=1))
    return block.start + column, threshold, octiles, packed, np.packbits(raised, axis=1), graded


class RankTargets(NamedTuple):
    """One family of such targets. Its methods take the estimator's input, (samples, columns)."""

    # The steps of all masks, one mask after another.
    ends: np.ndarray  # (targets,) where each mask's steps end
    column: np.ndarray  # (steps,)
    threshold: np.ndarray  # (steps,)
    # Whole numbers, so that a distance is exact, whichever samples are computed with it.
    weight: np.ndarray  # (steps,)
    packed: np.ndarray  # (steps, training samples / 8) the training samples' steps, as bits
    fall: np.ndarray  # (targets,) of a hidden unit's logarithm, for each unit of distance
    second: np.ndarray  # (outputs, training samples)
    offset: np.ndarray  # (outputs, 1)

    def _views(self, X: np.ndarray) -> Iterator[tuple[float, slice, np.ndarray, np.ndarray]]:
        """For each target: its fall, its steps, and the training samples and X as (steps, samples)."""
        columns = np.ascontiguousarray(X.T)
        for fall, start, end in zip(self.fall, [0, *self.ends[:-1]], self.ends, strict=True):
            steps = slice(start, end)
            known = np.unpackbits(self.packed[steps], axis=1, count=self.second.shape[1])
            above = columns[self.column[steps]] > self.threshold[steps, None]
            yield fall, steps, known.astype(np.float32), above.astype(np.float32)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """(targets, outputs, samples)"""
        result = []
        for fall, steps, known, above in self._views(X):
            hidden = -fall * _distances(known, above, self.weight[steps])
            result.append(self.second @ np.exp(hidden, out=hidden))
        return np.stack(result) + self.offset

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Share out how far the summed output is from that at the mean steps: (columns, samples, outputs).

        It uses the same rule as `Targets.contributions`.
        """
        result = np.zeros((X.shape[1], len(X), len(self.second)))
        for fall, steps, known, above in self._views(X):
            weight, mean = self.weight[steps], known.mean(axis=1, keepdims=True, dtype=float)
            usual = _distances(known, mean, weight)
            moved = _distances(known, above, weight) - usual
            moved[np.abs(moved) < 1e-9] = 1e-9
            slope = (np.exp(-fall * (usual + moved)) - np.exp(-fall * usual)) / moved
            first = weight[:, None] * (1 - 2 * known)
            pulls = np.stack([first @ (slope * second[:, None]) for second in self.second], axis=2)
            columns, starts = np.unique(self.column[steps], return_index=True)
            result[columns] += np.add.reduceat(pulls * (above - mean)[..., None], starts)
        return result

    def rescaled(self, factor: float, shift: np.ndarray) -> "RankTargets":
        return self._replace(second=self.second * factor, offset=self.offset * factor + shift[:, None])


def fit_rank_targets(
    steps: Steps, masks: np.ndarray, goal: np.ndarray, weight: np.ndarray, subject: np.ndarray
) -> tuple[RankTargets, np.ndarray]:
    """Fit to an (outputs, samples) goal. Also return what each sample gets with its subject left out."""
    if len(goal) == 1:
        # Numbers tend to follow the levels of common taxa, which have the most steps.
        worth, fall = np.ones(len(steps.column), np.float32), 1.0
    else:
        # Classes often differ in rare taxa, whose presence is one long step in rank.
        share = np.bitwise_count(steps.packed).sum(axis=1) / len(weight)
        spread = np.sqrt(share * (1 - share) + _LEAST_VARIANCE)
        worth, fall = np.rint(steps.octiles / spread).astype(np.float32), 0.5
    picks = [np.flatnonzero(np.isin(steps.column, mask, kind="table")) for mask in masks]
    likeness, falls = np.zeros((len(weight), len(weight)), np.float32), []
    for pick in picks:
        known = np.unpackbits(steps.packed[pick], axis=1, count=len(weight)) * np.sqrt(worth[pick, None])
        hidden: np.ndarray = known.T @ known
        half = hidden.diagonal() / 2
        # The product becomes minus half the distance in place: these are the largest arrays of a fit.
        hidden -= half
        hidden -= half[:, None]
        falls.append(fall / max(-2 * float(hidden.mean()), 1e-3))
        hidden *= 2 * falls[-1]
        likeness += np.exp(hidden, out=hidden)
    penalty = fall * (_PENALTY + _PENALTY_A_SAMPLE * max(0, len(weight) - _LONG))
    second, held_out = _ridge(likeness / len(masks), goal, penalty / weight, subject)
    every = np.concatenate(picks)
    targets = RankTargets(
        np.cumsum([len(pick) for pick in picks]),
        steps.column[every],
        steps.threshold[every],
        worth[every],
        steps.packed[every],
        np.array(falls),
        second,
        second.sum(axis=1, keepdims=True),
    )
    return targets, held_out


def _ridge(
    likeness: np.ndarray, goal: np.ndarray, penalty: np.ndarray, subject: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge regression. One inverse gives the fit, and the fits without each subject too."""
    system = likeness.astype(float) + 1  # the 1 is the offset
    system[np.diag_indices_from(system)] += penalty
    # The upper triangle of the inverse, in a third of the time that the whole takes.
    half = lapack.dpotri(lapack.dpotrf(system.T, overwrite_a=True)[0], overwrite_c=True)[0]
    own = half.diagonal()
    second = goal @ half + goal @ half.T - goal * own
    misses = second / own
    for repeated in np.flatnonzero(np.bincount(subject) > 1):
        members = np.flatnonzero(subject == repeated)
        block = half[members[:, None], members]
        misses[:, members] = np.linalg.solve(block + np.triu(block, 1).T, second[:, members].T).T
    return second, goal - misses


def _distances(known: np.ndarray, above: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted count of steps that differ: (training samples, samples)."""
    return known.T @ (weight[:, None] * (1 - 2 * above)) + weight @ above
