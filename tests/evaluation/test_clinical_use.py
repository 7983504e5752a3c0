from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from hypertab import InputError
from hypertab.design.preparation import prepare
from hypertab.evaluation.screening import Screening, benefit_of, net_benefit, net_benefit_band
from hypertab.evaluation.stats.calibration import calibration
from hypertab.evaluation.stats.pooled import Pooled
from hypertab.evaluation.subgroup_scores import subgroup_table
from hypertab.report.blocks import Chart
from hypertab.report.clinical import clinical_use
from hypertab.report.panel_curve import panel
from hypertab.report.participants import participants
from hypertab.report.results_text import results_paragraph
from tests.studies import evaluate, quick, several_studies, simulated, with_columns

STUDY = simulated(120)
STUDY = with_columns(
    STUDY,
    stage=np.where(STUDY.metadata["diagnosis"] == "case", ["I", "II"] * 60, ""),
    ward="A",
    bmi=STUDY.metadata["bmi"].mask(np.arange(120) < 20, ""),
)


@pytest.fixture(scope="module")
def results():
    return evaluate(STUDY, False, subgroups="SEX,stage,bmi", prevalence=0.01)


def pooled(y, probability, groups=None):
    rows = np.arange(len(y))
    predicted = np.column_stack([1 - probability, probability])
    return Pooled(rows, y, rows if groups is None else groups, 0 * rows, predicted, False)


def ideal(share, samples=20_000):
    """Outcomes, and the logits of a perfect model that weighs the classes as equally common."""
    rng = np.random.default_rng(0)
    y = (rng.random(samples) < share).astype(int)
    return y, 2 * rng.normal(2 * y - 1)


def test_a_fold_is_called_by_a_cut_off_that_its_own_labels_did_not_choose(results):
    own = results.of("main")[0].rows
    y = results.dataset.y.copy()
    y[own] = 0
    before, after = (
        Screening.of(replace(results, dataset=replace(results.dataset, y=each)), "ridge", 1, 0.9)
        for each in (results.dataset.y, y)
    )
    assert after.cut_off.probability > before.cut_off.probability
    np.testing.assert_array_equal(after.called[: len(own)], before.called[: len(own)])
    assert (after.called != before.called).any()


def test_a_cut_off_that_does_not_carry_over_to_a_study_shows_it():
    results = evaluate(several_studies(2, 60), False)
    results.of("main")[0].predicted[:, 1] += 1
    test = Screening.of(results, "ridge", 1, 0.9)
    assert test.specificity.value == 0.5
    assert test.specificity.low < 0.1


def test_predictive_values_follow_the_prevalence_and_not_the_study(results):
    test = Screening.of(results, "ridge", 1, 0.9)
    caught, cleared = test.sensitivity.value, test.specificity.value
    positive, negative = test.predictive_values(0.01)
    assert positive.value == pytest.approx(0.01 * caught / (0.01 * caught + 0.99 * (1 - cleared)))
    assert negative.value == pytest.approx(0.99 * cleared / (0.99 * cleared + 0.01 * (1 - caught)))
    assert 0.01 < positive.low < positive.value < positive.high < 1
    perfect = replace(test, called=test.held_out.y == 1).predictive_values(0.01)[0]
    assert (perfect.value, perfect.high, perfect.low < 0.2) == (1, 1, True)


@pytest.mark.parametrize(
    ("factor", "shift", "slope", "intercept"), [(1, 0, 1, 0), (1, 1, 1, -1), (2, 0, 0.5, None)]
)
def test_calibration_allows_for_a_rare_class(factor, shift, slope, intercept):
    y, logits = ideal(0.1)
    found = calibration(pooled(y, expit(factor * logits + shift)), 1)
    assert found.slope.value == pytest.approx(slope, abs=0.05)
    assert intercept is None or found.intercept.value == pytest.approx(intercept, abs=0.07)


def test_classes_that_do_not_overlap_have_no_slope():
    y = np.arange(20) % 2
    assert np.isnan(calibration(pooled(y, 0.2 + 0.6 * y), 1).slope.value)


def test_the_decision_curve_of_a_case_control_study_is_the_populations():
    thresholds, (y, logits), (everyone, theirs) = (
        np.array([0.01, 0.05, 0.2]),
        ideal(0.5),
        ideal(0.05, 400_000),
    )
    acted = expit(theirs + np.log(0.05 / 0.95))[:, None] > thresholds
    truth = (acted * np.where(everyone[:, None], 1, -thresholds / (1 - thresholds))).mean(axis=0)
    found = net_benefit(pooled(y, expit(logits)), 1, 0.05, thresholds)
    np.testing.assert_allclose(found, truth, atol=0.001)
    assert (found > benefit_of(1, 1, 0.05, thresholds)).all()


