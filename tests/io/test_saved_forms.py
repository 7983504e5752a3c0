"""The same table as people, R and spreadsheets save it."""

import bz2
import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from hypertab.errors import InputError

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def with_totals(table):
    table = table.assign(Total=table.sum(axis=1))
    return pd.concat([table, table.sum().rename("Grand Total").to_frame().T])


def grouped(table, mark):
    return table.map(lambda number: f"{number:,}".replace(",", mark))


def workbook(table, **options):
    file = io.BytesIO()
    table.to_excel(file, **options)
    return file.getvalue()


FORMS = {
    "tabs": lambda t: t.to_csv(sep="\t"),
    "decimal commas": lambda t: t.astype(float).to_csv(sep=";", decimal=","),
    "byte-order mark": lambda t: t.to_csv().encode("utf-8-sig"),
    "UTF-16": lambda t: t.to_csv(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "old Mac line ends": lambda t: t.to_csv(lineterminator="\r"),
    "all quoted": lambda t: t.to_csv(quoting=csv.QUOTE_ALL),
    "write.csv": lambda t: t.to_csv(quoting=csv.QUOTE_NONNUMERIC, index_label=""),
    "write.table": lambda t: t.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False),
    "write.table with tabs": lambda t: t.to_csv(sep="\t", index_label=False),
    "write.table saved by Excel": lambda t: t.to_csv(index_label=False).replace("\n", ",\n", 1),
    "row numbers": lambda t: t.rename_axis("name").reset_index().to_csv(),
    "aligned with spaces": lambda t: t.rename_axis(index=None, columns=None).to_string(),
    "titles": lambda t: "Gut study, run 2\nExported:,today\n\n" + t.to_csv() + "\nCounts are raw\n",
    "comments": lambda t: "# made by a pipeline, version 2\n" + t.to_csv(),
    "sep line": lambda t: "sep=;\n" + t.to_csv(sep=";"),
    "trailing separators": lambda t: t.to_csv().replace("\n", ",,\n") + ",,,\n",
    "empty rows": lambda t: t.to_csv().replace("\n", "\n\n", 3),
    "empty first column": lambda t: "".join(f",{line}" for line in t.to_csv().splitlines(keepends=True)),
    "spaces after commas": lambda t: t.to_csv().replace(",", ", "),
    "totals": lambda t: with_totals(t).to_csv(),
    "totals in another language": lambda t: (
        with_totals(t).to_csv().replace("Grand ", "").replace("Total", "Razem")
    ),
    "thousands commas": lambda t: grouped(t, ",").to_csv(),
    "thousands points": lambda t: grouped(t, ".").to_csv(sep=";"),
    "thousands spaces": lambda t: grouped(t, "\u00a0").to_csv(sep=";"),
    "gzip": lambda t: gzip.compress(t.to_csv().encode()),
    "bzip2": lambda t: bz2.compress(t.to_csv().encode()),
    "bzip2 with small blocks": lambda t: bz2.compress(t.to_csv().encode(), 1),
    "workbook": workbook,
    "workbook of numbers as text": lambda t: workbook(grouped(t, ".")),
    "workbook with a margin": lambda t: workbook(t, startrow=3, startcol=2),
}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(load, counts, same, form, turned):
    content = FORMS[form](counts.T if turned else counts)
    study = load(content.encode() if isinstance(content, str) else content)
    same(study, counts)
    assert (study.units, study.warnings) == ("counts", ())
    assert set(study.metadata) <= {"Razem"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["Contrôle", "größer", "µg", "niño – 2"])
def test_accents_survive(load, encoding, label):
    study = load(f"sample,OTU_1,OTU_2,group\nS1,1,2,{label}\nS2,3,4,case\n".encode(encoding))
    assert study.metadata["group"].tolist() == [label, "case"]


def test_an_ambiguous_mark_is_refused(load):
    with pytest.raises(InputError, match=r"1\.234, where the mark may separate thousands"):
        load("sample;OTU_1;OTU_2\nS1;1.234;7\nS2;55;0\n")


