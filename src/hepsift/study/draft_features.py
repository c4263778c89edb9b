"""First cuts and features for a drafted study: the objects that most events have."""

import keyword
import re
from contextlib import closing
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events.reading import iterate

Line = tuple[str, object, str]  # a key, which a # comments out; its value; a comment

EVENTS = 2000  # from the start of each file
SHARE = 0.6  # of each file's events that must have an object
MOST_OBJECTS = 4
OBJECTS = ("photons", "leptons", "taus", "jets")
MOST_COLUMNS = 60

_BOOKKEEPING = re.compile(
    r"(?i)(run|event|evt|lumi\w*|entry)[\W_]?(number|num|no|id)?|number|id|index|label|class|target"
    r"|signal|is_?signal|.*weight.*|wgt"
)


def cuts_and_features(paths: list[Path]) -> dict[str, list[Line]]:
    """The tables [definitions], [selection] and [features]."""
    samples = [_first_events(path) for path in paths]
    common = [name for name in samples[0].fields if all(name in each.fields for each in samples)]
    lists = [name for name in common if all(e[name].fields and e[name].ndim == 2 for e in samples)]
    if not lists:
        return {"features": _columns(samples, common)}
    definitions: list[Line] = []
    selection: list[Line] = []
    features: list[Line] = []
    counts = {name: _usual_count(samples, name) for name in OBJECTS if name in lists}
    if "particles" in lists and "jets" not in lists:
        definitions.append(("jets", "anti_kt(particles, 0.4)", "or ee_kt(particles, 2)"))
        features.append(("multiplicity", "count(particles)", ""))
        features.append(("visible", "mass(particles)", ""))
        features += [(f"jet{i + 1}_pt", f"fill(jets[{i}].pt, 0)", "") for i in range(2)]
        counts.pop("photons", None)  # at hadron level most are soft radiation
    elif "particles" in lists and not any(counts.values()):
        counts = {"particles": _usual_count(samples, "particles")}
    for name, count in counts.items():
        if not count:
            continue
        kept = min(np.mean(ak.num(events[name]) >= count) for events in samples)
        note = f"keeps {kept:.0%} of the first events, in the file with fewest"
        selection.append((f"enough_{name}", f"count({name}) >= {count}", note))
        for i in range(count):
            label, member = f"{name[:-1]}{i + 1}", f"{name}[{i}]"
            features.append((f"{label}_pt", f"{member}.pt", ""))
            features.append((f"{label}_eta", f"abs({member}.eta)", ""))
        if count > 1:
            features.append((f"{name}_mass", f"({name}[0] + {name}[1]).mass", ""))
    if "missing" in common and any(ak.any(events["missing"]["E"] > 0) for events in samples):
        features.append(("missing_pt", "missing.pt", ""))
    features = features or [(f"n_{name}", f"count({name})", "") for name in lists]
    return {"definitions": definitions, "selection": selection, "features": features}


def _first_events(path: Path) -> ak.Array:
    with closing(iterate(path, chunk_size=EVENTS)) as chunks:
        return next(chunks)


def _usual_count(samples: list[ak.Array], name: str) -> int:
    counts = [ak.to_numpy(ak.num(events[name])) for events in samples]
    return sum(
        all(len(each) and np.mean(each >= count) >= SHARE for each in counts)
        for count in range(1, MOST_OBJECTS + 1)
    )


def _columns(samples: list[ak.Array], names: list[str]) -> list[Line]:
    """A table's columns. Those that would teach a classifier the wrong thing are commented out."""
    lines: list[Line] = []
    for name in names:
        columns = [events[name] for events in samples]
        if name in ("number", "weight") or not all(column.layout.is_numpy for column in columns):
            continue
        values = [ak.to_numpy(column) for column in columns]
        doubt = ""
        if _BOOKKEEPING.fullmatch(name):
            doubt = "seems to be bookkeeping"
        elif not all(np.isfinite(each).all() for each in values):
            doubt = "has gaps: cut them, or use fill(x, 0)"
        elif all(len(np.unique(each)) < 2 for each in values):
            doubt = "is constant within each file"
        elif len(lines) >= MOST_COLUMNS:
            doubt = "one of many"
        label = "_".join(re.findall(r"[A-Za-z0-9]+", name))
        label = f"x_{label}" if not label[:1].isalpha() or keyword.iskeyword(label) else label
        while any(label == key.removeprefix("# ") for key, _, _ in lines):
            label += "_2"
        text = name if label == name else f"column({name!r})"
        lines.append(("# " * bool(doubt) + label, text, doubt))
    return lines or [("# example", "...", "the files have no objects or columns in common")]
