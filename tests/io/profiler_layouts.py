"""One made-up community, written in the layout of each profiler."""

import numpy as np

# Depth, Kraken's code, rank, ID and name. As in NCBI's, some steps have no rank and some are missing.
TREE = [
    (0, "R", "no rank", "1", "root"),
    (1, "R1", "no rank", "131567", "cellular organisms"),
    (2, "D", "superkingdom", "2", "Bacteria"),
    (3, "K", "kingdom", "10", "Bacillati"),
    (4, "P", "phylum", "11", "Actinobacteria"),
    (5, "C", "class", "12", "Actinobacteria"),
    (6, "O", "order", "13", "Albales"),
    (7, "F", "family", "14", "Albaceae"),
    (8, "G", "genus", "15", "Albella"),
    (9, "G1", "species group", "16", "Albella prima group"),
    (10, "S", "species", "17", "Albella prima"),
    (11, "S1", "strain", "18", "Albella prima K-12"),
    (9, "S", "species", "19", "Albella secunda"),
    (8, "S", "species", "20", "Albaceae bacterium 7"),
    (3, "D1", "clade", "21", "FCB group"),
    (4, "P", "phylum", "22", "Nigrota"),
    (5, "G", "genus", "23", "Nigrella"),
    (6, "S", "species", "24", "Nigrella tertia"),
]
SPECIES = [at for at, row in enumerate(TREE) if row[1] == "S"]
NAMES = [TREE[at][4] for at in SPECIES]
SAMPLES = ["gutA", "gutB", "gutC"]
DIRECT = np.random.default_rng(0).integers(1, 9, (3, len(TREE))) * [
    40 if at in SPECIES else 1 for at in range(len(TREE))
]
METADATA = "sample_id,group\ngutA,case\ngutB,control\ngutC,case\n"


def ancestry(at):
    path = []
    for row in range(at + 1):
        path[TREE[row][0] :] = [row]
    return path


INSIDE = np.array([[clade in ancestry(at) for clade in range(len(TREE))] for at in range(len(TREE))])


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def lineage(at, mark=";", field=4):
    return mark.join(TREE[row][field] for row in ancestry(at)[1:])


def each_sample(ending, head, row, tail=(), only=None):
    """A file for each sample, which lists only the taxa that it has."""

    def files(direct):
        return {
            sample + ending: lines(
                [
                    *head(sample),
                    *(row(sample, at, c[at], d[at]) for at in only or range(len(TREE)) if c[at]),
                    *tail,
                ]
            )
            for sample, c, d in zip(SAMPLES, direct @ INSIDE, direct, strict=True)
        }

    return files


def one_file(head, row, only=None):
    def files(direct):
        clades = direct @ INSIDE
        return {
            "all.tsv": lines(
                [*head, *(row(at, clades[:, at], direct[:, at]) for at in only or range(len(TREE)))]
            )
        }

    return files


def indented(at):
    return "  " * TREE[at][0] + TREE[at][4]


def headings(*endings):
    return [sample + ending for sample in SAMPLES for ending in endings]


def pairs(*columns):
    return np.column_stack(columns).ravel()


def long_taxpasta(direct):
    clades = direct @ INSIDE
    rows = [(*TREE[at][2:], clades[s, at], name) for s, name in enumerate(SAMPLES) for at in range(len(TREE))]
    return {"long.tsv": lines([("rank", "taxonomy_id", "name", "count", "sample"), *rows])}


