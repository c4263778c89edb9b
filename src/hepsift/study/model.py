"""A fitted classifier, together with the features that it takes and the classes that it knows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from hepsift.classifiers import storage
from hepsift.observables.values import Sets, Value
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

SCALARS = "scalar features"  # a network's name for all of them together; no feature has a space


@dataclass(frozen=True)
class Model:
    estimator: Any
    features: tuple[str, ...]
    classes: tuple[int, ...]  # which of the channel's classes it was trained on
    class_count: int
    projection: Array | None = None  # PCA: (columns + 1, components), the last row an offset

    def inputs(self, values: Mapping[str, Value]) -> Any:
        """The estimator's X."""
        taken = {name: values[name] for name in self.features}
        arrays = {name: value for name, value in taken.items() if not isinstance(value, Sets)}
        if getattr(self.estimator, "takes_mapping", False) and self.projection is None:
            scalars = {name: value for name, value in arrays.items() if value.ndim == 1}
            joined = {SCALARS: np.column_stack(list(scalars.values()))} if scalars else {}
            return joined | {name: value for name, value in taken.items() if name not in scalars}
        if ragged := [name for name in taken if name not in arrays]:
            raise InputError(
                f"{ragged[0]!r} is a particle set or an image, and this classifier takes only "
                "numbers and vectors; list the ones it should take under `features`"
            )
        table = np.column_stack(list(arrays.values())).astype(np.float64, copy=False)
        if self.projection is None:
            return table
        return np.einsum("ec,ck->ek", table, self.projection[:-1]) + self.projection[-1]

    def predict(self, values: Mapping[str, Value]) -> tuple[Array, dict[str, Array]]:
        """Probabilities as (events, the channel's classes), and any details by name."""
        scores = np.zeros((len(values[self.features[0]]), self.class_count))
        if not len(scores):
            return scores, {}
        X = self.inputs(values)
        scores[:, self.classes] = _probabilities(self.estimator, X)
        if not np.isfinite(scores).all():
            raise InputError("it gave scores that are not finite; its training has diverged")
        return scores, self.estimator.details(X) if hasattr(self.estimator, "details") else {}

    @property
    def storable(self) -> bool:
        """False for an estimator handed in from Python, which only pickle could store."""
        return storage.kind_of(self.estimator) is not None

    def save(self, folder: Path) -> None:
        storage.save(self.estimator, folder)
        wiring = {
            "features": self.features,
            "classes": self.classes,
            "class_count": self.class_count,
            "projection": None if self.projection is None else self.projection.tolist(),
        }
        (folder / "inputs.json").write_text(json.dumps(wiring))

    @classmethod
    def load(cls, folder: Path) -> Self:
        wiring = json.loads((folder / "inputs.json").read_bytes())
        return cls(
            storage.load(folder),
            tuple(wiring["features"]),
            tuple(wiring["classes"]),
            wiring["class_count"],
            None if wiring["projection"] is None else np.array(wiring["projection"]),
        )


def _probabilities(estimator: Any, X: Any) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)
    # Any rising map of a margin orders events the same way; arctan does not saturate.
    rising = 0.5 + np.arctan(estimator.decision_function(X)) / np.pi
    if rising.ndim == 1:
        return np.column_stack([1 - rising, rising])
    return rising / rising.sum(axis=1, keepdims=True)


def interference_score(scores: Array) -> Array:
    """From the probabilities of SM, positive and negative: rises with interference over SM."""
    net = scores[:, 1] - scores[:, 2]
    score: Array = net / np.maximum(scores[:, 0] + np.abs(net), 1e-300)
    return score
