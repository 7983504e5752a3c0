"""Every kind of figure, with labels as long, as many and as odd as users' may be."""

from functools import cache

import numpy as np
import pandas as pd

from hypertab.evaluation.stats.inference import Estimate
from hypertab.report import plots
from hypertab.report.lettering import Italicised
from hypertab.report.plots import Series, class_colour

AWKWARD = r"$5 <b>& \frac рак έλεγχος$"
LONG = "Responders to the second course of treatment, as judged at week 12"
TAXA = [
    Italicised("unclassified Peptostreptococcaceae (Otu000310)", "Peptostreptococcaceae"),
    "PWY-6737:_starch_degradation_V|g__Faecalibacterium.s__Faecalibacterium_prausnitzii",
    "ACGT" * 16,
    AWKWARD,
    *(f"taxon {number}" for number in range(4)),
]


@cache
def awkward_drawings():
    rng, x = np.random.default_rng(0), np.geomspace(1, 30000, 9)
    groups = [(name, class_colour(code)) for code, name in enumerate([LONG, AWKWARD, "c"])]
    curves = [
        Series(*group, y, x, band=(y - 0.1, y + 0.1), error_bars=(y - 0.05, y + 0.05))
        for group, y in zip(groups, rng.random((3, 9)), strict=True)
    ]
    shares = [Series(*group, rng.random((20, 8)) ** 4 * (rng.random((20, 8)) < 0.3)) for group in groups]
    level = Series("", "red", np.r_[np.full(8, 5.0), 0], rng.normal(size=9))
    studies = [f"{LONG[: 8 + 4 * number]} {number}" for number in range(12)]
    ranks = [Series(f"Model {rank}", "red", np.array([1 + rank / 2])) for rank in range(12)]
    return {
        "lines": plots.lines(curves, LONG, LONG, mode="lines+markers", log_x=True, legend=LONG),
        "huge numbers": plots.histograms(
            [Series("", "red", rng.random(99) * 4e8)], "Reads", "Samples", None, False
        ),
        "tiny numbers": plots.shaded_points(Series("", "red", x * 1e-12, x * 1e-9), x * 1e4, "x", "y", LONG),
        "one value": plots.histograms(
            [Series("", "red", np.full(5, 100.0))], "x", "y", shares=False, log_x=True
        ),
        "intervals": plots.intervals([(each, Estimate(0.5, np.nan, np.nan)) for each in curves], LONG, 0.5),
        "bars": plots.bars(TAXA, rng.normal(size=8), [LONG] * 8, {LONG: "red"}, LONG),
        "boxes": plots.boxes(TAXA, shares, "Relative abundance where present", where_present=True),
        "level points": plots.with_names(
            plots.lines([level], LONG, "y", mode="markers"), TAXA, level.x[:8], level.values[:8]
        ),
        "many studies": plots.heat_map(
            pd.DataFrame(rng.random((12, 12)), studies, studies), "x", "y", (0, 1)
        ),
        "long classes": plots.heat_map(pd.DataFrame(np.eye(4), TAXA[:4], TAXA[:4]), "x", "y", (0, 1)),
        "ranks": plots.critical_difference(ranks, [(1, 3), (2, 6.5)]),
        "flow": plots.flow(
            [(LONG, f"Set aside:\n{LONG}\n{AWKWARD}"), ("1,359 samples", ""), (TAXA[2], "12")]
        ),
    }
