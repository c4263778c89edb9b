"""Generation to stored columns, beside Pythia's bare event loop, on one core."""

import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Comparison
from hepsift.events import reading
from hepsift.generate import pythia_run
from hepsift.generate.job import Job
from hepsift.generate.pythia import PythiaSettings
from hepsift.runtime.cache import Cache
from hepsift.runtime.executor import Executor

EVENTS = 10_000
REPEATS = 3


def stored(settings: PythiaSettings) -> tuple[float, float]:
    """Seconds, with Pythia's start, and the cross section in pb."""
    with TemporaryDirectory() as folder:
        start = time.process_time()
        (path,) = settings.generate(Job(240.0, 1, Cache(Path(folder)), Executor(workers=1)))
        return time.process_time() - start, reading.describe(path).cross_section_pb


def bare(settings: PythiaSettings) -> tuple[float, float]:
    """Seconds, without Pythia's start, and the cross section in pb."""
    pythia = pythia_run.start(settings.lines(240.0), seed=1)
    start = time.process_time()
    for _ in range(settings.events):
        pythia.next()
    return time.process_time() - start, pythia.infoPython().sigmaGen() * 1e9


def run() -> Iterator[Comparison]:
    for process in ("Z(vv)h(bb)", "W(qq)W(qq)"):
        settings = PythiaSettings(program="pythia", process=process, events=EVENTS)
        rounds = [(stored(settings), bare(settings)) for _ in range(REPEATS)]
        (ours, our_rate), (theirs, their_rate) = map(min, zip(*rounds, strict=True))
        assert abs(our_rate / their_rate - 1) < 0.03
        task = f"Pythia to stored columns, {EVENTS:,} {process} events"
        yield Comparison(task, ours, "bare `next()`, which stores nothing", theirs, 0.75)
