"""How much each source counts, from its answers on held-out samples."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from hypertab.models.temperature import fit_temperature

# A further source must earn this much log likelihood to be as likely in as out.
_PRICE = 0.5
# The first source is presumed to correlate this much with the outcome, on the word of so many subjects.
_PRESUMED, _WITNESSES = 0.3, 10.0
_FEWEST_SAMPLES = 6
_LEVELLING_STEPS = 20


class Mix(NamedTuple):
    weights: np.ndarray
    shift: np.ndarray

    def apply(self, outputs: np.ndarray) -> np.ndarray:
        """From (sources, samples, outputs) to (samples, outputs)."""
        return np.tensordot(self.weights, outputs, 1) + self.shift


def fit_mix(held_out: np.ndarray, y: np.ndarray, subject: np.ndarray) -> Mix:
    """Weights that are never negative, and that stay with the first source unless another earns its place.

    `held_out` is (sources, samples, outputs), with NaN where a source has no answer.
    """
    sources, _, outputs = held_out.shape
    answered = ~np.isnan(held_out).any(axis=(0, 2))
    held_out, y, subject = held_out[:, answered], y[answered], subject[answered]
    if sources == 1 or len(y) < _FEWEST_SAMPLES or len(np.unique(y)) < max(outputs, 2):
        return Mix(np.eye(sources)[0], np.zeros(outputs))
    goal = np.eye(outputs)[y] if outputs > 1 else y[:, None].astype(float)
    weight = 1 / np.bincount(y)[y] if outputs > 1 else np.ones(len(y))
    weight /= weight.sum()
    subjects = 1 / np.square(np.bincount(subject, weight)).sum()

    centres, centre = weight @ held_out, weight @ goal
    answers = ((held_out - centres[:, None]) * np.sqrt(weight)[:, None]).reshape(sources, -1).T
    wanted = ((goal - centre) * np.sqrt(weight)[:, None]).ravel()
    spreads, spread = np.maximum(np.linalg.norm(answers, axis=0), 1e-9), np.linalg.norm(wanted)
    shares = _averaged_shares(answers / spreads, wanted / spread, subjects * max(1, outputs - 1))
    # A source with one answer for all has nothing to be scaled up.
    weights = shares * spread / spreads * (spreads > 1e-6 * spread)
    if outputs == 1:
        return Mix(weights, centre - weights @ centres)
    factor, shift = fit_temperature(mixed := np.tensordot(weights, held_out, 1), y)
    # A skewed marker's logits are not centred where the classes are equally likely.
    for _ in range(_LEVELLING_STEPS):
        shift = shift - np.log(outputs * weight @ softmax(factor * mixed + shift, axis=1))
    return Mix(factor * weights, shift - shift.mean())


def _averaged_shares(answers: np.ndarray, wanted: np.ndarray, subjects: float) -> np.ndarray:
    """Least squares for each choice of further sources, averaged by how well the choice is borne out."""
    sources, doubt = answers.shape[1], np.sqrt(_WITNESSES / subjects)
    answers, wanted = np.vstack([answers, doubt * np.eye(sources)[0]]), np.append(wanted, doubt * _PRESUMED)
    shares, support = [], []
    for size in range(sources):
        for further in combinations(range(1, sources), size):
            share = np.zeros(sources)
            share[[0, *further]], error = nnls(answers[:, [0, *further]], wanted)
            shares.append(share)
            support.append(-subjects * np.log(max(error, 1e-9)) - _PRICE * size)
    averaged = softmax(support) @ np.array(shares)
    averaged[0] = max(averaged[0], 1e-3)
    return averaged
