"""Metadata and taxonomy, and the options that use them."""

from pathlib import Path

import pandas as pd
import pytest

from hypertab.errors import InputError
from hypertab.io import describe, load_study, read_table


def table_of(ids):
    return "#OTU ID," + ",".join(ids) + "\nOTU_1" + ",1" * len(ids) + "\nOTU_2" + ",2" * len(ids) + "\n"


def metadata_of(ids):
    return "sample-id,origin\n" + "".join(f"{name},from {name.strip()}\n" for name in ids)


def test_ids_are_text_and_order_does_not_matter(load):
    ids = ["007", "7", "1.10", "1.1", "1e3", "NA"]
    study = load(metadata_of([f"{name} " for name in reversed(ids)]), table_of(ids))
    assert study.metadata["origin"].to_dict() == {name: f"from {name}" for name in ids}


@pytest.mark.parametrize(
    ("in_table", "in_metadata"),
    [
        (["0012", "0345"], ["12", "345"]),
        (["X0_0_1", "A.1"], ["0_0_1", "A-1"]),
        (["1.10", "1.20"], ["1.1", "1.2"]),
        (["a_profile", "b_Abundance-RPKs"], ["a", "b"]),
        (["X007.a_profile", "s2"], ["007-a", "S2"]),
    ],
)
def test_a_repair_is_offered_and_made_only_on_request(load, in_table, in_metadata):
    files = table_of(in_table), metadata_of(in_metadata[::-1])
    with pytest.raises(InputError, match=f"'{in_table[0]}' = '{in_metadata[0]}'.*--repair-ids"):
        load(*files)
    study = load(*files, repair_ids=True)
    assert study.metadata["origin"].tolist() == [f"from {name}" for name in in_metadata]
    assert study.table.index.tolist() == in_table


@pytest.mark.parametrize(
    ("in_table", "in_metadata"),
    [
        (["1.10", "1.100"], ["1.1"]),
        (["1.1", "1.10"], ["1.100"]),
        (["A.1"], ["A-1", "A 1"]),
        (["Xena"], ["ena"]),
    ],
)
def test_no_repair_unless_it_is_one_to_one(load, in_table, in_metadata):
    study = load(table_of(["ok", *in_table]), metadata_of(["ok", *in_metadata]), repair_ids=True)
    assert (study.match.matched, study.match.repairs) == (1, ())


def test_a_mismatch_shows_both_sides(load):
    with pytest.raises(InputError, match=r"'a', 'b'.*'c', 'd'"):
        load(table_of(["a", "b"]), metadata_of(["c", "d"]))
    study = load(table_of(["a", "b"]), metadata_of(["b", "c"]))
    assert study.metadata["origin"].tolist() == ["", "from b"]
    found = describe(study)
    assert (found["matched"], found["only_in_table"], found["only_in_metadata"]) == (1, ["a"], ["c"])


def test_the_column_that_matches_is_found(load):
    study = load(table_of(["SRR1", "SRR2"]), "sample,group,Run\nx,case,SRR2\ny,control,SRR1\n")
    assert study.metadata.to_dict("list") == {"sample": ["y", "x"], "group": ["control", "case"]}


def test_row_numbers_and_ages_are_not_taken_for_ids(load):
    with pytest.raises(InputError, match="No sample ID is in both"):
        load(table_of(["1", "2"]), ",sample_id,age,group\n1,a,2,case\n2,b,1,control\n")


def test_qiime_directives_are_not_samples(load):
    study = load(table_of(["a"]), "#SampleID | dose\n#q2:types | numeric\n# a remark\na | 5\n")
    assert (study.metadata["dose"].tolist(), study.match.only_in_metadata) == (["5"], ())


def test_metadata_with_samples_in_columns(write):
    study = load_study(
        [write(table_of(["a", "b"]))], [write("field,b,a\ngroup,case,control\n", "metadata.csv")]
    )
    assert study.metadata["group"].tolist() == ["control", "case"]


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ("id,group\na,case\na,control\nb,case\n", "duplicate sample IDs: 'a'"),
        ("id,note,group\na,fine,case\nb,ill, very,control\nc,fine,case\n", "line 3 has more cells"),
    ],
)
def test_bad_metadata(load, metadata, message):
    with pytest.raises(InputError, match=message):
        load(table_of(["a", "b"]), metadata)


TAXONOMY = """
    OTU | Size | Taxonomy
    OTU_1 | 9 | Bacteria(100);Firmicutes(100);C(99);O(99);F1(99);Clostridium sensu stricto(80);
    OTU_2 | 9 | Bacteria(100);Firmicutes(100);C(99);O(99);F1(99);Clostridium sensu stricto(95);
    OTU_3 | 9 | Bacteria(100);Firmicutes(100);C(99);O(99);F1(99);uncultured(80);
    OTU_4 | 9 | Bacteria(100);Firmicutes(100);C(99);O(99);F2(99);uncultured(80);
    OTU_5 | 9 | Bacteria(100);Cyanobacteria(100);C(99);Chloroplast(99);
    OTU_99 | 9 | Archaea(100);
"""


def test_missing_taxonomy_deletes_no_counts(load, counts, same):
    study = load(TAXONOMY, counts)
    same(study, counts)
    assert "3 without one are kept; 1 of its rows" in " ".join(study.notes)


