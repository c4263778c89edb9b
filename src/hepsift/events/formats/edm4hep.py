"""EDM4hep, in podio's old layout (Muon#0.index) and its new one (Muon_objIdx.index)."""

from functools import partial

import awkward as ak
import numpy as np

from hepsift.events import record, species
from hepsift.events.formats import generated
from hepsift.events.formats.columnar import (
    Batch,
    Layout,
    Recipe,
    Source,
    combine,
    nth,
    objects,
    with_leptons,
)
from hepsift.events.info import UNWEIGHTED, FileInfo, Level
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

FLOW = ("ReconstructedParticles", "PandoraPFOs")
REFERENCES = {"photons": "Photon", "electrons": "Electron", "muons": "Muon"}
TRACK_STATES = ("_EFlowTrack_trackStates", "EFlowTrack_1")

_MOMENTUM = {"px": "momentum.x", "py": "momentum.y", "pz": "momentum.z"}


def recognises(source: Source) -> bool:
    return bool(_having(source, "momentum.x", "charge", "mass"))


def lay_out(source: Source) -> Layout:
    reconstructed = _having(source, "momentum.x", "energy", "charge")
    fields: dict[str, Recipe] = {}
    origins: dict[str, str] = {}
    level: Level = "detector"
    if flow := next((name for name in FLOW if name in reconstructed), None):
        fields, origins = _from_flow(source, flow)
    if "Jet" in reconstructed:
        fields |= _jets(source)
        origins |= {name: "Jet" for name in ("jets", "taus") if name in fields}
    if "MissingET" in reconstructed:
        momenta = (nth(f"MissingET.momentum.{axis}") for axis in "xy")
        fields["missing"], origins["missing"] = combine(record.missing, *momenta), "MissingET"
    others = {
        name: objects(record.collection, _columns(source, name))
        for name in reconstructed
        if name not in origins.values() and name.isidentifier()
    }
    for name in _having(source, "momentum.x", "generatorStatus")[:1]:
        if reconstructed:
            others[name] = generated.fields(_truth(source, name), "hadron")["particles"]
        else:
            pdg, status = (source.first_event(f"{name}.{k}") for k in ("PDG", "generatorStatus"))
            level = species.level_of(pdg[status == 1])
            fields = generated.fields(_truth(source, name), level)
            origins = dict.fromkeys(fields, name)
    if number := _first(source, "EventHeader.eventNumber"):
        fields["event_number"] = combine(record.widened, nth(number))
    weight = _first(source, "EventHeader.weight")
    # Programs that know no weights leave the header's at zero.
    weight = weight if weight and source.first_values(weight).any() else None
    listed = _first(source, "_EventHeader_weights")
    count = len(source.first_event(listed)) if listed else 0
    info = FileInfo(
        format="edm4hep",
        level=level,
        on_request=tuple(others),
        origins=origins,
        absent={"missing": "there is no MissingET. sum(particles).pt is the same size."},
        weight_source=weight or UNWEIGHTED,
    )
    weights = {f"position_{place}": nth(listed, place) for place in range(count) if listed}
    return Layout(info, with_leptons(fields) | others, nth(weight) if weight else None, weights)


def _having(source: Source, *leaves: str) -> list[str]:
    """The collections that have all these leaves."""
    suffix = f".{leaves[0]}"
    names = (name.removesuffix(suffix) for name in source.names if name.endswith(suffix))
    return [name for name in names if all(f"{name}.{leaf}" in source.names for leaf in leaves)]


def _first(source: Source, *names: str) -> str | None:
    return next((name for name in names if name in source.names), None)


def _columns(source: Source, name: str) -> dict[str, str]:
    columns = {key: f"{name}.{leaf}" for key, leaf in _MOMENTUM.items()}
    columns |= {"E": f"{name}.energy", "charge": f"{name}.charge"}
    code = _first(source, f"{name}.PDG", f"{name}.type")
    return columns | ({"pdg": code} if code else {})


def _follow(batch: Batch, counts: Array, index: Array, target: str) -> Array:
    """The rows of the column `target` that references point to, each within its own event."""
    offsets = batch.offsets(target)
    event = np.repeat(np.arange(len(counts)), counts)
    if len(wrong := np.flatnonzero((index < 0) | (index >= np.diff(offsets)[event]))):
        raise InputError(
            f"event {batch.first + event[wrong[0]] + 1}: a reference points outside "
            f"{target.partition('.')[0]}. Write the file again with that collection whole."
        )
    return np.asarray(offsets[event] + index)


def _from_flow(source: Source, flow: str) -> tuple[dict[str, Recipe], dict[str, str]]:
    columns = _columns(source, flow)
    particles = _with_impacts(source, flow) or objects(record.collection, columns)
    fields, origins = {"particles": particles}, {"particles": flow, "tracks": flow}
    fields["tracks"] = combine(partial(_selected, "tracks"), particles)
    for field, name in REFERENCES.items():
        if index := _first(source, f"{name}_objIdx.index", f"{name}#0.index", f"{name}.index"):
            fields[field] = Recipe(
                [index, *columns.values()], partial(_referred, field, index, columns)
            )
            origins[field] = index.removesuffix(".index")
        elif flow == "PandoraPFOs":  # full reconstruction identifies the particles themselves
            fields[field], origins[field] = combine(partial(_selected, field), particles), flow
    return fields, origins


