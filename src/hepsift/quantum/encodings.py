"""Maps from an event's features to a quantum state, each with the gates that prepare it."""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import Literal

import numpy as np

from hepsift.quantum.gates import Gate, placed
from hepsift.quantum.preparation import prepare
from hepsift.runtime.arrays import Array

EncodingName = Literal["amplitude", "bloch", "angle", "zz", "trained"]
ZZ_REPETITIONS = 2


@dataclass(frozen=True)
class Encoding:
    """Raw features are scaled, mapped to a state, and the state is copied.

    Scaling takes the columns `kept`, then interpolates each through its `knots` if there are any,
    and then subtracts `mean` and divides by `scale`. The amplitude and trained encodings have a
    `matrix`: the state is matrix @ (scaled features, 1), normalised.
    """

    name: EncodingName
    copies: int
    kept: Array
    knots: list[Array]
    mean: Array
    scale: Array
    matrix: Array | None

    @property
    def qubits(self) -> int:
        features = len(self.kept)
        if self.matrix is not None:
            return self.copies * (len(self.matrix).bit_length() - 1)
        return self.copies * max(1, (features + 1) // 2 if self.name == "bloch" else features)

    def scaled(self, X: Array) -> Array:
        values = np.asarray(X, dtype=float).take(self.kept, axis=1)
        for column, (points, levels) in enumerate(self.knots):
            values[:, column] = np.interp(values[:, column], points, levels)
        values -= self.mean
        values /= self.scale
        return np.clip(values, -FAR, FAR, out=values)

    def states(self, X: Array) -> Array:
        """One state per event."""
        return _product([self._one_copy(self.scaled(X))] * self.copies)

    def gates(self, X: Array) -> list[Gate]:
        """The circuit that prepares `states(X)` up to a phase, with one angle per event."""
        scaled, width = self.scaled(X), self.qubits // self.copies
        if self.matrix is not None:
            gates = prepare(self._one_copy(scaled))
        elif self.name == "zz":
            gates = _zz_gates(_padded(scaled, width)) * ZZ_REPETITIONS
        else:
            zeniths, azimuths = self._bloch_angles(scaled)
            gates = [Gate("ry", (q,), (angle,)) for q, angle in enumerate(zeniths)]
            if self.name == "bloch":
                gates += [Gate("rz", (q,), (-angle,)) for q, angle in enumerate(azimuths)]
        starts = range(0, self.qubits, width)
        return [gate for start in starts for gate in placed(gates, range(start, start + width))]

    def _one_copy(self, scaled: Array) -> Array:
        if self.matrix is not None:
            return normalised(affine_image(self.matrix, scaled))[0]
        if self.name == "zz":
            return _zz_states(_padded(scaled, self.qubits // self.copies))
        zeniths, azimuths = self._bloch_angles(scaled)
        phases = np.exp(0.5j * azimuths)
        qubits = np.stack([phases * np.cos(zeniths / 2), np.sin(zeniths / 2) / phases], axis=-1)
        return _product(list(qubits))

    def _bloch_angles(self, scaled: Array) -> tuple[Array, Array]:
        """Zeniths and azimuths by qubit and event, from features in [-1, 1]."""
        width = self.qubits // self.copies
        if self.name == "angle":
            return (_padded(scaled, width).T + 1) * np.pi / 2, np.zeros((width, 1))
        turns = (_padded(scaled, 2 * width).T + 1) * np.pi
        return turns[::2] / 2, turns[1::2]


FAR = 1e50  # scaled features stop here, so that their squares stay finite


def amplitude_matrix(features: int) -> Array:
    """Eq. 2 of arXiv:2410.18847: append 1, pad with zeros, and read pairs as complex numbers.

    >>> (amplitude_matrix(3) @ [5, 6, 7, 1]).tolist()
    [(5+6j), (7+1j)]
    """
    # A lone feature would share an amplitude with the constant, and so be a mere global phase.
    constant = max(features, 2)
    real = np.eye(1 << constant.bit_length())[:, [*range(features), constant]]
    return np.asarray(real[::2] + 1j * real[1::2])


def affine_image(matrix: Array, scaled: Array) -> Array:
    """matrix @ (features, 1) for each event."""
    columns = np.ascontiguousarray(matrix.T).view(float)
    image = scaled @ columns[:-1]
    image += columns[-1]
    return np.asarray(image.view(complex))


def normalised(vectors: Array) -> tuple[Array, Array]:
    """The unit vectors, in place, and the lengths they had."""
    doubles = vectors.view(float)
    lengths = np.sqrt(np.einsum("ij,ij->i", doubles, doubles))[:, None]
    doubles *= 1 / lengths
    return vectors, lengths


def _padded(values: Array, width: int) -> Array:
    return np.pad(values, [(0, 0), (0, width - values.shape[1])])


def _product(states: list[Array]) -> Array:
    """Each event's tensor product, with the first factor on the lowest qubits."""
    return reduce(lambda low, high: (high[:, :, None] * low[:, None]).reshape(len(low), -1), states)


def _zz_terms(scaled: Array) -> list[tuple[tuple[int, ...], Array]]:
    """The angles of Z and ZZ rotations: Havlicek's, at pi + features, where the map is smooth."""
    pairs = combinations(range(scaled.shape[1]), 2)
    return [((q,), 2 * x) for q, x in enumerate(scaled.T)] + [
        ((p, q), 2 * scaled[:, p] * scaled[:, q]) for p, q in pairs
    ]


def _zz_gates(scaled: Array) -> list[Gate]:
    gates = [Gate("h", (q,)) for q in range(scaled.shape[1])]
    for qubits, angle in _zz_terms(scaled):
        parity = [Gate("cx", qubits)] * (len(qubits) - 1)
        gates += [*parity, Gate("rz", qubits[-1:], (angle,)), *parity]
    return gates


def _zz_states(scaled: Array) -> Array:
    events, qubits = scaled.shape
    # With s = sum of x_q z_q, the terms add up to s + (s^2 - sum of x_q^2) / 2.
    s = np.zeros((1, events))
    for x in scaled.T:
        s = np.concatenate([s + x, s - x])
    diagonal = np.exp(-1j * (s + (s**2 - (scaled**2).sum(axis=1)) / 2)) / 2 ** (qubits / 2)
    states = diagonal.copy()
    for _ in range(ZZ_REPETITIONS - 1):
        for qubit in range(qubits):
            zero, one = states.reshape(-1, 2, events << qubit).swapaxes(0, 1)
            zero[:], one[:] = zero + one, zero - one
        states *= diagonal
    return np.ascontiguousarray(states.T)
