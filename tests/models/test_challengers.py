from io import BytesIO
from pkgutil import resolve_name
from zipfile import ZipFile

import numpy as np
import optuna
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import r2_score, recall_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from hypertab.models.challengers import binned_transformer, cocktail, lasso
from hypertab.models.challengers.binary_net import BinaryNetClassifier
from hypertab.models.challengers.both_tasks import EncodedOutcome
from hypertab.models.challengers.neural import PREDICTION_ROWS, screen
from hypertab.models.challengers.node import Entmax, entmoid
from hypertab.models.registry import MODELS, make_model
from hypertab.models.spec import Range
from hypertab.models.storage import dump_model, load_model

NEURAL = ["dropout-net", "node", "cocktail-mlp", "binned-transformer", "binary-net"]
CHALLENGERS = ["lasso", *NEURAL]
LABELS = np.array(["healthy", "adenoma", "cancer"])


def estimator(name, task="classifier", **params):
    return resolve_name(getattr(MODELS[name], task))(**{"random_state": 0, **params})


def brief(name, task="classifier", **params):
    """For tests that are not about accuracy."""
    short = {"lasso": {}, "cocktail-mlp": {"epochs": 2, "trials": 2}}.get(name, {"epochs": 2})
    return estimator(name, task, **{**short, **params})


def clusters(samples, features=10, classes=3, seed=0):
    codes = np.arange(samples) % classes
    X = np.random.default_rng(seed).normal(size=(samples, features))
    X[np.arange(samples), codes] += 4
    return X, LABELS[codes]


def classes_outcome(codes, subjects):
    return EncodedOutcome(
        np.eye(max(codes) + 1, dtype=np.float32)[codes], np.asarray(subjects), is_class=True
    )


@pytest.fixture(scope="module", params=CHALLENGERS)
def fitted(request):
    return estimator(request.param).fit(*clusters(60))


def test_learns_three_text_classes_with_real_probabilities(fitted):
    X, y = clusters(300, seed=1)
    probabilities = fitted.predict_proba(X)
    assert list(fitted.classes_) == sorted(LABELS)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(fitted.predict(X), fitted.classes_[probabilities.argmax(axis=1)])
    assert fitted.score(X, y) > 0.9


def test_a_row_is_predicted_alike_in_any_batch(fitted):
    X, _ = clusters(PREDICTION_ROWS + 5, seed=1)
    X[1] *= 1e6
    together = fitted.predict_proba(X)
    for row in (0, -1):
        np.testing.assert_allclose(fitted.predict_proba(X[[row]])[0], together[row], atol=1e-5)


def test_is_saved_as_plain_arrays_and_loads_exactly(fitted):
    assert ZipFile(BytesIO(dump_model(fitted))).read("model.json").count(b'"kind"') == 1
    X, _ = clusters(20, seed=1)
    loaded = load_model(dump_model(fitted))
    np.testing.assert_array_equal(loaded.predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize("name", CHALLENGERS)
def test_predicts_a_number_in_its_own_units(name):
    X = np.random.default_rng(0).normal(size=(300, 10))
    y = 5000 + 300 * X[:, 0] - 200 * X[:, 1]
    model = estimator(name, "regressor").fit(X[:120], y[:120])
    assert r2_score(y[120:], model.predict(X[120:])) > 0.8


@pytest.mark.parametrize("name", CHALLENGERS)
def test_a_rare_class_counts_as_much_as_a_common_one(name):
    # Unweighted, the common class is the better guess at both values of the feature.
    X = np.repeat([1.0, -1.0, 1.0, -1.0], [16, 4, 36, 144])[:, None]
    y = np.repeat(["rare", "common"], [20, 180])
    model = estimator(name).fit(X, y)
    assert recall_score(y, model.predict(X), pos_label="rare") == 0.8


@pytest.mark.parametrize("name", NEURAL)
def test_the_seed_decides_the_fit_and_global_state_is_left_alone(name):
    X, y = clusters(30)
    before = torch.get_rng_state(), torch.get_num_threads(), optuna.logging.get_verbosity()
    first, again, other = (brief(name, random_state=s).fit(X, y).predict_proba(X) for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert (torch.get_num_threads(), optuna.logging.get_verbosity()) == before[1:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CHALLENGERS)
@pytest.mark.parametrize(("samples", "features"), [(3, 3), (4, 10), (12, 20_000), (5000, 10)])
def test_fits_any_shape(name, samples, features):
    X, y = clusters(samples, features)
    X[:, -1] = 7
    assert np.isfinite(brief(name).fit(X, y).predict_proba(X)).all()
    assert np.isfinite(brief(name, "regressor").fit(X, X[:, 0]).predict(X)).all()


@pytest.mark.parametrize("name", CHALLENGERS)
def test_a_constant_number_is_predicted_as_it_is(name):
    X, _ = clusters(12, 60)
    np.testing.assert_array_equal(brief(name, "regressor").fit(X, np.full(12, 3.5)).predict(X), 3.5)


@pytest.mark.parametrize("name", CHALLENGERS)
@pytest.mark.parametrize("end", [0, -1])
def test_both_ends_of_the_search_space_can_be_fitted(name, end):
    params = {
        key: (span.low, span.high)[end] if isinstance(span, Range) else span[end]
        for key, span in MODELS[name].search_space.items()
    }
    model = clone(brief(name).set_params(**params))
    X, y = clusters(12)
    assert np.isfinite(model.fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize("name", CHALLENGERS)
def test_finds_cirrhosis(name, shared):
    folder = shared / "cohorts" / "paper" / "QinN_2014"
    table = pd.read_csv(folder / "abundance.csv.gz", index_col=0)
    labels = pd.read_csv(folder / "metadata.csv", index_col=0).loc[table.index, "label"]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_score(make_model(name, random_state=0), table, labels, cv=folds, scoring="roc_auc")
    assert scores.mean() >= 0.85


def test_inner_splits_are_stratified_fifths_that_keep_subjects_whole():
    subjects = np.repeat(np.arange(30), 2)
    outcome = classes_outcome((subjects < 10).astype(int), subjects)
    splits = outcome.inner_splits(np.random.default_rng(0))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(60))
    for train, held in splits:
        assert not set(subjects[train]) & set(subjects[held])
        assert outcome.values[held].sum(axis=0).tolist() == [8, 4]


def test_no_inner_split_holds_out_a_whole_class():
    splits = classes_outcome([1] + [0] * 9, range(10)).inner_splits(np.random.default_rng(0))
    assert len(splits) == 4
    assert all(0 in train for train, _ in splits)


def test_lasso_with_groups_is_not_lured_by_repeated_samples():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 4)
    X, y = rng.normal(size=(30, 100))[subjects], LABELS[subjects % 2]
    grouped = lasso.LassoClassifier(random_state=0).fit(X, y, groups=subjects)
    assert grouped.penalty_ > 10 * lasso.LassoClassifier(random_state=0).fit(X, y).penalty_


def test_lasso_keeps_the_planted_feature_and_few_others():
    X = np.random.default_rng(0).normal(size=(100, 300))
    weights = lasso.LassoClassifier(random_state=0).fit(X, X[:, 7] > 0).coefficients_[:, 0]
    assert weights.argmax() == 7
    assert np.count_nonzero(weights) < 60


def test_cocktail_searches_on_whole_subjects_then_refits_on_all(monkeypatch):
    seen = []
    fit_inputs = cocktail.NeuralModel._fit_inputs

    def record(model, X, outcome):
        seen.append((outcome.subjects, model.mix_))
        fit_inputs(model, X, outcome)

    monkeypatch.setattr(cocktail.NeuralModel, "_fit_inputs", record)
    subjects = np.repeat(np.arange(20), 3)
    model = brief("cocktail-mlp", trials=6).fit(*clusters(60), groups=subjects)
    assert [len(rows) for rows, _ in seen] == [48] * 6 + [60]
    assert len(set(seen[0][0])) == 16
    tried = [mix for _, mix in seen[:-1]]
    assert len({str(mix) for mix in tried}) == 6
    assert model.mix_ in tried


def test_screening_gives_every_class_its_marker():
    codes = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 50))
    X[codes == 0, 10:20] += 9
    X[codes == 1, 30] += 4
    X[codes == 2, 40] += 4
    assert {30, 40} < set(screen(X, classes_outcome(codes, range(90)), 3))


