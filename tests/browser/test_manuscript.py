"""From a published study's raw files to figures, tables and text, in the app alone."""

import io
import zipfile

import pandas as pd

from tests.browser.test_journeys import tour, train_without


def for_a_paper(visitor, subgroup, prevalence):
    visitor.go("Train")
    visitor.unfold("For a paper")
    visitor.pick("Also give the scores by", subgroup)
    visitor.tick("smallest panel")
    box = visitor.page.get_by_label("Prevalence where a test would be used", exact=False).last
    box.fill(prevalence)
    box.press("Enter")
    visitor.settle()


def test_baxter(visitor, shared):
    visitor.open()
    visitor.upload(*sorted((shared / "studies/baxter").iterdir()))
    visitor.pick("What should be predicted?", "dx")
    visitor.unfold("Choose the samples")
    visitor.choose_samples("Leave out", "dx", "adenoma")
    visitor.sees("normal (172 samples) and cancer (120 samples)")
    for_a_paper(visitor, "Gender", "0.7")
    visitor.screenshot("baxter-train")
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    visitor.screenshot("baxter-results")
    assert visitor.page.locator(".js-plotly-plot").first.bounding_box()["y"] < 800
    tour(
        visitor,
        "baxter",
        ("Clinical use", "Predictive values where 0.7% of people are cancer"),
        ("Panel", "by the number of taxa"),
        ("Who was studied", "Table 1"),
        ("Methods", "we analysed 292 samples (172 normal and 120 cancer)"),
    )
    assert "adenoma" in visitor.text().partition("we analysed")[2]

    figures = zipfile.ZipFile(io.BytesIO(visitor.download("Download the figures")))
    for name in ("flow", "roc", "importance", "volcano", "ordination", "panel", "decision_curve"):
        assert {f"figures/{name}.{kind}" for kind in ("svg", "pdf", "png")} <= set(figures.namelist())
    visitor.click("Downloads", role="tab")
    assert pd.read_csv(io.BytesIO(visitor.download("flow.csv")))["samples"].iloc[-1] == 292
    assert b"Gender" in visitor.download("subgroups.csv")

    visitor.go("Predict")
    visitor.upload(*sorted((shared / "studies/baxter").glob("baxter.*")))
    visitor.tick("Call cancer by the cut-off for 90% specificity")
    visitor.sees("the cut-off that cleared 90%")
    assert "cut_off" in pd.read_csv(io.BytesIO(visitor.download("Download the predictions")))


def test_gevers(visitor, shared):
    visitor.open()
    visitor.upload(*sorted((shared / "studies/gevers").iterdir()))
    visitor.pick("What should be predicted?", "DIAGNOSIS")
    visitor.unfold("Choose the samples")
    visitor.choose_samples("Keep only", "BODY_SITE", "UBERON:ileum")
    visitor.choose_samples("Keep only", "COLLECTION", "RISK")
    visitor.choose_samples("Keep only", "DIAGNOSIS", "CD", "no")
    visitor.sees("508 of 1,359 are used")
    visitor.unfold("Confounders, batches and studies")
    visitor.pick("Confounders to compare", "ANTIBIOTICS")
    for_a_paper(visitor, "SEX", "5")
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    visitor.screenshot("gevers-results")
    tour(visitor, "gevers", ("Who was studied", "Table 1"), ("Methods", "we analysed 508 samples"))
    assert all(word in visitor.text() for word in ("UBERON:ileum", "RISK", "ANTIBIOTICS", "HOST_SUBJECT_ID"))
    assert (
        "figures/subgroups.pdf"
        in zipfile.ZipFile(io.BytesIO(visitor.download("Download the figures"))).namelist()
    )
