"""Adding, correcting and removing files on the Load page."""

import pytest

from tests.browser.driving import ROOT

COUNTS, METADATA, TAXONOMY = (
    ROOT / f"sample_data/template_{role}.csv" for role in ("counts", "metadata", "taxonomy")
)


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_options_show_their_cost_and_outlive_a_change_of_page(visitor):
    visitor.open()
    visitor.upload(TAXONOMY, METADATA, COUNTS)
    visitor.sees("12 samples and 5 features")
    assert "template_metadata.csv (metadata)" in visitor.text()
    visitor.unfold("Corrections and options")
    visitor.pick("Taxonomic rank", "phylum")
    visitor.sees("12 samples and 3 features")
    assert "summed 5 features into 3" in visitor.text()
    visitor.unfold("What was understood")
    visitor.screenshot("loading-options")
    visitor.go("Runs")
    visitor.go("Load")
    visitor.sees("12 samples and 3 features")


def test_a_bad_upload_keeps_what_was_loaded(visitor, file):
    visitor.open()
    visitor.upload(COUNTS, METADATA)
    visitor.sees("12 samples and 5 features")
    visitor.upload(file("nothing.csv", ""))
    visitor.sees("nothing.csv is empty")
    assert "12 samples and 5 features" in visitor.text()
    visitor.upload(file("more.csv", "sample,OTU_1,OTU_2\na,1,2\nb,![x](y.png),2\nc,1,1\n"))
    visitor.click("Add to this study")
    visitor.sees("is not a number")
    assert "'![x](y.png)' is not a number" in visitor.text()
    visitor.screenshot("loading-error")
    visitor.on_file("more.csv", "Remove")
    visitor.sees("12 samples and 5 features")
    visitor.on_file("template_counts.csv", "Remove")
    visitor.sees("There is no table of abundances")


def test_ids_are_repaired_on_request(visitor, file):
    visitor.open()
    visitor.upload(COUNTS, file("excel.csv", METADATA.read_text().replace("simulated_", "simulated-")))
    visitor.sees("one to one")
    visitor.screenshot("loading-repair")
    visitor.click("Repair the IDs")
    visitor.sees("Metadata for 12 of 12")


def test_an_unclear_orientation_is_asked(visitor, file):
    visitor.open()
    visitor.upload(file("bare.csv", ",aa,bb,cc\nxx,1,0,5\nyy,2,3,0\n"))
    visitor.sees("2 samples and 3 features")
    visitor.screenshot("loading-question")
    visitor.pick("Which way round is the table?", "Each column is a sample")
    visitor.sees("3 samples and 2 features")
    assert "Nothing in bare.csv says" not in visitor.text()


def test_a_second_table_is_merged_only_on_request(visitor, file):
    visitor.open()
    visitor.upload(COUNTS)
    visitor.sees("12 samples and 5 features")
    visitor.upload(file("lima.csv", "sample,OTU_1,OTU_2,OTU_9\na,1,2,3\nb,4,2,0\n"))
    visitor.sees("Not used yet: lima.csv")
    visitor.reload()
    visitor.click("Add to this study")
    visitor.sees("14 samples and 6 features")
    assert "Merged from 2 tables" in visitor.text()


def test_a_files_role_and_a_columns_type_are_set_by_hand(visitor, file):
    ids = [line.split(",")[0] for line in METADATA.read_text().splitlines()[1:]]
    rows = "".join(f"{name},{n % 2 / 2},{n % 4 * 7},0\n" for n, name in enumerate(ids))
    visitor.open()
    visitor.upload(COUNTS, file("qpcr.csv", f"sample_id,k__Archaea,k__Fungi,k__Viruses\n{rows}"))
    visitor.sees("qpcr.csv (table)")
    visitor.unfold("Corrections and options")
    visitor.pick("Use qpcr", "metadata")
    visitor.sees("qpcr.csv (metadata)")
    visitor.pick("What should be predicted?", "k__Fungi")
    visitor.sees("0 (3 samples), 7 (3 samples)")
    visitor.unfold("Metadata columns and their types")
    visitor.pick("Change the type of", "k__Fungi")
    visitor.pick("Read it as", "Category")
    visitor.sees("0 (3 samples), 14 (3 samples)")
    visitor.screenshot("loading-types")