def test_entmax_matches_its_definition():
    scores = torch.tensor(np.random.default_rng(0).normal(size=(3, 1000)) * [[0.01], [1], [30]])
    weights = Entmax.apply(scores)
    for score, weight in zip(scores, weights, strict=True):
        threshold = score.max() / 2 - weight.max().sqrt()
        torch.testing.assert_close(weight, (score / 2 - threshold).relu() ** 2, atol=1e-6, rtol=0)
    torch.testing.assert_close(weights.sum(dim=1), torch.ones(3, dtype=torch.float64))
    assert torch.autograd.gradcheck(Entmax.apply, scores[:, :8].clone().requires_grad_())


def test_entmoid_is_entmax_of_two_scores():
    scores = torch.linspace(-3, 3, 25)
    torch.testing.assert_close(entmoid(scores), Entmax.apply(torch.stack([scores, 0 * scores], dim=1))[:, 0])


def test_tokens_for_missing_infinite_outlying_and_ordinary_values():
    values = np.array([np.nan, -np.inf, -3.1, -2.9, -0.1, 0.1, 2.9, 3.1, np.inf])
    assert binned_transformer.tokenise(values, bins=6).tolist() == [1, 2, 3, 4, 6, 7, 9, 10, 11]


def test_transformer_learns_from_missing_and_infinite_values():
    X = np.random.default_rng(0).normal(size=(180, 6))
    y = np.arange(180) % 2
    X[y == 1, 0] = np.nan
    X[::7, 1], X[:, 2] = np.inf, np.nan
    model = estimator("binned-transformer").fit(X[:120], y[:120])
    assert roc_auc_score(y[120:], model.predict_proba(X[120:])[:, 1]) > 0.95


def test_transformer_learns_to_restore_a_masked_value():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.choice([-1.0, 1.0], (200, 1)), 4, axis=1)
    model = estimator("binned-transformer").fit(X, rng.integers(2, size=200))
    tokens = torch.from_numpy(model._inputs(X))
    weights = {name: torch.from_numpy(array) for name, array in model.weights_.items()}
    state = binned_transformer._encode(
        weights, tokens.index_fill(1, torch.tensor([0]), binned_transformer.MASKED)
    )
    assert torch.equal((state[:, 0] @ weights["restore"]).argmax(dim=1), tokens[:, 0])


def test_binary_net_stores_one_bit_a_weight():
    model = brief("binary-net", hidden_size=128).fit(*clusters(12, 2001))
    assert model.weights_["signs0"].nbytes == 251 * 128
    assert len(dump_model(model)) < 2001 * 128 * 4 / 10


def test_binary_inputs_are_presence_and_absence():
    rng = np.random.default_rng(0)
    X = (rng.random((160, 20)) < 0.3).astype(float)
    model = BinaryNetClassifier(binary_inputs=True, random_state=0).fit(X[:80], X[:80, 0])
    assert model.score(X[80:], X[80:, 0]) > 0.95
    np.testing.assert_array_equal(model.predict_proba(X), model.predict_proba(5 * X))
