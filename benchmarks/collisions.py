"""Pythia's events at 240 GeV, for the benchmarks that need real ones."""

from pathlib import Path

import awkward as ak

from hepsift.generate import pythia_run
from hepsift.generate.job import Job
from hepsift.generate.pythia import PythiaSettings
from hepsift.generate.pythia_processes import parse

SQRT_S = 240.0


def whole_records(process: str, count: int) -> list[ak.Array]:
    settings = PythiaSettings(program="pythia", process=process, events=count)
    wanted = parse(process).wanted
    veto = pythia_run.Veto(wanted, None, 1) if wanted else None
    pythia = pythia_run.start(settings.lines(SQRT_S), 1, veto)
    return [batch["prt"] for batch in pythia_run.batches(pythia, count)]


def hadrons(records: list[ak.Array]) -> ak.Array:
    return pythia_run.observe(records, Job(SQRT_S, seed=1), 1, Path())[0]
