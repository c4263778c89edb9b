"""The one record of events that every format and generator fills, in GeV and mm."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import awkward as ak
import numpy as np
import vector

from hepsift.events import species
from hepsift.events.info import Level
from hepsift.events.ordering import falling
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
    return join([(counts, {"px": px, "py": py, "pz": pz, "E": E} | fields)])


def join(parts: Sequence[tuple[Array, Mapping[str, Array]]]) -> ak.Array:
    """One sorted collection from several sets of counts and columns, with the fields of all."""
    columns = {
        name: _end_to_end([np.asarray(part[name]) for _, part in parts])
        for name in dict.fromkeys([*MOMENTUM, *parts[0][1]])
        if all(name in part for _, part in parts)
    }
    px, py = _doubles(columns["px"], columns["py"])
    event = _end_to_end([np.repeat(np.arange(len(counts)), counts) for counts, _ in parts])
    order = falling(event, px * px + py * py)
    for name, values in columns.items():
        values = values if order is None else values.take(order)
        columns[name] = _doubles(values)[0] if name in (*MOMENTUM, "charge") else widened(values)
    return from_columns(offsets_of(np.sum([counts for counts, _ in parts], axis=0)), columns)


def widened(values: Array) -> Array:
    """In 64 bits, where sums neither wrap around nor lose digits."""
    wide = {"f": np.float64, "i": np.int64, "u": np.int64}.get(values.dtype.kind, values.dtype)
    return values.astype(wide, copy=False)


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
    px, py = _transverse(pt, phi)
    pt, mass = _doubles(pt, np.maximum(mass, 0))
    pz = pt * np.sinh(np.clip(eta, -_BEAM_LINE, _BEAM_LINE))
    return px, py, pz, np.sqrt(pt * pt + pz * pz + mass * mass)


def _transverse(pt: Array, phi: Array) -> tuple[Array, Array]:
    """Angles in single precision get the far quicker trigonometry of that precision."""
    cos, sin = _doubles(np.cos(phi), np.sin(phi))
    scale = pt / np.sqrt(cos * cos + sin * sin) if phi.dtype == np.float32 else pt
    return scale * cos, scale * sin


_BEAM_LINE = 50.0  # programs write an eta such as 999.9 where pT is zero


def lepton_fields(code: Array | int, charge: Array) -> dict[str, Array]:
    """`pdg` and `charge` of reconstructed leptons whose unsigned PDG code is `code`."""
    return {"pdg": np.where(charge > 0, -1, 1) * code, "charge": charge.astype(np.float64)}


def missing(px: Array, py: Array) -> ak.Array:
    """Missing momentum. It is transverse, since that is all that every format can say."""
    px, py = _doubles(px, py)
    energy = np.sqrt(px * px + py * py)
    return ak.Array(_vectors({"px": px, "py": py, "pz": np.zeros(len(px)), "E": energy}))


def missing_at(pt: Array, phi: Array) -> ak.Array:
    return missing(*_transverse(pt, phi))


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
        elif name == "tracks":
            made[name] = where(offsets, columns, columns["charge"] != 0)
        else:
            matches = np.logical_or.reduce([code == wanted for wanted in CODES[name]])
            tags = {"btag": code == 5} if name == "jets" else {}
            made[name] = where(offsets, columns | tags, matches & columns.get("prompt", True))
    return made


def where(offsets: Array, columns: Mapping[str, Array], keep: Array) -> ak.Array:
    """The collection of the rows to `keep`, from columns that are in order."""
    rows = np.flatnonzero(keep)
    picked = {name: values[rows] for name, values in columns.items()}
    return from_columns(np.searchsorted(rows, offsets), picked)


def tagged_taus(jets: ak.Array) -> ak.Array:
    """The jets with a `tautag`, as taus."""
    offsets, columns = to_columns(jets)
    taus = {name: columns[name] for name in MOMENTUM}
    if "charge" in columns:
        taus |= lepton_fields(15, np.sign(columns["charge"]))
    return where(offsets, taus, columns["tautag"])


def merge(*collections: ak.Array) -> ak.Array:
    """One sorted collection out of several, with the fields that all of them have."""
    return join([(np.diff(offsets), columns) for offsets, columns in map(to_columns, collections)])


def _end_to_end(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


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