def test_the_decision_curves_band_holds_the_truth_and_narrows_with_more_people():
    thresholds = np.array([0.02, 0.05, 0.2])
    small, large, everyone = (
        pooled(y, expit(logits)) for y, logits in (ideal(0.5, 100), ideal(0.5, 1600), ideal(0.5, 100_000))
    )
    truth = net_benefit(everyone, 1, 0.05, thresholds)
    bands = [net_benefit_band(each, 1, 0.05, thresholds) for each in (small, large)]
    assert all(((low < truth) & (truth < high)).all() for low, high in bands)
    assert np.ptp(bands[0], axis=0) / np.ptp(bands[1], axis=0) == pytest.approx([4] * 3, rel=0.4)


def test_more_samples_of_the_same_subjects_do_not_narrow_an_interval():
    y, logits = ideal(0.5, 60)
    once, thrice = (pooled(*(np.tile(each, n) for each in (y, expit(logits), np.arange(60)))) for n in (1, 3))
    assert once.auroc([1]).value == pytest.approx(roc_auc_score(y, logits))
    for score in (lambda p: p.auroc([1]), lambda p: p.share(p.y == 1), lambda p: calibration(p, 1).slope):
        assert vars(score(thrice)) == pytest.approx(vars(score(once)), rel=1e-4)


def test_subgroups_of_categories_numbers_and_one_class(results):
    table = subgroup_table(results).set_index(["column", "subgroup"])
    assert (table.groupby("column")["samples"].sum() == 120).all()
    assert table.loc["bmi", "samples"].tolist() == pytest.approx([33, 33, 33, 20], abs=3)
    assert ((table["auroc_low"] < table["auroc"]) & (table["auroc"] <= table["auroc_high"])).all()

    stage = table.loc["stage", "I"]
    assert (stage["compared"], stage["n_control"]) == ("these case against all control", 0)
    assert (pd.notna(stage["sensitivity"]), pd.isna(stage["specificity"])) == (True, True)
    held_out = results.predictions.join(STUDY.metadata["stage"], on="sample_id").query("stage != 'II'")
    by_fold = [roc_auc_score(fold["truth"] == "case", fold["p_case"]) for _, fold in held_out.groupby("fold")]
    assert stage["auroc"] == pytest.approx(np.mean(by_fold), abs=0.02)


def test_a_subgroup_in_which_the_model_fails_shows_it():
    study = simulated(160, effect=2)
    labels = study.metadata["diagnosis"].to_numpy().copy()
    labels[120:] = ["case", "control"] * 20
    study = with_columns(study, diagnosis=labels, clinic=["good"] * 120 + ["poor"] * 40)
    good, poor = subgroup_table(evaluate(study, False, subgroups="clinic", group="none")).itertuples()
    assert poor.auroc_low < 0.5 < poor.auroc_high
    assert poor.auroc < good.auroc_low


def test_a_prevalence_and_subgroups_change_no_fit(results):
    pd.testing.assert_frame_equal(evaluate(STUDY, False).predictions, results.predictions)
    assert results.settings.named_columns == evaluate(STUDY, False).settings.named_columns


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prevalence": 7}, "less than 1"),
        ({"prevalence": 0.1, "target": "age"}, "needs classes"),
        ({"prevalence": 0.1, "target": "sequencing_run"}, "--positive"),
        ({"subgroups": "sx"}, "Did you mean 'sex'"),
        ({"subgroups": "diagnosis"}, "is the outcome"),
        ({"subgroups": "ward"}, "the same in all"),
        ({"subgroups": "subject_id"}, "120 different values"),
    ],
    ids=str,
)
def test_what_cannot_be_done_is_refused_before_training(settings, message):
    with pytest.raises(InputError, match=message):
        prepare(STUDY, quick(**settings))


@pytest.mark.parametrize(
    ("settings", "charts"),
    [
        ({"prevalence": 0.1, "covariates": "age", "panel": True}, {"decision_curve", "panel"}),
        ({"target": "sequencing_run", "study": "none", "panel": True}, {"panel"}),
        ({"target": "sequencing_run", "positive": "run_A", "prevalence": 0.9}, {"decision_curve"}),
        ({"target": "bmi", "panel": True, "borrow_for": "study_1"}, {"panel"}),
    ],
    ids=["studies", "three classes", "one of three", "a number"],
)
def test_every_kind_of_run_is_worded(settings, charts):
    results = evaluate(several_studies(2, 36, effect=2), False, subgroups="sex", folds=3, **settings)
    blocks = [
        each for part in (participants, clinical_use, panel, results_paragraph) for each in part(results)
    ]
    drawn = {each.name: each.figure for each in blocks if isinstance(each, Chart)}
    assert drawn.keys() == {"flow", "subgroups", *charts}
    for figure in drawn.values():
        type(figure)(figure.to_dict())
    texts = [
        each.frame.to_string() if hasattr(each, "frame") else getattr(each, "text", "") for each in blocks
    ]
    assert "nan" not in " ".join(texts).lower().replace("(", " ").replace("%", " ").split()
