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


def _meaning(circuit: Circuit) -> str:
    outcomes = (f"{circuit.outcome(label)} is class {label}" for label in range(circuit.classes))
    return f"// With c[0] on the right, {', '.join(outcomes)}. Discard any other shot."


def _qasm_gates(circuit: Circuit) -> list[str]:
    return [
        f"{gate.name}{f'({_angle(gate)})' if gate.angles else ''} "
        f"{', '.join(f'q[{qubit}]' for qubit in gate.qubits)};"
        for gate in circuit.gates
    ]


def _text(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def qasm2(circuit: Circuit) -> str:
    return _text(
        "OPENQASM 2.0;",
        'include "qelib1.inc";',
        _meaning(circuit),
        f"qreg q[{1 + circuit.qubits[-1]}];",
        f"creg c[{len(circuit.measured)}];",
        *_qasm_gates(circuit),
        *(f"measure q[{qubit}] -> c[{bit}];" for bit, qubit in enumerate(circuit.measured)),
    )


def qasm3(circuit: Circuit) -> str:
    return _text(
        "OPENQASM 3.0;",
        'include "stdgates.inc";',
        _meaning(circuit),
        f"qubit[{1 + circuit.qubits[-1]}] q;",
        f"bit[{len(circuit.measured)}] c;",
        *_qasm_gates(circuit),
        *(f"c[{bit}] = measure q[{qubit}];" for bit, qubit in enumerate(circuit.measured)),
    )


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
