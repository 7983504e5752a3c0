"""Studies whose samples belong together, or only seem to, under names that give nothing away."""

import string

import numpy as np
import pandas as pd

from hypertab.simulation import simulate_study
from tests.studies import study_of


def random_name(rng):
    return "".join(rng.choice(list(string.ascii_lowercase), 7))


def codes_for(units, rng, numeric):
    """Numbers that count up, or text in no order."""
    units = pd.factorize(np.asarray(units))[0]
    if numeric:
        return (units + 101).astype(str)
    return np.array([random_name(rng)[:5].upper() for _ in range(units.max() + 1)])[units]


def shifted(counts, units, spread, rng):
    """Give the samples of each unit a shared change in every taxon, as a cage or a plate does."""
    factors = rng.lognormal(0, spread, (units.max() + 1, counts.shape[1]))[units]
    return (counts * factors).round()


def disguised(table, outcome, units, rng, numeric=False, in_ids=False, units_of_table="counts"):
    """A study with these units, innermost first, and with plates, barcodes and ages as decoys."""
    samples, inner = len(table), pd.factorize(np.asarray(units[0]))[0] if units else np.arange(len(table))
    columns = [
        np.char.add("P", (rng.permutation(samples) % 12).astype(str)),
        np.char.add("BC", (rng.permutation(samples) % 24).astype(str)),
        np.where(inner == 0, ">89", rng.integers(20, 80, inner.max() + 1)[inner].astype(str)),
        *(codes_for(each, rng, numeric) for each in units[in_ids:]),
    ]
    ids = [f"S{number + 1:03d}" for number in range(samples)]
    if in_ids:
        visits = pd.Series(inner).groupby(inner).cumcount() + 1
        mark = rng.choice(["_T", ".", "-d", "v" if numeric else "_"])
        ids = [f"{code}{mark}{n}" for code, n in zip(codes_for(inner, rng, numeric), visits, strict=True)]
    metadata = pd.DataFrame({random_name(rng): columns[at] for at in rng.permutation(len(columns))}, ids)
    return study_of(table.set_axis(ids), metadata.assign(diagnosis=np.asarray(outcome)), units_of_table)


def labels_for(units, rng):
    """One label to a unit. Half the studies number their units class by class, as people do."""
    units = pd.factorize(np.asarray(units))[0]
    labels = np.where(np.arange(units.max() + 1) * 2 > units.max(), "case", "control")
    return (labels if rng.random() < 0.5 else rng.permutation(labels))[units]


def cages(rng, numeric, cages=12, mice=5, visits=1, spread=0.8):
    counts = simulate_study(cages * mice, seed=rng.integers(2**31), effect=0, visits=visits).counts
    mouse = np.arange(len(counts)) // visits
    units = [mouse, mouse // mice] if visits > 1 else [mouse // mice]
    table = shifted(counts, mouse // mice, spread, rng)
    return disguised(table, labels_for(mouse // mice, rng), units, rng, numeric)


def households(rng, numeric):
    house = np.repeat(np.arange(30), rng.integers(1, 5, 30))
    counts = simulate_study(len(house), seed=rng.integers(2**31), effect=0).counts
    return disguised(shifted(counts, house, 1.5, rng), labels_for(house, rng), [house], rng, numeric)


def animals(rng, numeric, in_ids=False, continuous=False):
    counts = simulate_study(20, seed=rng.integers(2**31), effect=0, visits=6).counts
    counts = counts[np.arange(120) % 6 < np.repeat(rng.integers(2, 7, 20), 6)]
    animal = np.array([int(name[-3:]) - 1 for name in counts.index]) // 6
    outcome = labels_for(animal, rng)
    if continuous:
        outcome = (rng.normal(0, 1, 20)[animal] + rng.normal(0, 0.3, len(animal))).round(2)
    return disguised(counts, outcome, [animal], rng, numeric, in_ids)


def independent(rng, effect=1.5):
    made = simulate_study(96, seed=rng.integers(2**31), effect=effect)
    return disguised(made.counts, made.metadata["diagnosis"], [], rng)


SIMULATED = {
    "cages": lambda rng, numeric: cages(rng, numeric, spread=1.5),
    "cages, faintly alike": lambda rng, numeric: cages(rng, numeric, spread=0.6),
    "mice in cages, sampled twice": lambda rng, numeric: cages(rng, numeric, 12, 3, 2, 1.5),
    "households": households,
    "animals": animals,
    "animals, a measured outcome": lambda rng, numeric: animals(rng, numeric, continuous=True),
    "subjects in the IDs": lambda rng, numeric: animals(rng, numeric, in_ids=True),
}