WRITERS = {
    "Kraken 2": each_sample(
        ".kreport",
        lambda _: [(" 9.00", 50, 50, "U", 0, "unclassified")],
        lambda _, at, c, d: (" 1.50", c, d, TREE[at][1], TREE[at][3], indented(at)),
    ),
    "Kraken 2 with minimizers": each_sample(
        ".k2report.txt",
        lambda _: [("9.00", 50, 50, 0, 0, "U", 0, "unclassified")],
        lambda _, at, c, d: ("1.50", c, d, 7 * c, 3 * c, TREE[at][1], TREE[at][3], indented(at)),
    ),
    "KrakenUniq": each_sample(
        ".report",
        lambda _: [
            ["# KrakenUniq v1.0.0 DB:db/"],
            [""],
            ("%", "reads", "taxReads", "kmers", "dup", "cov", "taxID", "rank", "taxName"),
            (9, 50, 50, 999, 2.6, "NA", 0, "no rank", "unclassified"),
        ],
        lambda _, at, c, d: (1.5, c, d, 9 * c, 1.3, 0.12, TREE[at][3], TREE[at][2], indented(at)),
    ),
    "combine_kreports": one_file(
        [
            ["#Number of Samples: 3"],
            *((f"#S{n}", f"out/{name}.kreport") for n, name in enumerate(SAMPLES, 1)),
            [
                "#perc",
                *(f"{s}_{end}" for s in ("tot", 1, 2, 3) for end in ("all", "lvl")),
                "lvl_type",
                "taxid",
                "name",
            ],
        ],
        lambda at, c, d: (1.5, c.sum(), d.sum(), *pairs(c, d), TREE[at][1], TREE[at][3], indented(at)),
    ),
    "taxpasta": one_file(
        [("taxonomy_id", "name", "rank", "lineage", "id_lineage", "rank_lineage", *SAMPLES)],
        lambda at, c, _: (*TREE[at][3:], TREE[at][2], *(lineage(at, ";", n) for n in (4, 3, 2)), *c),
    ),
    "taxpasta without lineages": one_file(
        [("taxonomy_id", "name", "rank", *SAMPLES)], lambda at, c, _: (*TREE[at][3:], TREE[at][2], *c)
    ),
    "names and ranks from R": one_file(
        [("", "Rank", *SAMPLES)], lambda at, c, _: (TREE[at][4], TREE[at][2].title(), *c)
    ),
    "taxpasta, long": long_taxpasta,
    "Pavian": one_file(
        [("name", "taxRank", "taxID", "Max", *headings(".cladeReads", ".taxonReads"), "lineage")],
        lambda at, c, d: (
            *(TREE[at][4], TREE[at][1] if len(TREE[at][1]) == 1 else "-", TREE[at][3], c.max()),
            *(cell or "NA" for cell in pairs(c, d)),
            lineage(at, ">").rpartition(">")[0],
        ),
    ),
    "Bracken": each_sample(
        ".bracken",
        lambda _: [
            ("name", "taxonomy_id", "taxonomy_lvl", "added_reads", "new_est_reads", "fraction_total_reads")
        ],
        lambda _, at, c, d: (TREE[at][4], TREE[at][3], "S", 1, c, 0.1),
        only=SPECIES,
    ),
    "Centrifuge": each_sample(
        ".tsv",
        lambda _: [("name", "taxID", "taxRank", "genomeSize", "numReads", "numUniqueReads")],
        lambda _, at, c, d: (TREE[at][4], TREE[at][3], "species", 4_000_000, c, d),
        only=SPECIES,
    ),
    "Kaiju": lambda direct: {
        name: content + lines([(name[:4], 9, 50, "NA", text) for text in ("unclassified", KAIJU_REST)])
        for name, content in each_sample(
            "_summary.tsv",
            lambda _: [("file", "percent", "reads", "taxon_id", "taxon_name")],
            lambda sample, at, c, d: (sample, 1.5, c, *TREE[at][3:]),
            only=SPECIES,
        )(direct).items()
    },
    "a table with reads and percentages": one_file(
        [("Species", *headings("_reads", "_percent"))],
        lambda at, c, _: (TREE[at][4], *pairs(c, c / 77)),
        only=SPECIES,
    ),
}
KAIJU_REST = "cannot be assigned to a (non-viral) species"
WITH_LINEAGES = ["Kraken 2", "KrakenUniq", "combine_kreports", "taxpasta", "Pavian"]
