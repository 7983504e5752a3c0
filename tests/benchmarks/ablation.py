"""What each departure from the paper is worth: take one away, and score again on the same folds.

python tests/benchmarks/ablation.py FOLDER_OF_TWO_CLASS_COHORTS [--repeats 2] [--seed 7]
"""

import argparse
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from cohort_folds import cohort_folds
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from hypertab import HyperTabClassifier, make_model
from hypertab.models.hypertab import encoding, estimator, network
from hypertab.preprocessing import views


def changed_plan(change):
    def plan(*shape, usual=estimator._PLANS["aligned"]):
        return replace(usual(*shape), **change(usual(*shape)))

    return patch.dict(estimator._PLANS, aligned=plan)


def changed_families(**change):
    return changed_plan(lambda plan: {"families": tuple(replace(each, **change) for each in plan.families)})


@contextmanager
def one_head():
    """The generated scales, biases and output layer no longer depend on the mask."""

    def build(*arguments):
        made = network.AlignedHypernetwork(*arguments)
        made.matrix.data.zero_()
        made.parameters[-1].pace = 0
        return made

    with patch.object(estimator, "AlignedHypernetwork", build):
        yield


@contextmanager
def learned_masks():
    """Fit once, then draw the masks again by how much the trained targets used each column."""
    fit, evidence = HyperTabClassifier.fit, estimator.evidence

    def fit_twice(model, X, y):
        use = np.abs(fit(model, X, y).feature_contributions(X)[..., 0]).mean(axis=0)

        def learned(*arguments):
            # The same values of |t|, handed out in the learned order, keep the masks as sharp as before.
            t = evidence(*arguments).reshape(len(use), -1)
            return t[t.max(axis=1).argsort()][use.argsort().argsort()].reshape(1, -1)

        with patch.object(estimator, "evidence", learned):
            return fit(model, X, y)

    with patch.object(HyperTabClassifier, "fit", fit_twice):
        yield


VARIANTS = {
    "all of it": (nullcontext, {}),
    "uniform masks only": (lambda: changed_families(informed=False), {}),
    "sharp masks only": (lambda: changed_plan(lambda plan: {"families": plan.families[:1]}), {}),
    "broad masks only": (lambda: changed_plan(lambda plan: {"families": plan.families[1:]}), {}),
    "always half sharp, half broad": (lambda: changed_plan(lambda plan: {"informed_decay": 0}), {}),
    "log shares, not views": (nullcontext, {"transform": "log"}),
    "no ramps": (lambda: changed_plan(lambda plan: {"ramps": 0}), {}),
    "no clades": (lambda: patch.object(views, "_group", lambda lineages: {}), {}),
    "a step size for each weight": (lambda: changed_families(pooled=False), {}),
    "rare taxa not damped": (lambda: patch.object(encoding, "_RARITY", 1e-9), {}),
    "ReLU, not tanh": (lambda: changed_plan(lambda plan: {"activation": "relu"}), {}),
    "no margin": (lambda: changed_plan(lambda plan: {"margin": 0}), {}),
    "one head for all masks": (one_head, {}),
    "with learned masks": (learned_masks, {}),
    "the paper's architecture, on views": (nullcontext, {"architecture": "paper"}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    rows = []
    for number, (cohort, train, y, test, truth) in enumerate(
        cohort_folds(options.folder, options.repeats, options.seed)
    ):
        for variant, (context, settings) in VARIANTS.items():
            with context():
                model = make_model("hypertab", random_state=number, **settings).fit(train, y)
            p = model.predict_proba(test)[:, 1]
            scores = (
                roc_auc_score(truth, p),
                balanced_accuracy_score(truth, p > 0.5),
                brier_score_loss(truth, p),
            )
            rows.append((variant, cohort, *scores))
    scores = pd.DataFrame(rows, columns=["variant", "cohort", "auroc", "balanced_accuracy", "brier"])
    scores = scores.groupby(["variant", "cohort"], sort=False).mean()
    change = scores.sub(scores.loc["all of it"], level="cohort").groupby("variant", sort=False)
    print(scores.loc["all of it"].mean().round(4).to_string())
    print(change.mean().assign(auroc_se=change.sem()["auroc"]).round(4).to_string())


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
