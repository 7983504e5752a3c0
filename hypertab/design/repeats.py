"""How often the cross-validation is repeated."""

import math

import numpy as np

from hypertab.design.subjects import subjects_in_each_class

MOST_REPEATS = 3
# Repeats only average out the luck of the split, which shrinks with this many held-out subjects of a class.
TESTS_A_CLASS = 150


def enough_repeats(y: np.ndarray, groups: np.ndarray, classes: int) -> int:
    """A number counts as two classes, its lower half and its upper."""
    fewest = subjects_in_each_class(y, groups, classes).min() if classes else len(np.unique(groups)) / 2
    return min(MOST_REPEATS, math.ceil(TESTS_A_CLASS / max(fewest, 1)))
