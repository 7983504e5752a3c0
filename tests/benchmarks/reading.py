"""Time `read_table` against a bare `pandas.read_csv` on simulated tables of about 100 MB.

Run with: python tests/benchmarks/reading.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from hypertab.io import read_table

MEGABYTES = 100
# name: (rows are samples, cells in a row, how a value is written, share of cells that are not zero)
CASES = {
    "counts, 20,000 features across": (True, 20_000, str, 0.1),
    "counts, 500 samples across": (False, 500, str, 0.1),
    "counts written 12.0, 500 samples across": (False, 500, lambda count: f"{count}.0", 0.1),
    "fractions, 2,000 features across": (True, 2_000, lambda count: repr(count / 70_001), 0.2),
    "fractions with no zeros, 500 samples across": (False, 500, lambda count: repr(count / 70_001), 1.0),
}


def write_table(path, samples_in_rows, width, spell, filled):
    random = np.random.default_rng(0)
    down, across = ("S", "OTU_") if samples_in_rows else ("OTU_", "S")
    counts = np.ceil(random.lognormal(2, 1.5, (50, width))).astype(int) * (
        random.random((50, width)) < filled
    )
    rows = [",".join(map(spell, row)) for row in counts.tolist()]
    with path.open("w") as file:
        size = file.write("id," + ",".join(f"{across}{number}" for number in range(width)) + "\n")
        number = 0
        while size < MEGABYTES * 10**6:
            size += file.write(f"{down}{number},{rows[number % len(rows)]}\n")
            number += 1


def write_annotated_table(path):
    """The costliest layout: many short rows, each with a quoted name and a quoted lineage."""
    random = np.random.default_rng(0)
    rows = [
        ",".join(map(str, row)) for row in random.poisson(20, (50, 170)) * (random.random((50, 170)) < 0.1)
    ]
    above = "k__Bacteria; p__Firmicutes; c__Clostridia; o__Clostridiales; f__Lachnospiraceae"
    with path.open("w") as file:
        file.write('"",' + ",".join(f'"S{number}"' for number in range(170)) + ',"taxonomy"\n')
        for number in range(200_000):
            file.write(f'"{random.bytes(16).hex()}",{rows[number % 50]},"{above}; g__G{number % 900}"\n')


def seconds(read, path):
    cpu, wall = time.process_time(), time.perf_counter()
    read(path)
    return time.process_time() - cpu, time.perf_counter() - wall


def compare(name, path):
    ours, bare = np.min([(seconds(read_table, path), seconds(pd.read_csv, path)) for _ in range(5)], axis=0)
    cpu, wall = ours / bare
    print(f"{name:45} {ours[0]:5.2f} s of CPU; against read_csv: CPU {cpu:.2f}, wall clock {wall:.2f}")


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, case in CASES.items():
            write_table(path, *case)
            compare(name, path)
        write_annotated_table(path)
        compare("counts, 200,000 quoted rows with lineages", path)


if __name__ == "__main__":
    main()
