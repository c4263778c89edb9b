import numpy as np
import pytest

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.counts import survivors
from hepsift.runtime.errors import InputError

CIRCUIT = Circuit([], postselected=(0, 1), label=(2,), classes=2)
EXPECTED = np.array([[0.1, 0.5], [0.0, 0.0]])
GOOD = {"a": {"000": 100, "100": 500, "010": 400}, "b": {"011": 1000}}


def test_surviving_shots_are_counted_by_class():
    kept, shots = survivors(CIRCUIT, ["a", "b"], GOOD, EXPECTED)
    assert (kept.tolist(), shots.tolist()) == ([[100, 500], [0, 0]], [1000, 1000])


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ([GOOD["a"]], "must map each circuit's name"),
        (GOOD | {"c": {}}, "'c' is not one of"),
        ({"a": GOOD["a"]}, "1 of 2 circuits have no counts"),
        (GOOD | {"b": [3]}, "must be a table"),
        (GOOD | {"b": {"01": 3}}, "measures 3 qubits"),
        (GOOD | {"b": {"0x4": 3}}, "each 0 or 1"),
        (GOOD | {"b": {"000": 0.25}}, "raw counts"),
        (GOOD | {"b": {"000": -1}}, "raw counts"),
        (GOOD | {"b": {"000": float("nan")}}, "raw counts"),
        (GOOD | {"b": {}}, "no shots"),
        (GOOD | {"a": {"000": 100, "001": 500, "010": 400}}, "backwards"),
    ],
)
def test_counts_that_do_not_match_the_circuits_are_refused(table, reason):
    with pytest.raises(InputError, match=reason):
        survivors(CIRCUIT, ["a", "b"], table, EXPECTED)
