"""Plain tables of features, and NanoAOD's way of naming lists: Jet_pt, Jet_eta, Jet_phi."""

import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import awkward as ak
import numpy as np

from hepsift.events import record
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
from hepsift.events.info import UNWEIGHTED, FileInfo
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

# Names are compared in lower case and without underscores. The first that the file has counts.
NOMINAL_WEIGHTS = ("weight", "weights", "eventweight", "evtweight", "genweight", "mcweight", "wgt")
MISSING = ("met", "missing", "pfmet", "puppimet", "missinget")
FACTORS = ("LHEReweightingWeight", "LHEScaleWeight", "LHEPdfWeight", "PSWeight")

_STANDARD = {spelling: name for name in record.COLLECTIONS for spelling in (name, name[:-1])}
_COORDINATES = {"pt": "pt", "eta": "eta", "phi": "phi", "px": "px", "py": "py", "pz": "pz"}
_COORDINATES |= {"e": "E", "energy": "E", "m": "mass", "mass": "mass"}
_ATTRIBUTES = {"charge": "charge", "pdg": "pdg", "pdgid": "pdg", "btag": "btag"}
# Under these names a column would be taken for a coordinate of the four-vector.
_TAKEN = ("x", "y", "z", "t", "rho", "theta", "tau", "counts")


def lay_out(source: Source) -> Layout:
    depths = {name: depth for name in source.names if (depth := source.depth(name))}
    if not depths:
        raise InputError("it has no columns of numbers. See the manual for the formats read.")
    scalars = [name for name, depth in depths.items() if depth == 1]
    fields, origins, used = _collections(name for name, depth in depths.items() if depth == 2)
    is_table = not fields
    if not is_table and (missing := _missing(scalars)):
        origins["missing"], fields["missing"] = missing
    fields = with_leptons(fields)
    standard = set(fields)

    nominal = _first(scalars, NOMINAL_WEIGHTS)
    columns: dict[str, str] = {}
    for name in (name for name in depths if name not in used):
        label = _identifier(name)
        label = "event_number" if label == "number" else label
        if label in columns:
            raise InputError(f"{columns[label]!r} and {name!r} are both {label}. Rename one.")
        if label not in ("", "weight", "weights", *standard):
            columns[label] = name
    fields |= {label: Recipe([name], partial(_column, name)) for label, name in columns.items()}
    origins |= {label: name for label, name in columns.items() if label != name}
    if not is_table and "event" in scalars:
        fields.setdefault("event_number", fields.pop("event"))
        origins["event_number"] = "event"

    others = [name for name in scalars if "weight" in name.lower() and name != nominal]
    weights = {name: nth(name) for name in others if is_table}
    weight = None if nominal is None else nth(nominal)
    for name in (name for name in FACTORS if weight and depths.get(name) == 2):
        for place in range(len(source.first_event(name))):
            weights[f"{name}_{place}"] = combine(_product, nth(nominal or ""), nth(name, place))
    unused = f"; to use {others[0]!r}, rename it 'weight'" if others else ""
    # NanoAOD has a thousand columns besides its objects.
    everyday = {*record.COLLECTIONS, "missing", "event_number"}
    info = FileInfo(
        format=source.format
        if is_table or "genWeight" not in depths
        else f"nanoaod-{source.format}",
        level="table" if is_table else "detector",
        on_request=tuple(name for name in fields if name not in everyday and len(fields) > 200)
        * (not is_table),
        origins=origins,
        absent={
            _identifier(n): "it is no column of numbers." for n in source.names if n not in depths
        },
        weight_source=UNWEIGHTED + unused if nominal is None else f"the column {nominal!r}",
    )
    return Layout(info, fields, weight, weights)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _first(names: Iterable[str], spellings: Iterable[str]) -> str | None:
    by_folded = {_folded(name): name for name in reversed(list(names))}
    return next((by_folded[spelling] for spelling in spellings if spelling in by_folded), None)


def _identifier(name: str) -> str:
    """A name that an expression can hold.

    >>> [_identifier(name) for name in ("M (GeV)", "class", "4l mass")]
    ['M_GeV', 'class_', 'column_4l_mass']
    """
    label = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name)))
    return "column_" * label[:1].isdigit() + label + "_" * keyword.iskeyword(label)


def _product(weight: Array, factor: Array) -> Array:
    return weight.astype(np.float64) * factor


def _column(name: str, batch: Batch) -> Array | ak.Array:
    values = record.widened(batch[name])
    if batch.columns[name].offsets is None:
        return values
    return ak.unflatten(values, batch.counts(name))


def _collections(lists: Iterable[str]) -> tuple[dict[str, Recipe], dict[str, str], set[str]]:
    """Recipes for the groups of lists that hold four-vectors, their prefixes, and their columns."""
    lists = list(lists)
    prefixes = [m[1] for name in lists if (m := re.fullmatch(r"(?i)(.+)[._](pt|px)", name))]
    prefixes = sorted(dict.fromkeys(prefixes), key=len, reverse=True)
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in lists:
        if prefix := next((p for p in prefixes if name.startswith((f"{p}_", f"{p}."))), None):
            suffix = _identifier(name[len(prefix) + 1 :])
            key = (_COORDINATES | _ATTRIBUTES).get(
                suffix.lower(), suffix + "_" * (suffix in _TAKEN)
            )
            groups[prefix].setdefault(key, name)
    fields, origins, used = {}, {}, set()
    for prefix, columns in groups.items():
        if {"px", "py", "pz"} <= set(columns) or {"pt", "eta", "phi"} <= set(columns):
            label = _STANDARD.get(prefix.lower(), _identifier(prefix))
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
