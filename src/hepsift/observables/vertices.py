"""Secondary vertices, and the observables of heavy flavour that follow from them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hepsift.observables.calling import NotNegative, Positive, observable
from hepsift.observables.columns import Lists, Objects
from hepsift.observables.combinatorics import by_pt, ordered
from hepsift.observables.geometry import opening
from hepsift.observables.kinematics import MOMENTUM, ratio
from hepsift.observables.rotation import axes_of, directions, projected
from hepsift.observables.values import offsets_of
from hepsift.observables.vertex_finding import Displacements, from_impacts, from_points
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

Source = Literal["auto", "points", "impacts"]

THRESHOLD = 0.01  # mm
REACH = 30.0  # mm: past it lie strange decays, and hardly a bottom or charm one


def _find(
    tracks: Objects, source: Source, threshold: float, reach: float, smear: float, seed: int
) -> tuple[Displacements, Objects]:
    """The tracks' displacements, and the vertices of two tracks or more with their `row`."""
    if not {"d0", "vx"} & set(tracks.fields):
        raise InputError(
            "these tracks have neither production vertices (vx, vy, vz) nor impact parameters "
            "(d0, z0). Use hadron-level events, the fast detector or Delphes's tracks."
        )
    measured = source == "impacts" or (source == "auto" and "d0" in tracks.fields)
    found = (from_impacts if measured else from_points)(tracks, threshold, reach, smear, seed)
    sizes = np.bincount(found.leader, minlength=len(found.leader))
    rows = np.flatnonzero(sizes > 1)
    sums = {
        name: np.bincount(found.leader, tracks[name], len(sizes))[rows]
        for name in (*MOMENTUM, "charge")
    }
    total, (x, y, z) = Objects.of(sums), found.position[:, rows]
    distance = np.sqrt(x * x + y * y + z * z)
    pointing = opening(x, y, z, total["px"], total["py"], total["pz"])
    unseen = total["p"] * np.sin(pointing)
    fields = sums | {"vx": x, "vy": y, "vz": z, "distance": distance, "tracks": sizes[rows]}
    fields |= {"significance": ratio(distance, found.error[rows]), "pointing": pointing}
    fields |= {"corrected_mass": np.hypot(total["mass"], unseen) + unseen, "row": rows}
    return found, Objects.of(fields, tracks.grouping.kept(sizes > 1))


def _charged(objects: Objects) -> Objects:
    """Nothing shows where a neutral particle started."""
    charged = objects["charge"] != 0
    return objects if charged.all() else objects.kept(charged)


@observable
def secondary_vertices(
    tracks: Objects,
    *,
    source: Source = "auto",
    threshold: Positive = THRESHOLD,
    reach: Positive = REACH,
    smear: NotNegative = 0.0,
    seed: int = 0,
) -> Objects:
    """Vertices of two tracks or more, between `threshold` and `reach` mm from the primary one."""
    _, vertices = _find(_charged(tracks), source, threshold, reach, smear, seed)
    fields = {name: vertices[name] for name in vertices.fields if name != "row"}
    result: Objects = by_pt(Objects.of(fields, vertices.lists))
    return result


def track_columns(tracks: Objects, source: Source, smear: float, seed: int) -> dict[str, Array]:
    """What a network may know of each track's origin, scaled to be of order one."""
    found, vertices = _find(tracks, source, THRESHOLD, REACH, smear, seed)
    distance, mass = np.zeros((2, len(found.leader)))
    distance[vertices["row"]], mass[vertices["row"]] = vertices["distance"], vertices["mass"]
    return {
        "displaced": found.displaced,
        "log_distance": np.log1p(distance[found.leader] / THRESHOLD) / 4,
        "impact": np.log1p(found.significance) / 4,
        "vertex_mass": np.log1p(np.maximum(mass[found.leader], 0)),
    }


