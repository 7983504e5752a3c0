"""How often the cross-validation is repeated."""

import numpy as np

from hypertab.design.subjects import subjects_in_each_class

# Repeats bring no new samples. They average out the luck of the split, which matters less in a larger study.
# By the subjects in the smallest class: from this many on, so many repeats are enough.
_ENOUGH = {500: 1, 70: 2, 0: 3}


def enough_repeats(y: np.ndarray, groups: np.ndarray, classes: int) -> int:
    """A number counts as two classes, its lower half and its upper."""
    fewest = subjects_in_each_class(y, groups, classes).min() if classes else len(np.unique(groups)) / 2
    return next(repeats for subjects, repeats in _ENOUGH.items() if fewest >= subjects)
