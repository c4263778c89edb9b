"""The one description of a circuit: a list of gates, in the order in which they act.

Qubit q is bit q of a state's index, as in Qiskit. An angle is a number, or an array with one
value per event, so that one list describes the circuits of many events.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hepsift.runtime.arrays import Array

Angle = float | Array


class Gate(NamedTuple):
    """A key of MATRICES, the qubits (control first) and the angles in radians."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...] = ()


_I, _X, _Y, _Z = np.array(
    [[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]]
)


def _rotation(axis: Array, angle: Angle) -> Array:
    half = np.asarray(angle)[..., None, None] / 2
    return np.asarray(np.cos(half) * _I - 1j * np.sin(half) * axis)


def _equator(azimuth: Angle) -> Array:
    return np.asarray(_rotation(_Z, azimuth) @ _X @ _rotation(_Z, -azimuth))


MATRICES: dict[str, Callable[..., Array]] = {
    "h": lambda: (_X + _Z) / np.sqrt(2),
    "x": lambda: _X,
    "ry": lambda angle: _rotation(_Y, angle),
    "rz": lambda angle: _rotation(_Z, angle),
    # Quarter turns about an axis on the equator, which Tianyan's processors have natively.
    "xy2p": lambda azimuth: _rotation(_equator(azimuth), np.pi / 2),
    "xy2m": lambda azimuth: _rotation(_equator(azimuth), -np.pi / 2),
    # OpenQASM's U, up to a global phase.
    "u": lambda theta, phi, lam: _rotation(_Z, phi) @ _rotation(_Y, theta) @ _rotation(_Z, lam),
    "cz": lambda: np.diag([1, 1, 1, -1 + 0j]),
    "cx": lambda: np.eye(4, dtype=complex)[[0, 1, 3, 2]],
}


def matrix(gate: Gate) -> Array:
    """The gate's matrix, or one per event. Its first qubit is the index's highest bit."""
    return MATRICES[gate.name](*gate.angles)


def inverse(gates: Sequence[Gate]) -> list[Gate]:
    """The circuit that undoes `gates`.

    >>> [(gate.name, gate.angles) for gate in inverse([Gate("h", (0,)), Gate("rz", (0,), (0.5,))])]
    [('rz', (-0.5,)), ('h', ())]
    """

    def undo(gate: Gate) -> Gate:
        if gate.name in ("xy2p", "xy2m"):
            return gate._replace(name="xy2m" if gate.name == "xy2p" else "xy2p")
        order = (0, 2, 1) if gate.name == "u" else range(len(gate.angles))
        return gate._replace(angles=tuple(-gate.angles[i] for i in order))

    return [undo(gate) for gate in reversed(gates)]


def placed(gates: Iterable[Gate], qubits: Sequence[int]) -> list[Gate]:
    """The same circuit with each qubit q moved to `qubits[q]`."""
    return [gate._replace(qubits=tuple(qubits[q] for q in gate.qubits)) for gate in gates]


def of_event(gates: Iterable[Gate], event: int) -> list[Gate]:
    """One event's circuit, with plain numbers for angles."""

    def number(angle: Angle) -> float:
        return float(np.asarray(angle)[event] if np.ndim(angle) else angle)

    return [gate._replace(angles=tuple(map(number, gate.angles))) for gate in gates]


def light_cone(gates: Sequence[Gate], measured: Iterable[int]) -> list[Gate]:
    """The gates that can affect the `measured` qubits.

    >>> light_cone([Gate("h", (1,)), Gate("cz", (0, 1)), Gate("x", (1,))], [0])[-1].name
    'cz'
    """
    reached, kept = set(measured), []
    for gate in reversed(gates):
        if not reached.isdisjoint(gate.qubits):
            reached.update(gate.qubits)
            kept.append(gate)
    return kept[::-1]
