"""The support-vector machine whose kernel is the overlap |<phi|psi>|^2 of encoded states.

That kernel is the plain inner product of the matrices |phi><phi|. So the machine's decision
function is <phi|W|phi> + b, and W can be fitted directly, with no matrix of all pairs of events.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import softmax

from hepsift.classifiers.encoded import EncodedClassifier, all_states
from hepsift.classifiers.inputs import features_to_score
from hepsift.quantum.density import Events, expectations, mixtures, overlaps
from hepsift.quantum.encodings import Encoding
from hepsift.quantum.optimisers import lbfgs
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

ROUNDING = 0.02  # the width, in margin, over which the hinge's corner is a parabola


@dataclass(repr=False, eq=False, kw_only=True)
class QSVM(EncodedClassifier):
    """One machine for two classes, else one for each against the rest.

    `predict_proba` is the softmax of the margins: it ranks events, but is not calibrated.

    Parameters
    ----------
    C : The cost of a violated margin, per unit of weight.
    steps : The most steps of the optimiser.

    See `EncodedClassifier` for `encoding`, `scaling`, `bandwidth`, `copies` and `random_state`.
    """

    C: PositiveFloat = 1.0
    steps: PositiveInt = 300

    def _fit(self, encoding: Encoding, events: Events) -> None:
        if events.weights.min() < 0:
            raise InputError(
                f"{(events.weights < 0).sum():,} training events have negative weights, which "
                'leave a support-vector machine with no minimum. Use kind = "qsn" or "vqc".'
            )
        states, classes = all_states(encoding, events), len(self.classes_)
        sides = np.where(events.labels == np.arange(classes == 2, classes)[:, None], 1.0, -1.0)
        identity, stiffness = np.eye(states.shape[1]), 1 / (self.C * self.sum_weights_)

        # States have unit norm, so the intercept b is a multiple of the identity inside W. It is
        # the part of W that has a trace, and the only part that is not penalised.
        def objective(parameters: Array) -> tuple[float, Array]:
            operators = parameters.view(complex).reshape(-1, *identity.shape)
            traces = np.trace(operators, axis1=1, axis2=2).real[:, None, None]
            penalised = operators - traces / len(identity) * identity
            shortfall = 1 + ROUNDING / 2 - sides * overlaps(states, operators)
            slopes = (shortfall / ROUNDING).clip(0, 1)
            loss = np.sum(slopes * (shortfall - slopes * ROUNDING / 2) @ events.weights)
            loss += stiffness / 2 * np.vdot(penalised, penalised).real
            gradient = stiffness * penalised - mixtures(states, slopes * sides * events.weights)
            return float(loss), gradient.ravel().view(float)

        start = np.zeros(2 * len(sides) * identity.size)
        best, self.training_curve_ = lbfgs(objective, start, self.steps, 1e-8, "Training QSVM")
        self.operators_ = best.view(complex).reshape(-1, *identity.shape)

    def decision_function(self, X: Any) -> Array:
        X = features_to_score(self, X)
        margins = expectations(self.encoder(), X, self.operators_)
        return margins[:, 0] if len(self.classes_) == 2 else margins

    def predict_proba(self, X: Any) -> Array:
        margins = self.decision_function(X)
        if margins.ndim == 1:
            margins = np.stack([np.zeros_like(margins), margins], axis=1)
        return np.asarray(softmax(margins, axis=1))

    def summary(self) -> dict[str, Any]:
        return {
            "encoding": self.encoding,
            "qubits": self.encoder().qubits,
            "training_curve": {"loss": self.training_curve_},
        }
