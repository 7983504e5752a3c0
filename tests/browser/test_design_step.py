"""Stating a study's design on the Load page, with no file edited."""

import numpy as np

from tests import clustered
from tests.browser.test_journeys import train_without
from tests.design.test_outcome_and_samples import viral_load


def written(study, folder):
    study.table.to_csv(folder / "counts.csv")
    study.metadata.to_csv(folder / "metadata.csv")
    return folder / "counts.csv", folder / "metadata.csv"


def remove_value(visitor, value):
    visitor.page.get_by_role("button", name=f"Remove {value}", exact=True).click()
    visitor.settle()


def test_the_published_crohns_analysis(visitor, shared):
    visitor.open()
    visitor.upload(*(shared / "studies/gevers").iterdir())
    visitor.sees("All 1,359 are used")
    visitor.unfold("Choose the samples")
    visitor.choose_samples("Keep only", "BODY_SITE", "UBERON:ileum")
    visitor.choose_samples("Keep only", "COLLECTION", "RISK")
    visitor.unfold("Choose, merge or rename the classes")
    for value in ("UC", "IC", "control"):
        remove_value(visitor, value)
    name = visitor.page.get_by_label("Class of no")
    name.fill("not IBD")
    name.press("Enter")
    visitor.sees("not IBD (194 samples with 'no') and CD (314 samples)")
    visitor.unfold("Confounders, batches and studies")
    visitor.pick("Confounders to compare", "ANTIBIOTICS")
    visitor.sees("AGE, SEX, read depth and ANTIBIOTICS")
    assert "508 of 1,359 are used" in visitor.text()
    assert "444 groups by HOST_SUBJECT_ID" in visitor.text()
    visitor.screenshot("design-gevers")
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    visitor.sees("predicts DIAGNOSIS (CD against not IBD) better than chance")
    visitor.screenshot("design-gevers-results")


def test_a_range_and_a_site_that_is_left_out_in_turn(visitor, shared):
    visitor.open()
    visitor.upload(*(shared / "studies/baxter").iterdir())
    visitor.pick("What should be predicted?", "dx")
    visitor.sees("Site goes with dx")
    visitor.unfold("Choose the samples")
    visitor.pick("Samples whose", "Age")
    visitor.page.get_by_label("Number").fill("75")
    visitor.page.keyboard.press("Enter")
    visitor.click("Apply")
    visitor.sees("with Age above 75")
    visitor.click("Leave each Site out in turn")
    visitor.sees("There are 5 values in Site")
    visitor.screenshot("design-baxter")
    visitor.click("Keep only: Age is at most 75")
    visitor.sees("All 490 are used")
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")
    visitor.click("Studies", role="tab")
    visitor.sees("AUROC in each Site")
    visitor.screenshot("design-baxter-results")


def test_a_doubt_is_asked_before_training(visitor, tmp_path):
    visitor.open()
    visitor.upload(*written(clustered.cages(np.random.default_rng(0), True, 4, 10, 1, 1.5), tmp_path))
    visitor.sees("belong together, as those of one person or cage do?")
    assert "Too few independent groups to validate" in visitor.text()
    visitor.screenshot("design-question")
    visitor.click("No, they do not")
    visitor.sees("If they do, every score is too high")
    assert "Each sample stands alone, as you stated" in visitor.text()


def test_a_skewed_outcome_says_that_it_is_on_a_log_scale(visitor, tmp_path):
    visitor.open()
    visitor.upload(*written(viral_load(), tmp_path))
    visitor.pick("What should be predicted?", "copies")
    visitor.sees("modelled and scored on a log scale")
    visitor.pick("Scale to model it on", "As measured")
    assert "modelled and scored on a log scale" not in visitor.text()
