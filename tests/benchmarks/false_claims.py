"""How often each claim is made, in studies whose truth is known.

python -m tests.benchmarks.false_claims public-data/cohorts --studies 300 --only taxa
"""

import argparse
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from hypertab.models.registry import DEFAULT_MODELS
from tests import claims
from tests.claims import SCENARIOS


def one_study(name, number, models, cohorts, repeats):
    claims.REPEATS = repeats
    return SCENARIOS[name](np.random.default_rng([zlib.crc32(name.encode()), number]), models, cohorts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cohorts", type=Path, help="the folder of real cohorts")
    parser.add_argument("--models", default=",".join(DEFAULT_MODELS))
    parser.add_argument("--studies", type=int, default=200, help="for each scenario")
    parser.add_argument("--first", type=int, default=0, help="the number of the first study, for other seeds")
    parser.add_argument("--only", default="", help="comma-separated beginnings of the scenarios' names")
    parser.add_argument("--repeats", type=int, default=3, help="of the cross-validation")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    models, numbers = (
        tuple(arguments.models.split(",")),
        range(arguments.first, arguments.first + arguments.studies),
    )
    for name in (name for name in SCENARIOS if name.startswith(tuple(arguments.only.split(",")))):
        work = (
            delayed(one_study)(name, number, models, arguments.cohorts, arguments.repeats)
            for number in numbers
        )
        rates = pd.DataFrame(Parallel(arguments.jobs)(work), dtype=float).mean()
        print(
            f"{name} ({len(numbers)} studies):",
            "; ".join(f"{claim} {rate:.1%}" for claim, rate in rates.items()),
            flush=True,
        )
