"""The five default models on every public cohort, with the studies that were set aside reported apart.

python tests/benchmarks/accuracy.py FOLDER --cache DIR [--part tuning]

FOLDER holds compendium/, paper/, other/ and wider/. DIR keeps each model's predictions: delete a model's
subfolder when the model changes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cohort_folds import cohorts_in, folds_of
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from hypertab.models.registry import DEFAULT_MODELS

# A third of the studies, by disease, with tables that share samples together. Never tune on these.
SET_ASIDE = (
    *("AD_", "MCI_", "CDI_", "IBS_", "JA_"),
    *("NielsenHB", "HMP_2019", "gevers", "sokol"),  # inflammatory bowel disease
    *("KeohaneDM", "LiJ", "NagySzakalD", "QinN", "RubelMA", "ZhuF"),
    *("kostic_infant", "wandro"),
)
REPEATS, SEED = 2, 14


def all_cohorts(root):
    return [
        cohort for name in ("compendium", "paper", "other", "wider") for cohort in cohorts_in(root / name)
    ]


def part_of(cohort):
    return "set aside" if cohort.name.startswith(SET_ASIDE) else "tuning"


def predictions(name, cohort, folds, cache):
    file = cache / name / f"{cohort.name}.npz"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        np.savez(file, *(fold.predict(name, seed) for seed, fold in enumerate(folds)))
    return list(np.load(file).values())


def auroc(truth, p):
    return np.mean([roc_auc_score(truth == code, p[:, code]) for code in np.unique(truth)])


def calibration_slope(truth, p, weight):
    """The factor on the logits that fits best: below 1 they are too sure. Each class against the rest."""
    logits = np.log(p / (1 - p))
    fits = [
        LogisticRegression(C=np.inf).fit(logits[:, [code]], truth == code, sample_weight=weight)
        for code in range(p.shape[1])
    ]
    return np.mean([fit.coef_.item() for fit in fits])


def scores(folds, predicted):
    """AUROC is the mean over folds. The rest pool the folds, with classes weighted alike."""
    truth, pooled = np.concatenate([fold.truth for fold in folds]), np.concatenate(predicted)
    if pooled.ndim == 1:
        outside = (pooled < truth.min()) | (pooled > truth.max())
        return {"r2": r2_score(truth, pooled), "outside": outside.sum()}
    p, weight = pooled.clip(1e-7, 1 - 1e-7), compute_sample_weight("balanced", truth)
    sure = p.max(axis=1) > 0.99
    return {
        "auroc": np.mean([auroc(fold.truth, each) for fold, each in zip(folds, predicted, strict=True)]),
        "balanced": balanced_accuracy_score(truth, p.argmax(axis=1)),
        "log_loss": np.average(-np.log(p[np.arange(len(p)), truth]), weights=weight),
        "slope": calibration_slope(truth, p, weight),
        "sure": sure.sum(),
        "wrong": (sure & (p.argmax(axis=1) != truth)).sum(),
    }


def report(table):
    def show(title, values):
        print(f"\n{title}\n{values.round(4).to_string()}")

    classes, numbers = table.dropna(subset="auroc"), table.dropna(subset="r2")
    for title, rows in {
        "compendium": classes.query("folder == 'compendium'"),
        "compendium, 16S": classes[classes["cohort"].str.contains("_16s_")],
        "paper": classes.query("folder == 'paper'"),
        "other and wider": classes.query("folder in ('other', 'wider')"),
    }.items():
        means = rows.groupby("model")[["auroc", "balanced"]].mean()
        show(f"{title}: {rows['cohort'].nunique()} class tables", means)
    summary = {"log_loss": "mean", "slope": "median", "sure": "sum", "wrong": "sum"}
    show(f"probabilities: {classes['cohort'].nunique()} tables", classes.groupby("model").agg(summary))
    show("R squared", numbers.pivot_table("r2", "cohort", "model", margins=True).drop(columns="All"))
    show("predictions outside the outcome's range", numbers.groupby("model")["outside"].sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--part", choices=["tuning", "set aside"])
    parser.add_argument("--models", default=",".join(DEFAULT_MODELS))
    options = parser.parse_args()
    rows = []
    for cohort in all_cohorts(options.folder):
        if options.part not in (None, part_of(cohort)):
            continue
        folds = folds_of(cohort, REPEATS, SEED)
        about = {"folder": cohort.parent.name, "cohort": cohort.name, "part": part_of(cohort)}
        for name in options.models.split(","):
            predicted = predictions(name, cohort, folds, options.cache)
            rows.append({**about, "model": name, **scores(folds, predicted)})
    published = pd.read_csv(options.folder / "compendium_published.csv", index_col=0)["tabpfn"]
    table = pd.DataFrame(rows)
    tabpfn = table.query("folder == 'compendium'").drop_duplicates("cohort")[["folder", "cohort", "part"]]
    tabpfn = tabpfn.assign(model="TabPFN, published", auroc=tabpfn["cohort"].map(published))
    table = pd.concat([table, tabpfn])
    table.to_csv(options.cache / "scores.csv", index=False)
    for part, each in [*table.groupby("part"), *([] if options.part else [("all", table)])]:
        print(f"\n===== {part} =====")
        report(each)


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
