"""No setting can affect a result without appearing in the methods text."""

from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

from hypertab import load_run
from hypertab.design.preparation import prepare
from hypertab.io import load_study
from hypertab.reading_options import ReadOptions
from hypertab.report.blocks import Note
from hypertab.report.methods import PARAGRAPHS, methods
from hypertab.report.results_text import results_paragraph
from hypertab.settings import Settings
from tests.runs.test_stored import unpacked
from tests.studies import evaluate, quick, several_studies, simulated, with_columns, write_study

WRITERS = {field: writer for each in PARAGRAPHS for writer, fields in each.items() for field in fields}
STUDY = several_studies(2, 24)
STUDY = with_columns(STUDY, reads=STUDY.totals.astype(int), grade=[1, 2, 3] * 16, pen=[*range(24)] * 2)
SHARES = replace(STUDY, table=STUDY.table.div(STUDY.totals, axis=0), units="proportions")
# For each field: another value, what the text must then say, and any settings that it needs to matter.
CHANGES = {
    "reading.orientation": ("samples-in-columns", "samples in columns"),
    "reading.units": ("proportions", "units were proportions"),
    "reading.rank": ("genus", "rank of genus"),
    "reading.cutoff": ("0.05", "label 0.05"),
    "reading.sheet": ("OTUs", "sheet OTUs"),
    "reading.id_column": ("tube", "IDs were in tube"),
    "reading.repair_ids": (True, "had altered were matched"),
    "reading.metadata_fields": (("pH",), "pH in the table was metadata"),
    "reading.drop_organelles": (True, "chloroplast"),
    "reading.roles": ({"a.csv": "taxonomy"}, "a.csv was used as taxonomy"),
    "reading.added_tables": ({"b.csv": "fungi"}, "b.csv held fungi"),
    "reading.added_units": ({"fungi": "counts"}, "units of fungi were counts"),
    "reading.column_types": ({"age": "text"}, "age was read as text"),
    "reading.leave_out": ({"sex": ("male",)}, "sex 'male' were excluded"),
    "reading.trained_on": (("OTU_1",), "'OTU_1' were known"),
    "keep": ("age>=1", "Only samples with age >= 1"),
    "leave_out": ("grade=3", "grade '3' were excluded"),
    "depth_column": ("age", "taken from age"),
    "min_depth": (10, "fewer than 10 reads"),
    "target": ("sex", "outcome, sex,"),
    "task": ("regression", "by regression", {"target": "grade", "task": "classification"}),
    "classes": (["ill=case", "well=control"], "ill (24 samples with 'case')"),
    "positive": ("control", "positive class was control"),
    "outcome_scale": ("log", "as log10(bmi)", {"target": "bmi"}),
    "folds": (4, "4-fold"),
    "repeats": (2, "2 repeats"),
    "seed": (7, "seed 7"),
    "group": ("pen", "same pen"),
    "study": ("study", "each study in turn"),
    "borrow_for": ("study_1", "study_1 were tested", {"study": "study"}),
    "min_prevalence": (0.125, "fewer than 12.5% of samples"),
    "models": ("lasso", "Lasso"),
    "transform": ("presence", "on presence"),
    "tune": (True, "tuned with 2 trials", {"trials": 2}),
    "trials": (3, "3 trials", {"tune": True, "trials": 2}),
    "covariates": ("age", "also given age"),
    "confounders": ("sex", "from sex alone"),
    "permutations": (2, "2 permutations"),
    "specificity": (0.995, "99.5% specificity"),
    "prevalence": (0.007, "prevalence of 0.7%"),
    "subgroups": ("sex", "subgroups by sex"),
    "panel": (True, "Panels of 1, 2, 3"),
    "learning_curve": (True, "learning curve"),
    "mask_grid": (True, "1 combination of"),
}


def said(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Note))


def run_with(**settings):
    return evaluate(SHARES, False, **{"study": "none", "group": "none", "folds": 3} | settings)


@cache
def usual():
    return run_with()


def test_every_field_has_a_writer():
    fields = {*Settings.model_fields, *(f"reading.{name}" for name in ReadOptions.model_fields)} - {"reading"}
    assert WRITERS.keys() == CHANGES.keys() == fields


@pytest.mark.parametrize("field", CHANGES)
def test_changing_a_field_changes_the_text(field, monkeypatch):
    monkeypatch.setattr("hypertab.evaluation.fit_plan.MASK_COUNTS", (10,))
    monkeypatch.setattr("hypertab.evaluation.fit_plan.MASK_SIZES", (5,))
    value, words, *needs = CHANGES[field]
    before = run_with(**needs[0]) if needs else usual()
    if field.startswith("reading."):
        reading = ReadOptions(**{field.removeprefix("reading."): value})
        after = replace(before, settings=before.settings.model_copy(update={"reading": reading}))
    else:
        after = run_with(**dict(*needs) | {field: value})
    assert words not in said(methods(before))
    assert words in " ".join(WRITERS[field](after))
    assert words in said(methods(after))


def test_what_reading_did_to_the_features_is_told(tmp_path):
    counts, metadata = write_study(tmp_path)
    table = pd.read_csv(counts, index_col=0).copy()
    table.assign(**{"k__Bacteria;p__Cyanobacteria;c__Chloroplast": 9}).to_csv(counts)
    reading = ReadOptions(rank="phylum", drop_organelles=True)
    dataset, _ = prepare(load_study(counts, metadata, reading), quick(reading=reading))
    text = said(methods(replace(usual(), dataset=replace(usual().dataset, costs=dataset.costs))))
    assert "mitochondria cost 1 feature" in text
    assert f"summed {table.shape[1]} features into {len(dataset.features)}" in text


def test_the_test_behind_a_verdict_over_studies_is_told():
    text = said(methods(run_with(study="study")))
    assert "hold in a new study if a two-sided t-test" in text
    assert "one-sided" not in text


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_run_is_described_as_its_own_version_made_it(version, tmp_path):
    results = load_run(unpacked(f"simulated_format_{version}", tmp_path)).results
    text = said(methods(results))
    assert "not the method as published" in text
    assert "stored results by hypertab" in text
    for since_0_2 in ("kernel ridge", "stacking", "Benjamini", "calibrated on held-out"):
        assert (since_0_2 in text) == (version == 2), since_0_2
    assert ("as further columns of its table" in text) == (version == 1)
    assert "with an AUROC of" in said(results_paragraph(results))


def test_the_results_lead_with_the_first_model_and_claim_nothing_without_a_signal():
    results = evaluate(simulated(80, effect=2), models=("lasso", "ridge"), prevalence=0.01, keep="age>45")
    for fit in results.of("main", "lasso"):
        fit.scores["auroc"] -= 0.2
    text, estimate = said(results_paragraph(results)), results.estimates["lasso"]["auroc"]
    assert text.startswith(f"Of 80 samples in the table, we analysed {len(results.dataset.y)} samples")
    assert text.index(f"AUROC of {estimate:.2f}") < text.index("highest of the 2 models was Ridge")
    assert "positive predictive value" in text

    empty = said(results_paragraph(evaluate(simulated(40, effect=0), prevalence=0.01)))
    assert "not detectably better than chance" in empty
    assert not any(claim in empty for claim in ("sensitivity", "relied"))
