"""What the features look like in each class, as small tables for the report."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from hepsift.observables.values import Images, Sets, Value
from hepsift.runtime.arrays import Array, uniform
from hepsift.study.channel import Part
from hepsift.study.training import subsample

EVENTS_PER_CLASS = 20_000
BINS = 40


def distributions(part: Part, features: Iterable[str], classes: Iterable[str]) -> dict[str, Any]:
    """The blocks `features.<name>` and `classifiers.<name>.details.<name>`."""
    draws = uniform(part.keys, salt=2)
    drawn = {
        name: subsample(weights, draws, EVENTS_PER_CLASS)
        for name, weights in zip(classes, part.class_weights.T, strict=True)
        if weights.sum() > 0
    }
    if not drawn:
        return {}
    shares = {name: weights / weights.sum() for name, (_, weights) in drawn.items()}

    def described(take: Callable[[Array], Value]) -> dict[str, Any]:
        return _describe({name: take(places) for name, (places, _) in drawn.items()}, shares)

    return {
        "features": {name: described(partial(part.feature, name)) for name in features},
        "classifiers": {
            classifier: {"details": {k: described(v.astype(float).take) for k, v in each.items()}}
            for classifier, each in part.details.items()
        },
    }


def _describe(values: dict[str, Any], shares: dict[str, Array]) -> dict[str, Any]:
    first: Value = next(iter(values.values()))
    if isinstance(first, Images):
        means = {name: _rounded(_mean_image(values[name], shares[name])) for name in values}
        return {"kind": "image", "mean": means}
    if isinstance(first, Sets):
        return {"kind": "set", **_histograms({k: v.counts for k, v in values.items()}, shares)}
    if first.ndim == 1:
        means = {name: float(shares[name] @ values[name]) for name in values}
        return {"kind": "number", "mean": means, **_histograms(values, shares)}
    mean = np.array([shares[name] @ values[name] for name in values])
    spread = np.array([values[name].std(axis=0) for name in values])
    contrast = np.ptp(mean, axis=0) / np.maximum(spread.mean(axis=0), 1e-300)
    # Neighbouring moments look alike, so show the most telling low, middle and high one.
    spans = np.split(
        np.arange(len(contrast)), np.ceil(len(contrast) ** np.array([1 / 3, 2 / 3])).astype(int)
    )
    return {
        "kind": "vector",
        "mean": dict(zip(values, _rounded(mean), strict=True)),
        "components": {
            str(place): _histograms({k: v[:, place] for k, v in values.items()}, shares)
            for place in (span[contrast[span].argmax()] for span in spans if len(span))
        },
    }


def _histograms(values: dict[str, Array], shares: dict[str, Array]) -> dict[str, Any]:
    """Each class's share in common bins. The outer bins also hold the far tails."""
    ends = np.array(
        [np.quantile(each, [0.002, 0.998], method="nearest") for each in values.values()]
    )
    low, high = float(ends.min()), float(ends.max())
    if all(np.array_equal(each, np.round(each)) for each in values.values()):
        step = max(1.0, np.ceil((high - low + 1) / BINS))
        edges = low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    else:
        margin = max(1e-6 * max(abs(low), abs(high)) - (high - low), 0) if high or low else 0.5
        edges = np.linspace(low - margin, high + margin, BINS + 1)
    heights = {
        name: _rounded(np.histogram(each.clip(low, high), edges, weights=shares[name])[0])
        for name, each in values.items()
    }
    return {"edges": edges.tolist(), "shares": heights}


def _mean_image(images: Images, shares: Array) -> Array:
    row, column, energy = images.values.T
    total = np.zeros(images.shape)
    np.add.at(
        total, (row.astype(int), column.astype(int)), energy * np.repeat(shares, images.counts)
    )
    return total


def _rounded(values: Array) -> Any:
    return np.vectorize(lambda value: float(f"{value:.5g}"))(values).tolist()
