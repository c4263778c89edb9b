"""A detector on columns, for CEPC and IDEA. docs/detector.md describes the model."""

import awkward as ak
import numpy as np

from hepsift.events import record, species
from hepsift.generate.fast_cards import CARDS, Card
from hepsift.generate.particle_flow import COLUMNS, reconstruct
from hepsift.observables.calling import as_objects
from hepsift.observables.columns import Objects, frozen, gather, runs
from hepsift.observables.combinatorics import ordered
from hepsift.observables.interchange import from_user
from hepsift.observables.isolation import isolated
from hepsift.observables.noise import keys_of, normals
from hepsift.runtime.arrays import Array, uniform
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.threads import in_threads

VERTEX = ("vx", "vy", "vz")
UNSTABLE = np.isin(np.arange(27), (*species.PARTONS, 6, 15, 23, 24, 25))  # by PDG code


def simulate(events: ak.Array, card: str | Card, *, seed: int = 0) -> ak.Array:
    """Hadron-level events as the detector reconstructs them, with their weights and numbers.

    The outcome for an event depends on its particles and the seed, and not on the other events.
    """
    if isinstance(card, str):
        if card.lower() not in CARDS:
            raise InputError(f"the fast detector has no card {card!r}. {nearest(card, CARDS)}")
        card = CARDS[card.lower()]
    particles = _particle_flow(_hadrons(events), card, seed)
    code, lists = np.abs(particles["pdg"]), particles.grouping
    photons = particles.kept((code == 22) & (particles["E"] > card.identified_above))
    photons = photons.kept(uniform(keys_of(seed, photons["px"]), 0) < card.identification)
    leptons = particles.kept((code == 11) | (code == 13))
    if card.isolation is not None:
        photon, electron, muon = card.isolation
        others = particles.kept((code != 11) & (code != 13))
        photons = isolated(photons, others, photon)
        limits = np.where(np.abs(leptons["pdg"]) == 11, electron, muon)
        leptons = isolated(leptons, others, limits)
    simple = (*record.MOMENTUM, "pdg", "charge")
    made = {
        "particles": _stored(particles, particles.fields),
        "tracks": _stored(particles.kept(particles["charge"] != 0), particles.fields),
        "photons": _stored(photons, simple),
        "electrons": _stored(leptons.kept(np.abs(leptons["pdg"]) == 11), simple),
        "muons": _stored(leptons.kept(np.abs(leptons["pdg"]) == 13), simple),
        "leptons": _stored(leptons, simple),
        "missing": record.missing(*(-lists.reduce(np.add, particles[p]) for p in ("px", "py"))),
    }
    replaced = (*record.COLLECTIONS, "missing")
    kept = {name: events[name] for name in events.fields if name not in replaced}
    return ak.Array(made | kept)


def _hadrons(events: ak.Array) -> Objects:
    if "particles" in events.fields:
        particles = as_objects(from_user(events["particles"]))
        if not all(np.isfinite(component).all() for component in particles.momenta):
            raise InputError("some particles have NaN or infinite momenta. Check the events.")
        if "d0" not in particles.fields and not gather(UNSTABLE, np.abs(particles["pdg"])).any():
            return particles
    raise InputError(
        "the fast detector takes hadron-level particles, not partons, undecayed taus or bosons, "
        "or the output of a detector. Shower the events first."
    )


def _particle_flow(true: Objects, card: Card, seed: int) -> Objects:
    lists, pdg = true.grouping, np.array(true["pdg"], np.int64)
    starts = [true[name] if name in true.fields else np.zeros(len(pdg)) for name in VERTEX]
    columns = (*true.momenta, *map(frozen, (true["charge"], *starts)))
    seeds = keys_of(seed, lists.reduce(np.add, true["px"]), lists.reduce(np.add, true["E"] ** 2))
    out, counts = np.empty((2 * len(pdg), len(COLUMNS))), np.empty(len(lists), np.int64)
    origins, codes = np.empty((2, len(out)), np.int64)

    def work(first: int, last: int) -> None:
        offsets, part = lists.offsets[first : last + 1], slice(first, last)
        reconstruct(card, columns, pdg, offsets, seeds[part], out, origins, codes, counts[part])

    in_threads(work, len(lists), grain=200)
    rows, found = runs(2 * lists.offsets[:-1], counts)
    written = Objects.of({"px": out[:, 0], "py": out[:, 1]}).take(rows, found, None)
    rows = np.asarray(ordered(written, -(written["px"] ** 2 + written["py"] ** 2)).rows)
    fields = dict(zip(COLUMNS, np.ascontiguousarray(out.take(rows, axis=0).T), strict=True))
    origin = origins[rows]
    # A cluster's origin of -1 picks the zero at the end.
    charge, *points = (np.append(values, 0.0)[origin] for values in (true["charge"], *starts))
    fields |= {"pdg": codes[rows], "charge": charge}
    return Objects.of(fields | _blurred(points, card.vertex_resolution, seed), found)


def _blurred(points: list[Array], resolution: float, seed: int) -> dict[str, Array]:
    """Each secondary vertex moved as a whole."""
    rows = np.flatnonzero((points[0] != 0) | (points[1] != 0))
    shifts = resolution * normals(keys_of(seed, *(axis[rows] for axis in points)), 3)
    for axis, shift in zip(points, shifts, strict=True):
        axis[rows] += shift
    return dict(zip(VERTEX, points, strict=True))


def _stored(objects: Objects, fields: tuple[str, ...]) -> ak.Array:
    return record.from_columns(objects.grouping.offsets, {name: objects[name] for name in fields})
