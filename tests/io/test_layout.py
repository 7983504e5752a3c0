"""Which way round a table is, and which of its fields are features."""

import numpy as np
import pandas as pd
import pytest

from hypertab.errors import InputError
from hypertab.io import Source, build_study

GENERA = ["Bacteroides", "Prevotella", "Blautia", "Roseburia", "Dorea", "Alistipes", "Dialister", "UCG-005"]
NAMINGS = {
    "numbered": [f"OTU_{number}" for number in range(8)],
    "genera": GENERA,
    "species": [f"{genus} communis" for genus in GENERA],
    "lineages": [f"k__Bacteria;p__P;c__C;o__O;f__F;g__{genus}" for genus in GENERA],
    "hashes": [f"{number:x}" * 32 for number in range(8, 16)],
    "reference numbers": [str(number) for number in range(100_001, 100_009)],
}


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("leading", [False, True])
def test_numeric_metadata_is_never_a_feature(load, counts, same, naming, turned, leading):
    counts.columns = NAMINGS[naming]
    described = {"Ferritin": np.linspace(20.5, 90.5, 12), "Age (years)": range(40, 52), "sick": [0, 1] * 6}
    metadata = pd.DataFrame(described | {"read_depth": counts.sum(axis=1)}, counts.index)
    table = pd.concat([metadata, counts] if leading else [counts, metadata], axis=1)
    study = load(table.astype(object).T.rename_axis("sample_id") if turned else table)
    same(study, counts)
    assert study.metadata["sick"].tolist() == ["0", "1"] * 6


def test_a_requested_column_is_metadata_as_written(load, counts):
    counts.insert(3, "mouse7", ["007", "1.10"] * 6)
    study = load(counts, columns=["mouse7", "absent"])
    assert study.metadata["mouse7"].tolist()[:2] == ["007", "1.10"]
    moved = study.with_metadata_columns(["OTU_1", "mouse7"])
    assert "OTU_1" not in moved.table and moved.metadata["OTU_1"].tolist() == counts["OTU_1"].tolist()


def test_a_column_outside_the_percentages_is_metadata(load, counts):
    shares = counts.div(counts.sum(axis=1), axis=0).set_axis(list("abcdefgh"), axis=1) * 100
    study = load(shares.assign(zonulin=np.linspace(20.5, 60, 12)))
    assert (study.units, study.metadata.columns.tolist()) == ("proportions", ["zonulin"])


def test_an_unsettled_orientation_is_asked_or_refused(load):
    text = ",aa,bb,cc\nxx,1,0,5\nyy,2,3,0\n"
    assert build_study([Source.from_bytes("t.csv", text.encode())]).questions == ("orientation",)
    with pytest.raises(InputError, match="Give --orientation samples-in-rows or"):
        load(text)
    assert load(text, trained_on=("xx", "yy")).table.index.tolist() == ["aa", "bb", "cc"]
    answered = load(text, orientation="samples-in-columns")
    assert (answered.questions, answered.table.index.tolist()) == ((), ["aa", "bb", "cc"])


def test_metadata_settles_the_orientation(load):
    study = load("id,group\naa,case\nbb,control\ncc,case\n", ",aa,bb,cc\nxx,1,0,5\nyy,2,3,0\n")
    assert (study.questions, study.table.columns.tolist()) == ((), ["xx", "yy"])


def test_noise_with_a_class_is_numeric(load):
    table = pd.DataFrame(np.random.default_rng(0).random((50, 50))).add_prefix("feature_").rename_axis("id")
    study = load(table.assign(**{"class": list(range(5)) * 10}))
    assert (study.units, study.table.shape, study.warnings) == ("numeric", (50, 50), ())


def test_a_plain_table_keeps_age_and_gaps(load):
    study = load("age,chol,slope,label\n63,233,-1.5,0\n67,,-2,1\n41,204,-0.5,0\n")
    assert study.table.columns.tolist() == ["age", "chol", "slope"]
    assert (study.units, np.isnan(study.table.iloc[1, 1])) == ("numeric", True)


def test_counts_without_ids_keep_their_first_column(load, counts):
    study = load(counts.assign(label="case").to_csv(index=False))
    assert (study.table.shape, study.units) == ((12, 8), "counts")


def test_the_gaps_of_a_pivot_table_are_zeros(load, counts, same):
    study = load(counts.where(counts > 0))
    same(study, counts)
    assert "as 0" in study.warnings[0]


def test_rank_columns_name_the_features(load):
    study = load("""
        Kingdom,Phylum,Genus,S1,S2
        Bacteria,Firmicutes,Bacillus,1,2
        Eukaryota,Arthropoda,Bacillus,3,4
        Bacteria,Firmicutes,NA,5,6
    """)
    assert study.table.loc["S2"].to_dict() == {
        "k__Bacteria;p__Firmicutes;g__Bacillus": 2,
        "k__Eukaryota;p__Arthropoda;g__Bacillus": 4,
        "k__Bacteria;p__Firmicutes;g__": 6,
    }


