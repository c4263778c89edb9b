"""Circuits that take |0...0> to a given state, up to a global phase."""

import numpy as np

from hepsift.quantum.gates import Angle, Gate, inverse
from hepsift.runtime.arrays import Array


def prepare(states: Array) -> list[Gate]:
    """Uniformly controlled rotations (Möttönen et al.) for a (d,) state or for (events, d).

    There are d - 1 each of Ry and Rz, and 2 (d - 1 - log2 d) CNOT.

    >>> [gate.name for gate in prepare(np.array([0.6, 0.8j]))]
    ['ry', 'rz']
    """
    sizes, phases = np.abs(states).T, np.angle(states).T
    gates: list[Gate] = []
    for target in range(len(sizes).bit_length() - 1):
        tilts = _uniformly_controlled("ry", 2 * np.arctan2(sizes[1::2], sizes[::2]), target)
        turns = _uniformly_controlled("rz", phases[1::2] - phases[::2], target)
        # The second ladder runs backwards, so the CNOTs that would close the two cancel.
        gates = [*tilts, *reversed(turns), *gates]
        sizes, phases = np.hypot(sizes[::2], sizes[1::2]), (phases[::2] + phases[1::2]) / 2
    return gates


def _uniformly_controlled(name: str, angles: Array, target: int) -> list[Gate]:
    """A rotation by angles[j] where the qubits above `target` read j, less its closing CNOT."""
    for _ in range(len(angles).bit_length() - 1):  # the Walsh-Hadamard transform
        angles = np.concatenate([angles[::2] + angles[1::2], angles[::2] - angles[1::2]]) / 2
    gates = []
    for step in range(len(angles)):
        if step:
            gates.append(Gate("cx", (target + (step & -step).bit_length(), target)))
        gates.append(Gate(name, (target,), (angles[step ^ step >> 1],)))
    return gates


def prepare_briefly(state: Array) -> list[Gate]:
    """Uniformly controlled one-qubit gates (Bergholm et al.): half as many two-qubit gates."""
    undoing: list[Gate] = []
    for target in range(len(state).bit_length() - 1):
        pairs = state.reshape(-1, 2).astype(complex)
        sizes = np.linalg.norm(pairs, axis=1)
        pairs[sizes < 1e-100] = 1, 0
        zero, one = pairs.T / np.linalg.norm(pairs, axis=1)
        to_zero = np.array([[zero.conj(), one.conj()], [-one, zero]]).transpose(2, 0, 1)
        gates, missing = _multiplexed(to_zero, target)
        undoing += gates
        state = sizes / missing[:, 0]
    return inverse(undoing)


def _multiplexed(unitaries: Array, target: int) -> tuple[list[Gate], Array]:
    """Gates that apply unitaries[j] where the qubits above read j, and the diagonal they omit."""
    if len(unitaries) == 1:
        phase = np.sqrt(np.linalg.det(unitaries))
        return [Gate("u", (target,), euler_angles(unitaries[0]))], np.array([[*phase, *phase]])
    off, on = np.split(unitaries, 2)
    # Up to a diagonal, `on` is `off` and then a reflection, which is a CZ in its own basis.
    ratio = on @ off.conj().mT
    upper = np.exp(-1j * np.angle(ratio[:, 0, 0]))
    diagonal = np.column_stack([upper, -1 / (upper * np.linalg.det(ratio))])
    basis = np.linalg.eigh(diagonal[..., None] * ratio).eigenvectors[..., ::-1]
    first, between = _multiplexed(basis.conj().mT @ off, target)
    second, missing = _multiplexed(basis * between[:, None], target)
    control = target + len(off).bit_length()
    gates = [*first, Gate("cz", (control, target)), *second]
    return gates, np.concatenate([missing, missing / diagonal])


def euler_angles(unitary: Array) -> tuple[Angle, Angle, Angle]:
    """The angles (theta, phi, lambda) of the gate "u" that equals one matrix, or each of many."""
    (a, b), (c, d) = np.moveaxis(unitary, (-2, -1), (0, 1))
    root = np.sqrt(a * d - b * c + 0j)
    half_sum, half_difference = np.angle(d / root), np.angle(c / root)
    return 2 * np.arctan2(abs(c), abs(d)), half_sum + half_difference, half_sum - half_difference
