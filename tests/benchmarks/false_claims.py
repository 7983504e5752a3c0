"""How often the verdict claims a signal in studies that have none.

python -m tests.benchmarks.false_claims --models ridge --studies 200 --cohorts ../shared/cohorts
"""

import argparse
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from hypertab.evaluation.stats.inference import ALPHA
from hypertab.models.registry import DEFAULT_MODELS
from tests import clustered
from tests.studies import evaluate, simulated

# Subjects, samples of each, and the outcome of a sample by its row and its subject.
PLAIN = {
    "20 samples": (20, 1, lambda row, subject: subject % 2),
    "100 samples": (100, 1, lambda row, subject: subject % 2),
    "one case in five": (60, 1, lambda row, subject: subject % 5 == 0),
    "three samples a subject": (24, 3, lambda row, subject: subject % 2),
    "paired": (25, 2, lambda row, subject: row % 2),
    "three classes": (60, 1, lambda row, subject: subject % 3),
    "continuous": (60, 1, lambda row, subject: np.sqrt(subject + 0.5)),
    "three studies": (60, 1, lambda row, subject: subject % 2),
}
REPEATED = ("other/he_infant_diet", "wider/ecam_age", "wider/kostic_infant_age", "wider/wandro_age")


def plain(design, rng, numeric):
    subjects, visits, outcome = PLAIN[design]
    study = simulated(subjects, seed=rng.integers(2**31), effect=0, visits=visits)
    rows = np.arange(subjects * visits)
    study.metadata["diagnosis"] = outcome(rows, rows // visits).astype(str)
    if design == "three studies":
        study.metadata["study"] = (rows // 20).astype(str)
    return study


@cache
def cohort(folder):
    table = pd.read_csv(folder / "abundance.csv.gz", index_col=0)
    return table, pd.read_csv(folder / "metadata.csv", index_col=0).loc[table.index]


def real_repeats(cohorts, in_ids, rng, numeric):
    """Real people's repeated samples, and a random label for each person."""
    table, metadata = cohort(cohorts / rng.choice(REPEATED))
    people = pd.factorize(metadata["subject_id"])[0]
    people = rng.permutation(people.max() + 1)[people]
    order = np.argsort(people, kind="stable")
    labels = clustered.labels_for(people[order], rng)
    return clustered.disguised(table.iloc[order], labels, [people[order]], rng, numeric, in_ids, "abundances")


def designs(cohorts):
    found = {name: partial(plain, name) for name in PLAIN} | clustered.SIMULATED
    if cohorts:
        found["real repeated samples"] = partial(real_repeats, cohorts, False)
        found["real repeated samples, subjects in the IDs"] = partial(real_repeats, cohorts, True)
    return found | {"independent samples, WITH a signal": lambda rng, numeric: clustered.independent(rng)}


def claims(make, seed, models):
    study = make(np.random.default_rng(seed), seed % 2 == 1)
    results = evaluate(study, explain=False, models=models, repeats=3, seed=seed)
    winner = any(each.p_value < ALPHA for each in results.comparisons)
    return results.has_signal, winner, results.settings.group != "none", bool(results.dataset.batches)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--models", default=",".join(DEFAULT_MODELS))
    parser.add_argument("--studies", type=int, default=25, help="for each design")
    parser.add_argument("--cohorts", type=Path, help="the folder of real cohorts")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    models = tuple(arguments.models.split(","))
    for number, (design, make) in enumerate(designs(arguments.cohorts).items(), start=1):
        seeds = range(1000 * number, 1000 * number + arguments.studies)
        found = Parallel(arguments.jobs)(delayed(claims)(make, seed, models) for seed in seeds)
        signal, winner, grouped, batch = np.sum(found, axis=0)
        print(
            f"{design}: a signal in {signal}, a better model in {winner}, groups in {grouped} and a batch in "
            f"{batch}, of {arguments.studies}",
            flush=True,
        )
