"""Studies whose truth is known, and the claims that the product makes of them.

A scenario takes a generator, the models and the folder of real cohorts, and says for one study which claims
were made. The benchmark runs many of each, and the tests a few.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from hypertab.design.preparation import prepare
from hypertab.evaluation import analyses
from hypertab.evaluation.explain.differential import differential_abundance
from hypertab.evaluation.explain.taxon_tables import importance_table
from hypertab.evaluation.source_gains import chosen_sources
from hypertab.evaluation.stats.holdout import beats_chance, holdout_estimate
from hypertab.evaluation.stats.inference import ALPHA, Evidence
from hypertab.evaluation.stats.metrics import auroc
from hypertab.models.registry import make_model
from hypertab.report.exploration import exploration
from hypertab.report.gains import gain_note
from hypertab.report.verdict import finding
from hypertab.simulation import PLANTED
from tests import clinical_claims, clustered
from tests.studies import evaluate, quick, simulated, study_of, with_columns

REPEATS = 3  # the benchmark can change it
# Subjects, samples of each, and the outcome of a sample by its row and its subject.
PLAIN = [
    (20, 1, lambda row, subject: subject % 2),
    (60, 1, lambda row, subject: subject % 2),
    (150, 1, lambda row, subject: subject % 2),
    (60, 1, lambda row, subject: subject % 5 == 0),
    (24, 3, lambda row, subject: subject % 2),
    (25, 2, lambda row, subject: row % 2),
    (60, 1, lambda row, subject: subject % 3),
    (60, 1, lambda row, subject: np.sqrt(subject + 0.5)),
]
REPEATED = ("other/he_infant_diet", "wider/ecam_age", "wider/kostic_infant_age", "wider/wandro_age")
COUNTS = (
    "other/gevers_crohn_ileum",
    "wider/gevers_rectum_otus",
    "other/ravel_vaginal_ph",
    "wider/sokol_ibd_otus",
)
# The planted effect that gives HyperTab an AUROC of about 0.72, by the number of samples.
WEAK_EFFECT = {60: 0.28, 100: 0.02}


def seed(rng):
    return int(rng.integers(2**31))


def pick(rng, items):
    return items[rng.integers(len(items))]


@cache
def cohort(folder):
    table = pd.read_csv(folder / "abundance.csv.gz", index_col=0)
    return table, pd.read_csv(folder / "metadata.csv", index_col=0).loc[table.index]


def plain(rng, _=None):
    subjects, visits, outcome = pick(rng, PLAIN)
    rows = np.arange(subjects * visits)
    study = simulated(subjects, seed=seed(rng), effect=0, visits=visits)
    return with_columns(study, diagnosis=outcome(rows, rows // visits))


def clusters(rng, _):
    return pick(rng, list(clustered.SIMULATED.values()))(rng, rng.random() < 0.5)


def real_shuffled(rng, cohorts, cases=30, names=None):
    """60 samples of different people, with random labels."""
    folders = [cohorts / name for name in names] if names else sorted((cohorts / "compendium").iterdir())
    table, metadata = cohort(pick(rng, folders))
    table = table[~metadata.get("subject_id", table.index).duplicated() & table.any(axis=1)]
    table = table.sample(min(60, len(table)), random_state=seed(rng))
    labels = pd.DataFrame({"diagnosis": np.arange(len(table)) < cases * len(table) / 60}, table.index)
    return study_of(table, labels, "counts" if names else "abundances")


def real_repeats(rng, cohorts):
    """Real people's repeated samples, and a random label for each person."""
    table, metadata = cohort(cohorts / pick(rng, REPEATED))
    people = pd.factorize(metadata["subject_id"])[0]
    people = rng.permutation(people.max() + 1)[people]
    order = np.argsort(people, kind="stable")
    labels, numeric, in_ids = clustered.labels_for(people[order], rng), *(rng.random(2) < 0.5)
    return clustered.disguised(
        table.iloc[order], labels, [people[order]], rng, numeric, int(in_ids), "abundances"
    )


def scored(study, rng, models, explain=False, **settings):
    return evaluate(study, explain, models=models, repeats=REPEATS, seed=seed(rng), **settings)


def chance(make, rng, models, cohorts):
    results = scored(make(rng, cohorts), rng, models)
    winner = any(each.p_value < ALPHA and results.beats_chance(each.better) for each in results.comparisons)
    return {"better than chance": results.has_signal, "one model is better": winner}


def weak_signal(samples, rng, models, _):
    results = scored(simulated(samples, seed=seed(rng), effect=WEAK_EFFECT[samples]), rng, models)
    return {
        "better than chance": results.has_signal,
        "no better than chance": finding(results) == "no better than chance",
        "mean AUROC": results.fold_scores(models[0]).mean(),
    }


