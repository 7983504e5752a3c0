import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from xgboost import XGBClassifier

from hypertab import InputError, make_model
from hypertab.evaluation.model_training import one_thread
from hypertab.models.baselines import boosting
from hypertab.models.baselines.boosting import BoostedClassifier
from hypertab.models.baselines.svm import KernelClassifier
from hypertab.models.registry import DEFAULT_MODELS, MODELS
from hypertab.models.storage import dump_model, load_model
from hypertab.simulation import simulate_study, synthetic_task

STUDY = simulate_study(110, effect=1.5)
COUNTS = STUDY.counts.rename(columns=lambda name: f"{name}[<1>]")
LABELS = STUDY.metadata["diagnosis"].to_numpy()
AMOUNT = 1000 + 50 * np.log1p(STUDY.counts.filter(like="prausnitzii").sum(axis=1) / COUNTS.sum(axis=1) * 1e4)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_saves_exactly_and_scores_a_sample_the_same_alone(name, task):
    few_trees = {"n_estimators": 20} if name == "random-forest" else {}
    with one_thread(name):
        model = make_model(name, task, 0, **few_trees)
        model.fit(COUNTS[:30], (LABELS if task == "classification" else AMOUNT)[:30])
        method = "predict_proba" if task == "classification" else "predict"
        batch = getattr(model, method)(COUNTS[30:])
        np.testing.assert_array_equal(getattr(load_model(dump_model(model)), method)(COUNTS[30:]), batch)
        np.testing.assert_allclose(getattr(model, method)(COUNTS[30:31]), batch[:1], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", DEFAULT_MODELS)
def test_default_models_learn_text_labels_and_numbers_from_raw_counts(name):
    with one_thread(name):
        model = make_model(name, random_state=0).fit(COUNTS[:80], LABELS[:80])
        probabilities = model.predict_proba(COUNTS[80:])
        assert list(model.classes_) == ["case", "control"]
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
        assert roc_auc_score(LABELS[80:] == "case", probabilities[:, 0]) > 0.7
        assert (model.predict(COUNTS[80:]) == model.classes_[probabilities.argmax(axis=1)]).all()
        predicted = make_model(name, "regression", 0).fit(COUNTS[:80], AMOUNT[:80]).predict(COUNTS[80:])
    assert np.corrcoef(predicted, AMOUNT[80:])[0, 1] > 0.3
    assert abs(predicted.mean() - AMOUNT[80:].mean()) < AMOUNT.std()


def test_hypertab_is_near_perfect_on_the_papers_task():
    table = synthetic_task()
    model = make_model("hypertab", random_state=0, units="numeric")
    assert cross_val_score(model, table.drop(columns="label"), table["label"]).mean() >= 0.94


def test_the_kernel_machine_ranks_as_scikit_learns_svc_does_even_without_signal():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(70, 20)), np.arange(70) % 3 == 0
    ours = KernelClassifier().fit(X[:50], y[:50]).predict_proba(X[50:])[:, 1]
    theirs = SVC(class_weight="balanced").fit(X[:50], y[:50]).decision_function(X[50:])
    np.testing.assert_array_equal(np.argsort(ours), np.argsort(theirs))


@pytest.mark.parametrize("classes", [2, 3])
def test_calibrated_boosting_ranks_as_xgboost_does_and_is_unsure_without_signal(classes):
    X, y = np.random.default_rng(0).normal(size=(150, 20)), np.arange(150) % classes
    ours = BoostedClassifier().fit(X[:90], y[:90]).predict_proba(X[90:])
    theirs = XGBClassifier().fit(X[:90], y[:90]).predict_proba(X[90:])
    np.testing.assert_array_equal(ours.argsort(axis=0), theirs.argsort(axis=0))
    assert ours.max() < 0.8 < theirs.max()


@pytest.mark.parametrize(
    ("name", "task"),
    [(name, "regression") for name in ("ridge", "lasso", "hypertab")]
    + [(name, "classification") for name in ("svc", "xgboost", "hypertab")],
)
def test_repeated_rows_do_not_make_inner_splits_overconfident(name, task):
    rows, classes = np.tile(np.arange(40), 4), task == "classification"
    noise = np.arange(40) % 2 if classes else np.random.default_rng(0).normal(size=40)
    model = make_model(name, task, 0).fit(COUNTS.iloc[rows], noise[rows], model__groups=rows)
    spread = (2 * model.predict_proba(COUNTS[40:])[:, 1] if classes else model.predict(COUNTS[40:])).std()
    assert spread < 0.35


def test_an_unknown_model_lists_the_known_ones():
    with pytest.raises(InputError, match="random-forest"):
        make_model("forest")


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_xgboost_skips_the_zeros_of_a_large_table_and_loses_nothing(task, monkeypatch):
    made = simulate_study(240, taxa=3000, effect=2)
    y = (made.metadata["diagnosis"] == "case").to_numpy(int)
    train, test = made.counts[:160], made.counts[160:]

    def predicted(model):
        return model.predict(test) if task == "regression" else model.predict_proba(test)[:, 1]

    dense = make_model("xgboost", task, n_estimators=20).fit(train, y[:160])
    monkeypatch.setattr(boosting, "_LARGE_CELLS", 1000)
    sparse = make_model("xgboost", task, n_estimators=20).fit(train, y[:160])
    assert (dense[-1].sparse_, sparse[-1].sparse_) == (False, True)
    assert roc_auc_score(y[160:], predicted(sparse)) > max(
        0.8, roc_auc_score(y[160:], predicted(dense)) - 0.05
    )
    assert np.array_equal(predicted(load_model(dump_model(sparse))), predicted(sparse))
