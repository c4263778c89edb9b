from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hepsift.events.formats.scanning import SENTINEL
from hepsift.events.formats.text import Block


def parsed(line, width=1):
    block = Block(Path(), 0, bytearray(line.encode() + SENTINEL), last=True, first=0)
    rows = block.rows(np.array([0]), width)
    return rows.columns[: rows.found[0], 0].tolist() if rows.at_line_end[0] else None


@given(st.lists(st.floats(1e-8, 1e8) | st.floats(-1e8, -1e-8), min_size=1, max_size=30))
def test_numbers_of_ordinary_length_are_read_as_by_float(values):
    words = [format(value, style) for value in values for style in ("+.10e", ".4f", ".14g")]
    assert parsed(" \t".join(words), len(words)) == [float(word) for word in words]


@given(st.lists(st.floats(1e-250, 1e250), min_size=1, max_size=30))
def test_long_numbers_are_within_two_last_places(values):
    words = [format(value, style) for value in values for style in (".16e", ".22e", ".280f")]
    expected = np.array([float(word) for word in words])
    np.testing.assert_array_max_ulp(np.array(parsed(" ".join(words), len(words))), expected, 2)


def test_fortran_spellings_are_read():
    assert parsed("0.25D+02 -.5 9. 1d-2 0.5E-007 +3", 6) == [25, -0.5, 9, 0.01, 5e-8, 3]
    assert parsed("0.5-100") == [pytest.approx(0.5e-100, rel=1e-15)]


@pytest.mark.parametrize(
    "word", ["abc", "1.2.3", "1e", "1e+", "-", ".", "1,5", "1-2", "0x1", "1f", "***"]
)
def test_text_is_no_number(word):
    assert parsed(word) is None
