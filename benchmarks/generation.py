"""hepsift's share of a generation run, and its reweighting beside MadGraph's own."""

import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from isal import igzip

from benchmarks.harness import Comparison
from hepsift.events.reading import read
from hepsift.generate import installation
from hepsift.generate.detector import DELPHES, Detector
from hepsift.generate.job import Job
from hepsift.generate.madgraph import MadGraphSettings, reweight, ufo
from hepsift.generate.madgraph.launch import STAGE
from hepsift.generate.madgraph.process import MADGRAPH, STANDARD_INPUTS, Process
from hepsift.runtime.cache import Cache
from hepsift.runtime.executor import Executor

SETTINGS = MadGraphSettings(
    program="madgraph",
    model="dim8",
    process="mu+ mu- > a a a NP<=1",
    parameters={"fT0": 0.5},
    run_card={"pta": 150},
    events=12_000,
)
POINTS = {f"point{i}": {"fT0": value} for i, value in enumerate([0.0, 0.25, -0.25, 1.0, -1.0])}


def run() -> Iterator[Comparison]:
    if not (installation.find(MADGRAPH) and installation.find(DELPHES)):
        return
    import hepsift.generate.pythia_run  # noqa: F401  (a run imports it once, for all samples)

    with tempfile.TemporaryDirectory() as folder:
        cache = Cache(Path(folder))
        job = Job(3000.0, 1, cache, Executor(1), detector=Detector(card="muon-collider"))
        wall, own = time.perf_counter(), time.process_time()
        SETTINGS.generate(job)
        wall, own = time.perf_counter() - wall, time.process_time() - own
        # Pythia runs in this process, so its time counts against hepsift.
        task = "Generate 12,000 tri-photon events with a detector"
        yield Comparison(task, wall, "the time in MadGraph and Delphes alone", wall - own, 0.9)
        yield _reweighting(cache)


def _reweighting(cache: Cache) -> Comparison:
    source = min((cache.root / STAGE).glob("*/*.lhe.gz"))
    text, log = igzip.decompress(source.read_bytes()), cache.root / "log"
    process = Process.of(SETTINGS, Path())
    start = time.perf_counter()
    ratios = reweight.ratios(
        process, cache, text, STANDARD_INPUTS | SETTINGS.parameters, POINTS, log
    )
    ours = time.perf_counter() - start
    with process.workshop(log) as shop:
        ufo.write(process.model, shop.folder / "dim8", ["fT0"])
        # The module would look online for the model at the header's path, which is gone.
        located = re.sub(rb"import model \S+", b"import model %s/dim8" % bytes(shop.folder), text)
        code = shutil.copytree(process.compiled(cache, 1), shop.folder / "code", symlinks=True)
        file = code / "Events/run/unweighted_events.lhe.gz"
        file.parent.mkdir()
        file.write_bytes(igzip.compress(located))
        card = "".join(f"launch --rwgt_name={n}\nset fT0 {p['fT0']}\n" for n, p in POINTS.items())
        (code / "Cards/reweight_card.dat").write_text(f"change helicity False\n{card}")
        start = time.perf_counter()
        shop.run([code / "bin/madevent", "reweight", "run", "-from_cards"], "code")
        theirs = time.perf_counter() - start
        events = read(file)
    for name, ratio in ratios.items():
        np.testing.assert_allclose(events.weights[name], events.weight * ratio, rtol=1e-4)
    task = "Five new weights for 6,000 events, with compilation"
    return Comparison(task, ours, "MadGraph's reweight module", theirs, 2)