def test_three_decimals_in_metadata_are_decimals(load, counts):
    ph = [f"6.{number}" for number in range(101, 113)]
    metadata = pd.DataFrame({"age": range(30, 42), "pH": ph}, counts.index)
    assert load(counts, metadata.to_csv(sep="\t")).metadata["pH"].tolist() == ph
    assert load((counts % 500).assign(pH=ph).to_csv(sep="\t")).metadata["pH"].tolist() == ph


def test_decimal_commas_in_metadata_become_points(load, counts):
    metadata = pd.DataFrame({"bmi": 21.5, "note": "a, b"}, counts.index).to_csv(sep=";", decimal=",")
    assert load(counts, metadata).metadata.iloc[0].tolist() == ["21.5", "a, b"]


def test_a_line_break_in_a_quoted_cell(load, counts):
    metadata = pd.DataFrame({"note": 'said "no"\nthen yes', "group": "case"}, counts.index)
    assert load(counts, metadata).metadata.iloc[-1].tolist() == ['said "no" then yes', "case"]


@pytest.mark.parametrize("rows", ["a,0,1\nb,1,0\nlast,1,1", "007,2,1\n7,1,4\n1.10,3,5"])
def test_a_sample_that_happens_to_equal_the_sum_of_the_others_is_kept(load, rows):
    assert len(load(f"sample_id,OTU_0,OTU_1\n{rows}\n").table) == 3


def test_odd_words_in_utf8_are_not_read_as_windows_text(load):
    assert load("sample_id,OTU_0\nZéZ,0.0\n".encode()).table.index.tolist() == ["ZéZ"]


awkward_ids = st.sampled_from(["007", "7", "1.10", "1.1", "1e3", "NA", "nan", "TRUE", "#4", "-"])
any_ids = st.text("abZ019 ,;\"'.-_é", min_size=1, max_size=8).map(str.strip).filter(bool)
values = st.sampled_from([0.0, 0.0, 1.0]) | st.floats(0, 1e12) | st.integers(0, 10**6).map(float)


@st.composite
def tables(draw):
    ids = draw(st.lists(awkward_ids | any_ids, min_size=1, max_size=6, unique=True))
    width = draw(st.integers(1, 6))
    rows = draw(
        st.lists(st.lists(values, min_size=width, max_size=width), min_size=len(ids), max_size=len(ids))
    )
    # A first or last row that is the sum of the others is rightly taken for totals.
    sums = np.sum(rows, axis=0)
    assume(len(rows) < 3 or not any(np.allclose(2 * np.array(rows[at]), sums, rtol=1e-3) for at in (0, -1)))
    return pd.DataFrame(rows, pd.Index(ids, name="sample_id"), [f"OTU_{number}" for number in range(width)])


@settings(reusing_fixtures, max_examples=200)
@given(tables(), st.sampled_from(",;\t"), st.booleans(), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_text_round_trip(load, same, table, separator, turned, quoting):
    written = table.T.rename_axis("#OTU ID") if turned else table
    same(load(written.to_csv(sep=separator, quoting=quoting).encode()), table)


@reusing_fixtures
@given(tables())
def test_workbook_round_trip(load, same, table):
    table = table.round(3)
    same(load(workbook(table)), table)


@settings(reusing_fixtures, max_examples=300)
@given(
    st.lists(
        st.sampled_from([*',,,;\t\n\n\n" #.', "0", "1", "-2", "OTU_1", "S1", "sample", "age", "NA", "Total"])
    )
)
def test_any_text_gives_a_table_or_a_message(load, pieces):
    try:
        study = load("".join(pieces).encode())
    except InputError:
        return
    assert study.table.index.is_unique and study.table.columns.is_unique and study.table.size
    assert study.units == "numeric" or study.table.to_numpy().min() >= 0


def test_a_table_of_many_chunks(load, same):
    random = np.random.default_rng(0)
    values = random.random((400, 2000)) * (random.random((400, 2000)) < 0.2)
    table = pd.DataFrame(values, [f"S{row}" for row in range(400)], [f"OTU_{at}" for at in range(2000)])
    same(load(table.assign(group="a,b")), table)
