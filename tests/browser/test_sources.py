"""Does the microbiome add anything? Asked of a second table, and of a clinical marker."""

import re

from tests.browser.test_journeys import train_without

SLOW_MODELS = ("Random forest", "XGBoost", "Support vector machine")


def test_a_metabolome_is_offered_named_compared_and_predicted_from(visitor, shared):
    genera, metadata, compounds = sorted((shared / "studies/he").iterdir())
    visitor.open()
    visitor.upload(genera, metadata, compounds)
    visitor.sees("has the same samples")
    visitor.screenshot("sources-offer")
    visitor.click("Use mtb.tsv.gz as an added table")
    visitor.sees("Added: mtb, with 277 samples")
    visitor.unfold("Corrections and options")
    name = visitor.page.get_by_label(re.compile("Add mtb.* under the name"))
    name.fill("metabolites")
    name.press("Enter")
    visitor.sees("Added: metabolites")
    visitor.pick("What should be predicted?", "Age")
    visitor.sees("together with metabolites")
    visitor.screenshot("sources-load")
    train_without(visitor, *SLOW_MODELS)
    visitor.sees("Adding metabolites raises it")
    visitor.click("Sources", role="tab")
    visitor.sees("ROC curves by source")
    visitor.screenshot("sources-results")
    visitor.go("Predict")
    boxes = visitor.page.locator("input[type=file]")
    boxes.nth(0).set_input_files(genera)
    visitor.settle()
    boxes.nth(1).set_input_files(compounds)
    visitor.sees("predicted Age for 277 samples")


def test_a_stool_test_beside_the_taxa(visitor, shared):
    visitor.open()
    visitor.upload(*(shared / "studies/baxter").iterdir())
    visitor.pick("What should be predicted?", "dx")
    visitor.unfold("Confounders, batches and studies")
    visitor.pick("Covariates to combine", "fit_result")
    visitor.sees("together with fit_result")
    train_without(visitor, *SLOW_MODELS)
    visitor.sees("From fit_result alone")
    visitor.click("Confounders", role="tab")
    visitor.sees("Sensitivity by source")
    visitor.screenshot("sources-baxter")
