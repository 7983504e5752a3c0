import numpy as np
import pytest

from hypertab.design.preparation import prepare
from hypertab.design.repeats import enough_repeats
from hypertab.runs.dataset_files import fingerprint
from tests.studies import quick, simulated


@pytest.mark.parametrize(
    ("cases", "controls", "samples_each", "repeats"),
    [(30, 30, 1, 3), (30, 5000, 1, 3), (30, 30, 20, 3), (100, 100, 1, 2), (600, 600, 1, 1)],
)
def test_repeats_follow_the_subjects_of_the_smallest_class(cases, controls, samples_each, repeats):
    y = np.repeat([1] * cases + [0] * controls, samples_each)
    assert enough_repeats(y, np.arange(len(y)) // samples_each, 2) == repeats


def test_a_number_that_is_given_stays_and_marks_its_run():
    study = simulated(160, taxa=20)
    runs = [prepare(study, quick(repeats=repeats)) for repeats in (None, 1, 3)]
    assert [settings.repeats for _, settings in runs] == [2, 1, 3]
    assert len({fingerprint(*run) for run in runs}) == 3
