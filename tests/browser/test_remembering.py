"""The app remembers a study, and never mixes two."""

import re

import pytest

from hypertab.simulation import simulate_study
from tests.browser.driving import ROOT, Visitor
from tests.browser.test_journeys import train_without
from tests.hosting.support import until


@pytest.fixture
def study(tmp_path):
    def write(name, seed=0, subjects=40, **how):
        """Every study has the same IDs and taxa."""
        made = simulate_study(subjects, seed=seed, effect=2, **how)
        ids = [f"S{number}" for number in range(len(made.counts))]
        files = tmp_path / f"{name}.csv", tmp_path / f"{name}_labels.csv"
        for table, file in zip((made.counts, made.metadata), files, strict=True):
            table.set_axis(ids).rename_axis("sample_id").to_csv(file)
        return files

    return write


def train_quickly(visitor):
    visitor.sees("Belong together")
    train_without(visitor, "Random forest", "XGBoost", "Support vector machine")


def leave_out(visitor, column, value):
    visitor.unfold("Choose the samples")
    visitor.choose_samples("Leave out", column, value)


def test_a_second_cohort_inherits_none_of_the_first_ones_choices(visitor, shared):
    first, second = (
        sorted((shared / "cohorts/paper" / name).iterdir()) for name in ("ZellerG_2014", "FengQ_2015")
    )
    visitor.open()
    visitor.upload(*second)
    visitor.sees("All 107 are used")
    by_itself = visitor.text().partition("107 samples and")[2]
    visitor.click("Start a new study")
    visitor.upload(*first)
    visitor.unfold("Corrections and options")
    visitor.pick("Taxonomic rank", "genus")
    visitor.unfold("Corrections and options")
    visitor.pick("Samples belong together", "Nothing")
    leave_out(visitor, "sex", "female")
    visitor.pick("What should be predicted?", "age")
    visitor.upload(*second)
    visitor.sees("Not used yet")
    visitor.screenshot("second-study-question")
    visitor.click("Use only the new files")
    visitor.sees("All 107 are used")
    assert "The class to detect is CRC" in by_itself
    assert visitor.text().partition("107 samples and")[2] == by_itself


def test_a_reload_loses_nothing_and_a_run_is_changed_and_run_again(visitor, server, study):
    visitor.open()
    visitor.upload(*study("gut"))
    leave_out(visitor, "sample_id", "S3")
    visitor.sees("39 of 40 are used")
    visitor.screenshot("load-files")
    visitor.go("Train")
    visitor.reload()
    visitor.sees("39 of 40 are used")
    assert "Study: gut.csv" in visitor.text()
    train_quickly(visitor)
    assert "Study: gut.csv · Run: diagnosis in gut.csv" in visitor.text()
    first = server.data / "runs" / re.search(r"run=(\w+)", visitor.page.url)[1]

    visitor.go("Runs")
    visitor.sees("Outcome: diagnosis")
    assert re.search(r"39 samples · HyperTab and Ridge · AUROC of HyperTab: [01]\.\d\d \(", visitor.text())
    visitor.screenshot("runs-and-studies")
    visitor.page.locator('[class*="st-key-study-"]').get_by_role("button", name="Delete").click()
    visitor.click("Delete for good")
    until(lambda: "Loaded studies" not in visitor.text())

    tomorrow = visitor.new_tab("train")
    tomorrow.click("Change and run again")
    tomorrow.sees("39 of 40 are used")
    tomorrow.unfold("Choose the samples")
    tomorrow.click("Leave out: sample")
    tomorrow.sees("All 40 are used")
    tomorrow.go("Results")
    tomorrow.sees("have changed since this run")
    tomorrow.click("Change and run again")
    tomorrow.sees("39 of 40 are used")
    tomorrow.go("Train")
    tomorrow.unfold("Choose the models")
    tomorrow.tick("Support vector machine")
    tomorrow.click("Train the models")
    tomorrow.sees("Download the report")
    second = server.data / "runs" / re.search(r"run=(\w+)", tomorrow.page.url)[1]
    # A fit holds the seconds that it took, so one that was made again would differ.
    fit = "fits/main-hypertab-r1-f1.safetensors"
    assert second != first
    assert (second / fit).read_bytes() == (first / fit).read_bytes()


