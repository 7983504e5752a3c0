"""Make logits as sure as their record on held-out samples allows."""

import numpy as np
from scipy.special import softmax

# The spreads that the calibrated logits may have. None is 0 or less, so the order of samples is kept.
_SPREADS = np.geomspace(0.01, 30, 48)
_USUAL_SPREAD = 1.5  # the mean of their exponential prior


def fit_temperature(
    held_out: np.ndarray, codes: np.ndarray, most: float = np.inf
) -> tuple[float, np.ndarray]:
    """A positive factor and a shift for each class, for (samples, classes) logits. Classes count alike.

    The factor is a posterior mean. The likeliest one would be 0 on noise and endless on separable classes.
    """
    weight = 1 / np.bincount(codes)[codes]
    # Scaled to the effective number of samples, which a rare class makes small.
    weight *= weight.sum() / (weight @ weight)
    centre = np.average(held_out, axis=0, weights=weight)
    centred = held_out - centre
    spread = np.sqrt(np.average(centred.var(axis=1), weights=weight))
    if spread < 1e-9:
        return 1.0, centre.mean() - centre
    factors = _SPREADS / spread
    # Classes run along the first axis: numpy is slow over a short last one.
    logits = factors[:, None] * (centred - centred.max(axis=1, keepdims=True)).T[:, None]
    fit = (logits[codes, :, np.arange(len(codes))].T - np.log(np.exp(logits).sum(axis=0))) @ weight
    factor = min(softmax(fit + np.log(_SPREADS) - _SPREADS / _USUAL_SPREAD) @ factors, most)
    return float(factor), factor * (centre.mean() - centre)
