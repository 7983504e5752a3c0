"""What combining sources gains and loses, on real cohorts.

python -m tests.benchmarks.sources public-data
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from hypertab import evaluate, make_model
from hypertab.design.covariate_encoding import is_usable
from hypertab.evaluation.source_gains import chosen_sources
from hypertab.io import load_study
from tests.claims import cohort

MARKER_GAP = np.sqrt(2) * norm.ppf(0.86)


def with_simulated_covariates(folder, rng):
    table, metadata = cohort(folder)
    y = pd.factorize(metadata["label"])[0]
    marker = pd.DataFrame({"marker": np.exp(1.5 * (rng.normal(size=len(y)) + MARKER_GAP * y))}, table.index)
    useless = pd.DataFrame(rng.normal(size=(len(y), 3)), table.index, list("abc")).assign(
        c=lambda f: f["c"] > 0
    )
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    return {
        name: cross_val_score(
            make_model("hypertab", random_state=0, covariates=list(extra), check=False),
            table.join(extra),
            y,
            cv=folds,
            scoring="roc_auc",
        ).mean()
        for name, extra in {"taxa": marker[[]], "with a marker": marker, "with useless ones": useless}.items()
    }


def compared(*files, **options):
    return chosen_sources(
        evaluate(*files, models="hypertab", confounders="none", jobs=1, **options).results, "hypertab"
    )


def real_comparisons(shared):
    for folder in sorted((shared / "cohorts" / "paper").iterdir()):
        study = load_study(sorted(folder.glob("*.csv*")))
        if usable := [
            each for each in ("age", "sex", "BMI") if each in study.columns and is_usable(study.columns[each])
        ]:
            yield folder.name, compared(study, target="label", covariates=usable)
    baxter, sinha, he = (shared / "studies" / name for name in ("baxter", "sinha", "he"))
    for name, cases in {"cancer": "cancer", "lesion": "adenoma,cancer"}.items():
        design = {"target": "dx", "classes": ["normal=normal", f"{name}={cases}"], "covariates": "fit_result"}
        yield f"baxter, {name}", compared(sorted(baxter.iterdir()), **design)
    for folder, target in ((sinha, "Study.Group"), (he, "Study.Group"), (he, "Age")):
        files = [*folder.glob("genera*"), *folder.glob("metadata*")]
        yield (
            f"{folder.name}, {target}",
            compared(files, target=target, add_table={"metabolites": folder / "mtb.tsv.gz"}),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("shared", type=Path, help="the folder that holds cohorts and studies")
    shared, rng = parser.parse_args().shared, np.random.default_rng(0)
    cohorts = sorted((shared / "cohorts" / "paper").iterdir())
    print(
        pd.DataFrame(with_simulated_covariates(folder, rng) for folder in cohorts).mean().round(4).to_string()
    )
    rows = {}
    for name, comparison in real_comparisons(shared):
        sides = [*comparison.alone.values(), comparison.together]
        taxa, other, together = (np.nanmean(comparison.scores(side)) for side in sides)
        rows[name] = {"taxa": taxa, "other": other, "better": max(taxa, other), "together": together}
        if name.startswith("baxter"):
            caught = ", ".join(f"{comparison.sensitivity(side, 1, 0.9):.0%}" for side in sides)
            gains = f"{comparison.gain('taxa')[0]:+.3f}, {comparison.sensitivity_gain('taxa', 1, 0.9):+.0%}"
            print(f"{name}: sensitivity at 90% specificity {caught}; the taxa add {gains}")
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(), table.mean().round(4).to_string(), sep="\n")
