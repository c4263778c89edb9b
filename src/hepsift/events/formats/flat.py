"""Plain tables of features, and NanoAOD's way of naming lists: Jet_pt, Jet_eta, Jet_phi."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import awkward as ak
import numpy as np

from hepsift.events import record
from hepsift.events.formats.columnar import (
    TEXT,
    Batch,
    Layout,
    Recipe,
    Source,
    combine,
    nth,
    objects,
    with_leptons,
)
from hepsift.events.info import UNWEIGHTED, FileInfo
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

# Names are compared in lower case and without underscores. The first that the file has counts.
NOMINAL_WEIGHTS = ("weight", "weights", "eventweight", "evtweight", "genweight", "mcweight", "wgt")
MISSING = ("met", "missing", "pfmet", "puppimet", "missinget")
FACTORS = ("LHEReweightingWeight", "LHEScaleWeight", "LHEPdfWeight", "PSWeight")
OWN = ("number", "weight", "weights")  # the record's own fields
CROWD = 200  # with more fields than this, as NanoAOD has, only the objects are read by default

_STANDARD = {spelling: name for name in record.COLLECTIONS for spelling in (name, name[:-1])}
_COORDINATES = {"pt": "pt", "eta": "eta", "phi": "phi", "px": "px", "py": "py", "pz": "pz"}
_COORDINATES |= {"e": "E", "energy": "E", "m": "mass", "mass": "mass"}
_ATTRIBUTES = {"charge": "charge", "pdg": "pdg", "pdgid": "pdg", "btag": "btag"}
# Under these names a column would be taken for a coordinate of the four-vector.
_TAKEN = ("x", "y", "z", "t", "rho", "theta", "tau", "counts")


def lay_out(source: Source) -> Layout:
    depths = {name: source.depth(name) for name in source.names}
    scalars, lists, texts = ([n for n in depths if depths[n] == depth] for depth in (1, 2, TEXT))
    if not scalars and not lists:
        raise InputError("it has no columns of numbers, so it holds neither events nor features.")
    fields, origins, used = _collections(lists)
    is_table = not fields
    if not is_table and (missing := _missing(scalars)):
        origins["missing"], fields["missing"] = missing
    fields = with_leptons(fields)
    numbering = _first(scalars, ["number"] if is_table else ["event", "eventnumber", "number"])
    taken = {*OWN, *used, *fields}
    plain = {name: name for name in depths if depths[name] and name not in taken}
    if numbering:
        plain["event_number"] = origins["event_number"] = numbering
    fields |= {label: Recipe([name], partial(_column, name)) for label, name in plain.items()}

    nominal = _first([*scalars, *texts], NOMINAL_WEIGHTS)
    if nominal in texts:
        raise InputError(f"the column {nominal!r} holds text. Write the weights as plain numbers.")
    others = [name for name in scalars if "weight" in name.lower() and name != nominal]
    weights = {name: nth(name) for name in others if is_table}
    for name in FACTORS:
        if nominal and name in lists:
            places = range(len(source.first_event(name)))
            weights |= {
                f"{name}_{i}": combine(_product, nth(nominal), nth(name, i)) for i in places
            }
    unused = f"; to use {others[0]!r}, rename it 'weight'" if others else ""
    everyday = (*record.COLLECTIONS, "missing", "event_number")
    crowded = not is_table and len(fields) > CROWD
    info = FileInfo(
        format=f"nanoaod-{source.format}" if crowded and "event" in depths else source.format,
        level="table" if is_table else "detector",
        on_request=tuple(name for name in fields if crowded and name not in everyday),
        origins=origins,
        absent={name: "its type is not one that is read." for name in depths if not depths[name]},
        weight_source=f"the column {nominal!r}" if nominal else UNWEIGHTED + unused,
    )
    return Layout(info, fields, nth(nominal) if nominal else None, weights)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _first(names: Iterable[str], spellings: Iterable[str]) -> str | None:
    by_folded = {_folded(name): name for name in reversed(list(names))}
    return next((by_folded[spelling] for spelling in spellings if spelling in by_folded), None)


def _product(weight: Array, factor: Array) -> Array:
    return weight.astype(np.float64) * factor


def _column(name: str, batch: Batch) -> Array | ak.Array:
    if isinstance(batch[name], ak.Array):
        return batch[name]
    values = record.widened(batch[name])
    if batch.columns[name].offsets is None:
        return values
    return ak.unflatten(values, batch.counts(name))


def _collections(lists: list[str]) -> tuple[dict[str, Recipe], dict[str, str], set[str]]:
    """Recipes for the groups of lists that hold four-vectors, their prefixes, and their columns."""
    prefixes = [m[1] for name in lists if (m := re.fullmatch(r"(?i)(.+)[._](pt|px)", name))]
    prefixes = sorted(dict.fromkeys(prefixes), key=len, reverse=True)
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in lists:
        if prefix := next((p for p in prefixes if name.startswith((f"{p}_", f"{p}."))), None):
            suffix = name[len(prefix) + 1 :]
            key = (_COORDINATES | _ATTRIBUTES).get(
                suffix.lower(), suffix + "_" * (suffix in _TAKEN)
            )
            groups[prefix].setdefault(key, name)
    fields, origins, used = {}, {}, set()
    for prefix, columns in groups.items():
        if {"px", "py", "pz"} <= set(columns) or {"pt", "eta", "phi"} <= set(columns):
            label = _STANDARD.get(prefix.lower(), prefix)
            fields[label] = objects(partial(_vectors, label), columns)
            origins[label] = prefix
            used |= set(columns.values())
    return fields, origins, used


def _vectors(label: str, counts: Array, /, **columns: Array) -> ak.Array:
    given = {key: columns.pop(key) for key in set(_COORDINATES.values()) & set(columns)}
    mass = given.get("mass", 0.0)
    if "pz" in given and "px" in given and "py" in given:
        px, py, pz = (given[axis].astype(np.float64) for axis in ("px", "py", "pz"))
        energy = np.sqrt(px * px + py * py + pz * pz + np.maximum(mass, 0) ** 2)
    else:
        px, py, pz, energy = record.cartesian(given["pt"], given["eta"], given["phi"], mass)
    if "charge" in columns and label in ("electrons", "muons", "taus"):
        columns = record.lepton_fields(record.CODES[label][0], columns["charge"]) | columns
    if "btag" in columns and columns["btag"].dtype.kind in "iu":
        columns["btag"] = columns["btag"] > 0
    return record.collection(counts, px, py, pz, given.get("E", energy), **columns)


def _missing(scalars: list[str]) -> tuple[str, Recipe] | None:
    for prefix in MISSING:
        pt, et, phi, px, py = (
            _first(scalars, [prefix + k]) for k in ("pt", "et", "phi", "px", "py")
        )
        if px and py:
            return px, combine(record.missing, nth(px), nth(py))
        if (size := pt or et) and phi:
            return size, combine(record.missing_at, nth(size), nth(phi))
    return None
