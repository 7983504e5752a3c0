"""Scenarios for `claims`: does what is reported of a model, or of a panel, hold for it in new samples?"""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from hypertab.evaluation.fit_plan import final_fit, split_seed
from hypertab.evaluation.model_training import predict, train
from hypertab.evaluation.screening import (
    Screening,
    benefit_of,
    decision_thresholds,
    net_benefit,
    net_benefit_band,
)
from hypertab.evaluation.smallest_panel import LARGE_LOSS, smallest_panel
from hypertab.evaluation.stats.calibration import calibration
from hypertab.evaluation.stats.metrics import auroc, mae, r2
from hypertab.evaluation.stats.pooled import Pooled
from hypertab.evaluation.subgroup_scores import subgroups
from hypertab.models.sources.covariate_model import covariate_model
from hypertab.preprocessing.base import closure
from hypertab.simulation import simulate_study
from tests.studies import evaluate, study_of

PREVALENCE = 0.02
STUDY_EFFECTS = (0.0, 0.3, 0.6, 1.2)


def people(subjects, seed, effect, visits=1, every_case=1):
    """Cases have a stage, and everyone an amount that is higher in cases."""
    made, rng = simulate_study(subjects, seed=seed, effect=effect, visits=visits), np.random.default_rng(seed)
    case = made.metadata["diagnosis"] == "case"
    subject = pd.factorize(made.metadata["subject_id"])[0]
    metadata = made.metadata[["diagnosis", "subject_id", "sex"]].assign(
        stage=np.where(case, rng.choice(["early", "late"], subjects)[subject], "healthy"),
        amount=10 + 2 * case + rng.normal(size=subjects)[subject],
    )
    kept = ~case | (subject % every_case == 0)
    return made.counts[kept], metadata[kept]


def together(parts):
    return pd.concat(part[0] for part in parts), pd.concat(part[1] for part in parts)


