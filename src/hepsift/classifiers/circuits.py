"""The whole circuit with which a fitted quantum classifier scores events."""

from typing import Any

from hepsift.quantum.amplification import amplified
from hepsift.quantum.circuit import MOST_GATES, Circuit, require_writable
from hepsift.quantum.gates import Gate, inverse, placed
from hepsift.quantum.preparation import prepare, prepare_briefly
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


def has_circuit(model: Any) -> bool:
    return hasattr(model, "layout") and hasattr(model, "encoder")


def circuit_of(model: Any, X: Array, *, most_gates: int = MOST_GATES) -> Circuit:
    """The circuit as built, before any gate is pruned or merged, with angles for each row of X."""
    if not has_circuit(model):
        raise InputError("only QSN, VQSN and VQC score an event with one circuit")
    layout, encoding = model.layout(), model.encoder().gates(X)
    if layout.feature:
        gates = [*_preparation(model, most_gates), *placed(inverse(encoding), layout.feature)]
    else:
        gates = [*encoding, *model.gates()]
    require_writable(len(gates), "use fewer layers or a smaller encoding", most_gates)
    circuit = Circuit(gates, layout.feature, layout.label, len(model.classes_))
    return amplified(circuit, getattr(model, "amplification", 0), most_gates)


def _preparation(model: Any, most_gates: int) -> list[Gate]:
    if hasattr(model, "gates"):
        return list(model.gates())
    amplitudes = 2 ** model.layout().qubits
    if model.register == "full":
        cure = 'register = "compact" gives the same scores from a short circuit'
        require_writable(4 * amplitudes, cure, most_gates)
        return prepare(model.state())
    require_writable(3 * amplitudes, "use VQSN or a smaller encoding", most_gates)
    return prepare_briefly(model.state())
