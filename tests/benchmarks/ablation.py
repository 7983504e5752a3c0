"""What each part of HyperTab is worth: take one away, and score again on the same folds.

python tests/benchmarks/ablation.py FOLDER

FOLDER is as for accuracy.py. The studies that are set aside there are not used.
"""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from accuracy import SEED, all_cohorts, part_of, scores
from cohort_folds import folds_of
from threadpoolctl import threadpool_limits

from hypertab.models.hypertab import ensemble_fitting, estimator, masks
from hypertab.preprocessing import views


def changed_plan(**change):
    def plan(*shape, usual=estimator._PLANS["aligned"]):
        return replace(usual(*shape), **change)

    return patch.dict(estimator._PLANS, aligned=plan)


def rank_targets_only():
    def shares(answers, *rest, usual=ensemble_fitting._shares):
        return np.append(np.zeros(len(answers) - 1), usual(answers[-1:], *rest))

    return patch.object(ensemble_fitting, "_shares", shares)


VARIANTS = {
    "all of it": (nullcontext, {}),
    "the paper's architecture, on views": (nullcontext, {"architecture": "paper"}),
    "sharp targets only": (lambda: changed_plan(rank_masks=0), {}),
    "rank targets only": (rank_targets_only, {}),
    "sharp masks drawn uniformly": (lambda: patch.multiple(masks, _SHARPNESS=0, _TAIL=0), {}),
    "log shares, not views": (nullcontext, {"transform": "log"}),
    "no clades": (lambda: patch.object(views, "_group", lambda lineages: {}), {}),
    "no ramps": (lambda: changed_plan(ramps=0), {}),
    "nothing held out: equal shares, no calibration": (lambda: changed_plan(teams=1), {}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = {}
    for cohort in all_cohorts(parser.parse_args().folder):
        if part_of(cohort) != "tuning":
            continue
        folds = folds_of(cohort, 1, SEED + 1)
        for variant, (context, settings) in VARIANTS.items():
            with context():
                predicted = [fold.predict("hypertab", seed, **settings) for seed, fold in enumerate(folds)]
            rows[variant, cohort.name] = scores(folds, predicted)
    table = pd.DataFrame(rows).T[["auroc", "log_loss", "r2"]].rename_axis(["variant", "cohort"])
    change = table.sub(table.loc["all of it"], level="cohort").groupby("variant", sort=False)
    print(table.loc["all of it"].agg(["mean", "count"]).round(4).to_string())
    print(change.mean().join(change.sem().add_suffix("_se")).round(4).to_string())


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
