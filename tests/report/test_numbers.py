import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hepsift.report import numbers

PLAIN = str.maketrans(numbers.SUPERSCRIPTS + "−", "-0123456789-", ",")


def parsed(text):
    """The numbers in the text, each times its power of ten."""
    digits, _, power = text.translate(PLAIN).partition("×10")
    return [float(found) * 10.0 ** int(power or 0) for found in re.findall(r"-?[\d.]+", digits)]


values = st.builds(
    lambda a, b: a * 10.0**b, st.floats(1, 10) | st.floats(-10, -1), st.integers(-30, 30)
)


@given(values, st.floats(-5, 1))
def test_rounding_moves_a_figure_by_far_less_than_its_error(value, size):
    error = abs(value) * 10**size
    shown, shown_error = parsed(numbers.measured(value, error))
    assert shown == pytest.approx(value, abs=0.26 * error, rel=0)
    assert shown_error == pytest.approx(error, rel=0.26, abs=0)


@given(values, st.floats(-5, 1))
def test_the_parentheses_are_the_error_on_the_last_digits(value, size):
    error, power = abs(value) * 10**size, numbers.power_for([value])
    text = numbers.region([[value, None]], [[error, None]], power).translate(PLAIN)
    end, digits = re.match(r"\[(-?[\d.]+)\((\d+)\)", text).groups()
    last_place = 10.0 ** (power - len(end.partition(".")[2]))
    assert float(end) * 10.0**power == pytest.approx(value, abs=0.26 * error, rel=0)
    assert int(digits) * last_place == pytest.approx(error, rel=0.26, abs=0)


@given(values)
def test_a_plain_number_keeps_three_digits(value):
    assert parsed(numbers.number(value)) == [pytest.approx(value, rel=0.005, abs=0)]


@pytest.mark.parametrize(
    ("intervals", "text"),
    [
        ([[None, -2.0], [0.5, 1.0]], f"(−∞, −2] {numbers.UNION} [0.5, 1]"),
        ([[0, None]], "[0, ∞)"),
        ([[-1234.5, 2000.0]], "[−1234, 2000]"),
        ([[None, None]], "no sensitivity"),
        ([], "none allowed"),
    ],
)
def test_regions_can_be_open_split_or_empty(intervals, text):
    assert numbers.region(intervals) == text


def test_a_figure_that_rounds_to_zero_has_no_sign():
    assert numbers.measured(-0.0002, 0.03) == "0.00 ± 0.03"


def test_an_error_from_rounding_alone_is_not_shown():
    assert numbers.percent(0.05, 3e-18) == "5%"
