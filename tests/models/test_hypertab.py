from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import log_loss, r2_score, recall_score, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from hypertab import HyperTabClassifier, HyperTabRegressor, InputError
from hypertab.models.hypertab import ensemble_fitting
from hypertab.models.hypertab.hypernetwork_training import choose_device
from hypertab.models.hypertab.hyperparameters import Family, aligned_plan
from hypertab.models.hypertab.masks import evidence
from hypertab.models.storage import dump_model, load_model

NARROW, WIDE = 12, 300
SHAPES = pytest.mark.parametrize("columns", [NARROW, WIDE])
ARCHITECTURES = pytest.mark.parametrize("architecture", ["aligned", "paper"])
QUICK = {"steps": 25, "n_masks": 8, "hidden_size": 8}


def planted(columns, samples=120, seed=0):
    """Normal noise, and a number made from the first three columns."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(samples, columns))
    return X, X[:, :3].sum(axis=1) + rng.normal(0, 0.3, samples)


@parametrize_with_checks(
    [
        HyperTabClassifier(**QUICK),
        HyperTabRegressor(**QUICK),
        HyperTabClassifier(**QUICK, architecture="paper", learning_rate=0.02),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_the_papers_synthetic_task_is_solved_by_the_targets_that_hold_its_column(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(140) % 5
    X = rng.random((140, 50))
    X[:, 17] = y / 4
    model = HyperTabClassifier(random_state=seed).fit(X[:40], y[:40])
    assert model.score(X[40:], y[40:]) >= 0.95
    holds = np.array([17 in mask for mask in model.mask_features_])
    for_truth = model.target_logits(X[40:])[np.arange(100), :, y[40:]].mean(axis=0)
    assert (~holds).sum() >= 5
    assert for_truth[holds].min() > for_truth[~holds].max()


@SHAPES
def test_a_few_planted_columns_are_found_and_credited(columns):
    X, value = planted(columns, 400)
    model = HyperTabClassifier(random_state=0).fit(X[:200], value[:200] > 0)
    assert roc_auc_score(value[200:] > 0, model.predict_proba(X[200:])[:, 1]) > 0.9
    credit = np.abs(model.feature_contributions(X[200:])).mean(axis=(0, 2))
    assert set(credit.argsort()[-3:]) == {0, 1, 2}


@ARCHITECTURES
def test_a_signal_spread_over_all_columns_is_found(architecture):
    y = np.arange(300) % 2
    X = np.random.default_rng(0).normal(size=(300, 400)) + 0.2 * y[:, None]
    model = HyperTabClassifier(architecture=architecture, random_state=0).fit(X[:100], y[:100])
    assert roc_auc_score(y[100:], model.predict_proba(X[100:])[:, 1]) > 0.85


def test_an_interaction_is_learned_from_more_samples_than_one_batch_in_class_order():
    X, _ = planted(6, 900)
    y = X[:, 0] * X[:, 1] > 0
    train = np.argsort(y[:700])
    assert HyperTabClassifier(random_state=0).fit(X[train], y[train]).score(X[700:], y[700:]) > 0.85


def test_a_small_difference_between_columns_that_move_together_is_found():
    rng = np.random.default_rng(0)
    X = 100 * rng.normal(size=(600, 1)) + rng.normal(size=(600, 10))
    y = X[:, 0] > X[:, 1]
    model = HyperTabClassifier(random_state=0).fit(X[:400], y[:400])
    assert roc_auc_score(y[400:], model.predict_proba(X[400:])[:, 1]) > 0.9


def test_held_out_skill_decides_which_family_leads():
    y = np.arange(200) % 2
    noise = np.random.default_rng(0).normal(size=(200, 400))

    def sharp_share(X):
        model = HyperTabClassifier(random_state=0).fit(X[:100], y[:100])
        votes = model.target_logits(X[100:])[..., 1]
        sharp, rank = (votes[:, model.mask_families_ == family].sum(axis=1).std() for family in (0, 1))
        return sharp / (sharp + rank)

    assert sharp_share(noise + 0.2 * y[:, None]) < 0.5
    assert sharp_share(noise + 2 * np.outer(y, np.arange(400) < 2)) > 0.8


@pytest.mark.parametrize("shift", [0, 0.4, 0.8])
def test_probabilities_are_about_as_sure_as_they_should_be(shift):
    y = np.arange(1100) % 2
    X = np.random.default_rng(0).normal(size=(1100, WIDE))
    X[:, :10] += shift * y[:, None]
    logits = HyperTabClassifier(random_state=0).fit(X[:100], y[:100]).target_logits(X[100:]).mean(axis=1)
    losses = {factor: log_loss(y[100:], softmax(factor * logits, axis=1)) for factor in (0, 0.5, 1, 2)}
    assert losses[1] < min(losses.values()) + 0.02


def test_a_long_table_of_noise_is_not_learned_by_heart():
    y = np.arange(1500) % 2
    X = np.random.default_rng(0).normal(size=(1500, WIDE))
    model = HyperTabClassifier(steps=1, random_state=0).fit(X, y)
    ranked = model.target_logits(X)[:, model.mask_families_ == 1, 1].mean(axis=1)
    assert roc_auc_score(y, ranked) < 0.98


def test_calibration_on_noise_neither_reverses_nor_ties_the_samples():
    y = np.arange(60) % 3 == 0
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(60, WIDE))
        p = HyperTabClassifier(random_state=seed).fit(X, y).predict_proba(X)[:, 1]
        assert roc_auc_score(y, p) > 0.9
        assert len(np.unique(p)) == len(p)


@pytest.mark.parametrize("model", [HyperTabClassifier, HyperTabRegressor])
def test_a_table_too_long_to_compare_all_samples_keeps_a_part(model, monkeypatch):
    monkeypatch.setattr(ensemble_fitting, "_MOST_COMPARED", 80)
    X, value = planted(WIDE, 400)
    fitted = model(random_state=0).fit(X[:200], value[:200] > 0, groups=np.arange(200) // 2)
    assert fitted.rank_targets_[0]["second"].shape[1] == 80
    assert np.mean((fitted.predict(X[200:]) > 0.5) == (value[200:] > 0)) > 0.75


def test_a_rare_class_is_still_predicted():
    y = np.arange(900) % 10 == 0
    X = np.random.default_rng(0).normal(size=(900, 200))
    X[:, :10] += y[:, None]
    assert (
        recall_score(y[300:], HyperTabClassifier(random_state=0).fit(X[:300], y[:300]).predict(X[300:])) > 0.6
    )


@SHAPES
def test_regression_is_in_the_outcomes_units(columns):
    X, value = planted(columns, 400)
    y = 1000 + 50 * value
    model = HyperTabRegressor(random_state=0).fit(X[:200], y[:200])
    assert r2_score(y[200:], model.predict(X[200:])) > 0.8
    mean = model.target_outputs(X).mean(axis=1)
    np.testing.assert_allclose(np.ptp(mean - model.feature_contributions(X).sum(axis=(1, 2))), 0, atol=1e-4)


def test_a_prediction_is_the_mean_output_kept_within_the_training_range():
    X, value = planted(NARROW)
    model = HyperTabRegressor(random_state=0).fit(X, value.clip(0))
    mean = model.target_outputs(3 * X).mean(axis=1)
    assert mean.min() < 0
    np.testing.assert_allclose(model.predict(3 * X), mean.clip(0, value.max()))


def test_regression_on_noise_stays_near_the_mean():
    X, _ = planted(WIDE, 400)
    y = np.random.default_rng(1).normal(size=400)
    assert HyperTabRegressor(random_state=0).fit(X[:100], y[:100]).predict(X[100:]).std() < 0.25


@SHAPES
@ARCHITECTURES
class TestAFittedEnsemble:
    @pytest.fixture
    def fitted(self, columns, architecture):
        X, value = planted(columns)
        y = np.array(["low", "middle", "high"])[np.digitize(value, [-1, 1])]
        return HyperTabClassifier(**QUICK, architecture=architecture, random_state=0).fit(X, y), X

    def test_probabilities_are_the_softmax_of_the_mean_logits(self, fitted):
        model, X = fitted
        logits = model.target_logits(X)
        assert logits.shape == (len(X), 8, 3)
        np.testing.assert_allclose(logits.sum(axis=2), 0, atol=1e-9)
        np.testing.assert_allclose(model.predict_proba(X), softmax(logits.mean(axis=1), axis=1))

    def test_a_target_sees_its_mask_and_nothing_else(self, fitted):
        model, X = fitted
        for column in (0, 5, X.shape[1] - 1):
            changed = X.copy()
            changed[:, column] += 1
            moved = (model.target_logits(changed) != model.target_logits(X)).any(axis=(0, 2))
            assert moved.tolist() == [column in mask for mask in model.mask_features_]

    def test_a_family_has_one_size_of_mask(self, fitted):
        model, _ = fitted
        kinds = set(zip(model.mask_families_, map(len, model.mask_features_), strict=True))
        assert len(kinds) == len(set(model.mask_families_))

    def test_a_sample_does_not_depend_on_its_company(self, fitted):
        model, X = fitted
        crowd = np.vstack([np.tile(100 * X, (20, 1)), X[:1]])
        np.testing.assert_allclose(model.predict_proba(crowd)[-1:], model.predict_proba(X[:1]), atol=1e-12)

    def test_contributions_add_up_to_the_logit_less_one_baseline(self, fitted):
        model, X = fitted
        baseline = model.target_logits(X).mean(axis=1) - model.feature_contributions(X).sum(axis=1)
        np.testing.assert_allclose(baseline - baseline[0], 0, atol=1e-4)

    def test_it_is_saved_exactly_without_a_pipeline(self, fitted):
        model, X = fitted
        loaded = load_model(dump_model(model))
        np.testing.assert_array_equal(loaded.target_logits(X), model.target_logits(X))


@pytest.mark.parametrize("model", [HyperTabClassifier(**QUICK), HyperTabRegressor(**QUICK)])
def test_the_seed_decides_everything_and_torchs_own_state_is_left_alone(model):
    X, value = planted(WIDE)
    state = torch.get_rng_state()

    def outcome(seed):
        return clone(model).set_params(random_state=seed).fit(X, value > 0).feature_contributions(X)

    with torch.no_grad():
        first = outcome(1)
    np.testing.assert_array_equal(first, outcome(1))
    assert not np.allclose(first, outcome(2))
    assert torch.equal(state, torch.get_rng_state())


@SHAPES
def test_units_and_offsets_of_columns_do_not_matter(columns):
    X, value = planted(columns)
    other = (X + 1e6) * np.geomspace(1e-30, 1e30, columns)
    plain, odd = (
        HyperTabClassifier(**QUICK, random_state=0).fit(x, value > 0).predict_proba(x) for x in (X, other)
    )
    np.testing.assert_allclose(plain, odd, atol=0.01)


@pytest.mark.parametrize("model", [HyperTabClassifier, HyperTabRegressor])
@pytest.mark.parametrize("n_masks", [1, 2, 9])
def test_the_number_and_size_of_masks_are_exact_and_constant_columns_are_skipped(model, n_masks):
    X, value = planted(WIDE)
    X[:, 10:] = 0.1
    masks = model(n_masks=n_masks, mask_size=7, steps=2).fit(X, value > 0).mask_features_
    assert [len(set(mask)) for mask in masks] == [7] * n_masks
    assert np.max(masks) < 10


def test_every_column_of_a_very_wide_table_is_in_some_mask():
    X, value = planted(20_000, 20)
    masks = HyperTabClassifier(steps=1).fit(X, value > 0).mask_features_
    assert len(np.unique(np.concatenate(masks))) == 20_000


def test_nothing_to_learn_gives_a_constant_answer():
    X, value = planted(NARROW)
    p = HyperTabClassifier(random_state=0).fit(np.ones_like(X), np.arange(len(X)) % 2).predict_proba(X)
    np.testing.assert_allclose(p, 0.5, atol=0.1)
    flat = HyperTabRegressor(**QUICK).fit(np.ones_like(X), value)
    np.testing.assert_allclose(flat.feature_contributions(X), 0)
    np.testing.assert_allclose(HyperTabRegressor(**QUICK).fit(X, np.full_like(value, 7)).predict(X), 7)


def test_a_perfectly_separating_column_has_the_most_evidence():
    X, value = planted(NARROW)
    X[:, 4] = value > 0
    t = evidence((X - X.mean(axis=0)).T, X[None, :, 4], np.ones((1, len(X))))
    assert np.isfinite(t).all()
    assert t.argmax() == 4


@pytest.mark.parametrize(
    "setting",
    [{"n_masks": 0}, {"mask_size": 0.5}, {"learning_rate": -1}, {"steps": "9"}, {"architecture": "x"}],
)
def test_a_bad_setting_is_named(setting):
    X, value = planted(NARROW)
    with pytest.raises(InputError, match=next(iter(setting))):
        HyperTabClassifier(**setting).fit(X, value > 0)


def test_a_gpu_is_chosen_only_for_large_steps(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto", aligned_plan(500, 2000, 2), 500).type == "cpu"
    large_masks = replace(aligned_plan(5000, 40_000, 2), families=(Family(64, 1000),))
    assert choose_device("auto", large_masks, 5000).type == "cuda"
