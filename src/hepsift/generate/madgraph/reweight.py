"""Weights at other values of the parameters, from MadGraph's matrix elements in Fortran.

MadGraph's own module reads and rewrites the events in Python for each weight. It also keeps each
event's helicities, where the sum over them gives weights that scatter less.
"""

import io
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hepsift.generate.madgraph import cards
from hepsift.generate.madgraph.process import Process
from hepsift.runtime.arrays import Array
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError

MOST_PARTICLES = 12
EVENT = re.compile(rb"<event>\s*\n(.*\n)([^<#]*)")
RECORD = np.dtype(
    [
        ("process", "i4"),
        ("size", "i4"),
        ("pdg", "i4", MOST_PARTICLES),
        ("alpha_s", "f8"),
        ("momenta", "f8", (MOST_PARTICLES, 4)),
    ]
)
DRIVER = f"""
program evaluate
  integer process, size, pdg({MOST_PARTICLES}), status
  double precision alpha_s, momenta(0:3, {MOST_PARTICLES}), squared
  call setpara('param_card.dat')
  open(11, file='events', access='stream')
  open(12, file='squared', access='stream', status='replace')
  do
    read(11, iostat=status) process, size, pdg, alpha_s, momenta
    if (status /= 0) exit
    call smatrixhel(pdg, process, size, momenta, alpha_s, 0d0, -1, squared)
    write(12) squared
  end do
end program
"""
RULE = """
evaluate: evaluate.f90 all_matrix.o $(patsubst %.f,%.o,$(wildcard */matrix.f))
\t$(FC) -o $@ $^ $(LINKLIBS_ME)
"""

Flavours = tuple[int, tuple[int, ...], tuple[int, ...]]  # process number, incoming, outgoing


def compiled(process: Process, cache: Cache, cores: int = 1) -> Path:
    key = [process.key(), str(process.program.resolve())]

    def build(target: Path) -> None:
        with process.workshop(cache.scratch("madgraph-matrix", key) / "madgraph.log") as shop:
            code = process.write(shop, "output standalone code --prefix=int -f")
            (code / "SubProcesses/evaluate.f90").write_text(DRIVER)
            with (code / "SubProcesses/makefile").open("a") as makefile:
                makefile.write(RULE)
            shop.compile(["make", "-s", f"-j{cores}", "evaluate"], "code/SubProcesses")
            for name in ("evaluate", "all_matrix.f", "../Cards/param_card.dat"):
                shutil.copy(code / "SubProcesses" / name, target)
            shutil.copy(code / "Cards/ident_card.dat", target)

    return cache.entry("madgraph-matrix", key, build)


def ratios(
    process: Process,
    cache: Cache,
    text: bytes,
    parameters: Mapping[str, float],
    points: Mapping[str, Mapping[str, float]],
    log: Path,
) -> dict[str, Array]:
    """At each point, the events' squared matrix elements over those at `parameters`."""
    code = compiled(process, cache)
    events = records(text, _orderings((code / "all_matrix.f").read_text()))
    generated = cards.with_parameters((code / "param_card.dat").read_text(), parameters)
    with process.workshop(log) as shop:
        events.tofile(shop.folder / "events")
        shutil.copy(code / "ident_card.dat", shop.folder)

        def squared(changes: Mapping[str, float]) -> Array:
            (shop.folder / "param_card.dat").write_text(cards.with_parameters(generated, changes))
            (shop.folder / "squared").write_bytes(b"")
            shop.run([code / "evaluate"])
            values = np.fromfile(shop.folder / "squared")
            if len(values) != len(events) or not np.isfinite(values).all():
                raise shop.failure(f"MadGraph's matrix element failed at {dict(changes)}")
            return values

        nominal = squared({})
        return {name: squared(changes) / nominal for name, changes in points.items()}


def records(text: bytes, orderings: Mapping[Flavours, tuple[int, ...]]) -> Array:
    """The events of a Les Houches file, with their particles in the matrix element's order."""
    heads, lines = (
        np.loadtxt(io.BytesIO(b"".join(part)), ndmin=2)
        for part in zip(*EVENT.findall(text), strict=True)
    )
    external = np.abs(lines[:, 1]) == 1
    event = np.repeat(np.arange(len(heads)), heads[:, 0].astype(int))[external]
    place = np.arange(len(event)) - np.searchsorted(event, event)
    made = np.zeros(len(heads), RECORD)
    made["process"], made["alpha_s"], made["size"] = heads[:, 1], heads[:, 5], np.bincount(event)
    made["pdg"][event, place] = lines[external, 0]
    made["momenta"][event, place] = lines[external][:, [9, 6, 7, 8]]
    labels = np.column_stack([made["process"], made["pdg"]])
    kinds, kind = np.unique(labels, axis=0, return_inverse=True)
    for index, (number, *padded) in enumerate(kinds.tolist()):
        ours = tuple(code for code in padded if code)
        theirs = orderings.get(_flavours(number, ours))
        if theirs is None:
            raise InputError(f"MadGraph has no matrix element to reweight {ours} with")
        order = np.arange(MOST_PARTICLES)
        order[_by_flavour(theirs)] = _by_flavour(ours)
        for field in ("pdg", "momenta"):
            made[field][kind == index] = made[field][kind == index][:, order]
    return made


def _flavours(number: int, codes: tuple[int, ...]) -> Flavours:
    return number, tuple(sorted(codes[:2])), tuple(sorted(codes[2:]))


def _by_flavour(codes: tuple[int, ...]) -> list[int]:
    return sorted(range(len(codes)), key=lambda place: (place >= 2, codes[place]))


def _orderings(source: str) -> dict[Flavours, tuple[int, ...]]:
    """The order of particles that each matrix element expects, from the code that picks one."""
    code = re.sub(r"\n {5}\$| ", "", source)
    orderings = {}
    for condition, number in re.findall(r"IF\((.*PDGS.*)PROCID\.EQ\.(\d+)", code):
        codes = tuple(map(int, re.findall(r"(-?\d+)\.EQ\.PDGS", condition)))
        orderings[_flavours(int(number), codes)] = codes
    return orderings
