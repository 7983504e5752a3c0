"""Small files, written here, in the layout of each program."""

import io
import json
import zipfile

import biom
import h5py
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hypertab.errors import InputError
from hypertab.io import load_study

METAPHLAN = """
    #mpa_vJan21
    clade_name | NCBI_tax_id | a_profile | b_profile | c_profile
    UNCLASSIFIED | -1 | 20 | 0 | 100
    k__Bacteria | 2 | 80 | 100 | 0
    k__Bacteria|g__Prevotella | 2|8 | 80 | 100 | 0
    k__Bacteria|g__Prevotella|s__Prevotella_copri_A | 2|8|9 | 50 | 100 | 0
    k__Bacteria|g__Prevotella|s__Prevotella_copri_B | 2|8|9 | 10 | 0 | 0
    k__Bacteria|g__Prevotella|s__Prevotella_copri_B|t__SGB1 | 2|8|9| | 10 | 0 | 0
"""


def hdf5(table):
    file = io.BytesIO()
    with h5py.File(file, "w") as handle:
        table.to_hdf5(handle, "test")
    return file.getvalue()


def qza(kind, member, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("uuid/provenance/metadata.yaml", "type: Other")
        archive.writestr("uuid/metadata.yaml", f"type: {kind}")
        archive.writestr(f"uuid/data/{member}", content)
    return file.getvalue()


BIOM_FORMS = {
    "json": lambda table: table.to_json("test").encode(),
    "hdf5": hdf5,
    "qza": lambda table: qza("FeatureTable[Frequency]", "feature-table.biom", hdf5(table)),
    "tsv": lambda table: table.to_tsv("taxonomy", "taxonomy", "; ".join).encode(),
}


@pytest.mark.parametrize("form", BIOM_FORMS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(values=arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 5000)))
def test_biom_round_trip(load, same, form, values):
    features, samples = [str(n) for n in range(len(values))], [f"00{n}" for n in range(values.shape[1])]
    taxonomy = [{"taxonomy": ["k__Bacteria", f"p__P{name}"]} for name in features]
    study = load(BIOM_FORMS[form](biom.Table(values, features, samples, taxonomy)))
    same(study, pd.DataFrame(values.T, samples, features))
    assert study.lineages["0"].replace(" ", "") == "k__Bacteria;p__P0"


