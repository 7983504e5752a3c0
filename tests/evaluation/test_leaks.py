"""Nothing about a held-out sample may reach what is fitted."""

from dataclasses import replace

import numpy as np
import pytest

from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import Fit
from hypertab.evaluation.fitting import run_fit
from hypertab.evaluation.splits import make_splits
from hypertab.models.registry import DEFAULT_MODELS
from tests.studies import evaluate, quick, several_studies, simulated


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
    test = fit.split.test
    values, y, ages = dataset.values.copy(), dataset.y.copy(), dataset.columns["age"].numbers.copy()
    values[test[1:]] = np.random.default_rng(0).integers(0, 10**6, values[test[1:]].shape)
    y[test] = 99 if dataset.continuous else 1 - y[test]
    ages[test[1:]] = 900
    age = replace(dataset.columns["age"], numbers=ages)
    altered = replace(dataset, values=values, y=y, columns=dataset.columns | {"age": age})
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


def test_repeated_subjects_without_signal_flatter_only_when_grouping_is_switched_off():
    study = simulated(30, effect=0, visits=4)
    assert not evaluate(study, explain=False).has_signal
    assert evaluate(study, explain=False, group="none").scores["auroc"].mean() > 0.9
