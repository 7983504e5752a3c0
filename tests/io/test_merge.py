import pandas as pd
import pytest

from hypertab.errors import InputError
from hypertab.io import load_study, match_features

ABOVE = "k__Bacteria|p__Firmicutes|c__Bacilli|o__Bacillales|f__Bacillaceae|g__Bacillus"


def test_features_match_across_spellings():
    known = [f"{ABOVE}|s__Bacillus_{name}" for name in ("subtilis", "cereus", "mycoides", "pumilus")]
    new = [
        ABOVE.replace("|", "; ") + "; s__subtilis",
        known[1].replace("Firmicutes", "Bacillota"),
        "Bacillus mycoides",
        known[3].replace("|", "."),
        "Bacillus anthracis",
    ]
    assert match_features(known, {}, new, {}) == dict(zip(new, known, strict=False))


def test_different_organisms_do_not_match():
    insect = "k__Eukaryota|p__Arthropoda|c__Insecta|o__Phasmatodea|f__Bacillidae|g__Bacillus"
    assert match_features([ABOVE], {}, [insect], {}) == {}
    assert match_features(["OTU_1"], {"OTU_1": ABOVE}, ["OTU_1"], {"OTU_1": insect}) == {}
    assert match_features(["a", "b"], dict.fromkeys("ab", ABOVE), ["c"], {"c": ABOVE}) == {}


def test_tables_are_zero_filled_and_labelled(write, counts):
    study = load_study([write(counts.iloc[:6, :6], "oslo.csv"), write(counts.iloc[6:, 2:].T, "lima.csv")])
    counts.iloc[:6, 6:] = counts.iloc[6:, :2] = 0
    assert study.table.to_numpy().tolist() == counts.to_numpy().tolist()
    assert study.metadata["study"].tolist() == ["oslo"] * 6 + ["lima"] * 6


@pytest.mark.parametrize("pattern", ["{study}/{role}.csv", "{study}_{role}.csv"])
def test_colliding_ids_keep_their_own_metadata(write, counts, pattern):
    def file(content, study, role):
        return write(content, pattern.format(study=study, role=role))

    labels = [file(pd.DataFrame({"label": name}, counts.index), name, "metadata") for name in ("b", "a")]
    study = load_study([file(counts, "a", "counts"), *labels, file(counts + 1, "b", "counts")])
    assert study.table.index.is_unique and study.match.matched == 24
    assert study.metadata["label"].tolist() == ["a"] * 12 + ["b"] * 12


def test_one_metadata_file_for_all_keeps_its_study_column(load, counts):
    study = load(counts[:6], counts[6:], pd.DataFrame({"Study": list("xy") * 6}, counts.index))
    assert study.metadata.to_dict("list") == {"Study": list("xy") * 6}
    assert study.match.only_in_metadata == ()


def test_mixed_units_become_proportions(load, counts):
    study = load(counts[:6], counts[6:].div(counts.sum(axis=1)[6:], axis=0) * 100)
    assert study.units == "proportions"
    assert study.table.sum(axis=1).tolist() == pytest.approx([1] * 12)


def test_unrelated_or_repeated_tables_are_refused(load, counts):
    with pytest.raises(InputError, match="shares only 0 of its 8 features"):
        load(counts[:6], counts[6:].rename(columns=lambda name: name + "00"))
    with pytest.raises(InputError, match="counted twice"):
        load(counts, counts.T)


def test_colliding_ids_are_paired_in_the_order_given_with_a_warning(load, counts):
    labels = [pd.DataFrame({"label": name}, counts.index) for name in ("a", "b")]
    study = load(counts, counts + 1, *labels)
    assert study.metadata["label"].tolist() == ["a"] * 12 + ["b"] * 12
    assert sum("in the order given" in warning for warning in study.warnings) == 2


def test_one_sheet_tells_colliding_ids_apart_by_their_study(write, counts):
    rows = [pd.DataFrame({"study": name, "label": name[0]}, counts.index) for name in ("lima", "oslo")]
    study = load_study([write(counts, "oslo.csv"), write(counts + 1, "lima.csv"), write(pd.concat(rows))])
    assert study.metadata["label"].tolist() == ["o"] * 12 + ["l"] * 12


def test_each_table_takes_its_own_taxonomy(write, counts):
    tables = [write(counts[:6], "a_counts.csv"), write(counts[6:], "b_counts.csv")]
    taxa = {name: pd.DataFrame({"Taxon": f"k__Bacteria;p__{name}"}, counts.columns) for name in "ab"}
    for frame in taxa.values():
        frame.iloc[0] = "k__Bacteria;p__Common"
    study = load_study([*tables, *(write(taxa[name], f"{name}_taxa.csv") for name in "ba")])
    assert (study.lineages["OTU_2"], study.lineages["OTU_2 (2)"]) == ("k__Bacteria;p__a", "k__Bacteria;p__b")
    with pytest.raises(InputError, match="nothing says which belongs"):
        load_study([*tables, write(taxa["a"], "one.csv"), write(taxa["b"], "two.csv")])
