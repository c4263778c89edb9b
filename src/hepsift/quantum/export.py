"""One event's merged circuit as OpenQASM, QCIS or a Qiskit circuit."""

import math
from collections.abc import Callable
from typing import Any

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.gates import Gate
from hepsift.runtime.optional import require


def _angle(gate: Gate) -> str:
    # Within [-pi, pi] and with no exponent, which cqlib's own writer loses.
    return f"{math.remainder(float(gate.angles[0]), math.tau):.14f}"


def _text(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def _qasm(circuit: Circuit, opening: str, measurement: str) -> str:
    outcomes = (f"{circuit.outcome(label)} is class {label}" for label in range(circuit.classes))
    gates = (
        f"{gate.name}{f'({_angle(gate)})' if gate.angles else ''} "
        f"{', '.join(f'q[{qubit}]' for qubit in gate.qubits)};"
        for gate in circuit.gates
    )
    return _text(
        opening.format(qubits=1 + circuit.qubits[-1], bits=len(circuit.measured)),
        *gates,
        f"// With c[0] on the right, {', '.join(outcomes)}. Discard any other shot.",
        *(measurement.format(bit=bit, qubit=qubit) for bit, qubit in enumerate(circuit.measured)),
    )


def qasm2(circuit: Circuit) -> str:
    opening = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[{qubits}];\ncreg c[{bits}];'
    return _qasm(circuit, opening, "measure q[{qubit}] -> c[{bit}];")


def qasm3(circuit: Circuit) -> str:
    opening = 'OPENQASM 3.0;\ninclude "stdgates.inc";\nqubit[{qubits}] q;\nbit[{bits}] c;'
    return _qasm(circuit, opening, "c[{bit}] = measure q[{qubit}];")


def qcis(circuit: Circuit) -> str:
    """Only the instructions that Tianyan's processors have natively.

    >>> print(qcis(Circuit([Gate("ry", (7,), (0.5,))], (), (7,), classes=2)), end="")
    X2P Q7
    RZ Q7 0.50000000000000
    X2M Q7
    M Q7
    """
    forms = {"rz": "RZ {0} {1}", "ry": "X2P {0}\nRZ {0} {1}\nX2M {0}", "cz": "CZ {0}"}
    instructions = (
        forms[gate.name].format(
            " ".join(f"Q{qubit}" for qubit in gate.qubits), gate.angles and _angle(gate)
        )
        for gate in circuit.gates
    )
    return _text(*instructions, *(f"M Q{qubit}" for qubit in circuit.measured))


def to_qiskit(circuit: Circuit) -> Any:
    """A QuantumCircuit whose classical register is named c."""
    program = require("qiskit").QuantumCircuit(1 + circuit.qubits[-1], len(circuit.measured))
    for gate in circuit.gates:
        getattr(program, gate.name)(*map(float, gate.angles), *gate.qubits)
    program.measure(list(circuit.measured), program.clbits)
    return program


def gates_from_qiskit(program: Any) -> list[Gate]:
    return [
        Gate(step.name, tuple(program.find_bit(q).index for q in step.qubits), tuple(step.params))
        for step in program.data
    ]


WRITERS: dict[str, Callable[[Circuit], str]] = {"qasm3": qasm3, "qasm2": qasm2, "qcis": qcis}
