"""A likelihood as a pyhf workspace (HistFactory JSON)."""

from collections import defaultdict
from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from hepsift.inference.likelihood import Component, Likelihood
from hepsift.runtime.arrays import Array


def workspace(
    likelihood: Likelihood,
    values: Mapping[str, float],
    counts: Array | None = None,
    largest_strength: float = 10,
) -> dict[str, Any]:
    """The model in which the factor `mu` scales the signal at these values of the coefficients.

    The observations are `counts`, or else what the background expects.
    """
    groups: dict[tuple[str, bool], list[tuple[float, Component]]] = defaultdict(list)
    for component in likelihood.components:
        if factor := prod(values.get(name, 0) for name in component.term):
            groups[component.sample, bool(component.term)].append((factor, component))
    samples = [_sample(name, is_signal, parts) for (name, is_signal), parts in groups.items()]
    if likelihood.bin_errors.any():
        # HistFactory adds the samples' errors in quadrature, and divides by their total yield.
        total = np.sum([sample["data"] for sample in samples], axis=0)
        errors = (likelihood.bin_errors * np.abs(total) / np.sqrt(len(samples))).tolist()
        for sample in samples:
            sample["modifiers"].append({"name": "monte_carlo", "type": "staterror", "data": errors})
    if counts is None:
        counts = likelihood.expected(likelihood.points(1), np.zeros(1, dtype=int))[0]
    strength = {"name": "mu", "bounds": [[0, largest_strength]], "inits": [1]}
    return {
        "version": "1.0.0",
        "channels": [{"name": "scores", "samples": samples}],
        "observations": [{"name": "scores", "data": counts.tolist()}],
        "measurements": [{"name": "hepsift", "config": {"poi": "mu", "parameters": [strength]}}],
    }


def _sample(name: str, is_signal: bool, parts: list[tuple[float, Component]]) -> dict[str, Any]:
    data = np.sum([factor * part.template[0] for factor, part in parts], axis=0)
    modifiers: list[dict[str, Any]] = []
    if is_signal:
        modifiers.append({"name": "mu", "type": "normfactor", "data": None})
    for nuisance, size in parts[0][1].normalisations.items():
        factors = {"hi": 1 + size, "lo": 1 / (1 + size)}
        modifiers.append({"name": nuisance, "type": "normsys", "data": factors})
    for nuisance in dict.fromkeys(key for _, part in parts for key in part.shapes):
        up, down = data + sum(f * p.shapes[nuisance] for f, p in parts if nuisance in p.shapes)
        templates = {"hi_data": up.tolist(), "lo_data": down.tolist()}
        modifiers.append({"name": nuisance, "type": "histosys", "data": templates})
    role = "signal" if is_signal else "background"
    return {"name": f"{name} ({role})", "data": data.tolist(), "modifiers": modifiers}
