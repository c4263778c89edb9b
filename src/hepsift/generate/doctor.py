"""Which optional parts work here. Each is tried, not just looked for."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from hepsift.generate import installation, programs
from hepsift.generate.detector import DELPHES, DELPHES_CARDS, Detector
from hepsift.generate.madgraph import process
from hepsift.runtime.errors import InputError
from hepsift.runtime.optional import EXTRAS, install_command

DISTRIBUTIONS = {"qiskit_aer": "qiskit-aer"}
IMPORT = (
    "import importlib.metadata as m, sys; __import__(sys.argv[1]); print(m.version(sys.argv[2]))"
)


@dataclass(frozen=True)
class Check:
    name: str
    works: bool
    detail: str  # the version or the place, or else what is wrong
    cure: str  # empty if it works


def checks() -> list[Check]:
    trials: list[tuple[str, Callable[[], str], str]] = [
        (f"{module} (extra {extra})", partial(_module, module), install_command(extra))
        for module, extra in EXTRAS.items()
    ]
    trials += [
        ("MadGraph", _madgraph, installation.CURE),
        ("Fortran and make, for MadGraph", _compiler, installation.CURE),
        ("Delphes", _delphes, installation.CURE),
    ]
    with ThreadPoolExecutor(len(trials)) as pool:
        return list(pool.map(lambda trial: _check(*trial), trials))


def _check(name: str, trial: Callable[[], str], cure: str) -> Check:
    try:
        return Check(name, True, trial(), "")
    except InputError as error:
        return Check(name, False, str(error).removesuffix(cure).strip(), cure)


def _output(
    command: Sequence[str | Path],
    environment: Mapping[str, str],
    expected: str = "",
    makefile: str = "",
) -> str:
    """What a command says, if that holds the expected text or, with none, if it succeeds."""
    with tempfile.TemporaryDirectory(prefix="hepsift-") as name:
        folder = Path(name)
        (folder / "makefile").write_text(makefile)
        status = programs.run(command, folder=folder, log=folder / "log", environment=environment)
        said = programs.said(folder / "log").strip()
    if expected not in said or (status and not expected):
        raise InputError(f"{Path(command[0]).name} fails: {said.rpartition(chr(10))[2] or status}")
    return said


def _module(name: str) -> str:
    """In another process, since a broken binary package can take this one down."""
    if find_spec(name) is None:
        raise InputError("not installed")
    command = [sys.executable, "-c", IMPORT, name, DISTRIBUTIONS.get(name, name)]
    return _output(command, os.environ).rpartition("\n")[2]


def _madgraph() -> str:
    program = installation.require(process.MADGRAPH)
    _output([program, "--help"], installation.environment(program), "--logging")
    return f"{process.version(program)} in {process.home(program)}"


def _compiler() -> str:
    environment = installation.environment(installation.require(process.MADGRAPH))
    makefile = (
        "all:\n\techo \"print *, 'compiled' // ' and ran'; end\" > a.f90\n"
        "\tgfortran a.f90 -o a && ./a\n\tgfortran -dumpversion\n"
    )
    said = _output(["make", "-s"], environment, "compiled and ran", makefile)
    return f"gfortran {said.split()[-1]}"


def _delphes() -> str:
    from hepsift.generate.delphes_cards import card_text

    program = installation.require(DELPHES)
    _output([program], installation.environment(program), "Usage")
    for card in DELPHES_CARDS:
        card_text(Detector(card=card), Path())
    return f"{program.parent}, with the cards {', '.join(DELPHES_CARDS)}"