def design(rng, models, _):
    results = scored(clustered.independent(rng), rng, models[:1])
    batches = prepare(plain(rng), quick())[0].batches
    return {
        "samples belong together": results.settings.group != "none",
        "better than chance": results.has_signal,
        "a batch goes with the outcome": bool(batches),
    }


def two_models(effects, rng, models, _):
    """One model on two tables of the same people, drawn alike: as good as each other, or not, by design."""
    studies, shared = [simulated(80, seed=seed(rng), effect=effect) for effect in effects], seed(rng)
    runs = []
    for study in studies:
        order = np.argsort(study.metadata["diagnosis"].to_numpy(), kind="stable")
        study = study_of(study.table.iloc[order], study.metadata[["diagnosis"]])
        runs.append(evaluate(study, False, models=models[:1], repeats=REPEATS, seed=shared))
    twin = [replace(fit, key=replace(fit.key, model="lasso")) for fit in runs[1].fits]
    settings = runs[0].settings.model_copy(update={"models": (models[0], "lasso")})
    results = replace(runs[0], settings=settings, fits=runs[0].fits + twin)
    return {"one model is better": results.comparisons[0].p_value < ALPHA and results.has_signal}


def studies(kind, rng, models, _):
    parts = []
    for number in range(rng.integers(2, 6)):
        part = simulated(50, seed=seed(rng), effect=float(kind != "none"))
        # Under other names, a study's markers are its own.
        table = (
            part.table.set_axis(rng.permutation(part.table.columns), axis=1) if kind == "own" else part.table
        )
        parts.append((table, part.metadata[["diagnosis"]].assign(study=f"study {number}")))
    results = scored(study_of(*map(pd.concat, zip(*parts, strict=True))), rng, models)
    return {"it holds in a new study": results.has_signal}


def adds(kind, rng, models, _):
    """The outcome follows a marker, which the microbiome only mirrors; or else both tell of it."""
    samples = pick(rng, (60, 120, 240)) if kind == "mirror" else 120
    study = simulated(samples, seed=seed(rng), effect=1.5 if kind == "mirror" else 1.0)
    high = (study.metadata["diagnosis"] == "case").to_numpy()
    if kind == "mirror":
        # A yes or no, a skewed amount, or one that is zero in many.
        amount = np.exp(4 * high + rng.normal(0, 0.5, samples))
        marker = pick(rng, [high.astype(int), amount, amount * (amount > 1.2)])
        study = with_columns(study, marker=marker, diagnosis=rng.random(samples) < np.where(high, 0.85, 0.15))
    else:
        study = with_columns(study, marker=np.exp(0.95 * high + rng.normal(0, 1, samples)))
    comparison = chosen_sources(
        scored(study, rng, models[:1], covariates=("marker",), confounders=()), models[0]
    )
    return {
        "the microbiome adds": gain_note(comparison, "taxa").tone == "plain",
        "it adds sensitivity": comparison.sensitivity_gain("taxa", 1, 0.9).low > 0,
        "mean gain": comparison.gain("taxa")[0].value,
    }


