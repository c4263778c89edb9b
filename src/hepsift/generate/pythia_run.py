"""Drives Pythia, and turns its event records into columns."""

import math
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import files
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pythia8mc

from hepsift.events import ancestry, record
from hepsift.events.info import Beam, FileInfo, Level
from hepsift.generate.job import Job
from hepsift.generate.pythia import Focus, PythiaSettings
from hepsift.generate.pythia_processes import CHANNELS, Products, Tree, parse
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, nearest

BATCH_EVENTS = 1000  # whole records take 20 kB an event, and each batch costs milliseconds
MILLIBARN = 1e9  # pb
FIRST_OUTGOING = 5  # after the system, two beams and two incoming particles
FLAG_WORDS = ("on", "off", "true", "false", "yes", "no", "ok", "1", "0")
NUMERIC_PROPERTIES = (":m0", ":mwidth", ":mmin", ":mmax", ":tau0")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def make_chunk(
    settings: PythiaSettings, job: Job, seed: int, first: int, count: int, path: Path
) -> None:
    """Store `count` events, numbered from `first`."""
    assert job.sqrt_s is not None
    wanted = parse(settings.process).wanted if settings.process else None
    veto = Veto(wanted, settings.focus, seed) if wanted or settings.focus else None
    pythia = start(settings.lines(job.sqrt_s), seed, veto)
    run = pythia.infoPython()
    if not math.isclose(run.eCM(), job.sqrt_s, rel_tol=1e-4):
        raise InputError(
            f"Pythia's settings give collisions at {run.eCM():g} GeV, but sqrt_s is "
            f"{job.sqrt_s:g} GeV; set the energy in sqrt_s alone"
        )
    weights = []

    def records() -> Iterator[ak.Array]:
        for batch in batches(pythia, count):
            listed = batch.layout.content("info").content("weights")
            weights.append(listed.content.data[listed.offsets.data[:-1]])
            yield batch["prt"]

    # The cache keeps this folder if the chunk fails.
    log = path.parent.with_suffix(".scratch") / "delphes.log"
    events, level = observe(records(), job, seed, log)
    prescales = np.array(veto.prescales if veto else [1.0])
    events["weight"] = np.concatenate(weights) * prescales
    events["number"] = first + np.arange(count)
    run = pythia.infoPython()
    # Pythia's cross section is of the hard processes that were kept, each counted once.
    scale = MILLIBARN * float(np.mean(prescales))
    info = FileInfo(
        level=level,
        weight_source="Pythia",
        beams=(Beam(run.idA(), run.eA()), Beam(run.idB(), run.eB())),
        cross_section_pb=run.sigmaGen() * scale,
        cross_section_error_pb=run.sigmaErr() * scale,
        cross_section_source="Pythia's estimate, with any forced decays",
    )
    job.store(events, info, path, seed)


def start(lines: Sequence[str], seed: int, hooks: Any = None) -> Any:
    """Pythia, initialised and silent."""
    pythia = _configured(["Print:quiet = on", *lines], seed)
    if hooks is not None:
        pythia.setUserHooksPtr(hooks)
    if not pythia.init():
        raise InputError(f"Pythia cannot start with these settings: {_complaints(lines, seed)}")
    return pythia


def batches(pythia: Any, count: int) -> Iterator[ak.Array]:
    """The next `count` events as `nextBatch` gives them, with any that fail made again."""
    while count:
        batch = pythia.nextBatch(min(count, BATCH_EVENTS), "skip")
        if not len(batch) or not batch.layout.content("prt").content.length:
            raise InputError(
                "Pythia makes no particles with these settings; check its cuts, and leave "
                "PartonLevel:all on"
            )
        count -= len(batch)
        yield batch


def observe(records: Iterable[ak.Array], job: Job, seed: int, log: Path) -> tuple[ak.Array, Level]:
    """Events from batches of Pythia's whole records, by way of Delphes if the job asks for it."""
    if job.detector is not None and job.detector.uses_delphes:
        from hepsift.generate import delphes

        card = delphes.card_text(job.detector, job.folder)
        log.parent.mkdir(exist_ok=True)
        return delphes.simulate(records, card, seed, log), "detector"
    parts = [_final_state(batch.layout) for batch in records]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return record.from_particles(**columns, level="hadron"), "hadron"  # type: ignore[arg-type]


def _final_state(lists: Any) -> dict[str, Array]:
    # Layouts, not ak.Array's indexing, which would cost as much as making the events.
    offsets, entries = lists.offsets.data, lists.content
    pdg, status, mother = (entries.content(name).data for name in ("id", "status", "mother1"))
    final = np.flatnonzero(status > 0)
    counts = np.diff(np.searchsorted(final, offsets))
    columns = {"counts": counts, "pdg": pdg[final]}
    momenta, vertices = entries.content("p"), entries.content("vProd")
    for ours, theirs in zip(record.MOMENTUM, ("px", "py", "pz", "e"), strict=True):
        columns[ours] = momenta.content(theirs).data[final]
    vertex = vertices.to_IndexedOptionArray64().index.data[final]
    for axis in "xyz":  # a particle from the collision point has no vertex, which is index -1
        columns[f"v{axis}"] = np.append(vertices.content.content(f"p{axis}").data, 0.0)[vertex]
    event_start = np.repeat(offsets[:-1], np.diff(offsets))
    parent = np.where(mother > 0, mother + event_start, np.arange(len(pdg)))
    columns["prompt"] = ancestry.is_prompt(parent, pdg, ancestry.DECAYED * (status < 0))[final]
    return columns


