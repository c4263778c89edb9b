"""The state of a parametrised circuit, and its exact gradient by one adjoint sweep.

The gates are regrouped into stages: Ry on every qubit, then one diagonal that holds every Rz and
CZ. An engine applies and undoes stages on its own hardware; all the rest is here.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.gates import Gate
from hepsift.runtime.arrays import Array

Pairs = tuple[tuple[int, ...], ...]
RY, RZ = 0, 1

# Each gate as rotations, with their angles in units of the gate's. XY2M(a) then XY2P(b) is
# Rz(b) Ry(b - a) Rz(-a), so these two rows hold only together, as the ansatz has them.
_ROTATIONS = {
    "ry": [(RY, 1)],
    "rz": [(RZ, 1)],
    "xy2m": [(RZ, -1), (RY, -1)],
    "xy2p": [(RY, 1), (RZ, 1)],
}


class Stages:
    """A circuit whose angles are the indices of its parameters, regrouped into stages."""

    def __init__(self, gates: Sequence[Gate]) -> None:
        self.qubits = 1 + max(max(gate.qubits) for gate in gates)
        # Step 2s is the Ry of stage s, and step 2s + 1 its diagonal. Every gate takes the
        # earliest step of its kind that does not precede an earlier gate on its qubits.
        reached = [0] * self.qubits
        pairs: dict[int, list[tuple[int, ...]]] = {}
        terms = []
        for gate in gates:
            for axis, sign in [(RZ, 0)] if gate.name == "cz" else _ROTATIONS[gate.name]:
                step = max(reached[q] for q in gate.qubits)
                step += (step + axis) % 2
                for q in gate.qubits:
                    reached[q] = step
                if gate.name == "cz":
                    pairs.setdefault(step // 2, []).append(gate.qubits)
                else:
                    terms.append((step * self.qubits + gate.qubits[0], gate.angles[0], sign))
        self.pairs = [tuple(pairs.get(stage, ())) for stage in range(max(reached) // 2 + 1)]
        self._slots, self._parameters, self._signs = np.array(terms, dtype=np.intp).T.copy()

    @classmethod
    def of(cls, ansatz: Ansatz) -> Self:
        return cls(ansatz.gates(np.arange(ansatz.size)))

    def angles(self, parameters: Array) -> Array:
        """The angles by stage, axis and qubit."""
        slots = 2 * len(self.pairs) * self.qubits
        angles = np.bincount(self._slots, self._signs * parameters[self._parameters], slots)
        return angles.reshape(-1, 2, self.qubits)

    def by_parameter(self, slopes: Array) -> Array:
        """Derivatives with respect to the parameters, from those with respect to the angles."""
        return np.bincount(self._parameters, self._signs * slopes.ravel()[self._slots])


def cz_signs(pairs: Pairs, qubits: int) -> Array:
    """The diagonal of a set of CZ gates.

    >>> cz_signs(((0, 1),), 2).tolist()
    [1, 1, 1, -1]
    """
    signs = np.ones(2**qubits, np.int8)
    for low, high in map(sorted, pairs):
        signs.reshape(-1, 2, 2 ** (high - low - 1), 2, 2**low)[:, 1, :, 1] *= -1
    return signs


class Engine(ABC):
    """Two state vectors, whatever the depth, and the sweeps that move them.

    The register may have more qubits than the circuit acts on.
    """

    xp: Any  # NumPy or PyTorch
    ket: Any
    bra: Any

    def __init__(self, stages: Stages) -> None:
        self.stages = stages

    @abstractmethod
    def put(self, vector: Array) -> Any:
        """The vector in the engine's memory."""

    @abstractmethod
    def state(self) -> Array:
        """The ket in main memory, valid until the next sweep."""

    @abstractmethod
    def apply(self, angles: Array, pairs: Pairs) -> None:
        """Take the ket through one stage."""

    @abstractmethod
    def undo(self, angles: Array, pairs: Pairs) -> Array:
        """Take ket and bra back through one stage, and return Re<bra| d ket / d angles>."""

    def forward(self, parameters: Array, start: Any = None) -> None:
        """Set the ket to the circuit's state, from `start` or else |0...0>."""
        if start is None:
            self.ket[:] = 0
            self.ket[0] = 1
        else:
            self.ket[:] = start
        self._angles = self.stages.angles(parameters)
        for angles, pairs in zip(self._angles, self.stages.pairs, strict=True):
            self.apply(angles, pairs)

    def backward(self) -> Array:
        """The gradient of Re<bra|ket> at the last forward sweep. It uses up both vectors."""
        stages = zip(self._angles[::-1], self.stages.pairs[::-1], strict=True)
        return self.stages.by_parameter(np.array([self.undo(*stage) for stage in stages][::-1]))

    def fidelity(self, target: Any) -> tuple[float, Array]:
        """|<target|ket>|^2 and its gradient, after a forward sweep."""
        overlap = complex(self.xp.vdot(target, self.ket))
        self.xp.multiply(target, 2 * overlap, out=self.bra)
        return abs(overlap) ** 2, self.backward()