@pytest.mark.parametrize("form", ["json", "hdf5", "qza"])
def test_a_truncated_file_is_refused(load, counts, form):
    content = BIOM_FORMS[form](biom.Table(counts.to_numpy().T, counts.columns, counts.index))
    with pytest.raises(InputError, match="cut short or damaged"):
        load(content[: len(content) // 2])


@pytest.mark.parametrize(
    ("cell", "message"), [([0, -1, 5], "damaged"), ([0, 0, -5], "feature 'o': -5 is negative")]
)
def test_a_bad_biom_cell_is_refused(load, cell, message):
    table = {"rows": [{"id": "o"}], "columns": [{"id": "s"}], "shape": [1, 1], "matrix_type": "sparse"}
    with pytest.raises(InputError, match=message):
        load(json.dumps(table | {"data": [cell]}))


def test_other_qiime_artifacts_are_passed_over(load, counts):
    study = load(qza("FeatureData[Sequence]", "dna-sequences.fasta", ">a\nACGT"), counts)
    assert "FeatureData[Sequence]" in study.warnings[0]


def test_a_level_1_bar_plot(load):
    study = load("index,Unassigned,k__Bacteria,Zonulin,site\nS1,1.0,9.0,4,gut\nS2,0.0,7.0,0,skin\n")
    assert (study.table.columns.tolist(), study.metadata.shape[1]) == (["Unassigned", "k__Bacteria"], 2)


def test_metaphlan_gives_one_rank_and_what_it_covers(load):
    study = load(METAPHLAN)
    assert study.table.sum(axis=1).to_dict() == {"a_profile": 60, "b_profile": 100, "c_profile": 0}
    assert study.unclassified.tolist() == pytest.approx([0.4, 0, 1])
    assert (study.rank, study.units, study.table.shape[1]) == ("species", "proportions", 2)
    assert load(METAPHLAN, rank="genus").table.iloc[0].tolist() == [80]
    with pytest.raises(InputError, match="Choose a rank from: kingdom, genus, species"):
        load(METAPHLAN, rank="family")


def test_stacked_ranks_are_found_after_a_trip_through_r(load):
    table = pd.read_csv(
        io.StringIO(METAPHLAN.replace(" | ", ",").replace("    ", "")), skiprows=2, index_col=0
    )
    turned = table.drop(columns="NCBI_tax_id").rename(lambda name: name.replace("|", ".")).T
    assert load(turned).table.sum(axis=1).tolist() == [60, 100, 0]


def test_short_lineages_that_are_no_totals_are_kept(load):
    study = load("taxon,S1,S2\nk__Bacteria,1,0\nk__Bacteria;p__A,2,30\nk__Bacteria;p__A;c__B,50,4\n")
    assert study.table.shape == (2, 3)


def test_single_profiles_become_one_table(write):
    head = "#mpa_v30\n#SampleID | Metaphlan_Analysis\n#clade_name | NCBI_tax_id | "
    head += "relative_abundance | additional_species\n"
    rows = "k__Bacteria | 2 | 100.0\t\nk__Bacteria|s__{} | 2|3 | 100.0\t\n"
    study = load_study([write(head + rows.format(name), f"{name}.txt") for name in ("one", "two")])
    assert study.table.to_dict("split")["data"] == [[100, 0], [0, 100]]
    assert study.table.index.tolist() == ["one", "two"]


def test_mothur_uses_exactly_the_chosen_cutoff(load):
    text = """
        label | Group | numOtus | Otu1 | Otu2 | Otu3
        unique | 007 | 3 | 1 | 2 | 3
        0.03 | 007 | 2 | 3 | 3
        0.05 | 007 | 1 | 6
    """
    assert load(text).table.loc["007"].tolist() == [3, 3]
    assert load(text, cutoff="0.05").table.loc["007"].tolist() == [6]
    assert load(text.replace("0.03", "0.02")).questions == ("cutoff",)
    with pytest.raises(InputError, match=r"Choose from: unique, 0\.03, 0\.05"):
        load(text, cutoff="0.1")


def test_a_mothur_summary_gives_its_lowest_rank(load):
    study = load("""
        taxlevel | rankID | taxon | daughterlevels | total | A | B
        0 | 0 | Root | 1 | 10 | 4 | 6
        1 | 0.1 | Bacteria | 2 | 10 | 4 | 6
        2 | 0.1.1 | Firmicutes | 0 | 3 | 1 | 2
        2 | 0.1.2 | Bacteroidetes | 0 | 7 | 3 | 4
    """)
    assert study.table.loc["B"].to_dict() == {"Bacteria;Firmicutes": 2, "Bacteria;Bacteroidetes": 4}


def test_bracken_keeps_two_genera_of_one_name_apart(load):
    study = load("""
        name | taxonomy_id | taxonomy_lvl | a_num | a_frac
        Bacillus | 1386 | G | 9 | 0.9
        Bacillus | 55087 | G | 1 | 0.1
    """)
    assert study.table.loc["a"].to_dict() == {"Bacillus (taxon 1386)": 9, "Bacillus (taxon 55087)": 1}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["READS_UNMAPPED", "P1: x", "P2"], ["P1: x", "P2"]),
        (["UNINTEGRATED", "UNINTEGRATED|unclassified", "P1", "P1|g__A.s__A_b", "P1|unclassified"], ["P1"]),
        (["P1|g__A.s__A_b", "P1|unclassified"], ["P1|g__A.s__A_b", "P1|unclassified"]),
    ],
)
def test_humann_never_keeps_a_total_with_its_parts(load, rows, expected):
    study = load("# Pathway HUMAnN v4 | a | b\n" + "".join(f"{row} | 1 | 2\n" for row in rows))
    assert (study.table.columns.tolist(), study.units) == (expected, "abundances")


@pytest.mark.parametrize("classes", ["ill | ill | well | well", "1 | 1 | 0 | 0"])
def test_lefse(load, classes):
    study = load(f"""
        oxygen | {classes}
        stage | 3 | 2 | 0 | 0
        subject_id | 007 | 8 | 9 | 10
        Bacteria | 1 | 1 | 1 | 1
        Bacteria|Firmicutes | 0.25 | 0.5 | 1 | 0
        Bacteria|Bacteroidetes | 0.75 | 0.5 | 0 | 1
    """)
    assert study.table.columns.tolist() == ["Bacteria|Firmicutes", "Bacteria|Bacteroidetes"]
    assert study.metadata.columns.tolist() == ["oxygen", "stage", "subject_id"]
    assert study.table.index[0] == "007"


def test_a_long_table(load, counts, same):
    long = counts.assign(group="case").reset_index().melt(["sample_id", "group"], None, "OTU", "Abundance")
    study = load(long)
    same(study, counts)
    assert study.metadata.columns.tolist() == ["group"]


def test_a_long_table_loses_its_totals_and_needs_its_ids(load):
    text = "sample,OTU,Abundance\nS1,OTU_1,3\nS1,OTU_2,4\nS1,Total,7\nS2,OTU_2,6\nTotal,,13\n"
    assert load(text).table.to_dict("list") == {"OTU_1": [3, 0], "OTU_2": [4, 6]}
    with pytest.raises(InputError, match="line 5 has no sample ID"):
        load(text.replace("S2", ""))


