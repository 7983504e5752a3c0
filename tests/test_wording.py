import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertab.wording import readable_number


@pytest.mark.parametrize(
    ("number", "digits", "text"),
    [
        (30000.0, 3, "30,000"),
        (-1234567.8, 3, "-1,234,568"),
        (999.7, 3, "1,000"),
        (12.345, 3, "12.3"),
        (1234.5678, 7, "1,234.568"),
        (0.000456, 2, "0.00046"),
        (-0.0, 3, "0"),
        (3.21e-12, 2, "3.2e-12"),
    ],
)
def test_numbers_are_written_as_people_read_them(number, digits, text):
    assert readable_number(number, digits) == text


@given(st.floats(1e-4, 1e14), st.integers(2, 7))
def test_an_everyday_number_has_no_exponent_and_keeps_its_digits(number, digits):
    text = readable_number(number, digits)
    assert "e" not in text
    assert float(text.replace(",", "")) == pytest.approx(number, rel=0.51 * 10 ** (1 - digits))
