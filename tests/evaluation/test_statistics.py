import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hypertab.evaluation.stats import holdout, inference, metrics
from hypertab.evaluation.stats.inference import Evidence
from hypertab.evaluation.stats.ranking import rank_models
from tests.studies import evaluate, simulated


def evidence(samples, visits=1):
    return Evidence(np.arange(samples) // visits % 2, np.arange(samples) // visits, 2, 0.25)


@given(seed=st.integers(0, 1000), classes=st.integers(2, 4))
def test_scores_match_scikit_learn_with_ties(seed, classes):
    rng = np.random.default_rng(seed)
    y, predicted = np.arange(24) % classes, rng.multinomial(8, np.ones(classes) / classes, 24) / 8
    theirs = predicted[:, 1] if classes == 2 else predicted
    assert metrics.auroc(y, predicted) == pytest.approx(reference.roc_auc_score(y, theirs, multi_class="ovr"))
    assert metrics.brier(y, predicted) == pytest.approx(reference.brier_score_loss(y, theirs))
    calls = predicted.argmax(axis=1)
    assert metrics.balanced_accuracy(y, predicted) == pytest.approx(
        reference.balanced_accuracy_score(y, calls)
    )
    assert metrics.r2(y, predicted[:, 0]) == pytest.approx(reference.r2_score(y, predicted[:, 0]))


def test_a_backward_model_is_not_flipped_and_one_class_is_undefined():
    predicted = np.array([[0.1, 0.9], [0.8, 0.2]])
    assert metrics.auroc(np.array([0, 1]), predicted) == 0
    assert np.isnan(metrics.auroc(np.array([1, 1]), predicted))
    assert np.isnan(metrics.balanced_accuracy(np.array([1, 1]), predicted))


def test_a_class_that_the_fold_lacks_does_not_shift_the_others():
    assert metrics.auroc(np.array([0, 2]), np.array([[0.6, 0.1, 0.3], [0.1, 0.0, 0.9]])) == 1


def test_perfect_folds_of_a_tiny_study_do_not_give_certainty():
    small, large = (inference.fold_estimate(np.ones(15), "auroc", evidence(samples)) for samples in (10, 400))
    assert small.low < 0.7 < 0.97 < large.low


def test_repeats_of_folds_or_of_subjects_do_not_narrow_an_interval_much():
    scores = np.array([0.6, 0.7, 0.8, 0.9, 0.75])
    assert inference.fold_estimate(np.tile(scores, 20), "auroc", evidence(1000)).low < 0.66
    steady = np.full(15, 0.8)
    assert inference.fold_estimate(steady, "auroc", evidence(200, visits=10)) == inference.fold_estimate(
        steady, "auroc", evidence(20)
    )


def test_the_paired_test_is_nadeau_and_bengios():
    first = np.array([0.80, 0.84, 0.88, 0.92, 0.96])
    lead, p_value = inference.paired_difference(first, np.full(5, 0.8), evidence(500))
    # t = 0.08 / sqrt((1/5 + 1/4) * 0.004) = 1.886 on 4 degrees of freedom.
    assert (lead.value, p_value) == pytest.approx((0.08, 0.1324), abs=1e-3)
    assert inference.paired_difference(first, first, evidence(500))[1] == 1


def test_holms_correction():
    assert inference.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_without_signal_the_verdict_rarely_claims_one_and_with_signal_it_does():
    claims = [evaluate(simulated(40, seed=seed, effect=0), explain=False).has_signal for seed in range(60)]
    assert sum(claims) <= 3
    assert evaluate(simulated(100, effect=1.5), explain=False, repeats=3).has_signal


def test_holdout_intervals_cover_the_true_auroc():
    rng, held_out, covered = np.random.default_rng(0), evidence(60), 0
    for _ in range(300):
        scores = rng.normal(held_out.y * 1.19)  # an AUROC of 0.8
        estimate = holdout.holdout_estimate(np.column_stack([-scores, scores]), "auroc", held_out)
        covered += estimate.low <= 0.8 <= estimate.high
    assert covered >= 0.94 * 300


def test_the_critical_difference_is_demsars():
    noise = np.random.default_rng(0).normal(0, 0.01, (14, 4))
    ranking = rank_models(pd.DataFrame(noise + np.array([0.5, 0.9, 0.9, 0.9]), columns=list("abcd")))
    assert ranking.critical_difference == pytest.approx(1.25, abs=0.01)
    assert ranking.mean_ranks["a"] == 4
    assert ranking.alike() == [(ranking.mean_ranks.iloc[0], ranking.mean_ranks.iloc[2])]
    assert ranking.nemenyi().loc["a", "b"] < 0.05