def side_claims(rng, models, _):
    noise = with_columns(simulated(120, seed=seed(rng), effect=0), study=np.arange(120) // 60)
    empty = scored(noise, rng, models[:1], borrow_for="0", learning_curve=True)
    gain, p_value = analyses.borrowing_gains(empty)[models[0]]
    return {
        "borrowing helps": p_value < ALPHA and gain.value > 0,
        "more samples would help": "still learning" in exploration(empty)[0].text,
    }


def is_planted(names):
    return np.array([name.split("s__")[-1] in PLANTED for name in names], dtype=bool)


def relied_on(make, rng, models, cohorts):
    table = importance_table(scored(make(rng, cohorts), rng, models[:1], explain=True))
    named = table[table["beats_noise"]]
    return {
        "a noise taxon is named": not is_planted(named["feature"]).all(),
        "share of planted taxa named": is_planted(named["feature"]).sum() / len(PLANTED),
    }


def with_signal(rng, _, samples=120):
    return simulated(samples, seed=seed(rng))


def no_signal(rng, _, samples=60):
    return simulated(samples, seed=seed(rng), effect=0)


def shallower_cases(rng, _):
    study = no_signal(rng, None)
    kept = np.where(study.metadata["diagnosis"] == "case", 0.1, 1)[:, None]
    table = pd.DataFrame(
        rng.binomial(study.table.to_numpy(int), kept), study.table.index, study.table.columns
    )
    return replace(study, table=table)


def confounded(rng, _):
    """Older people have other taxa and more disease, but the disease changes nothing."""
    study = simulated(100, seed=seed(rng), effect=1.5)
    old = (study.metadata["diagnosis"] == "case").to_numpy()
    study = with_columns(
        study, age=np.where(old, 70, 30), diagnosis=rng.random(100) < np.where(old, 0.8, 0.2)
    )
    return replace(study, metadata=study.metadata[["diagnosis", "age"]])


def differs(make, rng, _, cohorts):
    study = make(rng, cohorts)
    dataset, _ = prepare(study, quick(confounders=None if len(study.table) > 12 else ()))
    found = differential_abundance(dataset, np.arange(len(dataset.y)))
    planted = is_planted(np.array(dataset.features)[found.tested[(found.q_value < ALPHA).any(axis=1)]])
    return {
        "a taxon differs": len(planted) > 0,
        "share of planted taxa named": planted.sum() / len(PLANTED),
        "share of named taxa that are noise": (~planted).sum() / max(len(planted), 1),
    }


@cache
def real_scores(cohorts):
    """A cancer model's scores in a large cohort that it never saw."""
    (table, metadata), (new, labels) = (
        cohort(cohorts / "paper" / name) for name in ("YuJ_2015", "YachidaS_2019")
    )
    model = make_model("ridge").fit(table, metadata["label"] == "CRC")
    y, predicted = (labels["label"] == "CRC").to_numpy(int), model.predict_proba(new)
    return y, predicted, auroc(y, predicted)


@cache
def simulated_scores(unlike_controls, spread):
    """Only some cases show the disease, and those vary more than the controls."""
    rng, y = np.random.default_rng(0), np.arange(200_000) % 2
    scores = rng.normal(0, 1, len(y))
    scores = np.where(y * (rng.random(len(y)) < unlike_controls), 2.5 + spread * scores, scores)
    predicted = np.column_stack([-scores, scores])
    return y, predicted, auroc(y, predicted)


def external(population, rng, _, cohorts):
    y, predicted, truth = population(rng, cohorts)
    rows = np.concatenate([rng.choice(np.flatnonzero(y == code), size) for code, size in ((1, 15), (0, 150))])
    evidence = Evidence(y[rows], np.arange(len(rows)), 2)
    estimate = holdout_estimate(predicted[rows], "auroc", evidence)
    guess = holdout_estimate(rng.permutation(predicted[rows]), "auroc", evidence)
    return {
        "the interval covers the truth": estimate.low <= truth <= estimate.high,
        "a guess is better than chance": beats_chance(guess, evidence),
    }


SCENARIOS = {
    "chance: simulated, eight designs": partial(chance, plain),
    "chance: simulated clusters": partial(chance, clusters),
    "chance: real, shuffled": partial(chance, real_shuffled),
    "chance: real repeated samples": partial(chance, real_repeats),
    "power: 60 samples": partial(weak_signal, 60),
    "power: 100 samples": partial(weak_signal, 100),
    "design: independent samples": design,
    "models: equal, no signal": partial(two_models, (0, 0)),
    "models: equal, with a signal": partial(two_models, (0.7, 0.7)),
    "models: unequal": partial(two_models, (1.2, 0.2)),
    "studies: no signal": partial(studies, "none"),
    "studies: each with markers of its own": partial(studies, "own"),
    "studies: shared markers": partial(studies, "shared"),
    "adds: the microbiome mirrors a marker": partial(adds, "mirror"),
    "adds: both tell of the outcome": partial(adds, "both"),
    "side claims": side_claims,
    "importance: no signal": partial(relied_on, no_signal),
    "importance: real, shuffled": partial(relied_on, real_shuffled),
    "importance: with a signal": partial(relied_on, with_signal),
    "taxa: real counts, 10 against 50": partial(differs, partial(real_shuffled, cases=10, names=COUNTS)),
    "taxa: 5 against 5": partial(differs, partial(no_signal, samples=10)),
    "taxa: eight designs": partial(differs, plain),
    "taxa: clusters": partial(differs, clusters),
    "taxa: cases ten times shallower": partial(differs, shallower_cases),
    "taxa: confounded by age": partial(differs, confounded),
    "taxa: with a signal": partial(differs, with_signal),
    "external: simulated": partial(
        external, lambda rng, _: simulated_scores(pick(rng, (0.5, 0.7, 1)), pick(rng, (1, 2)))
    ),
    "external: real": partial(external, lambda _, cohorts: real_scores(cohorts)),
    "benefit: no signal, eight designs": partial(clinical_claims.no_benefit, plain),
    "benefit: no signal, real tables": partial(clinical_claims.no_benefit, real_shuffled),
    "panel: no signal, eight designs": partial(clinical_claims.no_panel, plain),
    "panel: no signal, real tables": partial(clinical_claims.no_panel, real_shuffled),
    **clinical_claims.SCENARIOS,
}
