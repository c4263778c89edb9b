"""A channel after training and scoring: what the statistics start from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hepsift.inference.yields import Yields
from hepsift.observables.values import Value
from hepsift.runtime.arrays import Array
from hepsift.study.model import Model
from hepsift.study.schema import Channel as ChannelSettings


@dataclass(frozen=True)
class Part:
    """The selected events of one part of the split. Every array has a row for each event."""

    yields: Yields
    keys: Array  # uint64: an event's identity, the same in every channel
    # (events, classes), in proportion within a class. A reweighted event can be in two classes,
    # and an event of a linear part is in none.
    class_weights: Array
    # By name: the (events, 2) factors that take each weight up and down.
    variations: dict[str, Array]
    # Reads a feature from disk, for all events or for those at some rising positions.
    feature: Callable[..., Value]
    # By classifier: (events, classes) probabilities, zero for a class that it did not train on.
    scores: dict[str, Array] = field(default_factory=dict)
    # By classifier: further numbers for each event, such as `success_rate`.
    details: dict[str, dict[str, Array]] = field(default_factory=dict)
    # By classifier that asks for it: the second score, from -1 (destructive) to 1 (constructive).
    interference: dict[str, Array] = field(default_factory=dict)

    def inputs(self, model: Model, events: Array | None = None) -> Any:
        """What `model.estimator` takes, for all events or for those at some rising positions."""
        return model.inputs({name: self.feature(name, events) for name in model.features})


@dataclass(frozen=True)
class Fold:
    """One training. `tune` stands for the full luminosity; the folds' `test` parts add up to it."""

    models: dict[str, Model]
    interference_models: dict[str, Model]
    tune: Part
    test: Part
    data: Part | None  # observed events, each with weight 1 in the term ()


@dataclass(frozen=True)
class Channel:
    settings: ChannelSettings
    classes: tuple[str, ...]  # background classes first
    signal_classes: tuple[int, ...]
    folds: list[Fold]

    def signal_score(self, scores: Array) -> Array:
        """The probability of any signal class, from an (events, classes) array."""
        total: Array = scores[:, self.signal_classes].sum(axis=1)
        return total

    def fixed_threshold(self, classifier: str) -> float | None:
        """The threshold that the study or the kind of classifier fixes, if one does."""
        stated = self.settings.classifiers[classifier].threshold
        estimator = self.folds[0].models[classifier].estimator
        return getattr(estimator, "fixed_threshold", None) if stated is None else stated