def _selected(field: str, particles: ak.Array) -> ak.Array:
    return record.select(particles, [field])[field]


def _referred(field: str, index: str, columns: dict[str, str], batch: Batch) -> ak.Array:
    rows = _follow(batch, batch.counts(index), batch[index], columns["px"])
    picked = {key: batch[columns[key]][rows] for key in record.MOMENTUM}
    if field != "photons":
        picked |= record.lepton_fields(record.CODES[field][0], batch[columns["charge"]][rows])
    return record.collection(batch.counts(index), **picked)


def _with_impacts(source: Source, flow: str) -> Recipe | None:
    """Particles, with the impact parameters of their first track's first state, or zeros."""
    states = next((name for name in TRACK_STATES if f"{name}.D0" in source.names), None)
    link = _first(source, f"_{flow}_tracks.index", f"{flow}#1.index")
    if not (states and link):
        return None
    columns = _columns(source, flow)
    begin, end, first = f"{flow}.tracks_begin", f"{flow}.tracks_end", "EFlowTrack.trackStates_begin"
    d0, z0 = f"{states}.D0", f"{states}.Z0"
    covariance = [name for name in source.names if name.startswith(f"{states}.covMatrix")][:1]

    def build(batch: Batch) -> ak.Array:
        rows = tracked = np.flatnonzero(batch[end] > batch[begin])
        counts = np.diff(np.searchsorted(rows, batch.offsets(begin)))
        for index, target in ((begin, link), (link, first), (first, d0)):
            rows = _follow(batch, counts, batch[index][rows].astype(np.int64), target)
        impacts = {"d0": -batch[d0][rows], "z0": batch[z0][rows]}  # the record has the other sign
        for name in covariance:  # a lower triangle, in the order d0, phi, omega, z0
            variances = np.maximum(batch[name][rows][:, [0, 9]], 0)
            impacts["d0_error"], impacts["z0_error"] = np.sqrt(variances).T
        made = {key: batch[name] for key, name in columns.items()}
        for key, values in impacts.items():
            made[key] = np.zeros(len(batch[begin]))
            made[key][tracked] = values
        return record.collection(batch.counts(begin), **made)

    return Recipe([*columns.values(), begin, end, link, first, d0, z0, *covariance], build)


def _jets(source: Source) -> dict[str, Recipe]:
    columns = {key: name for key, name in _columns(source, "Jet").items() if key != "pdg"}
    apart = ["_Jet_HF_tags_parameters", "_Jet_tau_tags_parameters"]
    # Otherwise each jet has left two parameters, b and tau, in a list that nothing else fills.
    shared = _first(source, "_ParticleIDs_parameters", "ParticleIDs_0")
    if all(name in source.names for name in apart):
        tags = apart
    elif shared and len(source.first_values(shared)) == 2 * len(source.first_values(columns["px"])):
        tags = [shared]
    else:
        return {"jets": objects(record.collection, columns)}

    def build(batch: Batch) -> ak.Array:
        counts = batch.counts(columns["px"])
        if any((batch.counts(name) * len(tags) != 2 * counts).any() for name in tags):
            raise InputError(f"from event {batch.first + 1}: the jets and their tags do not match.")
        bits, tau = (
            [batch[name] for name in tags] if tags is apart else batch[tags[0]].reshape(-1, 2).T
        )
        given = {key: batch[name] for key, name in columns.items()}
        return record.collection(
            counts, **given, btag=bits % 2 > 0, tag_bits=bits.astype(int), tautag=tau > 0
        )

    jets = Recipe([*columns.values(), *tags], build)
    return {"jets": jets, "taus": combine(record.tagged_taus, jets)}


def _truth(source: Source, name: str) -> Recipe:
    leaves = _MOMENTUM | {f"v{axis}": f"vertex.{axis}" for axis in "xyz"}
    leaves |= {"pdg": "PDG", "status": "generatorStatus", "mass": "mass"}
    leaves |= {"begin": "parents_begin", "end": "parents_end"}
    columns = {key: f"{name}.{leaf}" for key, leaf in leaves.items()}
    link = _first(source, f"_{name}_parents.index", f"{name}#0.index")

    def build(batch: Batch) -> dict[str, Array]:
        made = {key: batch[column] for key, column in columns.items()}
        squares = [made[key].astype(np.float64) ** 2 for key in (*_MOMENTUM, "mass")]
        parent = np.full(len(made["pdg"]), -1)
        if link:
            rows = np.flatnonzero(made["end"] > made["begin"])
            counts = np.diff(np.searchsorted(rows, batch.offsets(columns["pdg"])))
            parent[rows] = batch[link][_follow(batch, counts, made["begin"][rows], link)]
        energy = np.sqrt(np.sum(squares, axis=0))
        return made | {"counts": batch.counts(columns["pdg"]), "E": energy, "parent": parent}

    return Recipe([*columns.values(), *filter(None, [link])], build)
