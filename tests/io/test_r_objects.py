"""Made-up R objects, serialised here as "R Internals" describes."""

import gzip
import lzma
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hypertab.errors import InputError
from hypertab.io import describe, load_study
from hypertab.taxonomy import parse_lineage

NA = -(2**31)


def ints(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def char(text):
    return ints(9, -1) if text is None else ints(9 | 8 << 12, len(text.encode())) + text.encode()


def pairs(items):
    return b"".join(ints(2 | 1024, 1) + char(name) + item for name, item in items.items()) + ints(254)


def item(kind, content, attributes=None):
    return ints(kind | 512) + content + pairs(attributes) if attributes else ints(kind) + content


def vector(values, attributes=None):
    values, size = list(values), ints(len(values))
    if isinstance(values[0], bytes):
        return item(19, size + b"".join(values), attributes)
    if isinstance(values[0], str):
        return item(16, size + b"".join(map(char, values)), attributes)
    if isinstance(values[0], float):
        return item(14, size + struct.pack(f">{len(values)}d", *values), attributes)
    return item(10 if isinstance(values[0], bool) else 13, size + ints(*values), attributes)


def matrix(values, rows, columns, **more):
    names = vector([vector(rows), vector(columns)])
    attributes = {"dim": vector([len(rows), len(columns)]), "dimnames": names, **more}
    return vector(np.array(values).ravel("F").tolist(), attributes)


def data_frame(rows, **columns):
    return vector(list(columns.values()), {"names": vector(columns), "row.names": vector(rows)})


def rds(content):
    return gzip.compress(b"X\n" + ints(3, 0x40300, 0x30500, 5) + b"UTF-8" + content)


def rdata(**objects):
    return lzma.compress(b"RDX2\nX\n" + ints(2, 0x30500, 0x20300) + pairs(objects))


RANKS = ["Kingdom", "Phylum", "Genus"]


def phyloseq(counts, taxa_are_rows=True):
    table, samples = counts.T if taxa_are_rows else counts, counts.index[::-1]
    metadata = data_frame(
        samples,
        group=vector([1, 2] * 5 + [NA, 1], {"levels": vector(["β-case", "control"])}),
        age=vector([*range(30, 41), NA]),
        arm=vector([1, 2, 3] * 4, {"levels": vector(["1", "2", "3"])}),
        smoker=vector([True, False] * 6),
        day=vector([19_000.0] * 12, {"class": vector(["Date"])}),
    )
    slots = {
        "otu_table": matrix(table, table.index, table.columns, taxa_are_rows=vector([taxa_are_rows])),
        "tax_table": matrix([["Bacteria", None, f"G{name}"] for name in counts], counts.columns, RANKS),
        "sam_data": metadata,
        "phy_tree": ints(1) + char("\1NULL\1"),
        # Sequences are raw bytes behind a pointer.
        "refseq": item(25, b"", {"pool": item(22, ints(254) + item(24, ints(5) + b"\1\2\4\x08\1"))}),
        "class": vector(["phyloseq"]),
    }
    return item(25, b"", slots)


@pytest.mark.parametrize("taxa_are_rows", [True, False])
@pytest.mark.parametrize("save", [rds, lambda content: rdata(seed=vector([1.0]), ps=content)])
def test_a_phyloseq_object_with_its_metadata_and_taxonomy(load, counts, same, save, taxa_are_rows):
    study = load(save(phyloseq(counts, taxa_are_rows)))
    same(study, counts)
    assert study.metadata.loc["gut-l"].tolist() == ["β-case", "30", "1", "TRUE", "2022-01-08"]
    assert [study.columns[name].kind for name in ("age", "arm")] == ["number", "category"]
    assert (study.metadata.loc["gut-b", "group"], study.metadata.loc["gut-a", "age"]) == ("", "")
    assert parse_lineage(study.lineages["OTU_2"]) == ("Bacteria", "", "", "", "", "GOTU 2", "")


def test_one_of_several_objects_is_chosen(load, counts):
    workspace = rdata(top=phyloseq(counts.iloc[:, :3]), whole=phyloseq(counts))
    study = load(workspace)
    assert (study.table.shape[1], study.choices["sheet"], study.questions) == (
        8,
        ("top", "whole"),
        ("sheet",),
    )
    assert load(workspace, sheet="top").table.shape[1] == 3


@pytest.mark.parametrize("turned", [True, False])
def test_matrices_and_data_frames_are_read_like_files(load, counts, same, turned):
    table = counts.T if turned else counts
    parts = {
        "seqtab": matrix(table, table.index, table.columns),
        "taxa": matrix([["Bacteria", "Firmicutes", "Dorea"]] * 8, counts.columns, RANKS),
        "meta": data_frame([NA, -12], sample_id=vector(counts.index), group=vector(["case", None] * 6)),
    }
    for study in (load(*map(rds, parts.values())), load(rdata(**parts))):
        same(study, counts)
        assert (len(study.lineages), study.metadata["group"].tolist()) == (8, ["case", ""] * 6)


def test_other_objects_are_named_as_no_table(load):
    with pytest.raises(InputError, match="holds no phyloseq object"):
        load(rds(vector([1.5])))


def test_a_sequence_too_long_to_expand_is_refused(load):
    name = ints(2, 1) + char("compact_intseq") + ints(254)
    with pytest.raises(InputError, match="cannot be read as R objects"):
        load(rds(ints(238) + name + vector([2e9, 1.0, 1.0]) + ints(254)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(share=st.floats(0.02, 0.99))
def test_a_file_cut_short_is_refused(load, counts, share):
    content = gzip.decompress(rds(phyloseq(counts)))
    with pytest.raises(InputError, match="cut short or damaged"):
        load(content[: int(share * len(content))])


@pytest.mark.parametrize(
    ("name", "shape", "total", "column"),
    [
        ("enterotype", (280, 553), 279.98, "Nationality"),
        ("GlobalPatterns", (26, 19_216), 28_216_678, "SampleType"),
    ],
)
def test_published_objects(shared, name, shape, total, column):
    study = load_study([shared / "studies/phyloseq" / f"{name}.RData"])
    assert (study.table.shape, round(describe(study)["total"], 2)) == (shape, total)
    assert (len(study.lineages), column in study.metadata) == (shape[1], True)
