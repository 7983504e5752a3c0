"""The scale that a table's values are on, as far as the values themselves show it."""

import warnings

import numpy as np

from hypertab.errors import InputError

_SAMPLES_READ = 200
_ENOUGH_VALUES = 15
# A square root halves the orders of magnitude that a sample spans, and a logarithm does more.
_FLATTENED = 0.72
_ABUNDANCES, _UNSURE = "counts or shares", "other amounts"


def abundance_scale(values: np.ndarray) -> tuple[str, np.ndarray]:
    """What the values plainly are, and how far each of some samples' largest lies above its typical one."""
    some = np.nan_to_num(values[:: len(values) // _SAMPLES_READ + 1])
    some = np.sort(some[(some > 0).any(axis=1)], axis=1)
    present, totals = some[some > 0], some.sum(axis=1)
    spans = np.log(some[:, -1] / some[np.arange(len(some)), -1 - (some > 0).sum(axis=1) // 2])
    if np.count_nonzero(values < 0) > 0.05 * values.size:
        return "logarithms or log-ratios", spans
    if len(present) < _ENOUGH_VALUES:
        return _ABUNDANCES, spans
    if (present == 1).all():
        return "presence and absence", spans
    shares = totals.max() <= 1.01 or any(
        np.quantile(abs(totals / whole - 0.95), 0.75) < 0.06 for whole in (100, 1e6)
    )
    return _ABUNDANCES if shares or not (present % 1).any() else _UNSURE, spans


def check_abundances(scale: str, spans: np.ndarray, values: np.ndarray) -> None:
    """Refuse a table that is not on the training `scale`. Every model takes shares first, so counts pass."""
    new, new_spans = abundance_scale(values)
    if not len(new_spans) or not len(spans):
        return
    if {scale, new} <= {_ABUNDANCES, _UNSURE}:
        usual, found = np.median(spans), np.median(new_spans)
        # A few samples may just be even, or uneven, ones.
        low, high = (spans.min(), spans.max()) if len(new_spans) < 5 else (usual, usual)
        if new == _UNSURE and found < min(_FLATTENED * usual, low):
            scale, new = "abundances", "much flatter values, such as logarithms or roots"
        elif scale == _UNSURE and found > max(usual / _FLATTENED, high):
            scale, new = "flattened values, such as logarithms or roots", "plain abundances"
        else:
            return
    if new != scale:
        raise InputError(
            f"The model was trained on {scale}, and the new table holds {new}. Give the new samples on the "
            "scale of the training table."
        )


def number_profile(values: np.ndarray) -> np.ndarray:
    """(4, columns): each column's lowest and highest value, its spread, and its share of negative values."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a column may be blank throughout
        return np.array(
            [np.nanmin(values, 0), np.nanmax(values, 0), np.nanstd(values, 0), (values < 0).mean(0)]
        )


def check_numbers(profile: np.ndarray, values: np.ndarray, columns: np.ndarray) -> None:
    """Refuse plain numbers that are on another scale than the training table's `columns`."""
    varies = profile[2, columns] > 0
    (low, high, spread, negative), values = profile[:, columns[varies]], values[:, varies]
    if (known := np.isfinite(values).sum()) < _ENOUGH_VALUES:
        return
    outside = ((values < low - (high - low) / 2) | (values > high + (high - low) / 2)).sum() / known
    new = number_profile(values)
    two_sided = 0.2 < negative.mean() < 0.8
    if outside > 0.25:
        reason = f"{outside:.0%} of its values lie far outside the training range"
    elif two_sided and not new[3].any() and (len(values) >= 5 or known >= 20):
        reason = f"none of its values is negative, where {negative.mean():.0%} of the training values were"
    elif not negative.any() and new[3].mean() > 0.1:
        reason = f"{new[3].mean():.0%} of its values are negative, and no training value was"
    elif len(values) >= 5 and np.nanmedian(new[2] / spread) < 0.05 and np.nanmedian(new[2]) > 0:
        reason = "its values hardly vary, beside the training values"
    else:
        return
    raise InputError(
        f"The new table is on another scale than the training table: {reason}. Transform it exactly as the "
        "training table was transformed, or train on the untransformed abundances."
    )
