"""Whole studies, from upload to report, as a biologist goes through them."""

import io
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import hypertab
from hypertab.simulation import simulate_study
from tests.browser.driving import ROOT, Visitor
from tests.studies import write_study


def tour(visitor, name, *tabs):
    """Open each tab, check that it shows what it should, and photograph it."""
    for tab, expected in tabs:
        visitor.click(tab, role="tab")
        visitor.sees(expected)
        visitor.screenshot(f"{name}-{tab.lower().strip('?').replace(' ', '-')}")


def train_without(visitor, *models):
    visitor.go("Train")
    visitor.unfold("Choose the models")
    for model in models:
        visitor.tick(model)
    visitor.click("Train the models")
    visitor.sees("Download the report")


@pytest.mark.parametrize(
    ("path", "link"), [("prepare", "Load"), ("train", "Load"), ("results", "Load"), ("predict", "Load")]
)
def test_a_page_opened_too_early_links_to_the_first_step(visitor, path, link):
    visitor.open(path)
    visitor.click(f"Go to {link}", role="link")
    visitor.sees("Load your study")


def test_the_example_takes_two_clicks_to_results_in_the_dark_theme(browser, server):
    with Visitor(browser, server.url, ROOT / "screenshots", theme="dark") as visitor:
        visitor.open()
        visitor.screenshot("example-start")
        visitor.click("Try the example study")
        visitor.click("Train the models")
        visitor.sees("predicts diagnosis (case against control) better than chance")
        tour(
            visitor,
            "example",
            ("Scores", "All scores"),
            ("Mistakes", "Calls of HyperTab"),
            ("Downloads", "scores.csv"),
        )
        scores = pd.read_csv(io.BytesIO(visitor.download("scores.csv")))
        assert len(scores) == 5 * 15
        assert (
            "models/hypertab.model" in zipfile.ZipFile(io.BytesIO(visitor.download("whole run"))).namelist()
        )
        visitor.click("Next: which taxa?")
        tour(
            visitor,
            "example",
            ("What matters", "Parvimonas micra"),
            ("Inside HyperTab", "lean the right way"),
        )
        visitor.go("Predict")
        visitor.tick("Use 40 simulated new samples")
        visitor.sees("External validation on 40 new samples")


def test_a_cancer_cohort_with_a_second_as_external_validation(visitor, shared, tmp_path):
    first, second = (
        sorted((shared / "cohorts/paper" / name).iterdir()) for name in ("WirbelJ_2018", "YuJ_2015")
    )
    visitor.open()
    visitor.upload(*first)
    visitor.sees("control (65 samples) and CRC (60 samples)")
    visitor.screenshot("cancer-load")
    visitor.click("Next: look at the data")
    tour(
        visitor,
        "cancer-prepare",
        ("Samples", "coloured by label"),
        ("Filters", "How common each taxon is"),
        ("Before and after", "After: centred log-ratio"),
        ("Confounders", "Covariates and the outcome"),
    )
    visitor.click("Next: train")
    visitor.sees("This should take about")
    visitor.click("Train the models")
    visitor.sees("% done, about")
    visitor.sees("predicts label (CRC against control) better than chance")
    tour(
        visitor,
        "cancer-results",
        ("Scores", "All scores"),
        ("Curves", "ROC curve: CRC against control"),
        ("Mistakes", "Calls of Ridge"),
        ("How sure?", "Sensitivity at 90% specificity"),
        ("Confounders", "Is it just the confounders?"),
        ("Methods", "3 repeats of stratified 5-fold"),
    )
    (tmp_path / "report.html").write_bytes(visitor.download("Download the report"))
    visitor.go("Explain")
    tour(
        visitor,
        "cancer-explain",
        ("What matters", "Parvimonas micra (higher in CRC)"),
        ("Inside HyperTab", "Votes with and without"),
    )
    assert visitor.page.locator(".js-plotly-plot .bars .point").count() == 4 * 40
    visitor.pick("See the votes with and without", "Fusobacterium nucleatum")
    visitor.sees("Votes with and without Fusobacterium nucleatum")
    tour(
        visitor,
        "cancer-explain",
        ("One sample", "What network 1 sees"),
        ("Differential abundance", "Volcano plot"),
    )
    visitor.go("Predict")
    visitor.upload(*second)
    visitor.sees("External validation on 128 new samples")
    visitor.screenshot("cancer-predict")
    assert visitor.download("Download the predictions").startswith(
        b"sample_id,prediction,p_control,p_CRC,truth"
    )
    assert b"External validation on 128 new samples" in visitor.download("Download the validation")

    report = visitor.context.new_page()
    report.set_content((tmp_path / "report.html").read_text(encoding="utf-8"))
    report.get_by_role("button", name="Open all").click()
    report.wait_for_function("document.querySelectorAll('.js-plotly-plot').length >= 14")
    with report.expect_download() as figure:
        report.locator("figure", has_text="Scores on held-out samples").get_by_text(
            "Save as SVG"
        ).first.click()
    assert b"Random forest</text>" in figure.value.path().read_bytes()
    report.screenshot(path=ROOT / "screenshots" / "report.png", full_page=True)


def test_counts_with_repeated_subjects_and_three_classes(visitor, shared):
    visitor.open()
    visitor.upload(*sorted((shared / "cohorts/other/he_infant_diet").iterdir()))
    visitor.sees("277 samples, 80 groups by subject_id")
    visitor.go("Prepare")
    visitor.unfold("Filters and transform")
    visitor.unfold("Subjects, studies and covariates")
    visitor.pick("Transform", "ANCOM-BC")
    tour(visitor, "infant-prepare", ("Before and after", "After: ANCOM-BC"))
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    tour(visitor, "infant", ("Curves", "Breast milk against the rest"), ("Methods", "on ANCOM-BC (adapted)"))
    visitor.go("Explain")
    tour(
        visitor,
        "infant",
        ("What matters", "What HyperTab relies on"),
        ("Inside HyperTab", "lean the right way"),
    )


