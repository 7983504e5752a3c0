"""Small simulated studies for the tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.evaluation.fitting import run_fit
from hypertab.evaluation.run_results import Results
from hypertab.settings import Settings
from hypertab.simulation import simulate_study
from hypertab.study import Study


def study_of(counts, metadata, units="counts"):
    return Study(counts.astype(float), metadata.astype(str).fillna(""), units=units)


def with_columns(study, /, **columns):
    return replace(study, metadata=study.metadata.assign(**columns).astype(str))


def simulated(subjects=60, **how):
    made = simulate_study(subjects, **how)
    return study_of(made.counts, made.metadata)


def several_studies(count=3, subjects=30, **how):
    parts = [simulate_study(subjects, seed=seed, **how) for seed in range(count)]
    metadata = [part.metadata.assign(study=f"study_{seed}") for seed, part in enumerate(parts)]
    return study_of(pd.concat(part.counts for part in parts), pd.concat(metadata))


def metabolites(study, effect=1.5, seed=0):
    """Simulated concentrations of 30 compounds, of which m0 and m1 are higher in cases."""
    logs = np.random.default_rng(seed).normal(size=(len(study.table), 30))
    logs[:, :2] += effect * (study.metadata["diagnosis"] == "case").to_numpy()[:, None]
    return pd.DataFrame(np.exp(2 * logs), study.table.index, [f"m{number}" for number in range(30)])


def quick(**settings):
    usual = {"target": "diagnosis", "models": ("ridge",), "repeats": 1, "confounders": ()}
    return Settings.checked(**usual | settings)


def evaluate(study, /, explain=True, **settings):
    """A run in memory. Without `explain`, only its scores."""
    dataset, resolved = prepare(study, quick(**settings))
    skipped = () if explain else ("final", "differential", "links")
    fits = [fit for fit in plan_fits(dataset, resolved) if fit.key.purpose not in skipped]
    results = Results.of_what_worked(
        dataset, resolved, [run_fit(dataset, resolved, fit, explain) for fit in fits], {}
    )
    assert not results.left_out
    return results


def write_study(folder, subjects=40, **how):
    made = simulate_study(subjects, **how)
    folder.mkdir(parents=True, exist_ok=True)
    made.counts.to_csv(folder / "counts.csv")
    made.metadata.to_csv(folder / "metadata.csv")
    return folder / "counts.csv", folder / "metadata.csv"
