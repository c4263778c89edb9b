import numpy as np
import pytest
from support.circuits import in_cqlib, literal_probabilities, random_circuit

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.circuit import Circuit
from hepsift.quantum.export import qcis
from hepsift.quantum.routing import read_coupling_map, routed
from hepsift.quantum.simplify import simplified
from hepsift.runtime.errors import InputError

# A line with gaps in its numbering, and an island.
COUPLERS = [(43, 37), (37, 44), (44, 50), (50, 3), (3, 9), (9, 61), (20, 21)]


@pytest.mark.parametrize("seed", range(5))
def test_a_routed_circuit_uses_only_couplers_and_keeps_its_probabilities(seed):
    circuit = simplified(random_circuit(seed, length=12 * seed, events=2))
    fitted = routed(circuit, COUPLERS).of_event(1)
    assert all(
        g.qubits in COUPLERS or g.qubits[::-1] in COUPLERS for g in fitted.gates if g.name == "cz"
    )
    np.testing.assert_allclose(
        in_cqlib(qcis(fitted), fitted), literal_probabilities(circuit.of_event(1)), atol=1e-12
    )


def test_a_circuit_that_fits_the_device_gains_no_gates():
    ansatz = Ansatz(qubits=7, layers=6)
    circuit = simplified(Circuit(ansatz.gates(np.ones(ansatz.size)), (2, 4), (3,), classes=2))
    assert routed(circuit, COUPLERS).cost() == circuit.cost()


def test_a_map_that_is_too_small_is_refused():
    with pytest.raises(InputError, match="needs 5 connected qubits, and the coupling map has 3"):
        routed(simplified(random_circuit(0, length=60)), [(0, 1), (1, 2), (3, 4), (5, 6)])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.csv", "q1,q2\n0,6\n6,7\n"),
        ("map.csv", '\ufeff"0";"6"\r\n\r\n6; 7'),
        ("map.txt", "# today's\n0 6\n6\t7  # weak\n"),
        ("map.txt", "0.0e+00 6.0e+00\n6.0e+00 7.0e+00\n"),
        ("map.json", "[[0, 6], [6, 7]]"),
    ],
)
def test_coupling_maps_are_read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_coupling_map(tmp_path / name) == [(0, 6), (6, 7)]


@pytest.mark.parametrize("row", ["3", "3,3", "1,2,3", "-1,2", "1.5,2", "Q1,Q2", "#REF!,2"])
def test_a_row_that_is_no_coupler_is_named(tmp_path, row):
    (tmp_path / "map.csv").write_text(f"0,1\n{row}\n")
    with pytest.raises(InputError, match=r"map\.csv, row 2"):
        read_coupling_map(tmp_path / "map.csv")