def test_a_continuous_outcome(visitor, shared):
    visitor.open()
    visitor.upload(*sorted((shared / "cohorts/other/ravel_vaginal_ph").iterdir()))
    visitor.sees("label runs from 4")
    visitor.go("Prepare")
    tour(visitor, "ph-prepare", ("Samples", "coloured by label"))
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    tour(visitor, "ph", ("Scores", "R² is the share"), ("Mistakes", "Predictions of HyperTab"))
    visitor.go("Explain")
    tour(visitor, "ph", ("Inside HyperTab", "miss by"), ("One sample", "was predicted at"))


def test_the_papers_toy_task_shows_why_it_is_solved(visitor):
    visitor.open()
    visitor.click("Try the paper's toy task")
    visitor.go("Prepare")
    tour(visitor, "toy-prepare", ("Before and after", "plain numeric table"))
    train_without(visitor, "Random forest", "XGBoost")
    visitor.go("Explain")
    tour(visitor, "toy", ("Inside HyperTab", "Votes with and without column_17"))


def test_several_studies_and_the_further_analyses(visitor, tmp_path):
    for seed in range(3):
        made = simulate_study(30, seed=seed)
        made.metadata[["diagnosis"]].join(made.counts).to_csv(tmp_path / f"clinic_{seed}.csv")
    visitor.open()
    visitor.upload(*sorted(tmp_path.iterdir()))
    visitor.sees("There are 3 studies")
    visitor.go("Train")
    visitor.unfold("Further checks and options")
    visitor.tick("learning curve")
    visitor.tick("size of masks")
    visitor.screenshot("studies-train")
    train_without(visitor, "Random forest", "XGBoost")
    tour(
        visitor, "studies", ("Studies", "critical-difference"), ("Further analyses", "not a score to publish")
    )


def test_the_app_the_command_line_and_a_notebook_agree_and_new_labels_are_mapped(visitor, tmp_path):
    files = write_study(tmp_path / "study", 40, effect=2)
    visitor.open()
    visitor.upload(*files)
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    visitor.click("Downloads", role="tab")
    in_app = visitor.download("predictions.csv")
    options = [
        "--target",
        "diagnosis",
        "--models",
        "hypertab,ridge",
        "--jobs",
        "1",
        "--out",
        tmp_path / "run",
    ]
    subprocess.run(
        [sys.executable, "-m", "hypertab", "evaluate", *files, *options], check=True, capture_output=True
    )
    frames = [pd.read_csv(file, index_col=0) for file in files]
    run = hypertab.evaluate(*frames, target="diagnosis", models=["hypertab", "ridge"], jobs=1)
    assert (
        in_app
        == (tmp_path / "run" / "predictions.csv").read_bytes()
        == (run.path / "predictions.csv").read_bytes()
    )

    notebook = visitor.context.new_page()
    notebook.set_content(run._repr_html_())
    notebook.frame_locator("iframe").locator(".js-plotly-plot").nth(2).wait_for()
    notebook.screenshot(path=ROOT / "screenshots" / "notebook.png", full_page=True)

    new = simulate_study(30, seed=5, effect=2)
    new.counts.to_csv(tmp_path / "new.csv")
    states = new.metadata["diagnosis"].map({"case": "ill", "control": "Control"}).rename("state")
    states.rename(index=lambda name: name.replace("_", "-")).to_csv(tmp_path / "states.csv")
    visitor.go("Predict")
    visitor.upload(tmp_path / "new.csv", tmp_path / "states.csv")
    visitor.sees("choose to repair the IDs")
    visitor.unfold("Corrections and options")
    visitor.tick("Repair the IDs")
    visitor.pick("Column with the known outcome", "state")
    visitor.sees("All samples with a known outcome are control")
    visitor.pick("ill means", "case")
    visitor.sees("External validation on 30 new samples")
    visitor.screenshot("predict-mapped")


def test_a_class_too_small_is_explained_and_fewer_folds_cure_it(visitor, tmp_path):
    visitor.open()
    visitor.upload(*write_study(tmp_path, 8))
    visitor.click("Train the models")
    visitor.sees("has 4 samples, and 5 are needed")
    visitor.go("Train")
    visitor.unfold("Further checks and options")
    folds = visitor.page.get_by_label("Parts to split the samples into")
    folds.fill("4")
    folds.press("Enter")
    visitor.sees("split into 4 parts")


def test_users_text_stays_text(visitor, tmp_path):
    attack = "![x](http://127.0.0.1/a.png) **b** <b>c</b> :red[d] $e$ www.example.org :smile: a->b"
    made = simulate_study(30, effect=2)
    made.counts.to_csv(tmp_path / "counts.csv")
    made.metadata.replace("case", attack).to_csv(tmp_path / "metadata.csv")
    visitor.open()
    visitor.upload(*sorted(tmp_path.iterdir()))
    visitor.sees("All 30 are used")
    assert attack in visitor.text()
    train_without(visitor, "Random forest", "XGBoost")
    visitor.click("Curves", role="tab")
    visitor.sees("ROC curve")
    assert f"({attack} against control)" in visitor.text()
    assert not visitor.page.get_by_test_id("stMain").locator("img, .katex, a[href^='http']").count()
