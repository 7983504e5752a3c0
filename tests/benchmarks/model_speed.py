"""CPU seconds to preprocess, fit and predict on one thread, side by side; or growth with the table's size.

python tests/benchmarks/model_speed.py cohorts FOLDER [--authors DIR]
python tests/benchmarks/model_speed.py shapes
python tests/benchmarks/model_speed.py growth

DIR comes from `pip install --no-deps --target DIR hypertab==0.6.2 tqdm`.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cohort_folds import cohorts_in, folds_of
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from hypertab import make_model
from hypertab.preprocessing.pipeline import make_preprocessing

PLAIN_FOREST = "scikit-learn's forest"
MODELS = ("hypertab", "hypertab-paper", "random-forest", PLAIN_FOREST)


def seconds(name, train, y, test):
    start = time.process_time()
    model = make_model("random-forest" if name == PLAIN_FOREST else name, random_state=0)
    if name == PLAIN_FOREST:
        model.set_params(model=RandomForestClassifier(**model["model"].get_params()))
    model.fit(train, y).predict_proba(test)
    return time.process_time() - start


def authors_seconds(package, train, y, test):
    """Their preprocessing (standardised CLR) is left out of their time."""
    prepare = make_preprocessing("clr", standardise=True).fit(train)
    with tempfile.TemporaryDirectory() as folder:
        fold = Path(folder, "fold.npz")
        np.savez(fold, train=prepare.transform(train), y=y, test=prepare.transform(test))
        command = [sys.executable, Path(__file__).with_name("authors_package.py"), package, fold]
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])


def cohorts(folder, authors):
    rows = {}
    for path in cohorts_in(folder):
        cohort, (train, y, _, test, _) = path.name, folds_of(path, 1, 0)[0]
        if not rows:
            for name in MODELS:  # imports
                seconds(name, train, y, test)
        rows[cohort] = {name: seconds(name, train, y, test) for name in MODELS}
        if authors:
            rows[cohort]["authors"] = authors_seconds(authors, train, y, test)
    times = pd.DataFrame(rows).T
    print(times.round(3).to_string(), times.mean().round(4).to_string(), sep="\n\n")
    for ours in MODELS[:2]:
        for other in times.columns[2:]:
            ratio, each = times[other].sum() / times[ours].sum(), times[other] / times[ours]
            print(f"{ours} is {ratio:.0f} times faster than {other} ({each.min():.0f} to {each.max():.0f})")


def shapes():
    """Against the forest, on a fold of simulated counts: 80% zeros, from rare taxa to common ones."""
    rng = np.random.default_rng(0)
    for samples, features, runs in [(150, 600, 15), (1500, 6000, 3)]:
        counts = np.ceil(rng.lognormal(rng.normal(2, 1.5, features), 1.5, (samples, features)))
        counts *= rng.random(counts.shape) < rng.beta(0.4, 1.6, features)
        y = np.arange(samples) % 2
        counts[:, :10] += rng.poisson(1 + y[:, None], (samples, 10))
        table, cut = pd.DataFrame(counts.astype(np.float32)).add_prefix("OTU"), samples * 4 // 5
        fold = table[:cut], y[:cut], table[cut:]
        names = ("hypertab", *MODELS[2:])
        ours, *forests = np.median([[seconds(name, *fold) for name in names] for _ in range(runs)], axis=0)
        for name, forest in zip(names[1:], forests, strict=True):
            print(f"{samples} x {features}: {ours:.3f} s, {name} {forest:.3f} s, {forest / ours:.1f} times")


def growth():
    """Simulated counts, 95% zeros. Sizes rise, so the process's peak memory is that of the last one."""
    rng = np.random.default_rng(0)
    for samples, features in [(50, 200), (1250, 5000), (1250, 20000), (5000, 5000), (5000, 20000)]:
        counts = np.zeros((samples, features), np.int64)
        cells = rng.integers(counts.size, size=counts.size // 20)
        counts.ravel()[cells] = rng.integers(1, 200, len(cells))
        y = np.arange(samples) % 2
        counts[:, :10] += rng.poisson(1 + y[:, None], (samples, 10))
        table = pd.DataFrame(counts, columns=[f"OTU{n}" for n in range(features)], copy=False)
        took = seconds("hypertab", table, y, table.iloc[: samples // 5])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kB
        print(f"{samples} x {features}: {took:.2f} s, peak {peak:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["cohorts", "shapes", "growth"])
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--authors")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if options.what == "cohorts":
            cohorts(options.folder, options.authors)
        else:
            {"shapes": shapes, "growth": growth}[options.what]()
