"""The tri-photon study from LHE files to limits, beside a script that does it by hand."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import awkward as ak
import numpy as np

import hepsift
from benchmarks.harness import Comparison
from benchmarks.scaling import run_study
from hepsift.examples import HOME

NO_MORE_THAN_THE_SCRIPT = [
    "--set=result.likelihood=false",
    "--set=classifiers.trees.interference=false",
    "--set=hardware={shots_scan=[], noise_scan=[]}",
]


def write_lhe(events: ak.Array, path: Path) -> None:
    """The example's events, in the form that MadGraph gave them."""

    def particle(code: int, status: int, momentum: tuple[float, ...]) -> str:
        numbers = " ".join(f"{value:+.10e}" for value in (*momentum, 0))
        return f"{code:9d} {status:2d}    0    0    0    0 {numbers} 0.0000e+00 1.0000e+00"

    pb = ak.mean(events.weight)
    beams = [particle(13 * side, -1, (0, 0, 1500 * side, 1500)) for side in (1, -1)]
    lines = ['<LesHouchesEvents version="3.0">', "<init>", "13 -13 1500 1500 0 0 0 0 -4 1"]
    lines += [f"{pb} {pb / 500} {pb} 1", "</init>"]
    for weight, photons in zip(events.weight.tolist(), events.photons.tolist(), strict=True):
        lines += ["<event>", f" 5 1 {weight:+.7e} 3.0e+03 7.8186e-03 8.6521e-02", *beams]
        lines += [particle(22, 1, (p["px"], p["py"], p["pz"], p["E"])) for p in photons]
        lines.append("</event>")
    path.write_text("\n".join([*lines, "</LesHouchesEvents>\n"]))


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for source in (HOME / "triphoton").glob("*.parquet"):
            write_lhe(hepsift.read(source), folder / f"{source.stem}.lhe")
        study = (HOME / "triphoton" / "study.toml").read_text().replace(".parquet", ".lhe")
        # The first run may compile.
        shipped, _ = min(run_study(folder, study) for _ in range(3))
        alike, _ = min(run_study(folder, study, *NO_MORE_THAN_THE_SCRIPT) for _ in range(2))

        start = time.perf_counter()
        script = [sys.executable, Path(__file__).with_name("by_hand.py")]
        printed = subprocess.run(script, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
        theirs = time.perf_counter() - start

        blocks = hepsift.load(folder / "run")["classifiers"]
        for name, region in json.loads(printed).items():
            np.testing.assert_allclose(blocks[name]["reach"]["fT0"]["2"][0], region, rtol=0.1)
    peer = "pylhe, NumPy, Lightning, scikit-learn"
    task = "Whole tri-photon study, 90,000 LHE events"
    yield Comparison(f"{task}, as shipped", shipped, peer, theirs, 5)
    yield Comparison(f"{task}, without likelihood and noise forecast", alike, peer, theirs, 5)
