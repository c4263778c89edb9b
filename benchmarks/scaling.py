"""Start-up, ten million events, and a second worker, all through the command line."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.harness import Comparison, best_time
from hepsift.events.formats import native
from hepsift.events.info import FileInfo
from hepsift.events.record import assemble, collection

MEMORY_LIMIT = 2e9
FILE_EVENTS = 500_000
STUDY = """
luminosity = "1 /ab"
samples.sm = { files = "background-FILES.parquet", role = "background" }
samples.new = { files = "signal-FILES.parquet", role = "signal" }
definitions.hardest = "by_energy(jets)"
selection.two_jets = "count(jets[jets.pt > 20]) >= 2"
features.e1 = "hardest[0].E"
features.pt1 = "hardest[0].pt"
features.e2 = "hardest[1].E"
features.pt2 = "hardest[1].pt"
features.mass = "(hardest[0] + hardest[1]).mass"
features.ht = "sum(jets.pt)"
classifiers.qsn.kind = "qsn"
classifiers.trees = { kind = "trees", max_events = 50_000 }
result.kind = "limits"
"""
GENERATED = """
sqrt_s = "240 GeV"
samples.ww.generator = { program = "pythia", process = "W(qq)W(qq)", events = 100_000 }
samples.zz.generator = { program = "pythia", process = "Z(qq)Z(qq)", events = 100_000 }
definitions.jets = "ee_kt(particles, 4)"
features.jet_momenta = "four_momenta(jets, 4)"
features.moments = "fox_wolfram(particles)"
classifiers.qsn = { kind = "qsn", pca = 7 }
result.kind = "classification"
"""


def write_jets(path: Path, hardness: float, seed: int) -> None:
    random = np.random.default_rng([seed, int(hardness)])
    counts = 1 + random.poisson(2.5, FILE_EVENTS)
    momenta = random.normal(0, hardness, (3, counts.sum()))
    jets = collection(counts, *momenta, np.linalg.norm(momenta, axis=0))
    events = assemble({"jets": jets}, number=np.arange(FILE_EVENTS))
    native.write(path, [events], FileInfo(level="detector", cross_section_pb=0.1), float32=True)


def run_study(
    folder: Path, study: str, *options: str, cores: int | None = None
) -> tuple[float, int]:
    """The seconds that a run with an empty cache takes, and the most memory of any process."""
    (folder / "study.toml").write_text(study)
    threads = {} if cores is None else {"OMP_NUM_THREADS": str(cores)}
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "hepsift", "run", "study.toml", "--cache", cache, *options]
        start, peak = time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        driver = psutil.Popen(command, cwd=folder, env=os.environ | threads, **quiet)
        while driver.poll() is None:
            try:
                family = [driver, *driver.children()]
                peak = max(peak, *(process.memory_info().rss for process in family))
            except psutil.NoSuchProcess:
                continue
            with suppress(psutil.TimeoutExpired):
                driver.wait(0.25)
        seconds = time.perf_counter() - start
    assert driver.wait() == 0
    return seconds, peak


def python(*arguments: str) -> float:
    return best_time(lambda: subprocess.run([sys.executable, *arguments], capture_output=True), 9)


def run() -> Iterator[Comparison]:
    ours, theirs = python("-m", "hepsift", "--help"), python("-c", "import typer, rich.console")
    yield Comparison("`hepsift --help`", ours, "importing Typer and Rich", theirs, 0.5)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for number in range(10):
            write_jets(folder / f"background-{number}.parquet", 40, number)
            write_jets(folder / f"signal-{number}.parquet", 60, number)
        one, ten = STUDY.replace("FILES", "0"), STUDY.replace("FILES", "*")
        run_study(folder, one)  # compiles
        (small, _), (large, peak) = run_study(folder, one), run_study(folder, ten)
        assert peak < MEMORY_LIMIT, peak
        task = f"Study of 10 million events, at most {peak / 1e9:.1f} GB in any process"
        yield Comparison(task, large, "1 million events, times 11", 11 * small, 1)
        run_study(folder, GENERATED.replace("100_000", "500"))  # compiles
        (both, _), (single, _) = (run_study(folder, GENERATED, cores=n) for n in (2, 1))
        yield Comparison("Study of 200,000 generated events, two workers", both, "one", single, 1.7)
