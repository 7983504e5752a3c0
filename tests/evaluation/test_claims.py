"""A few studies of the false-claims benchmark: enough to catch a test that is broken."""

import numpy as np
import pandas as pd
import pytest

from tests.claims import SCENARIOS

# The scenario, the number of studies, and for some of its claims the lowest and highest rate allowed.
CHECKS = [
    ("chance: simulated, eight designs", 30, {"better than chance": (0, 0.14)}),
    ("chance: real repeated samples", 8, {"better than chance": (0, 0.25)}),
    ("power: 100 samples", 12, {"no better than chance": (0, 0.25), "better than chance": (0.3, 1)}),
    ("models: equal, with a signal", 20, {"one model is better": (0, 0.1)}),
    ("models: unequal", 8, {"one model is better": (0.2, 1)}),
    ("studies: each with markers of its own", 20, {"it holds in a new study": (0, 0.1)}),
    ("studies: shared markers", 6, {"it holds in a new study": (0.6, 1)}),
    (
        "adds: the microbiome mirrors a marker",
        10,
        {"the microbiome adds": (0, 0.1), "it adds sensitivity": (0, 0.1)},
    ),
    ("adds: both tell of the outcome", 4, {"the microbiome adds": (0.5, 1)}),
    ("side claims", 6, {"borrowing helps": (0, 0.17)}),
    ("importance: no signal", 10, {"a noise taxon is named": (0, 0.1)}),
    (
        "importance: with a signal",
        6,
        {"a noise taxon is named": (0, 0.34), "share of planted taxa named": (0.5, 1)},
    ),
    ("taxa: real counts, 10 against 50", 10, {"a taxon differs": (0, 0.2)}),
    ("taxa: 5 against 5", 15, {"a taxon differs": (0, 0.14)}),
    ("taxa: clusters", 15, {"a taxon differs": (0, 0.14)}),
    ("taxa: cases ten times shallower", 15, {"a taxon differs": (0, 0.14)}),
    ("taxa: confounded by age", 10, {"a taxon differs": (0, 0.2)}),
    ("taxa: with a signal", 4, {"share of planted taxa named": (0.7, 1)}),
    ("benefit: no signal, eight designs", 12, {"the band shows a benefit": (0, 0.1)}),
    ("external: simulated", 300, {"the interval covers the truth": (0.93, 1)}),
    (
        "clinical: one case in six",
        10,
        {f"{name} is covered": (0.8, 1) for name in ("specificity", "slope", "a stage's AUROC")},
    ),
]


@pytest.mark.parametrize(("name", "studies", "allowed"), CHECKS, ids=[check[0] for check in CHECKS])
def test_each_claim_is_made_about_as_often_as_it_should_be(name, studies, allowed, request):
    cohorts = request.getfixturevalue("shared") / "cohorts" if "real" in name else None
    made = [SCENARIOS[name](np.random.default_rng(seed), ("ridge",), cohorts) for seed in range(studies)]
    rates = pd.DataFrame(made, dtype=float).mean()
    for claim, (lowest, highest) in allowed.items():
        assert lowest <= rates[claim] <= highest, claim
