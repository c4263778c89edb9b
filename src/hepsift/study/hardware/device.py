"""What a simulated device makes of a classifier, and how far that is from the exact scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import rel_entr

from hepsift.classifiers.circuits import circuit_of
from hepsift.quantum.circuit import Circuit
from hepsift.quantum.error_rates import Noise
from hepsift.quantum.noise import noisy_probabilities
from hepsift.quantum.routing import Coupler, routed
from hepsift.quantum.shots import draw, event_keys, shares
from hepsift.quantum.simplify import simplified
from hepsift.runtime.arrays import Array
from hepsift.study.model import Model

BLOCK_EVENTS = 1 << 16


@dataclass(frozen=True)
class Device:
    noise: Noise
    couplers: list[Coupler] | None

    def as_json(self) -> dict[str, Any]:
        return {"noise": self.noise.model_dump(), "couplers": self.couplers}

    def circuit(self, estimator: Any, X: Array) -> Circuit:
        circuit = simplified(circuit_of(estimator, X))
        return circuit if self.couplers is None else routed(circuit, self.couplers)

    def probabilities(self, estimator: Any, X: Array, scales: list[float]) -> Array:
        """(scales, events, classes): a shot's chance of surviving with each class."""
        joint = np.empty((len(scales), len(X), len(estimator.classes_)))
        for start in range(0, len(X) if scales else 0, BLOCK_EVENTS):
            rows = slice(start, start + BLOCK_EVENTS)
            circuit = self.circuit(estimator, X[rows])
            for layer, scale in zip(joint, scales, strict=True):
                layer[rows] = noisy_probabilities(circuit, len(X[rows]), self.noise.scaled(scale))
        return joint


def exact_probabilities(estimator: Any, X: Array) -> Array:
    return estimator.probabilities(X) if len(X) else np.empty((0, len(estimator.classes_)))


def sampled(estimator: Any, X: Array, joint: Array, shots: int) -> Array:
    return draw(joint, event_keys(X), estimator.seed_, shots=shots)


def scores_of(model: Model, counts: Array) -> Array:
    """(events, the channel's classes), from surviving shots or from their chances."""
    scores = np.zeros((len(counts), model.class_count))
    scores[:, model.classes] = model.estimator.scores_from(counts)
    return scores


def disagreement(exact: Array, counts: Array) -> dict[str, Any]:
    """The mean over events of a wrong majority, and of the Kullback-Leibler divergence.

    For the divergence each class gets half a shot more, so that one never seen leaves it finite.
    """
    truth = shares(exact, np.full(exact.shape[1], 1 / exact.shape[1]))
    leaders = counts == counts.max(axis=1, keepdims=True)
    right = leaders[np.arange(len(truth)), truth.argmax(axis=1)] / leaders.sum(axis=1)
    seen = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    return {
        "mistag": float(1 - right.mean()),
        "kl": float(rel_entr(truth, seen).sum(axis=1).mean()),
        "no_surviving_shot": int(np.count_nonzero(~counts.any(axis=1))),
    }