@observable
def vertex_features(
    tracks: Objects,
    jets: Objects | None = None,
    n_jets: Annotated[int, Field(ge=1, le=20)] | None = None,
    *,
    source: Source = "auto",
    threshold: Positive = THRESHOLD,
    reach: Positive = REACH,
    smear: NotNegative = 0.0,
    seed: int = 0,
) -> Objects:
    """A record for the event, and for each of the `n_jets` most energetic jets as `jet0_...`.

    Tracks and vertices belong to the jet that is nearest in angle. docs/expressions.md lists
    the fields, which are all zero where nothing is displaced.
    """
    if (jets is None) != (n_jets is None):
        raise InputError("give the jets and how many of them, as in (tracks, jets, 4).")
    tracks = _charged(tracks)
    found, vertices = _find(tracks, source, threshold, reach, smear, seed)
    fields = {name: tracks[name] for name in MOMENTUM} | {"significance": found.significance}
    lepton = np.isin(np.abs(tracks["pdg"]), (11, 13)) if "pdg" in tracks.fields else False
    fields |= {"displaced": found.displaced, "lepton": found.displaced & lepton}
    marked = Objects.of(fields, tracks.grouping)
    record = _summary(marked, vertices)
    if jets is not None and n_jets is not None:
        axes = axes_of(jets, n_jets)
        members = _by_jet(vertices, axes)
        summary = _summary(_by_jet(marked, axes), members)
        flight = [_of_hardest(members, name) for name in ("vx", "vy", "vz")]
        summary["jet_angle"] = opening(*flight, *axes.transpose(1, 2, 0).reshape(3, -1))
        for k in range(n_jets):
            record |= {f"jet{k}_{name}": values[k::n_jets] for name, values in summary.items()}
    return Objects.of(record)


def _by_jet(objects: Objects, axes: Array) -> Objects:
    """The same objects in a list for each jet of each event. An event with no jet loses them."""
    lists, present = objects.grouping, np.abs(axes).sum(axis=1) > 0
    cosines = projected(directions(objects), axes, lists.counts)
    jet = np.where(np.repeat(present, lists.counts, axis=1), cosines, -2).argmax(axis=0)
    rows = np.flatnonzero(present[0][lists.owners])
    slot = (lists.owners * len(axes) + jet)[rows]
    counts = np.bincount(slot, minlength=len(lists) * len(axes))
    return objects.take(rows[np.argsort(slot, kind="stable")], Lists(offsets_of(counts)), None)


def _nth(values: Array, lists: Lists, place: int) -> Array:
    rows = np.where(lists.counts > place, lists.offsets[:-1] + place, len(values))
    return np.asarray(np.append(values, 0.0)[rows])


def _of_hardest(vertices: Objects, name: str) -> Array:
    return _nth(ordered(vertices, -vertices["E"])[name], vertices.grouping, 0)


def _summary(tracks: Objects, vertices: Objects) -> dict[str, Array]:
    lists, displaced = vertices.grouping, tracks.kept(tracks["displaced"])
    in_vertices, off_axis = (
        Objects.of({name: each.grouping.reduce(np.add, each[name]) for name in MOMENTUM})
        for each in (vertices, displaced)
    )
    energy = tracks.grouping.reduce(np.add, tracks["E"])
    impacts = np.log1p(ordered(displaced, -displaced["significance"])["significance"])
    return {
        "vertices": lists.counts,
        "vertex_tracks": lists.reduce(np.add, vertices["tracks"]),
        "vertex_mass": in_vertices["mass"],
        "vertex_energy_fraction": ratio(in_vertices["E"], energy),
        "largest_mass": lists.reduce(np.maximum, vertices["mass"]),
        "log_corrected_mass": np.log1p(_of_hardest(vertices, "corrected_mass")),
        "log_distance": np.log1p(_of_hardest(vertices, "distance") / THRESHOLD),
        "log_significance": np.log1p(_of_hardest(vertices, "significance")),
        "displaced_tracks": displaced.grouping.counts,
        "displaced_leptons": displaced.grouping.reduce(np.add, displaced["lepton"].astype(int)),
        "displaced_mass": off_axis["mass"],
        "displaced_energy_fraction": ratio(off_axis["E"], energy),
        **{f"log_impact_{k + 1}": _nth(impacts, displaced.grouping, k) for k in range(3)},
    }
