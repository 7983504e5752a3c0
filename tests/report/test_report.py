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
from hypertab.report.sections import UNDRAWN, report_sections
from hypertab.report.verdict import verdict
from tests.studies import evaluate, quick, several_studies, simulated, study_of, with_columns


def said(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Note))


def test_no_signal_is_inconclusive_in_a_small_study_and_no_better_than_chance_in_a_large_one():
    small, large = (
        said(
            verdict(
                evaluate(simulated(size, effect=0), explain=False, models=("hypertab", "ridge"), repeats=3)
            )
        )
        for size in (30, 300)
    )
    needed = re.match(r"Inconclusive: .* Roughly (\d+) subjects, in place of 30, would settle it", small)
    assert 60 <= int(needed[1]) <= 1000
    assert large.startswith("No better than chance")
    assert "no detectable difference" in large


def test_the_headline_over_studies_agrees_with_its_interval_and_counts_them():
    study = several_studies(4, 50, effect=1.5)
    study.metadata.loc[study.metadata["study"] == "study_3", "diagnosis"] = "case"
    held = verdict(evaluate(study, explain=False))[0]
    assert held.tone == "good"
    assert "held in 3 of 3 studies. study_3 cannot be tested" in held.text

    # Two studies share their markers, and three have none.
    study = several_studies(5, 80, effect=2)
    study.metadata.loc[study.metadata.index[160:], "diagnosis"] = ["case", "control"] * 120
    results = evaluate(study, explain=False)
    assert results.estimates["ridge"]["auroc"].low < 0.5
    assert re.match(r"Inconclusive: .* held in [12] of 5 studies", verdict(results)[0].text)
    for metric, estimate in results.estimates["ridge"].items():
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1, metric


def test_studies_of_one_class_each_cannot_be_tested():
    study = several_studies(4, 20)
    study.metadata["diagnosis"] = ["case"] * 40 + ["control"] * 40
    results = evaluate(study)
    assert "cannot be tested" in verdict(results)[0].text
    assert UNDRAWN not in render_report(results)


def test_a_number_that_changes_within_subjects_has_a_whole_report():
    study = with_columns(simulated(15, visits=4), day=[0, 7, 14, 30] * 15)
    results = evaluate(study, target="day", task="regression", models=("hypertab",), confounders=None)
    assert (results.settings.group, len(results.differential.rows)) == ("subject_id", 60)
    assert UNDRAWN not in render_report(results)


def test_the_best_models_taxa_are_shown_beside_the_firsts():
    results = evaluate(simulated(80, effect=2), models=("hypertab", "ridge"))
    for fit in results.of("main", "hypertab"):
        fit.scores["auroc"] -= 0.2
    titles = [block.title for block in report_sections(results)["Taxa"] if isinstance(block, Chart)]
    assert {"What HyperTab relies on", "What Ridge relies on"} <= set(titles)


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
        "(pseudocount 1), on one sample of each subject",
        "Benjamini and Hochberg, 1995. Controlling",
        "one-sided test of the AUROC",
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
            ["Is it just the confounders", "What does each source add", "ROC curves by source"],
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
    assert UNDRAWN not in render_report(results)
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
