"""The one record of events that every format and generator fills, in GeV and mm."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import awkward as ak
import numpy as np
import vector

from hepsift.events import species
from hepsift.events.info import Level
from hepsift.runtime.arrays import Array

vector.register_awkward()

MOMENTUM = ("px", "py", "pz", "E")
COLLECTIONS = ("particles", "photons", "electrons", "muons", "leptons", "taus", "jets", "tracks")

# The collections that are selections from `particles`, where the final state is known.
FROM_PARTICLES: dict[Level, tuple[str, ...]] = {
    "parton": ("photons", "electrons", "muons", "leptons", "taus", "jets"),
    "hadron": ("photons", "electrons", "muons", "leptons", "tracks"),
}
CODES = {
    "photons": (22,),
    "electrons": (11,),
    "muons": (13,),
    "leptons": (11, 13),
    "taus": (15,),
    "jets": species.PARTONS,
}


def collection(
    counts: Array, px: Array, py: Array, pz: Array, E: Array, **fields: Array
) -> ak.Array:
    """Lists of four-vectors, `counts[i]` in event i, sorted by falling pT.

    >>> zero, px = np.zeros(3), np.array([3.0, 4.0, 5.0])
    >>> collection(np.array([2, 0, 1]), px, zero, zero, px).pt.tolist()
    [[4.0, 3.0], [], [5.0]]
    """
    columns = dict(zip(MOMENTUM, _doubles(px, py, pz, E), strict=True))
    columns |= {name: np.asarray(values) for name, values in fields.items()}
    offsets = offsets_of(counts)
    hardness = columns["px"] ** 2 + columns["py"] ** 2
    rises = np.zeros(len(hardness) + 1, bool)
    rises[1:-1] = hardness[1:] > hardness[:-1]
    rises[offsets] = False
    if rises.any():
        ranks = ak.argsort(_lists(offsets, ak.contents.NumpyArray(-hardness)), stable=True)
        order = ranks.layout.content.data + np.repeat(offsets[:-1], counts)
        columns = {name: values[order] for name, values in columns.items()}
    return from_columns(offsets, columns)


def from_columns(offsets: Array, columns: Mapping[str, Array]) -> ak.Array:
    """A collection from flat columns that are already in order."""
    return _lists(offsets, _vectors(columns))


def to_columns(objects: ak.Array) -> tuple[Array, dict[str, Array]]:
    """A collection's offsets and flat columns."""
    lists = objects.layout.to_packed().to_ListOffsetArray64(True)
    flat = lists.content
    return lists.offsets.data, {name: ak.to_numpy(flat[name]) for name in flat.fields}


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def cartesian(pt: Array, eta: Array, phi: Array, mass: Array | float) -> tuple[Array, ...]:
    """px, py, pz and E. A negative mass, as detectors' rounding gives, counts as none."""
    pt, eta, phi, mass = _doubles(pt, eta, phi, mass)
    pz = pt * np.sinh(np.clip(eta, -_BEAM_LINE, _BEAM_LINE))
    energy = np.sqrt(pt * pt + pz * pz + np.maximum(mass, 0) ** 2)
    return pt * np.cos(phi), pt * np.sin(phi), pz, energy


_BEAM_LINE = 50.0  # programs write an eta such as 999.9 where pT is zero


def lepton_fields(code: Array | int, charge: Array) -> dict[str, Array]:
    """`pdg` and `charge` of reconstructed leptons whose unsigned PDG code is `code`."""
    return {"pdg": np.where(charge > 0, -1, 1) * code, "charge": charge.astype(np.float64)}


def missing(px: Array, py: Array) -> ak.Array:
    """Missing momentum. It is transverse, since that is all that every format can say."""
    px, py = _doubles(px, py)
    energy = np.sqrt(px * px + py * py)
    return ak.Array(_vectors({"px": px, "py": py, "pz": np.zeros(len(px)), "E": energy}))


def assemble(
    fields: Mapping[str, Any],
    *,
    number: Array,
    weight: Array | None = None,
    weights: Mapping[str, Array] | None = None,
) -> ak.Array:
    """Events from their collections and columns. The weight is 1 unless given."""
    parts = dict(fields)
    parts["number"] = np.asarray(number, np.int64)
    parts["weight"] = np.ones(len(number)) if weight is None else np.asarray(weight, np.float64)
    if weights:
        parts["weights"] = _record(dict(zip(weights, _doubles(*weights.values()), strict=True)))
    return ak.Array(_record(parts))


