"""Reading what the profilers write."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hypertab.errors import InputError
from hypertab.io import ReadOptions, RepairOffered, describe, load_study, match_features, read_table
from hypertab.taxonomy import parse_lineage, readable_names
from tests.io.profiler_layouts import (
    DIRECT,
    INSIDE,
    KAIJU_REST,
    METADATA,
    NAMES,
    SAMPLES,
    SPECIES,
    TREE,
    WITH_LINEAGES,
    WRITERS,
    each_sample,
    lineage,
    lines,
    long_taxpasta,
    one_file,
)


@pytest.fixture
def saved(write):
    return lambda files: [write(content, name) for name, content in files.items()]


@pytest.mark.parametrize("program", WRITERS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(extra=arrays(int, DIRECT.shape, elements=st.integers(0, 900)), absent=st.sampled_from([12, 13, 17]))
def test_every_layout_gives_the_reads_of_each_species(saved, write, program, extra, absent):
    direct = DIRECT + extra
    direct[0, absent] = 0
    study = load_study([*saved(WRITERS[program](direct)), write(METADATA, "metadata.csv")])
    assert sorted(study.table.columns) == sorted(NAMES)
    np.testing.assert_array_equal(study.table.loc[SAMPLES, NAMES], (direct @ INSIDE)[:, SPECIES])
    assert (study.units, study.match.matched, study.warnings) == ("counts", 3, ())
    assert study.metadata.columns.tolist() == ["group"]


@pytest.mark.parametrize("program", WITH_LINEAGES)
def test_lineages_keep_their_ranks_past_unranked_and_missing_steps(saved, program):
    files = saved(WRITERS[program](DIRECT))
    study, above = load_study(files), ("Bacteria", "Actinobacteria", "Actinobacteria", "Albales", "Albaceae")
    assert [parse_lineage(study.lineages[name]) for name in NAMES] == [
        (*above, "Albella", "Albella prima"),
        (*above, "Albella", "Albella secunda"),
        (*above, "", "Albaceae bacterium 7"),
        ("Bacteria", "Nigrota", "", "", "", "Nigrella", "Nigrella tertia"),
    ]
    assert list(readable_names(NAMES, study.lineages).values()) == NAMES
    phyla = read_table(files, rank="phylum")
    np.testing.assert_array_equal(phyla[["Actinobacteria", "Nigrota"]], (DIRECT @ INSIDE)[:, [4, 15]])


def test_a_report_says_how_much_of_a_sample_its_species_cover(saved):
    study = load_study(saved(WRITERS["Kraken 2"](DIRECT)))
    covered = (DIRECT @ INSIDE)[:, SPECIES].sum(axis=1) / (DIRECT.sum(axis=1) + 50)
    assert study.unclassified.tolist() == pytest.approx(1 - covered)


def test_reads_assigned_directly_are_summed_and_not_picked(saved):
    head = [("taxonomy_id", "name", "rank", "lineage", *SAMPLES), (0, "", "", "", 50, 50, 50)]
    files = saved(one_file(head, lambda at, _, d: (*TREE[at][3:], TREE[at][2], lineage(at), *d))(DIRECT))
    assert read_table(files).sum(axis=1).tolist() == DIRECT[:, 2:].sum(axis=1).tolist()
    genera = read_table(files, rank="genus").rename(columns=lambda name: parse_lineage(name)[5])
    np.testing.assert_array_equal(genera[["Albella", "Nigrella"]], (DIRECT @ INSIDE)[:, [8, 16]])


def test_emu_with_its_unassigned_lines(saved):
    ranks = ("species", "genus", "family", "order", "class", "phylum", "superkingdom")
    files = each_sample(
        "_rel-abundance.tsv",
        lambda _: [("tax_id", "abundance", *ranks, "estimated counts")],
        lambda _, at, c, d: (TREE[at][3], 0.25, TREE[at][4], "Albella", *[""] * 4, "Bacteria", c + 0.1),
        [(name, 0.0, *[""] * 7, 9) for name in ("unmapped", "mapped_filtered", "mapped_unclassified")],
        SPECIES,
    )
    study = load_study(saved(files(DIRECT)))
    assert study.table.to_dict("index") == dict.fromkeys(SAMPLES, dict.fromkeys(NAMES, 0.25))
    assert study.units == "proportions"


def test_motus_profiles_without_a_sample_name_go_by_their_files(saved):
    files = each_sample(
        ".txt",
        lambda _: [["# git tag version 3.0.3"], ("#consensus_taxonomy", "NCBI_tax_id", "unnamed sample")],
        lambda _, at, c, d: (f"Albella sp. [ref_mOTU_v3_{at}]", 15, c),
        [("unassigned", "NA", 9)],
        SPECIES,
    )
    np.testing.assert_array_equal(
        read_table(saved(files(DIRECT))).loc[SAMPLES], (DIRECT @ INSIDE)[:, SPECIES]
    )


def test_files_of_one_name_go_by_their_folders(write):
    reports = zip(SAMPLES, WRITERS["Kraken 2"](DIRECT).values(), strict=True)
    assert read_table([write(text, f"{name}/report.txt") for name, text in reports]).index.tolist() == SAMPLES


SYLPH = """
    Sample_file | Genome_file | Taxonomic_abundance | Sequence_abundance | Adjusted_ANI | Containment_ind
    {0} | db/GCF_1.fna.gz | 60.5 | 50 | 98.1 | 6/26
    {0} | db/GCF_2.fna.gz | 39.5 | 50 | 99.1 | 7/26
    {1} | db/GCF_2.fna.gz | 100 | 100 | 97.5 | 8/26
