"""The hardware-efficient ansatz: layers of one-qubit rotations with CZ gates between them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hepsift.quantum.gates import Gate
from hepsift.runtime.arrays import Array

Entanglement = Literal["pairwise", "sca"]
Rotations = Literal["ry-rz", "xy2m-xy2p"]


@dataclass(frozen=True)
class Ansatz:
    """Eq. 1 of arXiv:2410.18847. Its parameters are the gates' angles, in the gates' order.

    >>> [gate.name for gate in Ansatz(qubits=2, layers=1).gates(np.zeros(8))]
    ['ry', 'rz', 'ry', 'rz', 'cz', 'ry', 'rz', 'ry', 'rz']
    """

    qubits: int
    layers: int
    entanglement: Entanglement = "pairwise"
    rotations: Rotations = "ry-rz"

    @property
    def size(self) -> int:
        return 2 * (self.layers + 1) * self.qubits

    def pairs(self, layer: int) -> list[tuple[int, int]]:
        """The CZ gates of a layer: one row of a brick wall, or a ring."""
        n = self.qubits
        if n <= 2:
            return [(0, 1)] * (n - 1)
        if self.entanglement == "pairwise":
            return [(q, q + 1) for q in range(layer % 2, n - 1, 2)]
        # CZ gates commute, so the shift and the alternation of "SCA" change nothing, and the ring
        # may be laid in the order that makes it shallowest.
        return [(q, (q + 1) % n) for q in (*range(0, n, 2), *range(1, n, 2))]

    def gates(self, parameters: Array) -> list[Gate]:
        gates: list[Gate] = []
        for layer, row in enumerate(parameters.reshape(-1, self.qubits, 2).tolist()):
            if layer:
                gates += [Gate("cz", pair) for pair in self.pairs(layer - 1)]
            for qubit, angles in enumerate(row):
                names = self.rotations.split("-")
                gates += [Gate(n, (qubit,), (a,)) for n, a in zip(names, angles, strict=True)]
        return gates

    def localised_start(self, rng: np.random.Generator) -> Array:
        """A many-body-localised start: tilts of at most 0.1 about Y, and any phase about Z.

        Gradients there do not vanish exponentially with the depth, as they do at random angles.
        """
        tilt = rng.uniform(0, 0.1, self.size // 2)
        phase = rng.uniform(-np.pi, np.pi, self.size // 2)
        first = tilt if self.rotations == "ry-rz" else phase + tilt
        return np.stack([first, phase], axis=1).ravel()
