"""How often the band around a ROC curve holds the truth, on simulated studies.

The truth is the curve of the model, trained on the whole study, on 3,000 new subjects.

python -m tests.benchmarks.roc_coverage --studies 200
"""

import argparse

import numpy as np
import pandas as pd

from hypertab import make_model
from hypertab.evaluation.stats import curves
from hypertab.evaluation.stats.roc_bands import roc_band
from hypertab.simulation import simulate_study
from tests.studies import evaluate, study_of

SPECIFICITIES = (0.95, 0.9, 0.8, 0.5, 0.2)
COHORT_EFFECTS = np.linspace(0.3, 1.7, 6)
# Subjects, visits of each, the effect (None: five cohorts, each with its own) and repeats.
DESIGNS = {
    "60 subjects, no signal": (60, 1, 0.0, 3),
    "40 subjects, strong signal": (40, 1, 1.5, 3),
    "150 subjects": (150, 1, 0.7, 3),
    "400 subjects, one repeat": (400, 1, 0.7, 1),
    "40 subjects, 4 samples each": (40, 4, 1.0, 3),
    "5 cohorts of 60, each left out": (60, 1, None, 1),
}


def simulated(subjects, visits, effect, seed):
    effects = np.random.default_rng(seed).choice(COHORT_EFFECTS, 5) if effect is None else [effect]
    parts = [
        simulate_study(subjects, seed=10 * seed + at, effect=each, visits=visits)
        for at, each in enumerate(effects)
    ]
    metadata = pd.concat(part.metadata.assign(study=f"study_{at}") for at, part in enumerate(parts))
    return pd.concat(part.counts for part in parts), metadata[["diagnosis", "subject_id", "study"]]


def coverage(design, studies, model):
    subjects, visits, effect, repeats = design
    effects = COHORT_EFFECTS if effect is None else [effect]
    new = [
        simulate_study(3000 // len(effects), seed=10**6 + at, effect=each) for at, each in enumerate(effects)
    ]
    rates, found = 1 - np.array(SPECIFICITIES), []
    for seed in range(studies):
        counts, metadata = simulated(subjects, visits, effect, seed)
        results = evaluate(
            study_of(counts, metadata), explain=False, models=(model,), repeats=repeats, group="subject_id"
        )
        band = roc_band(results, *curves.held_out(results, model)[1:], 1)
        low, high = (np.interp(rates, curves.GRID, edge) for edge in band)
        final = make_model(model, random_state=seed).fit(counts, metadata["diagnosis"] == "case")
        truths = [
            curves.fold_roc(
                (each.metadata["diagnosis"] == "case").to_numpy(),
                final.predict_proba(each.counts)[:, 1],
                rates,
            )
            for each in new
        ]
        truth = np.mean(truths, axis=0)
        found.append([(low <= truth) & (truth <= high), truth < low, high - low])
    held, flattered, width = np.mean(found, axis=0)
    return dict(zip(SPECIFICITIES, held, strict=True)) | {
        "above truth": flattered.max(),
        "width": width.mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--model", default="hypertab")
    arguments = parser.parse_args()
    table = {name: coverage(design, arguments.studies, arguments.model) for name, design in DESIGNS.items()}
    print(pd.DataFrame(table).T.round(3).to_string())
