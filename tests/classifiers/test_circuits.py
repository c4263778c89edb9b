import numpy as np
import pytest
import qiskit.qasm2
from support.circuits import in_cqlib, in_qiskit

from hepsift.classifiers.circuits import circuit_of
from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.qsvm import QSVM
from hepsift.classifiers.vqc import VQC
from hepsift.classifiers.vqsn import VQSN
from hepsift.quantum.export import qasm2, qcis
from hepsift.quantum.simplify import simplified
from hepsift.runtime.errors import InputError

ENCODINGS = [{"encoding": name} for name in ("amplitude", "bloch", "angle", "zz", "trained")]
ENCODINGS.append({"encoding": "bloch", "copies": 2})
MODELS = {
    "full QSN": lambda **options: QSN(register="full", **options),
    "compact QSN": lambda **options: QSN(register="compact", **options),
    "full VQSN": lambda **options: VQSN(register="full", steps=10, **options),
    "compact VQSN": lambda **options: VQSN(
        register="compact", layers=4, steps=10, restarts=1, **options
    ),
    "VQC": lambda **options: VQC(layers=2, steps=5, **options),
}


def events(size, features, classes=2):
    random, y = np.random.default_rng(size), np.arange(size) % classes
    return random.normal(size=(size, features)) + y[:, None], y, random.uniform(0.5, 2, size)


def assert_exports_agree(model, X):
    circuits = simplified(circuit_of(model, X))
    for event, (joint, scores) in enumerate(
        zip(model.probabilities(X), model.predict_proba(X), strict=True)
    ):
        circuit = circuits.of_event(event)
        from_qiskit = in_qiskit(qiskit.qasm2.loads(qasm2(circuit)), circuit)
        for found in (from_qiskit, in_cqlib(qcis(circuit), circuit)):
            np.testing.assert_allclose(found, joint, atol=1e-10, rtol=0)
            np.testing.assert_allclose(found / found.sum(), scores, atol=1e-10, rtol=0)


@pytest.mark.parametrize(
    "encoding", ENCODINGS, ids=lambda options: "-".join(map(str, options.values()))
)
@pytest.mark.parametrize("kind", MODELS)
def test_exported_circuits_give_our_probabilities_in_qiskit_and_cqlib(kind, encoding):
    features = 5 if encoding["encoding"] in ("amplitude", "trained") else 2
    model = MODELS[kind](**encoding).fit(*events(11, features))
    assert_exports_agree(model, events(2, features)[0])


@pytest.mark.parametrize(
    "model",
    [
        QSN(amplification=1),
        VQSN(rotations="xy2m-xy2p", entanglement="sca", steps=10, amplification=2),
        VQC(steps=5),
    ],
    ids=repr,
)
def test_three_classes_with_amplification_and_native_rotations(model):
    assert_exports_agree(model.fit(*events(10, 3, classes=3)), events(1, 3)[0])


@pytest.mark.parametrize(
    ("layers", "rotations", "cz", "u"),
    [(5, 121, 95, 106), (10, 216, 190, 201), (15, 311, 285, 296)],
)
def test_gate_counts_are_those_of_table_9(layers, rotations, cz, u):
    model = VQSN(layers=layers, entanglement="sca", steps=1).fit(*events(4, 13))
    model.class_sizes_ = np.array([2**15, 2**15])  # the paper's, without training on 19 qubits
    model.parameters_ = np.ones(model.ansatz().size)
    circuit = circuit_of(model, events(1, 13)[0])
    cost = circuit.cost()
    assert [cost[key] for key in ("qubits", "ry", "rz", "cz", "cnot")] == [
        19,
        rotations,
        rotations,
        cz,
        8,
    ]
    assert simplified(circuit).cost()["u"] < u


def test_a_circuit_too_large_to_write_is_refused_before_its_state_is_made():
    model = QSN(register="full").fit(*events(4, 6))
    model.class_sizes_ = np.array([2**40, 2**40])
    with pytest.raises(InputError, match=r'over the limit of 200,000; register = "compact"'):
        circuit_of(model, events(1, 6)[0])


def test_a_kernel_machine_has_no_single_circuit():
    with pytest.raises(InputError, match="only QSN, VQSN and VQC"):
        circuit_of(QSVM().fit(*events(8, 2)), events(1, 2)[0])