def test_a_workbook_with_everything(load, counts, same):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"About": ["Run in May", "Raw counts"]}).to_excel(
            book, sheet_name="Read me", index=False
        )
        pd.DataFrame({"group": "case"}, counts.index).to_excel(book, sheet_name="Samples")
        counts.T.to_excel(book, sheet_name="All")
        counts.T[:3].to_excel(book, sheet_name="Top")
        pd.DataFrame({"Taxon": "k__Bacteria;p__A"}, counts.columns).to_excel(book, sheet_name="Taxa")
    study = load(file.getvalue())
    same(study, counts)
    assert (study.match.matched, len(study.lineages), study.questions) == (12, 8, ("sheet",))
    assert load(file.getvalue(), sheet="Top").table.shape == (12, 3)
    with pytest.raises(InputError, match="no sheet 'Nope'"):
        load(file.getvalue(), sheet="Nope")


def edited_hdf5(counts, edit):
    taxonomy = [{"taxonomy": ["k__Bacteria", "p__A", "c__B"]}] * counts.shape[1]
    file = io.BytesIO(hdf5(biom.Table(counts.to_numpy().T, counts.columns, counts.index, taxonomy)))
    with h5py.File(file, "r+") as handle:
        edit(handle)
    return file.getvalue()


@pytest.mark.parametrize("way", ["link", "external", "virtual"])
def test_hdf5_never_reads_another_file(load, counts, write, way):
    other = str(write(edited_hdf5(counts, lambda _: None), "other.biom"))
    path = "sample/matrix/data"

    def point_outside(handle):
        shape = handle[path].shape
        raw = write(handle[path][()].tobytes(), "raw.bin")
        del handle[path]
        if way == "link":
            handle[path] = h5py.ExternalLink(other, path)
        elif way == "external":
            handle.create_dataset(path, shape, float, external=str(raw))
        else:
            layout = h5py.VirtualLayout(shape, float)
            layout[:] = h5py.VirtualSource(other, path, shape)
            handle.create_virtual_dataset(path, layout)

    with pytest.raises(InputError, match="damaged"):
        load(edited_hdf5(counts, point_outside))


@pytest.mark.parametrize("part", ["indices", "indptr"])
def test_an_hdf5_index_out_of_bounds_is_refused(load, counts, part):
    def spoil(handle):
        handle[f"sample/matrix/{part}"][1] = 10**8

    with pytest.raises(InputError, match="damaged"):
        load(edited_hdf5(counts, spoil))


def test_hdf5_as_other_programs_write_it(load, counts, same):
    def strip(handle):
        del handle["sample/metadata"], handle["observation/group-metadata"], handle.attrs["type"]
        handle["observation/metadata/taxonomy"][0] = ["Bacteria", "", "Bacilli"]

    study = load(edited_hdf5(counts, strip))
    same(study, counts)
    assert study.lineages["OTU_1"] == "Bacteria;;Bacilli"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"columns": [{"id": "s"}, {"id": "s"}]}, "duplicate sample IDs: 's'"),
        ({"data": [[1]]}, "damaged"),
        ({"rows": [], "shape": [0, 2], "data": [], "matrix_type": "sparse"}, "empty|damaged"),
    ],
)
def test_a_bad_biom_table_is_refused(load, change, message):
    table = {"rows": [{"id": "o"}], "columns": [{"id": "s"}, {"id": "t"}], "shape": [1, 2], "data": [[1, 2]]}
    with pytest.raises(InputError, match=message):
        load(json.dumps(table | {"matrix_type": "dense"} | change))


@pytest.mark.parametrize(
    ("kind", "change", "units"),
    [
        ("Frequency", lambda values: values, "counts"),
        ("PresenceAbsence", lambda values: values.clip(0, 1), "numeric"),
        ("Composition", lambda values: values + 1, "abundances"),
    ],
)
def test_a_qiime_table_s_type_gives_its_units(load, counts, kind, change, units):
    table = biom.Table(change(counts.to_numpy().T), counts.columns, counts.index)
    assert load(qza(f"FeatureTable[{kind}]", "feature-table.biom", hdf5(table))).units == units


@pytest.mark.parametrize(
    ("top", "units"),
    [("a_Coverage | b_Coverage", "numeric"), ("a | b\nUNMAPPED | 1 | 1", "numeric"), ("a | b", "abundances")],
)
def test_humann_coverage_is_no_abundance(load, top, units):
    study = load(f"# Pathway | {top}\nP1: x | 1 | 0\nP1: x|unclassified | 1 | 0\nP2: y | 0 | 1\n")
    assert (study.units, study.table.columns.tolist()) == (units, ["P1: x", "P2: y"])


def test_kraken_s_list_of_reads_is_named_as_no_report(load):
    with pytest.raises(InputError, match="classifies single reads"):
        load("C | read1 | 562 | 150|150 | 562:13 0:4\nU | read2 | 0 | 150|150 | 0:116\n")
