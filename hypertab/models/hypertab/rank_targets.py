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

_STEPS = 7
_FALL = 0.5  # a hidden unit is exp(-_FALL) at the mean distance between training samples
_PENALTY = 0.3
_SUBJECT_SHARE = 0.5  # of the noise, common to a subject's samples
_LEAST_VARIANCE = 0.01


class Steps(NamedTuple):
    """The distinct steps of a table's columns, in the order of the columns."""

    column: np.ndarray  # (steps,)
    threshold: np.ndarray  # (steps,)
    octiles: np.ndarray  # (steps,) how many fall on this threshold: all, for the presence of a rare taxon
    above: np.ndarray  # (steps, samples)


def learn_steps(X: np.ndarray) -> Steps:
    """A two-valued column has no step if it only says where another column leaves its minimum."""
    columns = np.ascontiguousarray(X.T)
    ordered = np.sort(columns, axis=1)
    least, most = ordered[:, :1], ordered[:, -1:]
    cuts = ordered[:, np.arange(1, _STEPS + 1) * len(X) // (_STEPS + 1)]
    # Nothing is above the maximum.
    cuts = np.where(cuts == most, least, cuts)
    cuts.sort(axis=1)
    raised = columns > least
    graded = (raised & (columns < most)).any(axis=1)
    patterns = [row.tobytes() for row in np.packbits(raised, axis=1)]
    covered = {patterns[column] for column in np.flatnonzero(graded)}
    kept = graded | np.array([pattern not in covered for pattern in patterns])
    kept &= (most > least)[:, 0]
    first = np.diff(cuts, axis=1, prepend=-np.inf) > 0
    column, place = np.nonzero(first & kept[:, None])
    threshold = cuts[column, place]
    octiles = (cuts[column] == threshold[:, None]).sum(axis=1)
    return Steps(column, threshold, octiles, columns[column] > threshold[:, None])


class RankTargets(NamedTuple):
    """One family of such targets. Its methods take the estimator's input, (samples, columns)."""

    # The steps of all masks, one mask after another.
    ends: np.ndarray  # (targets,) where each mask's steps end
    column: np.ndarray  # (steps,)
    threshold: np.ndarray  # (steps,)
    # Whole numbers, so that a distance is exact, whichever samples are computed with it.
    weight: np.ndarray  # (steps,)
    packed: np.ndarray  # (steps, training samples / 8) the training samples' steps, as bits
    fall: np.ndarray  # (targets,) for each unit of distance
    second: np.ndarray  # (outputs, training samples)
    offset: np.ndarray  # (outputs, 1)

    def _layers(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        """For each target: its steps, and the inputs, weights and biases that give its distances."""
        columns = np.ascontiguousarray(X.T)
        for steps in _spans(self.ends):
            known = np.unpackbits(self.packed[steps], axis=1, count=self.second.shape[1]).astype(np.float32)
            inputs = (columns[self.column[steps]] > self.threshold[steps, None]).astype(np.float32)
            bias = (self.weight[steps] @ known)[:, None]
            yield steps, inputs, ((1 - 2 * known) * self.weight[steps, None]).T, bias

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """(targets, outputs, samples)"""
        return self.offset + np.stack(
            [
                self.second @ np.exp(-fall * (first @ inputs + bias))
                for fall, (_, inputs, first, bias) in zip(self.fall, self._layers(X), strict=True)
            ]
        )

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """Share out how far the summed output is from that at the mean steps: (columns, samples, outputs).

        It uses the same rule as `Targets.contributions`.
        """
        result = np.zeros((X.shape[1], len(X), len(self.second)))
        for fall, (steps, inputs, first, bias) in zip(self.fall, self._layers(X), strict=True):
            mean = (first < 0).mean(axis=0)[:, None]
            usual = first @ mean + bias
            moved = first @ inputs + bias - usual
            moved[np.abs(moved) < 1e-9] = 1e-9
            slope = np.exp(-fall * usual) * np.expm1(-fall * moved) / moved
            pulls = np.stack([first.T @ (slope * second[:, None]) for second in self.second], axis=2)
            columns, starts = np.unique(self.column[steps], return_index=True)
            result[columns] += np.add.reduceat(pulls * (inputs - mean)[..., None], starts)
        return result

    def rescaled(self, factor: float, shift: np.ndarray) -> "RankTargets":
        return self._replace(second=self.second * factor, offset=self.offset * factor + shift[:, None])


def fit_rank_targets(
    steps: Steps, masks: np.ndarray, goal: np.ndarray, weight: np.ndarray, subject: np.ndarray, favour_rare: bool
) -> tuple[RankTargets, np.ndarray]:
    """Fit to an (outputs, samples) goal. Also return what each sample gets with its subject left out."""
    worth = np.ones(len(steps.column), np.float32)
    if favour_rare:
        share = steps.above.mean(axis=1)
        worth = np.rint(steps.octiles / np.sqrt(share * (1 - share) + _LEAST_VARIANCE)).astype(np.float32)
    picks = [np.flatnonzero(np.isin(steps.column, mask, kind="table")) for mask in masks]
    likeness, falls = np.zeros((len(weight), len(weight)), np.float32), []
    for pick in picks:
        known = steps.above[pick] * np.sqrt(worth[pick, None])
        hidden = known.T @ known
        half = hidden.diagonal() / 2
        # The product becomes minus half the distance in place: these are the largest arrays of a fit.
        hidden -= half
        hidden -= half[:, None]
        falls.append(_FALL / (-2 * float(hidden.mean()) or 1))
        hidden *= 2 * falls[-1]
        likeness += np.exp(hidden, out=hidden)
    second, held_out = _ridge(likeness / len(masks), goal, weight, subject)
    every = np.concatenate(picks)
    targets = RankTargets(
        np.cumsum([len(pick) for pick in picks]),
        steps.column[every],
        steps.threshold[every],
        worth[every],
        np.packbits(steps.above, axis=1)[every],
        np.array(falls),
        second,
        second.sum(axis=1, keepdims=True),
    )
    return targets, held_out


def _ridge(
    likeness: np.ndarray, goal: np.ndarray, weight: np.ndarray, subject: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge regression. One inverse gives the fit, and the fits without each subject too."""
    system = likeness.astype(float) + 1  # the 1 is the offset
    noise = np.sqrt(_PENALTY / weight)
    rows, columns = np.nonzero(subject[:, None] == subject)
    system[rows, columns] += noise[rows] * noise[columns] * np.where(rows == columns, 1, _SUBJECT_SHARE)
    half = lapack.dpotri(lapack.dpotrf(system.T, overwrite_a=True)[0], overwrite_c=True)[0]
    own = half.diagonal()
    second = goal @ half + goal @ half.T - goal * own
    misses = second / own
    for repeated in np.flatnonzero(np.bincount(subject) > 1):
        members = np.flatnonzero(subject == repeated)
        block = half[members[:, None], members]
        misses[:, members] = np.linalg.solve(block + np.triu(block, 1).T, second[:, members].T).T
    return second, goal - misses


def _spans(ends: np.ndarray) -> list[slice]:
    return [slice(start, end) for start, end in zip([0, *ends[:-1]], ends, strict=True)]
