"""From settings to files of events: MadEvent, new weights, the shower and the detector."""

import math
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TypeVar

import awkward as ak
import numpy as np
from isal import igzip

from hepsift.events import reading
from hepsift.events.info import Level
from hepsift.generate.job import Job
from hepsift.generate.madgraph import cards, reweight
from hepsift.generate.madgraph.launch import STAGE, Launch
from hepsift.generate.madgraph.process import Process
from hepsift.generate.madgraph.settings import MadGraphSettings
from hepsift.runtime.arrays import Array
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.files import digest
from hepsift.runtime.optional import require

CHUNK_EVENTS = 100_000  # each launch integrates the process anew
TRIAL_EVENTS = 200
LARGEST_SEED = 900_000_000
MOST_LOST = 0.02  # the share of events that Pythia may fail on
EVENT_WEIGHT = re.compile(rb"(<event>\s*\d+\s+\d+\s+)\S+")
INCOMING = re.compile(rb" -1 +0 +0(?: +\S+){4} +(\S+) +(\S+)(?: +\S+){3} *\n")

Value = TypeVar("Value")
Piece = tuple[str, str, int]  # the folder of a launch, a file in it, and how many it has


def launch_all(samples: Mapping[str, tuple[MadGraphSettings, Job]]) -> None:
    """Run MadEvent for several samples side by side, since much of one run is serial.

    Each sample's key is its place in the study, for errors.
    """
    missing: list[tuple[str, Launch, bool]] = []
    for place, (settings, job) in samples.items():
        with located(place):
            missing += [(place, each, settings.is_interference) for each in _missing(settings, job)]
    if not missing:
        return
    # Launches that cannot fill the workers between them take several cores each.
    workers = job.executor.workers
    whole_rounds = len(missing) - len(missing) % workers
    for batch in filter(None, (missing[:whole_rounds], missing[whole_rounds:])):
        launch = partial(_launch, job.cache, max(1, workers // len(batch)))
        job.executor.map(launch, batch, label="MadGraph")


def _missing(settings: MadGraphSettings, job: Job) -> list[Launch]:
    """The launches that the cache lacks. Whatever can fail before them does so here."""
    _check(settings, job)
    process = Process.of(settings, job.folder)
    job.key()
    launches = _launches(settings, process, job)
    missing = [launch for launch in launches if not job.cache.find(STAGE, launch.key())]
    if settings.reweight and missing:
        code = reweight.compiled(process, job.cache, job.executor.workers)
        for changes in settings.reweight.values():
            cards.with_parameters((code / "param_card.dat").read_text(), changes)
    return missing


def _launch(cache: Cache, cores: int, task: tuple[str, Launch, bool]) -> None:
    place, launch, may_vanish = task
    with located(place):
        launch.files(cache, cores, may_vanish=may_vanish)


def generate(settings: MadGraphSettings, job: Job) -> list[Path]:
    launch_all({"": (settings, job)})
    launches = _launches(settings, Process.of(settings, job.folder), job)
    shower = [version("pythia8mc"), settings.pythia] if _showers(settings, job) else None
    sample = [shower, settings.reweight]
    pieces = [
        (path.parent.name, path.name, len(paths))
        for paths in (launch.files(job.cache) for launch in launches)
        for path in paths
    ]
    make = partial(_finish, settings, launches[0], job.for_worker())
    return job.chunks("madgraph", sample, pieces, make, label=f"Events: {settings.process[0]}")


def _showers(settings: MadGraphSettings, job: Job) -> bool:
    return bool(job.detector or settings.pythia) if settings.shower is None else settings.shower


def _check(settings: MadGraphSettings, job: Job) -> None:
    if settings.coefficients:
        raise InputError("a generator with `coefficients` must be run as part of a study")
    if job.sqrt_s is None:
        raise InputError('MadGraph needs the collision energy; give the study a sqrt_s = "3 TeV"')
    if _showers(settings, job):
        lines = [*settings.pythia, "ProcessLevel:all = off"]
        require("hepsift.generate.pythia_run").start(lines, 1)
    elif job.detector:
        raise InputError("a detector needs showered events; remove shower = false")


def _launches(settings: MadGraphSettings, process: Process, job: Job) -> list[Launch]:
    assert job.sqrt_s is not None
    beams = {"ebeam1": job.sqrt_s / 2, "ebeam2": job.sqrt_s / 2}
    # Scale variations need LHAPDF, and would download its sets.
    run_card = {**beams, "use_syst": False, **_lower(settings.run_card)}
    energy = 2 * math.sqrt(math.prod(float(str(run_card[beam])) for beam in beams))
    if not math.isclose(energy, job.sqrt_s, rel_tol=1e-3):
        raise InputError(
            f"run_card's beams collide at {energy:g} GeV, but sqrt_s is {job.sqrt_s:g} GeV"
        )
    parameters = _lower(process.inputs) | _lower(settings.parameters)
    events = min(settings.events, TRIAL_EVENTS) if job.trial else settings.events
    return [
        # Hashed, because MadEvent gives the seeds after its own to its channels and passes.
        Launch(process, run_card, parameters, min(CHUNK_EVENTS, events - start), _seed(job, start))
        for start in range(0, events, CHUNK_EVENTS)
    ]


def _lower(table: Mapping[str, Value]) -> dict[str, Value]:
    return {name.lower(): value for name, value in table.items()}


def _seed(job: Job, place: object) -> int:
    return int(digest([job.seed, place]), 16) % LARGEST_SEED + 1


def _finish(settings: MadGraphSettings, launch: Launch, job: Job, piece: Piece, path: Path) -> None:
    folder, name, siblings = piece
    source = job.cache.root / STAGE / folder / name
    logs = path.parent.with_suffix(".scratch")
    logs.mkdir(exist_ok=True)
    seed = _seed(job, piece)
    text = igzip.decompress(source.read_bytes())
    events, info = reading.read(source), reading.describe(source)
    weight = ak.to_numpy(events["weight"])
    named = {name: ak.to_numpy(events["weights", name]) for name in info.weight_names}
    if settings.reweight:
        ratios = reweight.ratios(
            launch.process,
            job.cache,
            text,
            launch.parameters,
            settings.reweight,
            logs / "matrix.log",
        )
        named |= {name: weight * ratio for name, ratio in ratios.items()}
    kept, level = np.arange(len(events)), info.level
    if _showers(settings, job):
        events, kept, level = _showered(text, len(events), settings.pythia, job, seed, logs)
        events["weight"], events["number"] = weight[kept], kept
    events["sqrt_s_hat"] = _hard_energies(text)[kept]
    if named:
        events["weights"] = ak.zip({name: values[kept] for name, values in named.items()})
    # The files of one launch share one estimate, and will be averaged as if each had its own.
    error = info.cross_section_error_pb and info.cross_section_error_pb * math.sqrt(siblings)
    info = replace(info, level=level, weight_names=tuple(named), cross_section_error_pb=error)
    job.store(events, info, path, seed)


def _hard_energies(text: bytes) -> Array:
    pz, energy = np.array(INCOMING.findall(text), float).reshape(-1, 2, 2).sum(axis=1).T
    energies: Array = np.sqrt(energy**2 - pz**2)
    return energies


def _showered(
    text: bytes, events: int, lines: list[str], job: Job, seed: int, logs: Path
) -> tuple[ak.Array, Array, Level]:
    """The events that Pythia completes, and the place of each in the file."""
    from hepsift.generate import pythia_run

    places: list[Array] = []

    def records() -> Iterator[ak.Array]:
        for start in range(0, events, pythia_run.BATCH_EVENTS):
            batch = pythia.nextBatch(min(pythia_run.BATCH_EVENTS, events - start), "skip")
            if len(batch):
                places.append(np.rint(ak.to_numpy(batch["info", "weights"][:, 0])).astype(int) - 1)
                yield batch["prt"]
        if (lost := events - sum(map(len, places))) > MOST_LOST * events:
            raise InputError(f"Pythia failed on {lost} of {events} events; check `pythia`")

    with tempfile.TemporaryDirectory(prefix="hepsift-") as folder:
        # Pythia skips events without saying which, so each carries its place as its weight.
        numbers = count(1)
        source = Path(folder) / "events.lhe"
        source.write_bytes(EVENT_WEIGHT.sub(lambda head: b"%s%d" % (head[1], next(numbers)), text))
        beams = ["Beams:frameType = 4", f"Beams:LHEF = {source}", "PDF:lepton = off"]
        pythia = pythia_run.start([*beams, "SLHA:verbose = 0", *lines], seed)
        showered, level = pythia_run.observe(records(), job, seed, logs / "delphes.log")
    return showered, np.concatenate(places), level
