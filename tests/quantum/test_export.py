import re
from xml.etree import ElementTree

import numpy as np
import pytest
import qiskit.qasm2
import qiskit.qasm3
from support.circuits import in_cqlib, in_qiskit, literal_probabilities, random_circuit

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.drawing import svg
from hepsift.quantum.export import qasm2, qasm3, qcis, to_qiskit
from hepsift.quantum.gates import Gate
from hepsift.quantum.simplify import simplified
from hepsift.runtime.errors import InputError


@pytest.mark.parametrize("seed", range(4))
def test_every_format_runs_elsewhere_to_the_same_probabilities(seed):
    built = random_circuit(seed)
    circuit = simplified(built)
    found = [
        in_qiskit(to_qiskit(circuit), circuit),
        in_qiskit(qiskit.qasm2.loads(qasm2(circuit), strict=True), circuit),
        in_qiskit(qiskit.qasm3.loads(qasm3(circuit)), circuit),
        in_cqlib(qcis(circuit), circuit),
    ]
    np.testing.assert_allclose(found, [literal_probabilities(built)] * 4, atol=1e-12)


def test_qcis_angles_have_no_exponent_and_lie_within_pi():
    gates = [Gate("rz", (3,), (angle,)) for angle in (1.5e-10, 100.0)]
    angles = re.findall(r"RZ Q3 (\S+)", qcis(Circuit(gates, (), (3,), classes=2)))
    assert angles[0] == "0.00000000015000"
    assert float(angles[1]) == pytest.approx(100 - 32 * np.pi)


def test_the_drawing_has_a_shape_for_every_gate():
    circuit = simplified(random_circuit(0, events=2))
    picture, cost = ElementTree.fromstring(svg(circuit)), circuit.cost()
    assert len(picture.findall("{*}circle")) == 2 * cost["cz"]
    assert len(picture.findall("{*}rect")) == 1 + cost["ry"] + cost["rz"] + len(circuit.measured)


def test_a_circuit_too_long_to_draw_is_refused():
    with pytest.raises(InputError, match="the most that are drawn"):
        svg(Circuit([Gate("cz", (0, 1))] * 5000, (0,), (1,), classes=2))