def test_a_new_study_never_shows_the_old_results_and_each_tab_keeps_its_own(visitor, study):
    visitor.open()
    visitor.upload(*study("gut"))
    train_quickly(visitor)
    other = visitor.new_tab()
    other.click("Start a new study")
    other.upload(*study("skin", seed=1, subjects=30))
    other.sees("All 30 are used")
    other.go("Results")
    other.sees("This study has no results yet")
    assert "Study: skin.csv" in other.text()
    assert "gut.csv" not in other.text()
    visitor.reload()
    visitor.sees("Run: diagnosis in gut.csv")

    visitor.go("Explain")
    visitor.click("One sample", role="tab")
    visitor.pick("Sample", "S17")
    visitor.click("What matters", role="tab")
    visitor.click("One sample", role="tab")
    visitor.sees("S17 is")


def test_a_click_in_a_tab_that_is_out_of_date_trains_nothing(visitor, study):
    visitor.open()
    visitor.upload(*study("gut"))
    visitor.sees("All 40 are used")
    visitor.new_tab().pick("What should be predicted?", "sex")
    visitor.click("Train the models")
    visitor.sees("changed in another tab")
    assert "sex has the classes" in visitor.text()


def test_one_file_is_replaced_and_the_rest_is_kept(visitor, study, tmp_path):
    table, labels = study("gut")
    (tmp_path / "broken.csv").write_text(re.sub(r"(S5,)\d+", r"\1many", table.read_text()))
    (tmp_path / "recoded.csv").write_text(labels.read_text().replace("case", "ill"))
    visitor.open()
    visitor.upload(tmp_path / "broken.csv", labels)
    visitor.sees("is not a number")
    visitor.upload(table)
    visitor.sees("The new upload replaced broken.csv")
    visitor.sees("All 40 are used")
    visitor.replace("gut_labels.csv", tmp_path / "recoded.csv")
    visitor.sees("ill (20 samples)")
    assert "gut_labels.csv (" not in visitor.text()

    visitor.replace("gut.csv", study("skin", seed=1)[0])
    visitor.sees("would give it the wrong labels")
    assert "Metadata for" not in visitor.text()
    visitor.click("Cancel")
    visitor.sees("ill (20 samples)")


def test_a_choice_that_cannot_apply_rests_and_comes_back(visitor, study):
    visitor.open()
    visitor.upload(*study("gut"))
    visitor.pick("Samples belong together", "age")
    visitor.pick("What should be predicted?", "age")
    visitor.sees("While age is the outcome, it is not used for which samples belong together")
    visitor.pick("What should be predicted?", "diagnosis")
    visitor.sees("groups by age")

    visitor.go("Prepare")
    visitor.unfold("Filters and transform")
    visitor.pick("Transform", "Presence")
    visitor.go("Load")
    visitor.unfold("Corrections and options")
    visitor.pick("What are the values?", "Plain numbers")
    visitor.sees("your choice of the transform is not used")
    visitor.sees("Train the models")


def test_an_error_comes_with_the_button_that_cures_it(visitor, study):
    visitor.open()
    visitor.upload(*study("gut"))
    visitor.sees("Belong together")
    visitor.go("Prepare")
    visitor.unfold("Filters and transform")
    depth = visitor.page.get_by_label("fewer reads than")
    depth.fill("999999999")
    depth.press("Enter")
    visitor.go("Load")
    visitor.sees("No sample is left")
    visitor.screenshot("way-out")
    visitor.click("Undo my choice of the filter by reads")
    visitor.sees("All 40 are used")


def test_a_positive_class_that_is_left_out_is_no_dead_end(visitor, tmp_path):
    made = simulate_study(45)
    made.counts.assign(group=["a", "b", "c"] * 15).to_csv(tmp_path / "three.csv")
    visitor.open()
    visitor.upload(tmp_path / "three.csv")
    visitor.pick("What should be predicted?", "group")
    leave_out(visitor, "group", "c")
    visitor.pick("Class to detect", "b")
    visitor.click("Leave out: group")
    visitor.pick("Values", "b")
    visitor.click("Apply")
    visitor.sees("You chose b as the class to detect")
    visitor.sees("Train the models")


def test_hypertab_shows_while_the_others_train(browser, server, study):
    with Visitor(browser, server.url, ROOT / "screenshots") as visitor:
        visitor.open()
        visitor.upload(*study("gut"))
        visitor.sees("Belong together")
        visitor.go("Train")
        visitor.unfold("Further checks and options")
        visitor.tick("Permutation test")
        visitor.click("Train the models")
        visitor.sees("Partial results")
        assert re.search(r"HyperTab [01]\.\d\d \(", visitor.text())
        assert "better than chance" not in visitor.text()
        visitor.sees("All votes, by what the sample truly is")
        visitor.screenshot("partial")
        visitor.click("Cancel")
        visitor.sees("This run was cancelled")
