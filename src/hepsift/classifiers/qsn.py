"""Quantum searching neighbour (arXiv:2410.18847): a vote of all events, weighted by overlap."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from hepsift.classifiers.encoded import EncodedClassifier
from hepsift.classifiers.inputs import features_to_score
from hepsift.quantum.density import Events, class_densities, expectations
from hepsift.quantum.encodings import Encoding
from hepsift.quantum.register import (
    Layout,
    Register,
    compact_layout,
    full_layout,
    full_state,
    square_roots,
)
from hepsift.quantum.shots import amplified, draw, event_keys, shares
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

Shots = Annotated[int, Field(ge=1, le=10**9)]


@dataclass(repr=False, eq=False, kw_only=True)
class QSN(EncodedClassifier):
    """The score of class k is its share of sum_n w_n |<phi|psi_n>|^2 = <phi|rho_k|phi>.

    Parameters
    ----------
    register : "full" holds each training event under its own index, as the paper does. "compact"
        holds the rho_k alone: the same scores from a far smaller circuit.
    shots : The paper's c: runs of the circuit per event, of which some fail the post-selection.
        An event with no surviving shot gets the classes' shares of the training weight.
    successes : The paper's c': surviving shots per event. With neither, the score is exact.
    vote : "share" scores a class by its share of the shots, "majority" by whether it has the most.
    amplification : Rounds of amplitude amplification, which change the success rate alone.

    See `EncodedClassifier` for `encoding`, `scaling`, `bandwidth`, `copies` and `random_state`.

    >>> model = QSN().fit([[0, 0], [0, 1], [3, 3], [3, 4]], [0, 0, 1, 1])
    >>> model.predict([[0.5, 0.5], [2.5, 3]]).tolist()
    [0, 1]
    """

    register: Register = "compact"
    shots: Shots | None = None
    successes: Shots | None = None
    vote: Literal["share", "majority"] = "share"
    amplification: NonNegativeInt = 0

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.shots and self.successes:
            raise InputError(
                "give `shots` (runs of the circuit) or `successes` (runs that survive), not both"
            )

    def _visits_events(self) -> bool:
        return self.register == "full" or self.encoding == "trained"

    def _fit(self, encoding: Encoding, events: Events) -> None:
        self.class_sizes_ = np.bincount(events.labels)
        self.densities_ = class_densities(encoding, events, self.classes_)
        self.events_ = list(events) if self.register == "full" else None

    def layout(self) -> Layout:
        if self.register == "full":
            return full_layout(self.encoder().qubits, self.class_sizes_)
        return compact_layout(self.encoder().qubits, len(self.classes_))

    def state(self) -> Array:
        """The state that the circuit prepares before it meets an event."""
        layout = self.layout()
        if self.events_ is None:
            return layout.state(square_roots(self.densities_))
        return full_state(layout, self.encoder(), Events(*self.events_), self.densities_)

    def probabilities(self, X: Any) -> Array:
        """The exact chance that one shot survives and reads each class, by event and class."""
        X = features_to_score(self, X)
        joint = expectations(self.encoder(), X, self.densities_)
        np.maximum(joint, 0, out=joint)
        return amplified(joint, self.amplification) if self.amplification else joint

    def scores_from(self, counts: Array) -> Array:
        """Scores from surviving shots by event and class, or from their probabilities."""
        scores = shares(counts, self.priors_)
        if self.vote == "majority":
            return np.asarray(np.eye(len(self.classes_))[scores.argmax(axis=1)])
        return scores

    def predict_proba(self, X: Any) -> Array:
        return self.scores_from(self._counts(X, self.probabilities(X)))

    def details(self, X: Any) -> dict[str, Array]:
        """Each event's exact success rate and, with shots, 1 if none of its shots survived."""
        joint = self.probabilities(X)
        details = {"success_rate": joint.sum(axis=1)}
        if self.shots or self.successes:
            details["no_surviving_shot"] = 1.0 - self._counts(X, joint).any(axis=1)
        return details

    def summary(self) -> dict[str, Any]:
        layout = self.layout()
        return {
            "encoding": self.encoding,
            "register": self.register,
            "qubits": layout.qubits,
            "feature_qubits": len(layout.feature),
        }

    def _counts(self, X: Any, joint: Array) -> Array:
        if not (self.shots or self.successes):
            return joint
        return draw(joint, event_keys(X), self.seed_, shots=self.shots, successes=self.successes)
