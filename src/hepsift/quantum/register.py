"""Which qubit holds what, and the states that hold a training set."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from hepsift.quantum.density import Events
from hepsift.quantum.encodings import Encoding
from hepsift.quantum.gates import Gate, light_cone
from hepsift.runtime.arrays import Array

Register = Literal["full", "compact"]


class Layout(NamedTuple):
    """The qubits of the features and of the class label, lowest first. No other is measured.

    A state's "blocks" are its amplitudes by label, feature state, and state of the other qubits.
    """

    qubits: int
    feature: tuple[int, ...]
    label: tuple[int, ...]

    def _axes(self) -> list[int]:
        others = [q for q in range(self.qubits) if q not in self.feature + self.label]
        return [self.qubits - 1 - q for q in reversed([*others, *self.feature, *self.label])]

    def blocks(self, state: Array) -> Array:
        ordered = state.reshape((2,) * self.qubits).transpose(self._axes())
        return ordered.reshape(2 ** len(self.label), 2 ** len(self.feature), -1)

    def state(self, blocks: Array) -> Array:
        """The state with these blocks; labels beyond the last block have no amplitude."""
        blocks = np.pad(blocks, [(0, 2 ** len(self.label) - len(blocks)), (0, 0), (0, 0)])
        return blocks.reshape((2,) * self.qubits).transpose(np.argsort(self._axes())).ravel()

    def densities(self, state: Array, classes: int) -> Array:
        """The rho_k: the state with the unmeasured qubits traced out."""
        return np.stack([block @ block.conj().T for block in self.blocks(state)[:classes]])

    def links_label_to_features(self, gates: Sequence[Gate]) -> bool:
        """Whether every label qubit shares part of its past with the features. One that does not
        is independent of them, whatever the angles."""

        def past(qubits: Sequence[int]) -> set[int]:
            return {q for gate in light_cone(gates, qubits) for q in gate.qubits}

        return all(past(self.feature) & past([qubit]) for qubit in self.label)


def qubits_for(values: int) -> int:
    return (int(values) - 1).bit_length()


def full_layout(feature_qubits: int, class_sizes: Array) -> Layout:
    """Eq. 3 of arXiv:2410.18847: features, then the label, then the event's index in its class."""
    measured = feature_qubits + qubits_for(len(class_sizes))
    qubits = measured + qubits_for(class_sizes.max())
    return Layout(qubits, tuple(range(feature_qubits)), tuple(range(feature_qubits, measured)))


def compact_layout(feature_qubits: int, classes: int) -> Layout:
    """The label in the middle, and an ancilla outside each feature qubit, for a shallow ansatz.

    >>> compact_layout(feature_qubits=2, classes=2)
    Layout(qubits=5, feature=(1, 3), label=(2,))
    """
    left = 2 * ((feature_qubits + 1) // 2)
    right, qubits = left + qubits_for(classes), 2 * feature_qubits + qubits_for(classes)
    return Layout(qubits, (*range(1, left, 2), *range(right, qubits, 2)), tuple(range(left, right)))


def square_roots(densities: Array) -> Array:
    """The blocks of the simplest purification."""
    values, vectors = np.linalg.eigh(densities)
    return np.asarray(vectors * np.sqrt(values.clip(0))[..., None, :] @ vectors.conj().mT)


def nearest_purification(roots: Array, blocks: Array) -> Array:
    """Of all the blocks whose densities are roots @ roots, those that overlap `blocks` most.

    By Uhlmann's theorem, the square of that overlap is the fidelity between the densities.
    """
    left, _, right = np.linalg.svd(roots @ blocks, full_matrices=False)
    return np.asarray(roots @ left @ right)


def full_state(layout: Layout, encoding: Encoding, events: Events, densities: Array) -> Array:
    """sum_n sqrt(w_n) |psi_n>|k>|n>.

    A class with fewer events than indices spreads each event's weight over several. That leaves
    its density as it is, and spares the ansatz from learning where the class ends.
    """
    indices = 2 ** (layout.qubits - len(layout.feature) - len(layout.label))
    blocks = np.empty((*densities.shape[:2], indices), complex)
    for k, density in enumerate(densities):
        members = events.take(events.labels == k)
        held = np.arange(indices) * len(members.X) // indices
        amplitudes = np.sqrt(abs(members.weights) / np.bincount(held))
        blocks[k] = (encoding.states(members.X) * amplitudes[:, None])[held].T
        if (members.weights < 0).any():
            # No amplitude squares to a negative weight, but a state nearby has the signed density.
            blocks[k] = nearest_purification(square_roots(density), blocks[k])
    return layout.state(blocks)
