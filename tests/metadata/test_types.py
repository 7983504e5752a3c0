"""What each cell of the metadata means."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertab.errors import InputError
from hypertab.metadata.kinds import Declared
from hypertab.metadata.quantities import with_decimal_points
from hypertab.metadata.type_inference import type_column

WEIGHTS = [f"{weight:.1f}" for weight in np.linspace(18, 40, 20)]


def typed(values, **declared):
    return type_column(pd.Series(values, name="x"), Declared(**declared))


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *(
            (word, np.nan)
            for word in ("None", "-", "NA", "missing: lab stock", "refused", "-999", "9999", "-1")
        ),
        (">89", 89),
        ("< 5", 5),
        ("90+", 90),
        ("15.3 kg", 15.3),
        ("15.3kg", 15.3),
        ("2,185", 2185),
    ],
)
def test_one_odd_cell_leaves_a_column_numeric(cell, number):
    column = typed([cell, *WEIGHTS])
    np.testing.assert_array_equal(column.sure_numbers(), [number, *map(float, WEIGHTS)])
    assert cell in ("2,185", "NA") or cell in " ".join(column.notes)


@pytest.mark.parametrize("values", [[99, *range(20, 90, 5)], [-1, *range(10)], [999, *range(0, 3000, 200)]])
def test_a_codes_digits_among_like_values_are_a_value(values):
    assert typed(values).numbers.tolist() == values


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([*(f"{n} kg" for n in range(10)), "150 lb"], "mixes units"),
        ([*WEIGHTS, *["undetectable"] * 8], "mixes numbers with 'undetectable'"),
        ([f"{n},125" for n in range(1, 10)], "may separate thousands or decimals"),
    ],
)
def test_numbers_that_cannot_be_trusted_are_refused_with_the_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        typed(values).sure_numbers()


def test_a_stated_number_sets_words_aside():
    assert typed(["1", "2", "many", "many"], kind="number").known.tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["Control", "Control", "control ", "IBD"], ["Control", "IBD"]),
        (["Yes", "Yes", "Y", "yes", "No", "No", "N", "None"], ["No", "Yes"]),
        (["M", "male", "male", "F", "Female", "Female"], ["Female", "male"]),
        (["non-smoker", "non-smoker", "Non smoker", "smoker"], ["non-smoker", "smoker"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["RR", "rr"], ["RR", "rr"]),
        (["N", "No", "Tumour"], ["N", "No", "Tumour"]),
        (["C", "Cancer"], ["C", "Cancer"]),
        (["None", "5", "10"], ["10", "5", "None"]),
        (["1 12", "11 2"], ["1 12", "11 2"]),
        (["12a", "12b", "13a"], ["12a", "12b", "13a"]),
        (["case", "missing: restricted access", "not collected", "restricted access"], ["case"]),
    ],
)
def test_spellings_of_one_category_are_joined_and_no_others(values, levels):
    column = typed(values)
    assert (column.kind, column.levels) == ("category", levels)
    assert bool(column.notes) == (len(set(values)) > len(levels))


def test_text_is_taken_as_written():
    assert typed(["Ab", "AB", "NA", ""], kind="text").levels == ["AB", "Ab", "NA"]


@given(st.lists(st.sampled_from(["a", "A", "b", "NA", "None", "1", "2.5", ">3", "-999", "y"]), min_size=1))
def test_the_order_of_the_rows_changes_nothing(values):
    forward, backward = typed(values), typed(values[::-1])
    assert (forward.labels.tolist(), forward.notes) == (backward.labels.tolist()[::-1], backward.notes)


@given(st.lists(st.integers(1000, 9999), min_size=1, max_size=20), st.sampled_from(",. "))
def test_thousands_beside_hundreds_are_thousands(large, mark):
    numbers = [804, 379, *large]
    cells = [f"{number:,}".replace(",", mark) for number in numbers]
    assert with_decimal_points(cells) == [str(number) for number in numbers]


@given(st.lists(st.integers(1000, 14000), min_size=1, max_size=20), st.sampled_from(",."))
def test_three_decimals_beside_small_whole_numbers_are_decimals(thousandths, mark):
    cells = ["5", *(f"{number / 1000:.3f}" for number in thousandths)]
    assert with_decimal_points([cell.replace(".", mark) for cell in cells]) == cells