def test_collapsing_pools_by_the_whole_lineage(load, counts):
    table = load(counts, TAXONOMY, rank="genus").table
    assert table.shape[1] == 5
    assert table.iloc[:, 0].tolist() == (counts["OTU_1"] + counts["OTU_2"]).tolist()
    assert table.sum(axis=1).tolist() == counts.sum(axis=1).tolist()
    with pytest.raises(InputError, match="Add the taxonomy file"):
        load(counts, rank="genus")


def test_organelles_are_dropped_with_their_cost(load, counts, same):
    study = load(counts, TAXONOMY, drop_organelles=True)
    same(study, counts.drop(columns="OTU_5"))
    assert "cost 1 feature" in study.notes[-1]


def test_a_taxonomy_in_rank_columns(load, counts):
    taxonomy = pd.DataFrame({"Kingdom": "Bacteria", "Phylum": "Firmicutes", "Class": "NA"}, counts.columns)
    assert load(counts, taxonomy, rank="phylum").table.columns.tolist() == ["k__Bacteria;p__Firmicutes"]


def test_leaving_out_samples(load, counts, same):
    counts["kind"] = ["Blank", "blank "] + ["stool"] * 10
    study = load(counts, leave_out={"kind": ("blank",)})
    same(study, counts.iloc[2:, :-1])
    assert study.left_out == {"kind = blank": 2}
    with pytest.raises(InputError, match="no column 'sort'"):
        load(counts, leave_out={"sort": ("blank",)})


def test_read_table_explains_a_bad_call(write, counts, tmp_path):
    with pytest.raises(InputError, match="option rank"):
        read_table(write(counts), rank="tribe")
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(tmp_path / "absent.csv")


def test_metadata_without_a_header(load):
    study = load(table_of(["a", "b"]), "a | case\nb | control\n")
    assert study.metadata["column_2"].tolist() == ["case", "control"]


def test_the_templates_load_cleanly():
    study = load_study(list((Path(__file__).parents[2] / "sample_data").glob("template_*.csv")))
    assert (study.table.shape, study.match.matched, len(study.lineages), study.warnings) == (
        (12, 5),
        12,
        5,
        (),
    )


def test_one_column_of_metadata_from_write_table(load):
    study = load(table_of(["a", "b", "c"]), "group\na | case\nb | control\nc | case\n")
    assert study.metadata.to_dict("list") == {"group": ["case", "control", "case"]}


def test_ids_that_count_from_one_are_kept_when_the_metadata_has_them(load):
    study = load("id,tube,OTU_1\n1,x,5\n2,y,6\n3,z,7\n", "id,group\n3,case\n2,control\n1,control\n")
    assert study.metadata.loc["3"].to_dict() == {"group": "case", "tube": "z"}


def test_qiime_directives_are_honoured(load):
    metadata = """
        # a remark | with | tabs
        sample-id | cage | region | dose
        #q2:types | categorical | categorical | numeric
        #q2:missing | INSDC:missing | blank | blank
        a | 1 | NA | 5
        #b | 7
        b | not collected | EU | 6
    """
    study = load(table_of(["a", "b"]), metadata)
    assert {name: (column.kind, column.levels) for name, column in study.columns.items()} == {
        "cage": ("category", ["1"]),
        "region": ("category", ["EU", "NA"]),
        "dose": ("number", ["5", "6"]),
    }
    assert not study.match.only_in_metadata
    assert (
        load(table_of(["a", "b"]), metadata, column_types={"Cage": "number"}).columns["cage"].kind == "number"
    )


@pytest.mark.parametrize("last", ["b,41", "b"])
def test_a_short_line_of_metadata_is_refused(load, last):
    with pytest.raises(InputError, match=r"line 4 has \d cells? where 3 are expected"):
        load(table_of(["a", "b", "c"]), f"id,group,age\na,case,40\nc,control,\n{last}\n")


@pytest.mark.parametrize(
    "metadata", ["a,case,40\nb,41\nc,control,42\n", "field,a,b,c\ngroup,case,control\nsex,m,f,m\n"]
)
def test_a_short_line_is_refused_in_turned_or_headless_metadata(load, metadata):
    with pytest.raises(InputError, match=r"line 2 has \d cells where \d are expected"):
        load(table_of(["a", "b", "c"]), metadata)


@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (";", "."), (",", ","), (";", ",")])
def test_thousands_in_metadata_are_thousands(load, counts, separator, mark):
    numbers = [804, 379, *range(1100, 2100, 100)]
    cells = [f"{number:,}".replace(",", mark) for number in numbers]
    metadata = pd.DataFrame({"calprotectin": cells, "year": 2020}, counts.index).to_csv(sep=separator)
    assert load(counts, metadata).columns["calprotectin"].sure_numbers().tolist() == numbers


@pytest.mark.parametrize("turned", [False, True])
def test_metadata_of_zeros_and_ones_is_metadata(load, counts, same, turned):
    flags = pd.DataFrame({name: [0, 1, 0] * 4 for name in ("celiac", "vegan", "ppi")}, counts.index)
    study = load(flags, counts.T if turned else counts)
    same(study, counts)
    assert list(study.columns) == ["celiac", "vegan", "ppi"]


def test_a_files_role_can_be_set_by_hand(load, counts, same):
    scores = (counts * 3).add_prefix("qPCR_")
    study = load(counts, scores, roles={"file1.txt": "metadata"})
    same(study, counts)
    assert list(study.columns) == list(scores)
    with pytest.raises(InputError, match="cannot be the taxonomy"):
        load(counts, scores, roles={"file1.txt": "taxonomy"})
