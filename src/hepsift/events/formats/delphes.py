"""Delphes trees. A card can name branches freely, so each is known by the leaves that it has."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from hepsift.events import record, species
from hepsift.events.formats import generated
from hepsift.events.formats.columnar import (
    Layout,
    Recipe,
    Source,
    combine,
    nth,
    objects,
    with_leptons,
)
from hepsift.events.formats.cross_sections import Stated, with_cross_section
from hepsift.events.info import UNWEIGHTED, FileInfo, Level, Piece
from hepsift.runtime.arrays import Array

Leaves = dict[str, str]  # a branch's columns, by the name of the leaf

USUAL_BRANCHES = {
    "photons": ("Photon",),
    "electrons": ("Electron",),
    "muons": ("Muon",),
    "jets": ("Jet", "KTjet"),
    "missing": ("MissingET",),
    "tracks": ("EFlowTrack", "Track"),
}
FLOW = ("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron")
BULKY = ("generated", "towers", "tracks", "flow")
LEPTONS = {"electrons": (11, 0.000511), "muons": (13, 0.105658)}  # PDG code and mass

_SPECIAL = re.compile("(?i)^gen|fat|ak8|forward|bcal|lumi|pion")  # never what a study means
_DIRECTION = {"pt": "PT", "eta": "Eta", "phi": "Phi"}
_CHARGED = _DIRECTION | {"mass": "Mass", "charge": "Charge", "pdg": "PID"}
_VERTEX = {"vx": "X", "vy": "Y", "vz": "Z"}
_IMPACT = {"d0": "D0", "z0": "DZ", "d0_error": "ErrorD0", "z0_error": "ErrorDZ"}
_GENERATED = {"pdg": "PID", "status": "Status", "parent": "M1", "E": "E"}
_GENERATED |= {"px": "Px", "py": "Py", "pz": "Pz"} | _VERTEX


def recognises(source: Source) -> bool:
    joint = "[._]" if source.title == "Delphes" else r"\."
    return any(re.fullmatch(rf"\w+{joint}(PT|MET|PID)", name) for name in source.names)


def lay_out(source: Source) -> Layout:
    branches: dict[str, Leaves] = defaultdict(dict)
    for name in source.names:
        if match := re.fullmatch(r"(\w+)[._](\w+)", name):
            branches[match[1]][match[2]] = name
    kinds = {name: kind for name, leaves in branches.items() if (kind := _kind(name, leaves))}
    made = {name: _recipe(source, kind, name, branches[name]) for name, kind in kinds.items()}
    origins, absent = _choose(kinds)
    fields = {field: made[name] for field, name in origins.items()}
    if "jets" in fields and "TauTag" in branches[origins["jets"]]:
        jets, origins["taus"] = fields["jets"], origins["jets"]
        fields |= {"jets": combine(_untagged, jets), "taus": combine(record.tagged_taus, jets)}
    if flow := FLOW if set(FLOW) <= set(kinds) else [n for n in kinds if kinds[n] == "flow"][:1]:
        impacts = list(_pick(branches[flow[0]], _IMPACT))
        parts = (_flow(source, name, branches[name], impacts) for name in flow)
        fields["particles"], origins["particles"] = combine(_joined, *parts), " + ".join(flow)
    fields = with_leptons(fields)
    level: Level = "detector"
    if (
        truth := next((n for n in kinds if kinds[n] == "generated"), None)
    ) and not origins | absent:
        pdg, status = (source.first_event(branches[truth][leaf]) for leaf in ("PID", "Status"))
        level = species.level_of(pdg[status == 1])
        fields = generated.fields(_truth(branches[truth]), level)
        origins = dict.fromkeys(fields, truth)
    usual = {USUAL_BRANCHES[field][0] for field in USUAL_BRANCHES if field != "tracks"}
    others = {name: recipe for name, recipe in made.items() if name not in usual}
    event = branches.get("Event", {})
    if "Number" in event:
        fields["event_number"] = nth(event["Number"])
    info = FileInfo(
        format="delphes",
        level=level,
        on_request=tuple(name for name in others if kinds[name] in BULKY),
        origins=origins,
        absent=absent,
        weight_source="Event.Weight" if "Weight" in event else UNWEIGHTED,
    )
    return Layout(
        with_cross_section(info, _stated(source, event), "the last event's Event.CrossSection"),
        fields | others,
        nth(event["Weight"]) if "Weight" in event else None,
        _weights(source, branches),
    )


def _kind(name: str, leaves: Leaves) -> str | None:
    name, has = name.lower(), set(leaves)
    if {"MET", "Phi"} <= has:
        return "missing"
    if {"PID", "Status", "Px", "Py", "Pz", "E"} <= has:
        return "generated"
    if {"ET", "Eta", "Phi"} <= has:
        return "towers"
    if not {"PT", "Eta", "Phi"} <= has:
        return None
    if {"PID", "Charge"} <= has:
        return "flow" if "Eem" in has else "tracks"
    if "BTag" in has or "jet" in name:
        return "jets"
    if "Charge" in has:
        if "track" in name:
            return "tracks"
        return "electrons" if "EhadOverEem" in has or "electron" in name else "muons"
    return "photons" if "EhadOverEem" in has or "photon" in name else None


def _choose(kinds: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The branch behind each collection: the usual one, or else the only one of its kind."""
    origins, absent = {}, {}
    for field, usual in USUAL_BRANCHES.items():
        names = [name for name in kinds if kinds[name] == field and not _SPECIAL.search(name)]
        if chosen := [name for name in usual if name in names] or names * (len(names) == 1):
            origins[field] = chosen[0]
        elif names:
            absent[field] = (
                f"they could be {', '.join(names)}. Choose one in the study's [definitions], "
                f'as in {field} = "{names[0]}".'
            )
    return origins, absent


