"""An ansatz followed by a measurement of the class, as one Hermitian operator for each class.

The ansatz is the same for every event, so it runs once, on all basis states side by side.
"""

import numpy as np

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.density import mixtures, overlaps
from hepsift.quantum.optimisers import cross_entropy
from hepsift.quantum.register import qubits_for
from hepsift.quantum.statevector import CpuEngine
from hepsift.quantum.sweep import Stages
from hepsift.runtime.arrays import Array


class Readout:
    """Events are encoded on the lowest qubits, and the lowest qubits read the class."""

    def __init__(self, ansatz: Ansatz, encoded_qubits: int, classes: int) -> None:
        self._engine = CpuEngine(Stages.of(ansatz), ansatz.qubits + encoded_qubits)
        self._basis = np.eye(2**encoded_qubits, 2**ansatz.qubits).ravel()
        # Views of the two vectors by outcome, input basis state, and state of the unread qubits.
        self._ket, self._bra = (
            vector.reshape(2**encoded_qubits, -1, 2 ** qubits_for(classes)).transpose(2, 0, 1)
            for vector in (self._engine.ket, self._engine.bra)
        )
        self._classes = classes

    def operators(self, parameters: Array) -> Array:
        """The O_k for which <phi|O_k|phi> is the chance of reading class k."""
        self._engine.forward(parameters, start=self._basis)
        images = self._ket[: self._classes].copy()
        return np.asarray(images.conj() @ images.mT)

    def loss(self, parameters: Array, states: Array, weights: Array) -> tuple[float, Array]:
        """The cross-entropy and its gradient. `weights` is by class and event."""
        loss, slopes = cross_entropy(overlaps(states, self.operators(parameters)), weights, 1e-6)
        self._bra[:] = 0
        self._bra[: self._classes] = 2 * mixtures(states, slopes).mT @ self._ket[: self._classes]
        return loss, self._engine.backward()
