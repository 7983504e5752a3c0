import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab.design.preparation import prepare
from hypertab.models.registry import MODELS
from hypertab.report.blocks import Chart, Note
from hypertab.report.html import render_report
from hypertab.report.losses import losses
from hypertab.report.methods import methods
from hypertab.report.references import REFERENCES
from hypertab.report.sections import report_sections
from hypertab.report.verdict import verdict
from tests.studies import evaluate, quick, several_studies, simulated, study_of


def said(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Note))


def test_no_signal_is_called_no_better_than_chance():
    text = said(verdict(evaluate(simulated(effect=0), explain=False, models=("hypertab", "ridge"))))
    assert text.startswith("No better than chance")
    assert "no detectable difference" in text


def test_hypertab_is_named_when_it_loses():
    results = evaluate(simulated(100, effect=2), explain=False, models=("hypertab", "ridge"), repeats=2)
    for fit in results.of("main", "hypertab"):
        fit.scores["auroc"] -= 0.4
    assert "Ridge is detectably better than HyperTab" in said(verdict(results))


def test_a_signal_that_is_only_the_sequencing_run_is_called_out():
    study, rng = simulated(100, effect=2), np.random.default_rng(0)
    study.metadata["sequencing_run"] = study.metadata["diagnosis"].map({"case": "A", "control": "B"})
    flipped = rng.permutation(100)[:12]
    swapped = study.metadata["diagnosis"].iloc[flipped].map({"case": "control", "control": "case"})
    study.metadata.loc[swapped.index, "diagnosis"] = swapped
    results = evaluate(study, explain=False, confounders=("sequencing_run",), repeats=3)
    assert results.has_signal
    assert "no detectable gain" in said(verdict(results))


def test_the_methods_say_what_ran():
    text = said(methods(evaluate(simulated(20, visits=2), folds=4, repeats=2, transform="ancombc", seed=9)))
    for fact in (
        "2 repeats of stratified 4-fold",
        "seed 9",
        "same subject_id",
        "positive class was case",
        "adaptation",
        "formula ~ outcome, pseudocount 1",
        "on 20 samples",
        "Lin and Peddada, 2020. Analysis of compositions",
    ):
        assert fact in text
    assert "Breiman" not in text


def test_every_models_citation_has_a_reference():
    assert {spec.citation for spec in MODELS.values()} - {""} <= REFERENCES.keys()


def test_the_report_counts_what_each_step_cost():
    table = pd.DataFrame(
        {"flat": 0, "rare": [0] * 7 + [1], "a": [5, 0, 1, 60, 70, 80, 90, 50], "b": [5, 0, *range(1, 7)]}
    )
    metadata = pd.DataFrame({"diagnosis": ["", *"abababa"]})
    study = study_of(table.rename(index=str), metadata.rename(index=str))
    frame = losses(*prepare(study, quick(min_depth=10, min_prevalence=0.5)))[-1].frame
    assert frame["Samples left"].tolist() == [8, 7, 6, 5, 5, 5]
    assert frame["Features lost"].tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("settings", "titles"),
    [
        (
            {"target": "sequencing_run", "study": "none"},
            ["ROC curve: run_C against the rest", "Volcano plot"],
        ),
        (
            {"target": "bmi", "permutations": 3},
            ["Predictions of Ridge", "Permutation test", "From one study"],
        ),
        (
            {"borrow_for": "study_0", "confounders": ("age",), "covariates": ("sex",)},
            ["Is it just the covariates"],
        ),
        (
            {"learning_curve": True, "mask_grid": True, "tune": True, "trials": 2},
            ["Would more", "AUROC of HyperTab by"],
        ),
    ],
    ids=["three classes", "continuous", "borrowing", "analyses"],
)
def test_every_kind_of_run_has_a_whole_report(settings, titles):
    results = evaluate(several_studies(2, 30), models=("hypertab", "ridge"), folds=3, **settings)
    charts = [
        block for blocks in report_sections(results).values() for block in blocks if isinstance(block, Chart)
    ]
    for title in [*titles, "All votes", "Scores on held-out"]:
        assert any(chart.title.startswith(title) for chart in charts), title
    for chart in charts:
        assert chart.reading
        # Figures are built unchecked for speed, so Plotly checks them here.
        type(chart.figure)(chart.figure.to_dict())
    assert not re.search(r"\bnan\b", said(verdict(results)))


def test_users_text_stays_text_in_the_report():
    attack = "</script><img src=x>"
    study = simulated(40, effect=2)
    study.metadata["diagnosis"] = study.metadata["diagnosis"].replace("case", attack)
    table = study.table.set_axis([f"{attack}{number}" for number in range(study.table.shape[1])], axis=1)
    results = evaluate(replace(study, table=table), models=("hypertab",))
    page = render_report(results)
    assert "<img src=x>" not in page
    assert "&lt;img src=x&gt;" in page
    for blocks in report_sections(results).values():
        assert not any("<img" in str(block.figure.to_dict()) for block in blocks if isinstance(block, Chart))