def _pick(leaves: Leaves, wanted: dict[str, str]) -> dict[str, str]:
    return {key: leaves[leaf] for key, leaf in wanted.items() if leaf in leaves}


def _recipe(source: Source, kind: str, name: str, leaves: Leaves) -> Recipe:
    if kind == "missing":
        return combine(record.missing_at, nth(leaves["MET"]), nth(leaves["Phi"]))
    if kind == "generated":
        return generated.fields(_truth(leaves), "hadron")["particles"]
    if kind in ("towers", "flow"):
        return combine(_joined, _flow(source, name, leaves, []))
    if kind == "tracks":
        if _is_fitted(source, leaves):
            return objects(partial(_tracks, -1.0), _pick(leaves, _CHARGED | _IMPACT))
        return objects(partial(_tracks, 1.0), _pick(leaves, _CHARGED | _IMPACT | _VERTEX))
    if kind == "jets":
        tags = {"mass": "Mass", "bits": "BTag", "tautag": "TauTag", "charge": "Charge"}
        return objects(_jets, _pick(leaves, _DIRECTION | tags))
    if kind == "photons":
        return objects(_vectors, _pick(leaves, _DIRECTION))
    return objects(
        partial(_leptons, *LEPTONS[kind]), _pick(leaves, _DIRECTION | {"charge": "Charge"})
    )


def _is_fitted(source: Source, leaves: Leaves) -> bool:
    """Whether the module TrackCovariance made these tracks.

    It puts the point of closest approach where the production vertex was, and gives D0 the other
    sign. It alone fills the covariance of D0 and phi.
    """
    return "ErrorD0Phi" in leaves and bool(source.first_values(leaves["ErrorD0Phi"]).any())


def _vectors(
    counts: Array, pt: Array, eta: Array, phi: Array, mass: Any = 0.0, **fields: Array
) -> ak.Array:
    return record.collection(counts, *record.cartesian(pt, eta, phi, mass), **fields)


def _leptons(code: int, mass: float, counts: Array, charge: Array, **direction: Array) -> ak.Array:
    return _vectors(counts, mass=mass, **direction, **record.lepton_fields(code, charge))


def _tracks(sign: float, counts: Array, **columns: Array) -> ak.Array:
    if "d0" in columns:
        columns["d0"] = sign * columns["d0"]
    return _vectors(counts, **columns)


def _jets(counts: Array, **columns: Array) -> ak.Array:
    if "bits" in columns:
        bits = columns.pop("bits").astype(np.int64)
        # Cards put their main b-tag in the first bit, and often a c-tag in the second.
        columns |= {"btag": bits & 1 > 0, "tag_bits": bits}
    if "tautag" in columns:
        columns["tautag"] = columns["tautag"] != 0
    return _vectors(counts, **columns)


def _untagged(jets: ak.Array) -> ak.Array:
    offsets, columns = record.to_columns(jets)
    return record.where(offsets, columns, ~columns.pop("tautag"))


def _flow(source: Source, name: str, leaves: Leaves, impacts: list[str]) -> Recipe:
    """One kind of particle flow, unsorted. Calorimeter towers are massless photons or K0L."""
    sign = -1.0 if impacts and _is_fitted(source, leaves) else 1.0

    def build(counts: Array, pt: Array, eta: Array, phi: Array, **known: Array) -> Any:
        momenta = record.cartesian(pt, eta, phi, known.pop("mass", 0.0))
        columns = dict(zip(record.MOMENTUM, momenta, strict=True))
        columns["pdg"] = np.full(len(pt), 22 if "photon" in name.lower() else 130, np.int32)
        columns["charge"] = np.zeros(len(pt), np.int32)
        columns |= dict.fromkeys(impacts, np.zeros_like(pt)) | known
        if "d0" in known:
            columns["d0"] = sign * known["d0"]
        return counts, columns

    wanted = _CHARGED | {key: _IMPACT[key] for key in impacts}
    return objects(build, _pick(leaves, {"pt": "ET"}) | _pick(leaves, wanted))


def _joined(*parts: tuple[Array, dict[str, Array]]) -> ak.Array:
    return record.join(parts)


def _truth(leaves: Leaves) -> Recipe:
    def build(counts: Array, **columns: Array) -> dict[str, Array]:
        return {"counts": counts, "parent": np.full(counts.sum(), -1)} | columns

    return objects(build, _pick(leaves, _GENERATED))


def _stated(source: Source, event: Leaves) -> list[Stated]:
    names = list(_pick(event, {"value": "CrossSection", "error": "CrossSectionError"}).values())
    if "CrossSection" not in event:
        return []
    last = next(source.batches(Piece(source.path, start=source.entries - 1), names))
    # Through the shortest text, so that single precision shows no digits that were never there.
    value, error = [*(float(str(last.nth(name)[0])) for name in names), np.nan][:2]
    return [Stated(value, error)]


def _weights(source: Source, branches: dict[str, Leaves]) -> dict[str, Recipe]:
    """Delphes keeps the weights' order, and for LHE input their ids, but never their names."""
    weights: dict[str, Recipe] = {}
    for name, leaves in branches.items():
        if "Weight" in leaves and set(leaves) <= {"fUniqueID", "fBits", "size", "Weight", "ID"}:
            if name == "Event":
                continue
            count = len(source.first_event(leaves["Weight"]))
            ids = source.first_event(leaves["ID"]).tolist() if "ID" in leaves else []
            labels = ids if len(set(ids)) == count else [f"{name}_{i}" for i in range(count)]
            weights |= {str(label): nth(leaves["Weight"], i) for i, label in enumerate(labels)}
    return weights
