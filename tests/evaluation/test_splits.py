from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.evaluation.splits import assign_folds, make_splits, permute_outcome
from tests.studies import quick, several_studies, simulated


@given(
    sizes=st.lists(st.integers(1, 4), min_size=12, max_size=40),
    design=st.sampled_from(["by subject", "within subject", "continuous"]),
    seed=st.integers(0, 1000),
)
def test_a_subject_is_never_in_two_folds(sizes, design, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    y = {"by subject": groups % 2, "within subject": np.arange(len(groups)) % 2, "continuous": groups * 1.5}[
        design
    ]
    folds = assign_folds(y, groups, design == "continuous", 5, seed)
    assert set(folds) == set(range(5))
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    if design == "by subject":
        assert all(set(y[folds == fold]) == {0, 1} for fold in range(5))


def test_models_share_their_splits_and_repeats_differ():
    plan = plan_fits(*prepare(simulated(30), quick(models=("ridge", "svc"), repeats=2)))
    tests = {
        model: [
            fit.split.test.tolist() for fit in plan if (fit.key.purpose, fit.key.model) == ("main", model)
        ]
        for model in ("ridge", "svc")
    }
    assert tests["ridge"] == tests["svc"]
    assert sorted(np.concatenate(tests["ridge"][:5])) == list(range(30))
    assert tests["ridge"][:5] != tests["ridge"][5:]


@pytest.mark.parametrize("borrow_for", [None, "study_0"])
def test_no_fit_of_any_kind_trains_on_a_subject_or_duplicate_that_it_tests(borrow_for):
    study = several_studies(3, 20, visits=2)
    study.table.iloc[-1] = study.table.iloc[0]
    extras = {"permutations": 2, "learning_curve": True, "mask_grid": True, "confounders": ("age",)}
    dataset, settings = prepare(study, quick(borrow_for=borrow_for, **extras))
    assert dataset.groups[0] == dataset.groups[-1]
    fits = plan_fits(dataset, settings)
    assert {fit.key.purpose for fit in fits} >= {"main", "inputs", "permutation", "learning", "masks"}
    assert len({fit.key.name for fit in fits}) == len(fits)
    for fit in fits:
        trained = dataset.groups[np.concatenate([fit.split.train, fit.split.borrowed])]
        assert not np.isin(dataset.groups[fit.split.test], trained).any()


def test_borrowed_studies_are_never_tested():
    dataset, settings = prepare(several_studies(), quick(borrow_for="study_1"))
    for split in make_splits(dataset, settings):
        assert {dataset.studies[row] for row in split.test} == {"study_1"}
        assert {dataset.studies[row] for row in split.borrowed} == {"study_0", "study_2"}


def test_a_small_class_loads_and_is_named_at_training():
    study = simulated(20)
    study.metadata.loc[study.metadata.index[:3], "diagnosis"] = "adenoma"
    prepared = prepare(study, quick())
    with pytest.raises(InputError, match=r"'adenoma' has 3 sample.*fewer folds.*leave that class out"):
        plan_fits(*prepared)
    assert plan_fits(*prepare(study, quick(folds=3)))


def test_permutations_keep_subjects_whole_pairs_mixed_and_studies_apart():
    dataset, _ = prepare(several_studies(2, 20, visits=2), quick())
    shuffled = permute_outcome(dataset, 0)
    assert (shuffled != dataset.y).any()
    assert (shuffled[::2] == shuffled[1::2]).all()
    assert shuffled[:40].sum() == dataset.y[:40].sum()
    paired = replace(dataset, y=np.arange(80) % 2)
    shuffled = permute_outcome(paired, 0)
    assert (shuffled != paired.y).any()
    assert (shuffled[::2] != shuffled[1::2]).all()
