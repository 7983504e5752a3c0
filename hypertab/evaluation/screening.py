"""A model as a test: what its cut-off catches and clears, and what that is worth at a prevalence."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.calibration import at_shares, class_shares
from hypertab.evaluation.stats.cut_off import CutOff, clearing
from hypertab.evaluation.stats.inference import Estimate
from hypertab.evaluation.stats.pooled import Pooled

# The decision curve ends where the odds are this many times the population's.
_HIGHEST_ODDS = 12


@dataclass(frozen=True, eq=False)
class Screening:
    cut_off: CutOff
    held_out: Pooled
    called: np.ndarray
    """Whether each prediction is above a cut-off that was chosen without its fold's subjects."""

    @classmethod
    def of(cls, results: Results, model: str, code: int, specificity: float) -> Self:
        held_out = Pooled.of(results, model)
        scores, cut_offs = held_out.predicted[:, code], np.empty(len(held_out.y))
        for own in (held_out.folds == fold for fold in np.unique(held_out.folds)):
            others = (held_out.y != code) & ~np.isin(held_out.groups, held_out.groups[own])
            cut_offs[own] = clearing(scores[others], specificity)
        cut_off = CutOff.chosen_on(results.of("main", model), results.dataset.y, code, specificity)
        return cls(cut_off, held_out, scores > cut_offs)[~np.isnan(cut_offs)]

    def __getitem__(self, kept: np.ndarray) -> Self:
        return type(self)(self.cut_off, self.held_out[kept], self.called[kept])

    @cached_property
    def sensitivity(self) -> Estimate:
        cases = self[self.held_out.y == self.cut_off.code]
        return cases.held_out.share(cases.called)

    @cached_property
    def specificity(self) -> Estimate:
        others = self[self.held_out.y != self.cut_off.code]
        return others.held_out.share(~others.called)

    def predictive_values(self, prevalence: float) -> tuple[Estimate, Estimate]:
        """The share of positive calls that are right, and of negative ones."""
        sensitivity, specificity = self.sensitivity, self.specificity
        return (
            _right_calls(sensitivity, _complement(specificity), prevalence),
            _right_calls(specificity, _complement(sensitivity), 1 - prevalence),
        )


def detected_codes(results: Results) -> list[int]:
    """The positive class or, if none is named, each class in turn."""
    classes, positive = results.dataset.classes, results.settings.positive
    return [classes.index(positive)] if positive in classes else list(range(len(classes)))


def _complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low)


def _right_calls(right: Estimate, wrong: Estimate, prior: float) -> Estimate:
    """Bayes' rule, from the rates of a call where it is right and where it is wrong."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = [
            np.divide(right.value, wrong.value),
            _least_ratio(right, wrong),
            1 / _least_ratio(wrong, right),
        ]
        return Estimate(*(1 / (1 + (1 - prior) / prior / np.array(ratios))).tolist())


def _least_ratio(above: Estimate, below: Estimate) -> np.floating:
    """The ratio r at which the interval of above - r * below, made from theirs, just reaches zero."""
    if above.value == 0:
        return np.float64(0)
    product, upper = above.value * below.value, above.low * (2 * above.value - above.low)
    return upper / (product + np.sqrt(product**2 - upper * below.high * (2 * below.value - below.high)))


def acted_on(held_out: Pooled, code: int, prevalence: float, thresholds: np.ndarray) -> np.ndarray:
    """(thresholds, predictions): whether the risk, in a population of this prevalence, is above each."""
    shares = class_shares(held_out.y, held_out.predicted.shape[1])
    shares *= (1 - prevalence) / (1 - shares[code])
    shares[code] = prevalence
    return at_shares(held_out.predicted, shares)[:, code] > thresholds[:, None]


def net_benefit(held_out: Pooled, code: int, prevalence: float, thresholds: np.ndarray) -> np.ndarray:
    acted, case = acted_on(held_out, code, prevalence, thresholds), held_out.y == code
    return benefit_of(acted[:, case].mean(axis=1), acted[:, ~case].mean(axis=1), prevalence, thresholds)


def net_benefit_band(
    held_out: Pooled, code: int, prevalence: float, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pointwise 95% intervals, combined from those of the two rates as independent errors are."""
    acted, case = acted_on(held_out, code, prevalence, thresholds), held_out.y == code
    caught, alarmed = (
        np.array([astuple(share) for share in map(held_out[side].share, acted[:, side])]).T
        for side in (case, ~case)
    )
    value = benefit_of(caught[0], alarmed[0], prevalence, thresholds)
    by_cases = benefit_of(caught[1:], alarmed[0], prevalence, thresholds)
    by_others = benefit_of(caught[0], alarmed[:0:-1], prevalence, thresholds)
    below, above = np.hypot(by_cases - value, by_others - value)
    return value - below, value + above


def decision_thresholds(prevalence: float) -> np.ndarray:
    odds = _HIGHEST_ODDS * prevalence / (1 - prevalence)
    return np.linspace(0, odds / (1 + odds), 61)


def benefit_of(
    caught: np.ndarray | float, alarmed: np.ndarray | float, prevalence: float, thresholds: np.ndarray
) -> np.ndarray:
    """True positives for each person, less the false ones weighed by the threshold's odds."""
    return prevalence * caught - (1 - prevalence) * alarmed * thresholds / (1 - thresholds)
