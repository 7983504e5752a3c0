"""A column of metadata as a few named groups of samples."""

import numpy as np

from hypertab.design.covariate_encoding import MAX_LEVELS, is_measured
from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.wording import count, readable_number

RARE, MISSING = UNNAMED = "(rare values)", "(missing)"
FEW_VALUES = 6
_SAMPLES, _SUBJECTS = 5, 3
ENOUGH = f"{_SAMPLES} samples from {_SUBJECTS} subjects"


def is_amount(column: Column) -> bool:
    """A few numbers, such as 0 and 1 or the stages 1 to 4, are categories."""
    if not is_measured(column) or column.numbers is None:
        return False
    return len(np.unique(column.numbers[column.known])) > FEW_VALUES


def strata(column: Column, groups: np.ndarray) -> dict[str, np.ndarray]:
    """Which samples each category has, or each third of an amount. Values that few have are not named."""
    known = column.known
    if is_amount(column):
        parts = _thirds(column.sure_numbers())
    else:
        parts = {level: known & (column.codes == code) for code, level in enumerate(column.levels)}
    parts = {name: own for name, own in parts.items() if name not in UNNAMED and is_aggregate(groups[own])}
    parts |= {RARE: known & ~np.any(list(parts.values()), axis=0), MISSING: ~known}
    return {name: own for name, own in parts.items() if own.any()}


def _thirds(numbers: np.ndarray) -> dict[str, np.ndarray]:
    known = numbers[~np.isnan(numbers)]
    cuts = np.quantile(known, [1 / 3, 2 / 3], method="lower")
    # Where most values are the highest, the cut goes just below it.
    cuts = np.minimum(cuts, known[known < known.max()].max())
    spread = np.ptp(cuts) or np.abs(known[known != cuts[0]] - cuts[0]).min()
    cuts = np.unique(cuts.round(1 - int(np.floor(np.log10(spread)))))
    ends = [readable_number(cut, 12) for cut in cuts]
    names = [f"up to {ends[0]}", *[f"over {ends[0]}, up to {ends[-1]}"] * (len(ends) - 1), f"over {ends[-1]}"]
    part = np.where(np.isnan(numbers), -1, np.searchsorted(cuts, numbers))
    return {name: part == code for code, name in enumerate(names)}


def check_subgroup(column: Column, groups: np.ndarray) -> None:
    if len(column.levels) + (not column.known.all()) < 2:
        raise InputError(
            f"{column.name} is the same in all the tested samples, so it makes no subgroups. Choose another "
            "column."
        )
    if not 0 < len(strata(column, groups).keys() - UNNAMED) <= MAX_LEVELS:
        raise InputError(
            f"{column.name} has {count(len(column.levels), 'different value')} among "
            f"{count(len(groups), 'sample')}. It must make at most {MAX_LEVELS} subgroups, each of at least "
            f"{ENOUGH}. Choose a number, or a column with a few categories, such as sex, site or stage."
        )


def is_aggregate(groups: np.ndarray) -> bool:
    """Whether these samples are enough for a summary that is not just somebody's own record."""
    return len(groups) >= _SAMPLES and int(np.count_nonzero(np.bincount(groups))) >= _SUBJECTS
