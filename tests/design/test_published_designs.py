"""Published studies as their raw files, and made-up inputs that once gave a false result."""

import pytest

from hypertab.design.preparation import prepare
from hypertab.design.statement import design_facts
from hypertab.evaluation.source_gains import against_confounders
from hypertab.io import load_study
from hypertab.settings import Settings
from tests.studies import evaluate


def facts(study, **options):
    return design_facts(*prepare(study, Settings.from_options(options)))


def case(shared, name, metadata="m*.csv"):
    folder = shared / "cases" / name
    return load_study(list(folder.glob("t*.csv")), list(folder.glob(metadata)))


@pytest.mark.parametrize(
    ("name", "metadata", "subject", "subjects"),
    [
        ("subject-column-missed", "meta.csv", "patient_study_number", 20),
        ("subject-in-sample-name", "meta.csv", "sample_id part 1", 20),
        ("eight-replicates", "m.csv", "none", 10),
        ("wrong-subject-column", "meta.csv", "subject_id", 20),
        ("wrong-subject-column", "meta_barcode.csv", "cow", 20),
        ("wrong-subject-column-refusal", "m.csv", "subject_id", 20),
    ],
)
def test_repeated_samples_are_found_and_show_no_signal(shared, name, metadata, subject, subjects):
    results = evaluate(
        case(shared, name, metadata), False, target="dx", models=("hypertab", "ridge"), repeats=3
    )
    assert (results.settings.group, len(set(results.dataset.groups))) == (subject, subjects)
    assert not results.has_signal


@pytest.mark.parametrize("metadata", ["meta.tsv", "meta_german.csv", "meta_plain.tsv", "meta_quoted.csv"])
def test_thousands_marks(shared, metadata):
    dataset, _ = prepare(case(shared, "metadata-thousands", metadata), Settings(target="calprotectin"))
    assert dataset.y[:4].tolist() == [804, 896, 2185, 379]


def test_missing_values_and_spellings(shared):
    assert facts(case(shared, "missing-as-class"), target="dx")["set_aside"] == {"no dx": 8}
    assert facts(case(shared, "sentinel-999"), target="bmi")["set_aside"] == {"no bmi": 3}
    assert facts(case(shared, "yes-y-classes"), target="ibd")["classes"] == {"No": 30, "Yes": 30}


@pytest.mark.parametrize(
    ("name", "positive"), [("ctl", "PD"), ("group", "patients"), ("healthy", "IBD"), ("nodisease", "Disease")]
)
def test_the_disease_is_the_positive_class(shared, name, positive):
    assert facts(case(shared, "control-as-positive", f"m_{name}.csv"), target="dx")["positive"] == positive


def published(shared, name):
    return load_study([file for file in (shared / "studies" / name).iterdir() if "mtb" not in file.name])


def test_baxter(shared):
    study = published(shared, "baxter")
    lesion = facts(study, target="dx", classes=["lesion=adenoma,cancer", "normal=normal"])
    assert (lesion["classes"], lesion["subject_column"]) == ({"normal": 172, "lesion": 318}, None)
    assert (lesion["confounders"], lesion["batches"]) == (["Site", "Age", "Gender", "read depth"], ["Site"])
    assert facts(study, target="dx", leave_out="dx=adenoma")["classes"] == {"normal": 172, "cancer": 120}


def test_gevers(shared):
    study = published(shared, "gevers")
    design = {
        "target": "DIAGNOSIS",
        "classes": "CD,no",
        "keep": ["BODY_SITE=UBERON:ileum", "COLLECTION=RISK"],
    }
    found = facts(study, **design)
    assert (found["classes"], sum(found["set_aside"].values())) == ({"no": 194, "CD": 314}, 1359 - 508)
    assert (found["subject_column"], found["confounders"]) == (
        "HOST_SUBJECT_ID",
        ["AGE", "SEX", "read depth"],
    )
    comparison = against_confounders(evaluate(study, False, **design, confounders="ANTIBIOTICS,AGE,SEX"))
    assert comparison.gain("taxa")[0].value > 0.15


def test_david(shared):
    found = facts(published(shared, "david"), target="Diet", keep=["Day>=1", "Day<=4"])
    assert (found["labelled"], found["subject_column"], found["subjects"]) == (66, "SubjectFood", 11)


def test_no_metabolite_is_a_subject_or_a_confounder(shared):
    folder = shared / "studies" / "sinha"
    study = load_study([folder / "genera.tsv.gz"], [folder / "metadata.tsv.gz", folder / "mtb.tsv.gz"])
    found = facts(study, target="Study.Group")
    assert (found["subject_column"], found["confounders"]) == (None, ["Age", "Gender", "BMI"])
