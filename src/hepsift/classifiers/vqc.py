"""The variational quantum classifier: encode, run a trained ansatz, and read the class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveInt

from hepsift.classifiers.encoded import EncodedClassifier, Layers, all_states
from hepsift.classifiers.inputs import features_to_score
from hepsift.quantum.ansatz import Ansatz, Entanglement
from hepsift.quantum.density import Events, expectations
from hepsift.quantum.encodings import Encoding
from hepsift.quantum.gates import Gate
from hepsift.quantum.optimisers import lbfgs
from hepsift.quantum.readout import Readout
from hepsift.quantum.register import Layout, qubits_for
from hepsift.quantum.shots import shares
from hepsift.runtime.arrays import Array


@dataclass(repr=False, eq=False, kw_only=True)
class VQC(EncodedClassifier):
    """The lowest qubits read the class. L-BFGS minimises the weighted cross-entropy.

    Parameters
    ----------
    layers : Entangling layers of the ansatz.
    entanglement : "sca" (a ring) or "pairwise" (one row of a brick wall a layer).
    steps : The most steps of the optimiser.

    See `EncodedClassifier` for `encoding`, `scaling`, `bandwidth`, `copies` and `random_state`.
    """

    layers: Layers = 5
    entanglement: Entanglement = "sca"
    steps: PositiveInt = 100

    def _fit(self, encoding: Encoding, events: Events) -> None:
        ansatz, states = self.ansatz(), all_states(encoding, events)
        readout = Readout(ansatz, encoding.qubits, len(self.classes_))
        weights = events.by_class(len(self.classes_))
        self.parameters_, self.training_curve_ = lbfgs(
            lambda parameters: readout.loss(parameters, states, weights),
            # From a localised start, a shallow classifier tends to stall in a poor minimum.
            np.random.default_rng(self.seed_).uniform(-np.pi, np.pi, ansatz.size),
            self.steps,
            1e-7,
            "Training VQC",
        )
        self.operators_ = readout.operators(self.parameters_)

    def probabilities(self, X: Any) -> Array:
        """The exact chance that one shot reads each class, by event and class."""
        X = features_to_score(self, X)
        return expectations(self.encoder(), X, self.operators_).clip(0)

    def scores_from(self, counts: Array) -> Array:
        """Scores from shots by event and class, or from their probabilities."""
        return shares(counts, self.priors_)

    def predict_proba(self, X: Any) -> Array:
        return self.scores_from(self.probabilities(X))

    def layout(self) -> Layout:
        """No qubit is post-selected, so there are no feature qubits in the sense of QSN."""
        label = qubits_for(len(self.classes_))
        # With no qubit to discard, the classes could only be orthogonal pure states.
        return Layout(max(self.encoder().qubits, label + 1), (), tuple(range(label)))

    def ansatz(self) -> Ansatz:
        return Ansatz(self.layout().qubits, self.layers, self.entanglement)

    def gates(self) -> list[Gate]:
        """The trained ansatz, which follows the encoding."""
        return self.ansatz().gates(self.parameters_)

    def summary(self) -> dict[str, Any]:
        return {
            "encoding": self.encoding,
            "qubits": self.layout().qubits,
            "layers": self.layers,
            "training_curve": {"loss": self.training_curve_},
        }
