"""How much the luck of the split moves a score, by the study's size and the number of repeats.

python -m tests.benchmarks.repeats FOLDER [FOLDER ...]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from hypertab.design.subjects import subjects_in_each_class
from hypertab.io import load_study
from tests.benchmarks.cohort_folds import cohorts_in
from tests.studies import evaluate

SPLITS = 8


def luck(cohort):
    study = load_study(sorted(cohort.iterdir()))
    if study.columns["label"].kind == "number" or len(study.columns["label"].levels) != 2:
        return {}
    results = evaluate(study, False, target="label", models=("hypertab",), repeats=SPLITS, study="none")
    scores = results.scores.groupby("repeat")["auroc"].mean()
    fewest = subjects_in_each_class(results.dataset.y, results.dataset.groups, 2).min()
    return {"smallest class": fewest, **{f"{n} repeats": scores.std() / np.sqrt(n) for n in (1, 2, 3)}}


if __name__ == "__main__":
    cohorts = [cohort for folder in sys.argv[1:] for cohort in cohorts_in(folder)]
    found = pd.DataFrame(Parallel(-1)(map(delayed(luck), cohorts))).dropna()
    sizes = found.groupby(pd.cut(found["smallest class"], [0, 35, 70, 150, 500, np.inf], right=False))
    print(sizes.median().assign(cohorts=sizes.size()).round(4).to_string())
