import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertab.taxonomy import RANKS, parse_lineage, readable_names

FULL = ("Bacteria", "Firmicutes", "Bacilli", "Lactobacillales", "Streptococcaceae", "Streptococcus")
PREFIXED = [f"{letter}__{name}" for letter, name in zip("kpcofg", FULL, strict=True)]


@pytest.mark.parametrize(
    ("text", "species"),
    [
        ("|".join(PREFIXED) + "|s__Streptococcus_mitis|t__SGB8163", "Streptococcus mitis"),
        ("; ".join(PREFIXED) + "; s__mitis", "Streptococcus mitis"),
        (";".join(PREFIXED).replace("k__", "d__") + ";s__Streptococcus mitis", "Streptococcus mitis"),
        (".".join(PREFIXED) + ".s__Streptococcus_mitis", "Streptococcus mitis"),
        (
            ";".join(f"D_{level}__{name}" for level, name in enumerate(FULL)) + ";D_6__uncultured bacterium",
            "",
        ),
        ("".join(f"{name}(100);" for name in FULL), ""),
        (",".join(PREFIXED).replace("__", ":"), ""),
        (";".join(PREFIXED) + ";s__;OTU_12", ""),
        (";".join([FULL[0], "Bacillati", *FULL[1:], "Streptococcus mitis"]), "Streptococcus mitis"),
        (";".join([FULL[0], "Bacteria_none", *FULL[1:]]), ""),
        (";".join([FULL[0], "Unknown", *FULL[1:]]), ""),
        (";".join(["d__Bacteria", "k__Bacillati", *PREFIXED[1:]]), ""),
        (";".join([*FULL[:3], "Bacillidae", FULL[3], "Lactobacillineae", *FULL[4:]]), ""),
        (
            ";".join(
                ["cellular organisms", FULL[0], "Terrabacteria group", *FULL[1:], "S. mitis group", "mitis"]
            ),
            "Streptococcus mitis",
        ),
        (";".join(PREFIXED) + ";taxid:1301", ""),
        ("Root;" + ";".join(FULL) + ";Otu0012", ""),
    ],
)
def test_each_spelling_gives_the_same_lineage(text, species):
    assert parse_lineage(text) == (*FULL, species)


@pytest.mark.parametrize(
    "text", ["OTU_12", "age", "", "K00001;K00002", "PWY-1: x|g__Blautia.s__Blautia_obeum"]
)
def test_other_names_are_no_lineage(text):
    assert parse_lineage(text) == ("",) * len(RANKS)


def test_placeholders_are_unknown():
    assert parse_lineage("Bacteria;Firmicutes;Firmicutes_unclassified;uncultured;__")[1:4] == (
        "Firmicutes",
        "",
        "",
    )


def test_readable_names():
    family = "k__Bacteria;p__Firmicutes;c__Clostridia;o__Clostridiales;f__Lachnospiraceae;g__;s__"
    species = "|".join(PREFIXED) + "|s__Streptococcus_mitis"
    features = [species, family, "OTU_12", "0123456789abcdef" * 2, "ACGT" * 40, "glucose"]
    assert list(readable_names(features, {"OTU_12": ";".join(FULL)}).values()) == [
        "Streptococcus mitis",
        "unclassified Lachnospiraceae",
        "Streptococcus (OTU_12)",
        "01234567",
        "ACGTAC…GTACGT",
        "glucose",
    ]


@given(st.lists(st.lists(st.sampled_from([*PREFIXED, "g__", "__", "x #2", "x"]), min_size=1).map(";".join)))
def test_readable_names_are_unique(features):
    names = readable_names(features, {})
    assert len(set(names.values())) == len(set(features))


@pytest.mark.parametrize(
    "text",
    [
        "Bacteria;Firmicutes;Clostridia;Oscillospirales;[Eubacterium] coprostanoligenes group;Alba;Alba sp",
        "Bacteria;Firmicutes;Clostridia;Clostridia vadinBB60 group;Albaceae;Albaceae NK4 group;Alba sp",
        "Bacteria;Firmicutes;Bacilli;Bacillales;Bacillales incertae sedis;Gemella;Gemella alba",
        "Bacteria;Firmicutes;Clostridia;Eubacteriales;Eubacteriales;Eubacteriales;Eubacteriales",
    ],
)
def test_groups_that_stand_at_a_rank_keep_it(text):
    assert parse_lineage(text) == tuple(text.split(";"))


def test_fungi_keep_their_ranks_below_a_domain():
    names = ("Fungi", "Mucoromycota", "Mucoromycetes", "Mucorales", "Mucoraceae", "Mucor")
    assert parse_lineage(";".join(["Eukaryota", *names])) == (*names, "")
