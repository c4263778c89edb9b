"""Events as sets of particles, for the networks that take them."""

from typing import Annotated

import numpy as np
from pydantic import Field

from hepsift.observables.calling import NotNegative, observable
from hepsift.observables.columns import Objects
from hepsift.observables.combinatorics import by_energy
from hepsift.observables.rotation import Rotation, axes_of, directions, frames, projected
from hepsift.observables.values import Sets
from hepsift.observables.vertices import Source, track_columns
from hepsift.runtime.errors import InputError

LEAST_ENERGY = 1e-3  # GeV
LEAST_ANGLE = 1e-3


@observable
def particle_set(
    particles: Objects,
    jets: Objects | None = None,
    n_jets: Annotated[int, Field(ge=1, le=20)] | None = None,
    *,
    rotation: Rotation = "leading",
    identity: bool = False,
    displacement: bool = False,
    source: Source = "auto",
    smear: NotNegative = 0.0,
    seed: int = 0,
) -> Sets:
    """A row for each particle, by falling energy. docs/expressions.md lists the columns."""
    if (jets is None) != (n_jets is None) or (rotation == "jets" and jets is None):
        raise InputError("give the jets and how many of them, as in (particles, jets, 4).")
    ordered = by_energy(particles)
    counts, unit = ordered.lists.counts, directions(ordered)
    jet_axes = np.empty((0, 3, len(counts))) if jets is None else axes_of(jets, n_jets or 0)
    turned = unit
    if rotation != "none":
        axes = jet_axes if rotation == "jets" else axes_of(ordered, 1)
        turned = projected(unit, frames(axes), counts)
    columns = {"log_energy": np.log(np.maximum(ordered["E"], LEAST_ENERGY))}
    columns |= dict(zip("xyz", turned, strict=True)) | {"cos_theta": unit[2]}
    for k, cosine in enumerate(projected(unit, jet_axes, counts)):
        angle = np.arccos(np.clip(cosine, -1, 1))
        columns[f"log_angle_{k}"] = np.log(np.maximum(angle, LEAST_ANGLE))
    if identity:
        code = np.abs(ordered["pdg"])
        columns["charge"] = ordered["charge"]
        columns |= {"photon": code == 22, "electron": code == 11, "muon": code == 13}
    if displacement:
        charged = ordered["charge"] != 0
        for name, values in track_columns(ordered.kept(charged), source, smear, seed).items():
            columns[name] = np.zeros(len(charged))
            columns[name][charged] = values
    table = np.array(list(columns.values()), np.float32)
    return Sets(np.ascontiguousarray(table.T), ordered.lists.offsets, tuple(columns))
