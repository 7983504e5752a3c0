"""Quoting, encodings and the marks in numbers."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hypertab.errors import InputError
from hypertab.io import Source

seeded = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], derandomize=True, max_examples=60
)


def grid_of(data):
    return Source.from_bytes("table.csv", data).contents[0]


@seeded
@given(
    notes=st.lists(st.text("ab ,;\"'\né", max_size=6), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    height=st.sampled_from([4, 250]),
)
def test_quoted_cells_survive_in_short_and_long_files(notes, separator, quoting, height):
    rows = [[f"S{row}", notes[row % len(notes)], row / 8] for row in range(height)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([["sample", "note", "dose"], *rows])
    grid = grid_of(file.getvalue().encode())
    assert grid.column(1) == [row[1].replace("\n", " ").strip() for row in rows]
    assert grid.values[:, 2].tolist() == [row[2] for row in rows]


@pytest.mark.parametrize("height", [3, 250])
@pytest.mark.parametrize("note", ['"never closed', '5" tall', 'a "good" day'])
def test_a_stray_quote_is_text(height, note):
    text = f"sample,note,dose\nS0,{note},1\n" + "".join(f"S{row},fine,1\n" for row in range(1, height))
    assert grid_of(text.encode()).column(1) == [note] + ["fine"] * (height - 1)


def test_a_short_line_in_a_long_file_is_named(load):
    lines = [f"S{row},1,2\n" for row in range(300)]
    lines[250] = "S250,1\n"
    with pytest.raises(InputError, match="line 252 has 2 cells where 3 are expected"):
        load("sample,OTU_1,OTU_2\n" + "".join(lines))


@seeded
@given(
    first=st.sampled_from(["sample", "Échantillon", "Größe", "N°", "µg", "ZéZ", "Año"]),
    label=st.text("aZ9éöñßÉµ°–", min_size=1, max_size=8),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_accents_anywhere(first, label, encoding):
    grid = grid_of(f"{first},group,dose\nS1,x{label}x,1\nS2,contrôle,2\n".encode(encoding))
    assert (grid.header[0], grid.column(1)) == (first, [f"x{label}x", "contrôle"])


def written(values, separator, spell):
    index = pd.Index([f"S{row}" for row in range(len(values))], name="sample_id")
    table = pd.DataFrame(values, index).add_prefix("OTU_")
    return table, table.map(spell).to_csv(sep=separator)


@seeded
@given(st.integers(0, 10**6), st.sampled_from([10, 90, 999]), st.sampled_from("\t ,;"))
def test_three_decimals_never_become_thousands(load, same, seed, largest, separator):
    random = np.random.default_rng(seed)
    values = random.integers(1, largest, (12, 6)) + random.choice([0, 0, 0.125, 0.375], (12, 6))
    table, text = written(values, separator, "{:g}".format)
    if separator == "," or (separator != ";" and largest < 100):
        same(load(text), table)
    else:
        with pytest.raises(InputError, match="where the mark may separate thousands or decimals"):
            load(text)


@seeded
@given(st.integers(0, 10**6), st.floats(0.5, 2))
def test_skewed_values_with_three_decimals_are_right_or_refused(load, same, seed, spread):
    random = np.random.default_rng(seed)
    values = random.lognormal(3, spread, (12, 8)).clip(1, 998).round() + random.choice([0, 0.125], (12, 8))
    table, text = written(values, "\t", "{:g}".format)
    try:
        same(load(text), table)
    except InputError as error:
        assert "where the mark may separate" in str(error)


@pytest.mark.parametrize("turned", [False, True])
def test_a_feature_of_decimals_beside_one_of_hundreds_is_refused(load, turned):
    table, _ = written([[1.125 + row, 300 + row] for row in range(12)], "\t", str)
    with pytest.raises(InputError, match=r"1\.125, where the mark may separate"):
        load((table.T if turned else table).to_csv(sep="\t", float_format="%g"))


def test_one_comma_in_the_metadata_does_not_make_thousands_of_points(load):
    table, _ = written([[1.125, 7], [2.375, 3], [1.625, 0]], "\t", str)
    with pytest.raises(InputError, match=r"1\.125, where the mark may separate"):
        load(table.assign(visits=["1,2", "a", "b"]).to_csv(sep="\t", float_format="%g"))


@pytest.mark.parametrize("separator", ";\t")
def test_a_mark_taken_for_thousands_is_reported(load, counts, same, separator):
    study = load(counts.map(lambda number: f"{number:,}".replace(",", ".")).to_csv(sep=separator))
    same(study, counts)
    assert any("as separating thousands" in note for note in study.notes)


def test_utf16_without_a_byte_order_mark():
    assert grid_of("sample,group\nS1,contrôle\n".encode("utf-16-le")).column(1) == ["contrôle"]
    with pytest.raises(InputError, match="not text"):
        grid_of("sample,group\nS1,контроль\n".encode("utf-16-le"))


@pytest.mark.parametrize(
    ("cell", "number"), [("007", 7), ("5000000000", 5e9), ("0x10", np.nan), ("", np.nan)]
)
def test_one_odd_cell_among_many_counts(cell, number):
    lines = [f"S{row},1,{cell if row == 39_000 else 2}\n" for row in range(40_000)]
    values = grid_of(("sample,OTU_1,OTU_2\n" + "".join(lines)).encode()).values
    np.testing.assert_array_equal(values[38_999:39_002, 2], [2, number, 2])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("label", ["5€", "“ill”", "痢陛", "一", "Łódź"])
def test_utf16_without_a_mark_is_never_garbled(encoding, label):
    text = "sample,group\n" + "S1,case\n" * 600 + f"S2,{label}\n"
    with pytest.raises(InputError, match="UTF-16 with a byte-order mark"):
        grid_of(text.encode(encoding))


def test_a_stray_nul_is_dropped_but_a_hole_does_not_join_two_numbers():
    assert grid_of(b"sample,OTU_1\nS\x001,1\nS2,4\n").column(0) == ["S1", "S2"]
    with pytest.raises(InputError, match="not text"):
        grid_of(b"sample,OTU_1\nS1,1\x00\x002\nS2,4\n")


def test_dates_with_points_are_no_abundances(load):
    study = load("sample;Blautia;Entnahme;Dorea\nS1;0,5;01.02.2024;1.000,5\nS2;0,25;15.02.24;0,75\n")
    assert study.table.to_dict("list") == {"Blautia": [0.5, 0.25], "Dorea": [1000.5, 0.75]}
    assert study.metadata["Entnahme"].tolist() == ["01.02.2024", "15.02.24"]


@pytest.mark.parametrize("whole", [7, 7_000_000])
def test_a_code_with_points_does_not_make_thousands_of_decimals(load, whole):
    table, _ = written([[1.125, whole], [2.375, 3], [1.625, 0]], "\t", str)
    with pytest.raises(InputError, match=r"1\.125, where the mark may separate"):
        load(table.assign(tube=["894.100.200", "a", "b"]).to_csv(sep="\t", float_format="%.9g"))


def test_millions_show_that_a_mark_separates_thousands(load):
    study = load("sample | OTU_1 | OTU_2 | OTU_3\nS1 | 1.234.567 | 2.500 | 7\n")
    assert study.table.loc["S1"].tolist() == [1_234_567, 2500, 7]
