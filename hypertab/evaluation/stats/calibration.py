"""Whether probabilities mean what they say, once they allow for how common each class is."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.inference import UNDEFINED, Estimate
from hypertab.evaluation.stats.pooled import Pooled

# A forest's probability can be 0, which has no logit.
_SUREST = 1e-4
# The final model sets how sure it is anew, so its slope has a luck of its own, on top of the estimate's.
# That is larger above than below, since a small study can leave it far too cautious.
SLOPE_INFLATION = (2, 4)


@dataclass(frozen=True)
class Calibration:
    slope: Estimate
    intercept: Estimate
    """With the slope held at 1: calibration in the large."""


def class_shares(y: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(y, minlength=classes) / len(y)


def at_shares(predicted: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The models weigh the classes as equally common. These are their probabilities at the given shares."""
    weighed = predicted.clip(_SUREST**2) * shares
    return weighed / weighed.sum(axis=1, keepdims=True)


def at_study_shares(results: Results) -> Results:
    """The main fits, with the probabilities that hold where the classes are as common as in the study."""
    shares = class_shares(results.evidence.y, len(results.dataset.classes))
    return replace(
        results, fits=[replace(fit, predicted=at_shares(fit.predicted, shares)) for fit in results.of("main")]
    )


def calibration(held_out: Pooled, code: int) -> Calibration:
    positive = held_out.y == code
    if positive.all() or not positive.any():
        return Calibration(UNDEFINED, UNDEFINED)
    risks = at_shares(held_out.predicted, class_shares(held_out.y, held_out.predicted.shape[1]))[:, code]
    logits, ones = logit(risks.clip(_SUREST, 1 - _SUREST)), np.ones((len(risks), 1))
    held_out = replace(held_out, y=positive.astype(int))
    # Where the classes do not overlap, the best slope is endless.
    overlap = (
        logits[positive].min() < logits[~positive].max() and logits[~positive].min() < logits[positive].max()
    )
    terms = np.column_stack([logits - logits.mean(), ones])
    slope = _first_weight(held_out, terms, 0, SLOPE_INFLATION) if overlap else UNDEFINED
    return Calibration(slope, _first_weight(held_out, ones, logits))


def _first_weight(
    held_out: Pooled, terms: np.ndarray, offset: np.ndarray | float, inflation: tuple[int, int] = (1, 1)
) -> Estimate:
    """Of a logistic regression. scikit-learn's has no offset."""
    y, sizes = held_out.y, np.sqrt(np.square(terms).mean(axis=0))
    terms = terms / sizes

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + terms @ weights
        return float(np.mean(np.logaddexp(0, logits) - y * logits)), terms.T @ (expit(logits) - y) / len(y)

    weights = minimize(loss, np.zeros(len(sizes)), jac=True, tol=1e-8).x
    fitted = expit(offset + terms @ weights)
    leverage = terms @ np.linalg.pinv(terms.T * (fitted * (1 - fitted)) @ terms)[0]
    influence = leverage * (y - fitted)
    # The probabilities allow for the classes' shares already, so those are no source of luck.
    influence -= (np.bincount(y, influence) / np.bincount(y))[y]
    below, above = held_out.margin(influence, held_out.fewest_in_a_class) * np.sqrt(inflation)
    return Estimate(*((weights[0] + np.array([0, -below, above])) / sizes[0]).tolist())
