import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import r2_score, roc_auc_score

from hypertab import InputError, make_model
from hypertab.models.held_out import held_out_outputs
from hypertab.models.sources.covariate_model import covariate_model
from hypertab.models.sources.mixing import fit_mix
from hypertab.models.storage import dump_model, load_model
from hypertab.simulation import simulate_study

MADE = simulate_study(400, effect=0.8)
CASE = (MADE.metadata["diagnosis"] == "case").to_numpy()
NOISE = np.random.default_rng(0).normal(size=(3, 400))
TABLE = MADE.counts.assign(marker=np.exp(2 * (1.5 * CASE + NOISE[0])), idle=NOISE[1])
TRAIN, TEST = np.arange(400) < 120, np.arange(400) >= 120


def held_out_scores(name, covariates, table=TABLE):
    table = table[[*MADE.counts, *covariates]]
    model = make_model(name, random_state=0, covariates=covariates).fit(table[TRAIN], CASE[TRAIN])
    return model.predict_proba(table[TEST])[:, 1]


@pytest.mark.parametrize("name", ["hypertab", "ridge", "svc"])
def test_a_marker_is_not_drowned_and_an_idle_column_costs_little(name):
    taxa, both, idle = (
        roc_auc_score(CASE[TEST], held_out_scores(name, each)) for each in ([], ["marker"], ["idle"])
    )
    assert both > max(taxa, roc_auc_score(CASE[TEST], TABLE["marker"][TEST])) + 0.005
    assert idle > taxa - 0.03


@pytest.mark.parametrize(
    "change", [np.log, lambda values: 1000 * values + 7, lambda values: -np.sqrt(values)]
)
def test_a_covariates_scale_changes_nothing(change):
    changed = held_out_scores("hypertab", ["marker"], TABLE.assign(marker=change(TABLE["marker"])))
    np.testing.assert_allclose(changed, held_out_scores("hypertab", ["marker"]), atol=1e-4)


def test_a_number_is_predicted_from_both_and_within_its_range():
    y = 3 * CASE + 2 * NOISE[1] + 0.5 * NOISE[2]
    table = TABLE.drop(columns="marker")
    model = make_model("hypertab", "regression", 0, covariates=["idle"]).fit(table[TRAIN], y[TRAIN])
    alone, _ = model["model"].predict_by_source(table[TEST])
    predicted = model.predict(table[TEST])
    assert r2_score(y[TEST], predicted) > max(r2_score(y[TEST], each) for each in alone)
    assert y[TRAIN].min() <= predicted.min() <= predicted.max() <= y[TRAIN].max()


def test_a_covariate_that_matters_at_both_ends_is_found():
    column, y = pd.DataFrame({"weight": NOISE[0]}), np.abs(NOISE[0]) + 0.3 * NOISE[1] > 1
    model = covariate_model("classification").fit(column[TRAIN], y[TRAIN])
    assert roc_auc_score(y[TEST], model.predict_proba(column[TEST])[:, 1]) > 0.85


@pytest.mark.parametrize("name", ["hypertab", "ridge"])
def test_the_answers_that_set_the_weights_never_saw_their_subject(name):
    made = simulate_study(40, visits=3, effect=0)
    y, subject = (pd.factorize(made.metadata[column])[0] for column in ("diagnosis", "subject_id"))
    model = make_model(name, random_state=0, check=False)
    model.fit(made.counts, y, **({"model__groups": subject} if name == "hypertab" else {}))
    assert roc_auc_score(y, model.predict_proba(made.counts)[:, 1]) > 0.9
    assert roc_auc_score(y, held_out_outputs(model, made.counts, y, subject, 0)[:, 1]) < 0.7


def test_no_source_is_turned_round_or_blown_up():
    logits = np.array([CASE + NOISE[0], NOISE[1] - CASE, np.full(400, 0.3)])
    mix = fit_mix(np.stack([-logits, logits], axis=2), CASE.astype(int), np.arange(400))
    assert mix.weights[0] > 0.1
    assert mix.weights[1:].tolist() == [0, 0]


def test_it_is_saved_and_says_which_column_it_lacks():
    classes = np.array(["a", "b", "c"])[np.arange(400) % 3]
    model = make_model("svc", covariates=["marker", "idle"]).fit(TABLE[TRAIN], classes[TRAIN])
    loaded = load_model(dump_model(model))
    np.testing.assert_array_equal(loaded.predict_proba(TABLE[TEST]), model.predict_proba(TABLE[TEST]))
    with pytest.raises(InputError, match="marker"):
        loaded.predict(TABLE.drop(columns="marker"))


def test_a_skewed_marker_leaves_the_probabilities_level():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    marker = np.where(rng.random(400) < np.where(y, 0.8, 0.08), 4.0, -1.0) + rng.normal(0, 0.3, 400)
    held_out = np.stack([rng.normal(size=400), marker])[..., None] * [-1, 1]
    probabilities = softmax(fit_mix(held_out, y, np.arange(400)).apply(held_out), axis=1)
    assert probabilities[:, 1].mean() == pytest.approx(0.5, abs=0.005)