"""


@pytest.mark.parametrize(
    "form",
    [
        "/data/run 1/{}_1.fq.gz",
        "C:\\reads\\{}.trimmed.fastq",
        "out/{}/reads.bam",
        "{}_R2_001",
        "{}.kaiju.out",
    ],
)
def test_what_all_ids_share_is_offered_as_a_repair(write, form):
    files = [write(SYLPH.format(*map(form.format, SAMPLES))), write(METADATA, "m.csv")]
    with pytest.raises(RepairOffered) as offer:
        load_study(files)
    assert offer.value.repairs == tuple((form.format(name), name) for name in SAMPLES[:2])
    study = load_study(files, options=ReadOptions(repair_ids=True))
    assert study.table.to_numpy().tolist() == [[60.5, 39.5], [0, 100]]
    assert study.metadata["group"].tolist() == ["case", "control"]


def test_the_names_of_single_files_are_repaired_together(saved, write):
    files = saved({f"{name[:4]}.nt.std": text for name, text in WRITERS["Kraken 2"](DIRECT).items()})
    study = load_study([*files, write(METADATA, "m.csv")], options=ReadOptions(repair_ids=True))
    assert study.metadata["group"].tolist() == ["case", "control", "case"]


def test_two_different_endings_are_no_repair(load):
    metadata = "sample_id,group\nP1_after,case\nP2_after,control\n"
    with pytest.raises(InputError, match="Make the IDs agree"):
        load(SYLPH.format("P1_before", "P2_before"), metadata)


def test_a_sample_sheet_with_a_taxon_id_is_metadata(load, counts):
    sheet = pd.DataFrame({"tax_id": 408170, "scientific_name": "gut metagenome", "reads": 900}, counts.index)
    assert load(counts, sheet).metadata.columns.tolist() == ["tax_id", "scientific_name", "reads"]


def bracken(*rows, rank="G"):
    return lines(
        [("name", "taxonomy_id", "taxonomy_lvl", "new_est_reads"), *((a, b, rank, c) for a, b, c in rows)]
    )


def matched(known, new):
    return match_features(list(known.table), known.lineages, list(new.table), new.lineages)


def test_an_id_is_a_taxon_s_identity_across_files(load):
    first = bracken(("Bacillus", 1, 5), ("Oldella", 3, 7), ("Dorea", 4, 1))
    study = load(first, bracken(("Bacillus", 2, 6), ("Newella", 3, 8), ("Dorea", 4, 2)))
    assert study.table.to_dict("list") == {
        "Bacillus (taxon 1)": [5, 0],
        "Oldella": [7, 8],
        "Dorea": [1, 2],
        "Bacillus (taxon 2)": [0, 6],
    }
    new = load(bracken(("Bacillus", 2, 1), ("Newella", 3, 1), ("Dorea", 4, 1)))
    assert matched(study, new) == {"Bacillus": "Bacillus (taxon 2)", "Newella": "Oldella", "Dorea": "Dorea"}
    assert "Bacillus" not in matched(load(first), new)


def test_ids_of_another_database_give_way_to_names(load):
    genera = ["Dorea", "Blautia", "Roseburia", "Prevotella"]
    one, other = (
        load(bracken(*((name, n, 5) for n, name in enumerate(each, 1)))) for each in (genera, genera[::-1])
    )
    assert matched(one, other) == {name: name for name in genera}


def test_a_model_that_knows_no_ids_matches_by_name_or_number(load):
    new = load(bracken(("Dorea", 4, 1), ("Bacillus", 1, 5), ("Bacillus", 2, 6)))
    names = ["Dorea", "Bacillus (taxon 1)", "Bacillus (taxon 2)"]
    assert match_features(names, {}, list(new.table), new.lineages) == {name: name for name in names}
    assert match_features(["4", "9"], {}, list(new.table), new.lineages) == {"Dorea": "4"}


def test_a_model_trained_on_pooled_namesakes_gets_them_pooled(load):
    files = bracken(("Bacillus", 1, 5), ("Dorea", 4, 1)), bracken(("Bacillus", 2, 6), ("Dorea", 4, 1))
    assert load(*files, trained_on=("Bacillus", "Bacillus (taxon 1)")).table["Bacillus"].tolist() == [5, 6]


def test_bracken_files_of_two_ranks_are_refused(load):
    with pytest.raises(
        InputError, match=r"file0\.txt is at the genus level and file1\.txt is at the species"
    ):
        load(bracken(("Dorea", 4, 1), ("Blautia", 5, 1)), bracken(("Dorea alba", 6, 1), rank="S"))


def profile(*clades, database="mpa_vJan21_CHOCOPhlAnSGB_202103"):
    head = [[f"#{database}"], ["#SampleID", "Metaphlan_Analysis"]]
    head.append(["#clade_name", "NCBI_tax_id", "relative_abundance", "additional_species"])
    return lines([*head, *((clade, 2, share, "") for clade, share in clades)])


SGBS = [
    ("k__Bacteria", 100.0),
    ("k__Bacteria|s__Dorea_alba", 100.0),
    ("k__Bacteria|s__Dorea_alba|t__SGB1", 75.5),
    ("k__Bacteria|s__Dorea_alba|t__SGB2", 24.5),
]


@pytest.mark.parametrize("word", ["UNCLASSIFIED", "UNKNOWN", "unclassified"])
def test_a_blank_among_profiles_is_an_empty_sample(load, word):
    blank = profile((word, 100.0))
    study = load(blank, profile(*SGBS))
    assert (study.table.to_numpy().tolist(), study.rank) == ([[0], [100]], "species")
    assert "'file0.txt'" in study.warnings[0]
    for files in ([blank], [blank, blank]):
        with pytest.raises(InputError, match="classified"):
            load(*files)


@pytest.mark.parametrize(
    "blank",
    [
        "100.00 | 9 | 9 | U | 0 | unclassified\n",
        "50 | 9 | 9 | U | 0 | unclassified\n50 | 9 | 9 | R | 1 | root\n",
        "100 | 9 | 0 | R | 1 | root\n100 | 9 | 9 | D | 2 |   Bacteria\n",
    ],
)
def test_a_report_that_stops_short_of_species_is_an_empty_sample(saved, write, blank):
    study = load_study([write(blank, "blank.kreport"), *saved(WRITERS["Kraken 2"](DIRECT))])
    assert (describe(study)["empty_samples"], study.table.columns.tolist()) == (["blank"], NAMES)


def test_two_databases_are_not_merged_in_silence(load):
    with pytest.raises(InputError, match=r"different databases.*mpa_vJan21.*mpa_vJun23"):
        load(profile(*SGBS), profile(*SGBS, database="mpa_vJun23_CHOCOPhlAnSGB_202403"))
    table = "#mpa_v{0}\nclade_name | {0}a | {0}b\nk__Bacteria | 100 | 100\nk__Bacteria|s__A_b | 100 | 100\n"
    assert "different databases" in load(table.format("30"), table.format("Jan21")).warnings[0]


def test_the_sgb_level_can_be_chosen(load, counts):
    assert load(profile(*SGBS)).choices["rank"] == ("kingdom", "species", "sgb")
    for rank in ("sgb", "SGB", "strain"):
        study = load(profile(*SGBS), profile(*SGBS), rank=rank)
        assert (study.table.iloc[0].tolist(), study.rank) == ([75.5, 24.5], "sgb")
    with pytest.raises(InputError, match="has no sgb rows"):
        load(counts, rank="sgb")


@pytest.mark.parametrize("row", ["unassigned", "Unclassified", "Unclassified;Unknown;Unknown", KAIJU_REST])
def test_an_unassigned_row_is_no_taxon_unless_a_model_was_trained_on_it(load, counts, same, row):
    table = counts.assign(**{row: 7})
    same(load(table.T), counts)
    same(load(table.T, trained_on=tuple(table)), table)


def test_the_remainders_of_named_clades_are_taxa(load):
    study = load("genus,taxonomy,S1,S2\nunclassified,k__Bacteria;p__A,1,2\nDorea,k__Bacteria;p__B,3,4\n")
    assert study.table.to_numpy().sum() == 10


@pytest.mark.parametrize("heading", ["genus_confidence", "Confidence (%)", "boot.Genus", "SpeciesScore"])
def test_a_column_of_confidence_is_no_sample(load, counts, same, heading):
    same(load(counts.T.assign(**{heading: 0.97})), counts)
    taxonomy = pd.DataFrame({"Taxon": "k__Bacteria;p__A", heading: 0.97}, counts.columns)
    assert len(load(counts, taxonomy).lineages) == 8


@pytest.mark.parametrize(
    ("case", "samples", "total"),
    [
        ("taxpasta-stacked", 12, 79_135),
        ("combine-kreports", 12, 79_135),
        ("kraken-reports", 3, 23_569),
        ("taxpasta-long", 12, 79_135),
        ("emu-per-sample", 12, 12),
        ("sylph-per-sample", 12, 1200),
        ("bracken-same-name", 12, 79_135),
        ("epi2me-eight-ranks", 12, 79_135),
        ("motus3-unassigned", 12, 79_135),
        ("rank-confidence-columns", 12, 12),
    ],
)
def test_reported_cases(shared, case, samples, total):
    found = describe(load_study(sorted((shared / "cases" / case).iterdir())))
    assert (found["samples"], found["features"], found["warnings"]) == (samples, 20, [])
    assert (found["total"], found.get("matched", samples)) == (pytest.approx(total, rel=1e-5), samples)


def test_a_model_trained_on_all_ranks_gets_them_all(saved):
    trained_on = ("Bacteria", "Nigrota", "Albella", *NAMES)
    table = read_table(saved(WRITERS["taxpasta"](DIRECT)), trained_on=trained_on)
    np.testing.assert_array_equal(table, DIRECT @ INSIDE)


def test_ids_that_pandas_wrote_as_fractions(load):
    study = load(
        bracken(("Oldella", "3.0", 7), ("Dorea", "4.0", 1)), bracken(("Newella", 3, 8), ("Dorea", 4, 2))
    )
    assert study.table.to_dict("list") == {"Oldella": [7, 8], "Dorea": [1, 2]}


def test_a_shallow_sample_is_counted_as_the_others_are(saved):
    direct = DIRECT.copy()
    direct[0] = [9 if at in (2, 4) else 0 for at in range(len(TREE))]
    files = each_sample(
        ".tsv",
        lambda _: [("taxonomy_id", "name", "rank", "count")],
        lambda _, at, c, d: (*TREE[at][3:], TREE[at][2], d),
    )
    assert read_table(saved(files(direct))).sum(axis=1).tolist() == direct[:, 2:].sum(axis=1).tolist()


def test_other_numbers_about_a_taxon_are_no_samples(load):
    study = load(
        "taxid,name,parent_taxid,genome size,Total,a,b\n4,Dorea,9,4000,3,1,2\n5,Blautia,9,3000,7,3,4\n"
    )
    assert study.table.to_dict("index") == {"a": {"Dorea": 1, "Blautia": 3}, "b": {"Dorea": 2, "Blautia": 4}}


def test_a_profiler_s_table_as_a_data_frame(saved):
    (path,) = saved(WRITERS["taxpasta"](DIRECT))
    for index in (None, "taxonomy_id"):
        frame = pd.read_csv(path, sep="\t", index_col=index)
        pd.testing.assert_frame_equal(read_table(frame), read_table(path))


def with_rank(rank):
    """The table of taxpasta, in which one species has this rank."""
    return one_file(
        [("taxonomy_id", "name", "rank", *SAMPLES)],
        lambda at, clades, _: (*TREE[at][3:], rank if at == SPECIES[1] else TREE[at][2], *clades),
    )(DIRECT)


@pytest.mark.parametrize(
    ("written", "meant"), [("speceis", "species"), ("Specie", "species"), ("gnus", "genus")]
)
def test_a_misspelled_rank_is_refused(saved, written, meant):
    with pytest.raises(InputError, match=f"the rank '{written}'. Did you mean '{meant}'"):
        load_study(saved(with_rank(written)))


@pytest.mark.parametrize(
    "rank", ["subspecies", "species subgroup", "Subclass", "forma specialis", "S2", "Art"]
)
def test_other_ranks_are_no_species_and_an_unknown_one_is_named(saved, rank):
    study = load_study(saved(with_rank(rank)))
    assert study.table.columns.tolist() == [NAMES[0], *NAMES[2:]]
    assert ["not known: 'Art'" in each for each in study.warnings] == [True] * (rank == "Art")


@pytest.mark.parametrize("slip", ["GUTA", "gutA.", "\uff47utA"])
def test_a_slip_in_a_long_tables_id_makes_no_further_sample(write, slip):
    (whole,) = long_taxpasta(DIRECT).values()
    with pytest.raises(InputError, match="spell one sample in several ways"):
        load_study(write(whole.replace(b"gutA", slip.encode(), 1), "slip.tsv"))
    assert len(load_study(write(whole.replace(b"gutB", slip.encode()), "namesakes.tsv")).table) == 3


def test_a_bad_count_in_a_reports_first_line_is_named(write):
    report = WRITERS["Kraken 2"](DIRECT)["gutA.kreport"]
    with pytest.raises(InputError, match=r"line 1 .* 'about 50' is not a number"):
        load_study(write(report.replace(b"\t50", b"\tabout 50", 1), "gutA.kreport"))


def test_a_reports_counts_may_have_exponents(write):
    report = WRITERS["Kraken 2"](DIRECT)["gutA.kreport"]
    rows = [line.split("\t") for line in report.decode().splitlines()]
    retyped = lines([row[0], *(f"{int(cell):.4E}" for cell in row[1:3]), *row[3:]] for row in rows)
    plain, saved = (read_table(write(each, "gutA.kreport")) for each in (report, retyped))
    pd.testing.assert_frame_equal(saved, plain)