def test_names_that_differ_in_punctuation_stay_apart(load):
    names = ["[Eubacterium] sp.", "Eubacterium sp.", "Eubacterium-sp.", "uncultured", "uncultured"]
    study = load("taxon,S1,S2\n" + "".join(f"{name},1,2\n" for name in names))
    assert study.table.columns.tolist() == [*names[:4], "uncultured (2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("sample,OTU_1,OTU_2\n", "no rows of data"),
        (
            "sample,OTU_1,OTU_2\nS1,1,2\nS2,3,A\nS3,1,1\n",
            r"line 3 \('S2'\), column 'OTU_2': 'A' is not a number",
        ),
        ("otu,S1,S2,S3\nOTU_1,1,A,2\nOTU_2,3,4,5\n", r"line 2 \('OTU_1'\), column 'S2': 'A' is not"),
        ("otu,S1,S2\nOTU_1,1,A\nOTU_2,3,B\nOTU_3,3,4\n", "'A' is not a number"),
        ("sample,a,b\nS1,1,2\nS2,3,inf\nS3,1,1\n", "'inf' is not a number"),
        ("sample,a,b\nS1,1,2\nS2,3,oops\n", "'oops' is not a number"),
        ("sample,a,b\nS1,1,2\nS2,-3,4\n", r"line 3 \('S2'\), column 'a': -3 is negative"),
        ("sample,a,b\nS1,1,2\nS2,,4\n", "line 3 .* column 'a': the value is missing"),
        ("sample,a,b\nS1,1,2\nS1 ,3,4\n", "duplicate sample IDs: 'S1'"),
        ("otu,S1,S1,S2\nOTU_1,1,2,3\nOTU_2,3,4,5\n", "duplicate sample IDs: 'S1'"),
        ("sample,OTU_1,OTU_1\nS1,1,2\nS2,3,4\n", "duplicate feature names: 'OTU_1'"),
        ("sample,a,b\nS1,1,2\n,3,5\n", "line 3 has no sample ID"),
        ("sample,a,b,c\nS1,1,2,3\nS2,3,4,5\nS3,1", "line 4 has 2 cells where 4 are expected"),
        ("sample,a,b\nS1,1,2\nS2,3,4,5\nS3,1,1\n", "line 3 has a value in column 4"),
        ("OTU_1,4,0,7\nOTU_2,3,4,5\n", "has no header"),
        ("1.5,0.2,3\n2.5,0.1,4\n", "has no header"),
        ("sample,group,age\nS1,case,40\nS2,control,50\n", "looks like metadata"),
        ("Dear colleague,\nthe table follows next week.\n", "no rows of data"),
        ("<!DOCTYPE html>\n<p>Sign in</p>\n", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01", "not text"),
    ],
)
def test_bad_input_names_the_place(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [(["Blautia"], ["Dorea"]), ([], ["ITS_1", "ITS_2", "ITS_3"]), (["GQ448970.1"], ["Other"])],
)
@pytest.mark.parametrize("turned", [False, True])
def test_features_with_odd_names_are_kept(load, counts, same, before, after, turned):
    table = pd.concat([counts[["OTU_1"] * len(before)], counts, counts[["OTU_2"] * len(after)]], axis=1)
    table.columns = [*before, *counts.columns, *after]
    same(load(table.T if turned else table), table)


def test_summaries_of_features_are_not_samples(load, counts, same):
    table = counts.T.assign(total_reads=counts.sum(), mean_abundance=counts.mean(), Confidence=0.9, Notes="")
    same(load(table), counts)


def test_ranks_without_lineages_are_stacked_only_if_they_add_up(load):
    stacked = "clade,A,B\np__Firmicutes,{0},{0}\ng__Blautia,30,20\ng__Dorea,60,80\n"
    assert load(stacked.format(100)).table.columns.tolist() == ["g__Blautia", "g__Dorea"]
    assert load(stacked.format(4)).table.shape == (2, 3)


def test_read_depth_amid_the_otus_is_metadata(load, counts, same):
    table = counts.copy()
    table.insert(4, "read_depth", 5000)
    same(load(table), counts)


def test_whole_number_measurements_are_no_counts(load, counts):
    random, names = np.random.default_rng(0), ["glucose", "systolic", "insulin", "HDL", "visits"]
    values = random.normal([100, 120, 80, 50, 2], [20, 15, 40, 10, 1], (12, 5)).round().clip(0).astype(int)
    table = pd.DataFrame(values, counts.index, names)
    assert (load(table).units, load(table).table.shape) == ("numeric", (12, 5))
    assert load(table, units="counts").units == "counts"
    assert load(table, trained_on=tuple(names)).units == "abundances"
    assert load(counts.set_axis([f"tet{letter}" for letter in "MOQWXABC"], axis=1)).units == "counts"
