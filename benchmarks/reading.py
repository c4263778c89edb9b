"""Event files to columns, on one thread, from files of 300 MB that are made here."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import pyhepmc
import pylhe
import uproot

from benchmarks import event_files
from benchmarks.harness import Comparison, best_time
from hepsift.events.reading import iterate
from hepsift.events.record import to_columns

FILE_BYTES = 300_000_000


def run(size: int = FILE_BYTES) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "events"
        megabytes = f"{size / 1e6:.0f} MB"
        event_files.write_lhe(path, size)
        yield _compare(f"LHE to columns, {megabytes}", _ours(path), "pylhe", _pylhe(path), 5)
        event_files.write_hepmc3(path, size)
        yield _compare(f"HepMC3 to columns, {megabytes}", _ours(path), "pyhepmc", _pyhepmc(path), 3)
        event_files.write_lhco(path, size)
        ours = _ours(path, "photons", "leptons", "jets")
        yield _compare(f"LHCO to columns, {megabytes}", ours, "Python line reader", _lines(path), 3)
        event_files.write_delphes(path, size)
        for task, fields, branches in (
            ("objects", ("photons", "electrons", "muons", "jets"), event_files.OBJECTS),
            ("particle flow", ("particles",), event_files.FLOW),
        ):
            ours, theirs = _ours(path, *fields), _uproot(path, branches)
            yield _compare(f"Delphes {task}, {megabytes}", ours, "bare uproot", theirs, 1 / 1.2, 3)


def _compare(
    task: str,
    ours: Callable[[], float],
    peer: str,
    theirs: Callable[[], float],
    target: float,
    peer_repeats: int = 1,
) -> Comparison:
    """Each reader sums the pT of what it read. The slow peers run only once."""
    answers = []
    their_time = best_time(lambda: answers.append(theirs()), peer_repeats)
    np.testing.assert_allclose(ours(), answers[0], rtol=1e-5)
    return Comparison(task, best_time(ours), peer, their_time, target)


def _ours(path: Path, *names: str) -> Callable[[], float]:
    """Every field that the file has, unless some are named."""

    def total() -> float:
        chunks = iterate(path, fields=names or None)
        columns = (
            to_columns(chunk[name])[1] for chunk in chunks for name in names or ["particles"]
        )
        return sum(_sum_pt(flat["px"], flat["py"]) for flat in columns)

    return total


def _sum_pt(px: np.ndarray, py: np.ndarray) -> float:
    return float(np.sqrt(px * px + py * py).sum())


def _pylhe(path: Path) -> Callable[[], float]:
    def total() -> float:
        particles = ak.flatten(pylhe.to_awkward(pylhe.LHEFile.fromfile(path).events).particles)
        return float(ak.sum(particles.vector.pt[particles.status == 1]))

    return total


def _pyhepmc(path: Path) -> Callable[[], float]:
    def total() -> float:
        sums = []
        with pyhepmc.open(path) as file:
            for event in file:
                particles = event.numpy.particles
                final = particles.status == 1
                sums.append(_sum_pt(particles.px[final], particles.py[final]))
        return sum(sums)

    return total


def _lines(path: Path) -> Callable[[], float]:
    def total() -> float:
        objects, counts = [], []
        with path.open() as file:
            for line in file:
                words = line.split()
                if words[0] == "0":
                    counts.append(0)
                elif words[0] != "#":
                    objects.extend(map(float, words[1:8]))
                    counts[-1] += 1
        table = np.array(objects).reshape(-1, 7)
        return float(table[table[:, 0] != 6, 3].sum())

    return total


def _uproot(path: Path, branches: dict[str, list[str]]) -> Callable[[], float]:
    names = [f"{branch}.{leaf}" for branch, leaves in branches.items() for leaf in leaves]
    sizes = [name for name in names if name.endswith((".PT", ".ET"))]

    def total() -> float:
        with uproot.open(path) as file:
            chunks = file["Delphes"].iterate(filter_name=["Event.Weight", *names])
            return sum(float(ak.sum(chunk[name])) for chunk in chunks for name in sizes)

    return total
