"""Whether a limit lies where the effective theory holds: its scale, and the limit under clipping.

A coefficient c = prefactor / Lambda^n in TeV^-n stands for new physics at the scale Lambda, and
the theory says nothing of events above that energy. Clipping takes those events' share of the
signal away, keeps the background, and finds the limit again.
"""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from hepsift.events.units import ENERGY
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.study.analysis.variants import result_with
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.schema import Coefficient, Study
from hepsift.study.selection import ENERGY_COLUMN

INVERSE_ENERGY = re.compile(r"(?:(?:1 */ *|/)([MGT]eV)(?:\^?(\d))?|([MGT]eV)\^?\{?-(\d)\}?)")
SIGNAL_KEPT = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)  # where to clip, unless the study says

Block = dict[str, Any]
Region = list[list[float | None]]


def add_validity(study: Study, channels: Mapping[str, Channel], results: Block) -> None:
    """Put a `validity` block beside each classifier's `reach` in `results`."""
    if study.result.kind != "limits":
        return
    for block in [results, *results.get("channels", {}).values()]:
        others = (block[name] for name in ("counting", "best") if name in block)
        for limits in [*block.get("classifiers", {}).values(), *others]:
            for each in filter(None, [limits, limits.get("likelihood")]):
                each["validity"] = {
                    name: {"scale_gev": {s: scales(r, coefficient) for s, r in regions.items()}}
                    for name, regions in each.get("reach", {}).items()
                    if _dimension(coefficient := study.coefficients.get(name, Coefficient()))
                }
    for label, channel in channels.items() if study.validity else ():
        block = results["channels"][label] if label else results
        for classifier in channel.folds[0].models:
            for name, clipping in _clipped(study, channel, classifier).items():
                block["classifiers"][classifier]["validity"].setdefault(name, {}).update(clipping)


def scales(region: Region, coefficient: Coefficient) -> list[float | None]:
    """Lambda in GeV at the region's lower and upper outer ends; None where it is open.

    >>> scales([[-1.0, -0.5], [0.0, 0.0625]], Coefficient(unit="TeV^-4"))
    [1000.0, 2000.0]
    """
    dimension = _dimension(coefficient)
    ends = (region[0][0], region[-1][1]) if region and dimension else (None, None)
    return [
        dimension[0] * abs(coefficient.prefactor / end) ** (1 / dimension[1])
        if end and dimension
        else None
        for end in ends
    ]


def _dimension(coefficient: Coefficient) -> tuple[float, int] | None:
    """The unit of energy in GeV and its inverse power, if the coefficient's unit is one."""
    match = INVERSE_ENERGY.fullmatch(coefficient.unit.strip())
    power = int(match[2] or match[4] or 1) if match else 0
    return (ENERGY[match[1] or match[3]], power) if match and power else None


def _clipped(study: Study, channel: Channel, classifier: str) -> dict[str, Block]:
    steps: dict[str, list[Block]] = {}
    for energy in _energies(study, channel):
        result = result_with(study, channel, classifier, weights=partial(_weights, energy))
        for name, regions in result["reach"].items():
            implied = scales(regions["2"], study.coefficients.get(name, Coefficient()))
            steps.setdefault(name, []).append(
                {
                    "energy_gev": energy,
                    "reach": regions,
                    "reach_error": result["reach_error"][name],
                    "scale_gev": implied,
                    "valid": all(scale is not None and scale >= energy for scale in implied),
                }
            )
    return {name: {"clipped": listed} for name, listed in steps.items()}


def _energies(study: Study, channel: Channel) -> list[float]:
    """By default, round figures below which set shares of the tune part's signal lie."""
    assert study.validity is not None
    if study.validity.clip_at:
        return sorted(study.validity.clip_at)
    tune = channel.folds[0].tune
    signal = np.abs(tune.class_weights[:, channel.signal_classes]).sum(axis=1)
    if not signal.any():
        return []
    marks = np.quantile(_energy(tune), SIGNAL_KEPT, weights=signal, method="inverted_cdf")
    step = 10 ** (np.floor(np.log10(np.maximum(marks, 1))) - 1)
    return sorted(set((np.ceil(marks / step) * step).tolist()))


def _energy(part: Part) -> Array:
    energies = part.feature(ENERGY_COLUMN)
    if not isinstance(energies, np.ndarray) or energies.size != len(energies):
        raise InputError("validity.energy must give one number for each event")
    return energies.ravel()


def _weights(energy: float, fold: Fold, part: Part) -> Array:
    weights = part.yields.weights.copy()
    weights[_energy(part) > energy, 1:] = 0
    return weights
