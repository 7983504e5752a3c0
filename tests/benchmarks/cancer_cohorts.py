"""HyperTab across the 11 colorectal cancer cohorts: leaving one out, borrowing, and one external validation.

python -m tests.benchmarks.cancer_cohorts public-data/cohorts/paper --seed 7
"""

import argparse
from pathlib import Path

import pandas as pd

from hypertab import make_model
from hypertab.evaluation.stats.metrics import auroc
from hypertab.io import load_study
from tests.studies import evaluate

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    cohorts = [
        metadata.parent
        for metadata in sorted(arguments.folder.glob("*/metadata.csv"))
        if "CRC" in set(pd.read_csv(metadata)["label"])
    ]
    study = load_study([file for cohort in cohorts for file in sorted(cohort.iterdir())])
    common = {"explain": False, "target": "label", "seed": arguments.seed}
    left_out = evaluate(study, models=("hypertab", "random-forest"), **common).scores
    table = left_out.pivot_table("auroc", "study", "model").add_prefix("left out: ")
    for name in table.index:
        results = evaluate(study, models=("hypertab",), borrow_for=name, repeats=2, **common)
        table.loc[name, "alone"] = results.fold_scores("hypertab", purpose="alone").mean()
        table.loc[name, "borrowing"] = results.fold_scores("hypertab").mean()
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())

    y = (study.metadata["label"] == "CRC").to_numpy(dtype=int)
    yu, wirbel = ((study.metadata["study"] == name).to_numpy() for name in ("YuJ_2015", "WirbelJ_2018"))
    model = make_model("hypertab", random_state=arguments.seed).fit(study.table[yu], y[yu])
    print(f"YuJ_2015 to WirbelJ_2018: {auroc(y[wirbel], model.predict_proba(study.table[wirbel])):.3f}")
