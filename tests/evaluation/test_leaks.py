"""Nothing about a held-out sample may reach what is fitted."""

from dataclasses import replace

import numpy as np
import pytest

from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import Fit
from hypertab.evaluation.fitting import run_fit
from hypertab.evaluation.smallest_panel import smallest_panel
from hypertab.evaluation.splits import make_splits
from hypertab.models.registry import DEFAULT_MODELS
from hypertab.study import Study
from tests.studies import evaluate, metabolites, quick, several_studies, simulated


def with_other_held_out_rows(dataset, rows):
    """Their labels, taxa, added tables and ages are all changed."""
    rng, y, ages = np.random.default_rng(0), dataset.y.copy(), dataset.columns["age"].numbers.copy()

    def scrambled(table):
        values = table.values.copy()
        values[rows] = rng.integers(1, 10**6, values[rows].shape)
        return replace(table, values=values)

    y[rows], ages[rows] = 99 if dataset.continuous else 1 - y[rows], 900
    columns = dataset.columns | {"age": replace(dataset.columns["age"], numbers=ages)}
    return replace(scrambled(dataset), y=y, columns=columns, added=list(map(scrambled, dataset.added)))


@pytest.mark.parametrize(
    "settings",
    [
        *({"models": (model,)} for model in (*DEFAULT_MODELS, "hypertab-paper")),
        {"transform": "ancombc"},
        {"min_prevalence": 0.3, "covariates": ("age", "sex")},
        {"target": "bmi", "models": ("hypertab",)},
        {"tune": True, "trials": 4},
        {"borrow_for": "study_0"},
    ],
    ids=str,
)
def test_a_score_depends_on_neither_its_label_nor_the_other_held_out_rows(settings):
    dataset, settings = prepare(
        several_studies(2), quick(**{"study": "study" if "borrow_for" in settings else "none"} | settings)
    )
    fit = Fit.of("main", settings.lead_model, make_splits(dataset, settings)[0])
    altered, own = with_other_held_out_rows(dataset, fit.split.test), fit.split.test[0]
    altered.values[own] = dataset.values[own]
    altered.columns["age"].numbers[own] = dataset.columns["age"].numbers[own]
    before, after = (run_fit(each, settings, fit, explain=False).predicted for each in (dataset, altered))
    np.testing.assert_allclose(after[0], before[0], rtol=1e-6)
    assert not np.allclose(after[1:], before[1:])


@pytest.mark.parametrize(("model", "transform"), [("hypertab", "auto"), ("ridge", "ancombc")])
def test_shuffled_labels_score_at_chance(model, transform):
    scores = []
    for seed in range(6):
        study = simulated(80)
        study.metadata["diagnosis"] = np.random.default_rng(seed).permutation(study.metadata["diagnosis"])
        scores.append(
            evaluate(study, explain=False, models=(model,), transform=transform).scores["auroc"].mean()
        )
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)


def test_panels_of_noise_score_at_chance_and_none_is_named():
    curves = [
        smallest_panel(evaluate(simulated(80, taxa=600, seed=seed, effect=0), False, panel=True, folds=3))
        for seed in range(5)
    ]
    assert not any(curve.members for curve in curves)
    for scores in zip(*([curve.nested, *curve.by_size.values()] for curve in curves), strict=True):
        assert np.mean([each.value for each in scores]) == pytest.approx(0.5, abs=0.1)


def test_repeated_subjects_without_signal_flatter_only_when_grouping_is_switched_off():
    study = simulated(30, effect=0, visits=4)
    assert not evaluate(study, explain=False).has_signal
    assert evaluate(study, explain=False, group="none").scores["auroc"].mean() > 0.9


@pytest.mark.parametrize(
    "settings", [{"models": "hypertab"}, {"models": "ridge"}, {"target": "bmi"}], ids=str
)
def test_held_out_rows_of_no_source_reach_a_combined_model(settings):
    study = simulated(60)
    study = replace(study, added={"metabolites": Study(metabolites(study), units="numeric")})
    dataset, settings = prepare(study, quick(covariates="age,sex", **settings))
    fit = Fit.of("main", settings.lead_model, make_splits(dataset, settings)[0])
    altered = with_other_held_out_rows(dataset, fit.split.test)
    # Both models are asked about the training samples, which are the same.
    on_training = replace(fit, split=replace(fit.split, test=fit.split.train))
    before, after = (run_fit(each, settings, on_training, explain=False) for each in (dataset, altered))
    np.testing.assert_array_equal(after.predicted, before.predicted)
    np.testing.assert_array_equal(after.by_source.alone, before.by_source.alone)
    before, after = (
        run_fit(each, settings, fit, explain=False).by_source.alone for each in (dataset, altered)
    )
    assert [np.allclose(*source) for source in zip(before, after, strict=True)] == [False] * 3


@pytest.mark.parametrize("settings", [{}, {"target": "bmi"}, {"borrow_for": "study_0"}], ids=str)
def test_held_out_rows_choose_neither_a_panels_taxa_nor_its_size(settings):
    study = "study" if "borrow_for" in settings else "none"
    dataset, settings = prepare(several_studies(2), quick(panel=True, study=study, folds=3, **settings))
    for split in make_splits(dataset, settings):
        altered, fit = with_other_held_out_rows(dataset, split.test), Fit.of("panel", "ridge", split)
        altered.values[split.test[0]] = dataset.values[split.test[0]]
        before, after = (run_fit(each, settings, fit).panels for each in (dataset, altered))
        assert (after.columns.tolist(), after.chosen) == (before.columns.tolist(), before.chosen)
        np.testing.assert_allclose(after.predicted[:, 0], before.predicted[:, 0])
        assert not np.allclose(after.predicted[:, 1:], before.predicted[:, 1:])