class Veto(pythia8mc.UserHooks):  # type: ignore[misc]
    """Drops hard processes before they are showered, and records the weight of those it keeps."""

    def __init__(self, wanted: frozenset[Products] | None, focus: Focus | None, seed: int) -> None:
        super().__init__()
        self.wanted, self.focus = wanted, focus
        self.random = np.random.default_rng(seed)
        self.prescale = 1.0
        self.prescales: list[float] = []

    def canVetoProcessLevel(self) -> bool:
        return True

    def doVetoProcessLevel(self, process: Any) -> bool:
        if self.wanted is not None and _decays(process) not in self.wanted:
            return True
        if self.focus is None or _in_focus(process, self.focus):
            self.prescale = 1.0
            return False
        self.prescale = 1 / self.focus.others
        return self.random.random() >= self.focus.others

    def onEndEvent(self, status: Any) -> None:
        if status == self.COMPLETE:
            self.prescales.append(self.prescale)


def _decays(process: Any) -> Products:
    def tree(index: int) -> Tree:
        entry = process[index]
        code = entry.idAbs()
        if code not in CHANNELS:
            return code, ()
        return code, tuple(sorted((tree(entry.daughter1()), tree(entry.daughter2()))))

    outgoing = map(tree, process[FIRST_OUTGOING - 1].daughterList())
    return tuple(sorted(boson for boson in outgoing if boson[1]))


def _in_focus(process: Any, focus: Focus) -> bool:
    visible = pythia8mc.Vec4()
    for index in range(FIRST_OUTGOING, process.size()):
        entry = process[index]
        if entry.isFinal() and entry.isVisible():
            if entry.idAbs() == 15:
                return True
            visible += entry.p()
    recoil = process[0].p()
    recoil -= visible
    return all(
        window is None or window[0] <= max(value, 0) <= window[1]
        for window, value in (
            (focus.visible_mass, visible.mCalc()),
            (focus.recoil_mass, recoil.mCalc()),
            (focus.visible_pt, visible.pT()),
        )
    )


@cache
def _data_folder() -> str:
    index = next(file for file in files("pythia8mc") or () if file.match("xmldoc/Index.xml"))
    return str(Path(index.locate()).resolve().parent)


def _configured(lines: Sequence[str], seed: int) -> Any:
    # Pythia prefers this variable to its argument, and conda sets it to another version's data.
    foreign = os.environ.pop("PYTHIA8DATA", None)
    try:
        pythia = pythia8mc.Pythia(_data_folder(), False)
    finally:
        if foreign is not None:
            os.environ["PYTHIA8DATA"] = foreign
    for line in [*lines, "Random:setSeed = on", f"Random:seed = {seed}"]:
        if fault := _fault(pythia, line):
            raise InputError(f"Pythia rejects the setting {line!r}: {fault}")
    return pythia


def _fault(pythia: Any, line: str) -> str | None:
    """Read one line. Pythia itself takes a mistyped flag as off, and "1TeV" as 1."""
    settings = pythia.settings
    name, value, *_ = [*line.lower().replace("force=", " ").replace("=", " ").split(), "", ""]
    if not value or not name[0].isalnum() or "\n" in line.strip():
        return 'write one setting a line, as "name = value"'
    if not pythia.readString(line, False):
        if name[0].isdigit():
            return "there is no such particle or property, or the value is not of its kind"
        known = [
            entry.name
            for kind in ("Flag", "Mode", "Parm", "Word")
            for entry in getattr(settings, f"get{kind}Map")("").values()
        ]
        if name in map(str.lower, known):
            return "that value is not allowed"
        return f"there is no such setting. {nearest(name, known)}"
    if settings.isFlag(name) and value not in FLAG_WORDS:
        return "it takes on or off"
    numeric = settings.isParm(name) or settings.isMode(name) or name.endswith(NUMERIC_PROPERTIES)
    if numeric and not NUMBER.fullmatch(value):
        return "it takes a number, with no unit"
    return None


def _complaints(lines: Sequence[str], seed: int) -> str:
    """What Pythia says when it fails to start, which it only writes to standard output."""
    pythia = _configured(lines, seed)
    sys.stdout.flush()
    terminal = os.dup(1)
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 1)
        try:
            pythia.init()
        finally:
            os.dup2(terminal, 1)
            os.close(terminal)
        log.seek(0)
        said = [line.strip() for line in log if "PYTHIA Error" in line or "PYTHIA Abort" in line]
    return "; ".join(said)