def from_particles(
    counts: Array,
    px: Array,
    py: Array,
    pz: Array,
    E: Array,
    *,
    pdg: Array,
    level: Level,
    number: Array | None = None,
    weight: Array | None = None,
    weights: Mapping[str, Array] | None = None,
    fields: Collection[str] | None = None,
    **extra: Array,
) -> ak.Array:
    """Events from their whole final state, invisible particles included.

    `level` is "parton" or "hadron", and `fields` the collections wanted (all by default). `extra`
    has more flat columns: the production vertex `vx`, `vy`, `vz`; `prompt`, which is false for
    the products of hadron decays and keeps them out of `photons` and `leptons`; and `charge`,
    where the PDG code is not enough.
    """
    wanted = ("particles", *FROM_PARTICLES[level], "missing") if fields is None else fields
    pdg = np.asarray(pdg, np.int64)
    columns = dict(zip(MOMENTUM, _doubles(px, py, pz, E), strict=True))
    columns |= {"pdg": pdg, "charge": species.charge(pdg)} | extra
    visible = species.is_visible(pdg) | (columns["charge"] != 0)
    event = np.repeat(np.arange(len(counts)), counts)
    made = {}
    if selections := [name for name in ("particles", *FROM_PARTICLES[level]) if name in wanted]:
        if not visible.all():
            rows = np.flatnonzero(visible)
            seen = {name: values[rows] for name, values in columns.items()}
            particles = collection(np.bincount(event[rows], minlength=len(counts)), **seen)
        else:
            particles = collection(counts, **columns)
        made = select(particles, selections)
    if "missing" in wanted:
        lost = np.flatnonzero(~visible)
        made["missing"] = missing(
            *(np.bincount(event[lost], columns[axis][lost], len(counts)) for axis in ("px", "py"))
        )
    number = np.arange(len(counts)) if number is None else number
    return assemble(made, number=number, weight=weight, weights=weights)


def select(particles: ak.Array, names: Iterable[str]) -> dict[str, ak.Array]:
    """The named collections, each picked out of `particles` by species."""
    offsets, columns = to_columns(particles)
    code = np.abs(columns["pdg"])
    made = {}
    for name in names:
        if name == "particles":
            made[name] = particles
            continue
        if name == "tracks":
            rows = np.flatnonzero(columns["charge"])
        else:
            matches = np.logical_or.reduce([code == wanted for wanted in CODES[name]])
            rows = np.flatnonzero(matches & columns.get("prompt", True))
        picked = {key: values[rows] for key, values in columns.items()}
        if name == "jets":
            picked["btag"] = code[rows] == 5
        made[name] = from_columns(np.searchsorted(rows, offsets), picked)
    return made


def merge(*collections: ak.Array) -> ak.Array:
    """One sorted collection out of several, with the fields that all of them have."""
    parts = [to_columns(objects) for objects in collections]
    counts = [np.diff(offsets) for offsets, _ in parts]
    event = np.concatenate([np.repeat(np.arange(len(each)), each) for each in counts])
    order = np.argsort(event, kind="stable")
    shared = [name for name in parts[0][1] if all(name in columns for _, columns in parts)]
    joined = {name: np.concatenate([part[name] for _, part in parts])[order] for name in shared}
    return collection(np.sum(counts, axis=0), **joined)


def _doubles(*arrays: Array | float) -> list[Array]:
    return [np.asarray(values, np.float64) for values in arrays]


def _record(parts: Mapping[str, Any], name: str | None = None) -> Any:
    contents = [
        ak.contents.NumpyArray(part) if isinstance(part, np.ndarray) else ak.to_layout(part)
        for part in parts.values()
    ]
    return ak.contents.RecordArray(contents, list(parts), parameters=name and {"__record__": name})


def _vectors(columns: Mapping[str, Array]) -> Any:
    return _record(columns, "Momentum4D")


def _lists(offsets: Array, content: Any) -> ak.Array:
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets), content))