@cache
def population(*effects):
    return together([people(6000 // len(effects), 2**31 + at, each) for at, each in enumerate(effects)])


def run_and_truth(study, new, rng, model, **settings):
    """The run, and its final model's predictions for a large new sample."""
    results = evaluate(study, False, models=(model,), repeats=None, seed=int(rng.integers(2**31)), **settings)
    dataset, chosen = results.dataset, results.settings
    split = final_fit(dataset, chosen, model).split
    seed = split_seed(chosen, split)
    final = train(dataset, chosen, model, split.train, dataset.y, inputs="chosen", seed=seed, params={})
    return results, predict(final, new, len(dataset.classes))


def covers(estimate, truth):
    return np.nan if np.isnan(estimate.low) else estimate.low <= truth <= estimate.high


def true_calibration(case, probability, share):
    """Where `share` of the people are cases."""
    weights = np.where(case, share / case.mean(), (1 - share) / (1 - case.mean()))
    logits = logit(expit(logit(probability) + logit(share)).clip(1e-4, 1 - 1e-4))
    slope = LogisticRegression(C=np.inf).fit(logits[:, None] / logits.std(), case, weights).coef_[0, 0]
    return slope / logits.std(), brentq(lambda shift: weights @ (expit(logits + shift) - case), -20, 20)


def as_a_test(design, rng, models, _):
    effect, seed = rng.choice([0, 0.3, 1.0]), int(rng.integers(2**30))
    if design == "studies":
        parts = [people(50, seed + at, rng.choice(STUDY_EFFECTS)) for at in range(rng.integers(3, 7))]
        made = together([(counts, each.assign(study=f"s{at}")) for at, (counts, each) in enumerate(parts)])
        table, metadata = population(*STUDY_EFFECTS)
    else:
        made, (table, metadata) = people(seed=seed, effect=effect, **design), population(effect)
    results, predicted = run_and_truth(study_of(*made), table, rng, models[0], subgroups="sex,stage")
    test, case = Screening.of(results, models[0], 1, 0.9), (metadata["diagnosis"] == "case").to_numpy()
    called, female = test.cut_off.calls(predicted) == 1, (metadata["sex"] == "female").to_numpy()
    caught, cleared = called[case].mean(), 1 - called[~case].mean()
    shares = np.array([[caught, 1 - cleared], [cleared, 1 - caught]]) * [
        [PREVALENCE, 1 - PREVALENCE],
        [1 - PREVALENCE, PREVALENCE],
    ]
    positive, negative = map(
        covers, test.predictive_values(PREVALENCE), shares[:, 0] / shares.sum(axis=1).clip(1e-12)
    )
    found = calibration(test.held_out, 1)
    slope, intercept = true_calibration(case, predicted[:, 1], results.dataset.y.mean())
    scores = {each.name: each.scores for each in subgroups(results, models[0])}
    in_new = auroc(case.astype(int), predicted)
    threshold, rows = rng.choice(decision_thresholds(PREVALENCE)[1:], 1), np.arange(len(case))
    low, high = net_benefit_band(Pooled.of(results, models[0]), 1, PREVALENCE, threshold)
    benefit = net_benefit(
        Pooled(rows, case.astype(int), rows, rows, predicted, False), 1, PREVALENCE, threshold
    )
    return {
        "sensitivity is covered": covers(test.sensitivity, caught),
        "specificity is covered": covers(test.specificity, cleared),
        "positive predictive value is covered": positive,
        "negative predictive value is covered": negative,
        "net benefit is covered": (low <= benefit <= high).item(),
        "slope is covered": covers(found.slope, slope),
        "intercept is covered": covers(found.intercept, intercept),
        "a sex's AUROC is covered": covers(scores["female"]["auroc"], in_new),
        "a sex's sensitivity is covered": covers(
            scores["female"]["sensitivity"], called[case & female].mean()
        ),
        "a stage's AUROC is covered": covers(scores["early"]["auroc"], in_new)
        if "early" in scores
        else np.nan,
        "sensitivity is too high by": test.sensitivity.value - caught,
        "specificity is too high by": test.specificity.value - cleared,
    }


def of_a_number(rng, models, _):
    effect, (subjects, visits) = rng.choice([0, 1.0]), [(60, 1), (200, 1), (40, 3)][rng.integers(3)]
    study, (table, metadata) = (
        study_of(*people(subjects, int(rng.integers(2**30)), effect, visits)),
        population(effect),
    )
    results, predicted = run_and_truth(study, table, rng, models[0], target="amount", subgroups="sex")
    scores, y = subgroups(results, models[0])[0].scores, metadata["amount"].to_numpy()
    return {
        "a sex's R² is covered": covers(scores["r2"], r2(y, predicted)),
        "a sex's MAE is covered": covers(scores["mae"], mae(y, predicted)),
    }


def no_benefit(make, rng, models, cohorts):
    """The line alone is what a reader would go by without the band."""
    results, prevalence = (
        evaluate(make(rng, cohorts), False, models=models[:1]),
        rng.choice([0.007, 0.05, 0.3]),
    )
    if results.dataset.continuous:
        return no_benefit(make, rng, models, cohorts)
    thresholds = decision_thresholds(prevalence)
    question = Pooled.of(results, models[0]), 1, prevalence, thresholds
    without = benefit_of(1, 1, prevalence, thresholds).clip(0)
    return {
        "the band shows a benefit": (net_benefit_band(*question)[0] > without).any(),
        "the line shows one": (net_benefit(*question) > without).any(),
    }


def no_panel(make, rng, models, cohorts):
    results = evaluate(make(rng, cohorts), False, models=models[:1], panel=True)
    curve = smallest_panel(results)
    chance = 0 if results.dataset.continuous else 0.5
    return {
        "a panel is named": bool(curve.members),
        "its AUROC": curve.nested.value if chance else np.nan,
        "the best size's AUROC": max(each.value for each in curve.by_size.values()) if chance else np.nan,
    }


def spread_out(subjects, seed, effect):
    """Every taxon differs a little, so no few can stand for all."""
    counts, metadata = people(subjects, seed, 0)
    change = np.exp(np.random.default_rng(0).choice([-effect, effect], counts.shape[1]))
    return (
        counts * np.where((metadata["diagnosis"] == "case").to_numpy()[:, None], change, 1)
    ).round(), metadata


@cache
def new_people(make, effect):
    return make(4000, 2**31, effect)


def a_panel(make, effects, rng, models, _):
    effect = rng.choice(effects)
    study = study_of(*make(rng.choice([80, 200]), int(rng.integers(2**30)), effect))
    table, metadata = new_people(make, effect)
    results, predicted = run_and_truth(study, table, rng, models[0], panel=True)
    curve, y = smallest_panel(results), (metadata["diagnosis"] == "case").to_numpy(int)
    found = dict.fromkeys(
        [
            "its score is too high by",
            "the curve's is too high by",
            "its score is covered",
            "its loss is covered",
        ],
        np.nan,
    )
    loss = 0.0
    if curve.members:
        columns = table.columns.get_indexer(list(curve.members))
        final = covariate_model("classification").fit(
            closure(results.dataset.values)[:, columns], results.dataset.y
        )
        truth = auroc(y, final.predict_proba(closure(table)[:, columns]))
        loss = auroc(y, predicted) - truth
        excess = [each.value - truth for each in (curve.nested, curve.by_size[len(columns)])]
        found = dict(
            zip(found, [*excess, covers(curve.nested, truth), covers(curve.change, -loss)], strict=True)
        )
    return {
        "a panel is named": bool(curve.members),
        "one that loses much is named": loss > LARGE_LOSS,
        "one that loses much is named without a caution": loss > LARGE_LOSS
        and curve.change.low >= -LARGE_LOSS,
        **found,
    }


SCENARIOS = {
    "clinical: 60 samples": partial(as_a_test, {"subjects": 60}),
    "clinical: 300 samples": partial(as_a_test, {"subjects": 300}),
    "clinical: one case in six": partial(as_a_test, {"subjects": 250, "every_case": 5}),
    "clinical: 40 subjects, three samples each": partial(as_a_test, {"subjects": 40, "visits": 3}),
    "clinical: three to six unlike studies": partial(as_a_test, "studies"),
    "clinical: a number": of_a_number,
    "panel: a few markers": partial(a_panel, people, (0.3, 1.0)),
    "panel: a signal spread over all taxa": partial(a_panel, spread_out, (0.5, 0.8)),
}
