"""Samples made by Pythia 8: their settings, and their division into cached chunks."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hepsift.generate.pythia_processes import parse
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import digest
from hepsift.runtime.optional import require
from hepsift.runtime.settings import Settings

if TYPE_CHECKING:
    from hepsift.generate.job import Job

# Raise this when the same settings come to give other events; cached samples are then made anew.
VERSION = 1
CHUNK_EVENTS = 10_000
TRIAL_EVENTS = 1000
LARGEST_SEED = 900_000_000
BEAMS = {"e+e-": (11, -11), "mu+mu-": (13, -13), "pp": (2212, 2212)}

Window = tuple[float, float]


class Focus(Settings):
    """Spend the shower's time where a selection will look.

    A hard process outside any window is showered only now and then, and its weight makes up for
    the rest, so a poor window costs precision but biases nothing. Quantities are those of the
    quarks, gluons, photons and charged leptons before the shower, in GeV. A process with a tau is
    always kept, since the tau's neutrinos do not exist yet.
    """

    visible_mass: Window | None = None
    recoil_mass: Window | None = None
    """The mass of the neutrinos and the initial-state radiation."""
    visible_pt: Window | None = None
    others: Annotated[float, Field(ge=1e-3, le=1)] = 0.05
    """The share of the hard processes outside the windows that is kept."""

    @model_validator(mode="after")
    def _windows_rise(self) -> Self:
        for name in ("visible_mass", "recoil_mass", "visible_pt"):
            if (window := getattr(self, name)) and window[0] >= window[1]:
                raise InputError(f"{name} must be [low, high] with low under high")
        return self


class PythiaSettings(Settings):
    """Events that Pythia 8 makes from the hard process to the hadrons."""

    program: Literal["pythia"]
    events: Annotated[int, Field(gt=0, le=10**9)]
    """How many events to shower, before any filter."""
    process: str | None = None
    """Zh, vvh (WW fusion), WW, ZZ, "Z/gamma Z/gamma" or qq, with any forced decays in brackets:
    "Z(vv)h(bb|cc)", "Z(vv)h(W(lv)W(qq))", "vvh(not bb)". The cross section includes them."""
    beams: Literal["e+e-", "mu+mu-", "pp"] = "e+e-"
    isr: bool = True
    """Whether lepton beams radiate photons before they collide."""
    settings: tuple[str, ...] = ()
    """Further lines for Pythia, such as "25:m0 = 125.1". They are read last."""
    focus: Focus | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.process is None and not self.settings:
            raise InputError('give a process, such as "Z(vv)h(bb)", or Pythia\'s own `settings`')
        if self.process is not None:
            parse(self.process)
        if self.beams == "pp" and (self.focus or not self.isr):
            raise InputError("`focus` and `isr` are for lepton beams; remove them")
        if self.beams == "pp" and (self.process or "").lstrip().startswith("vv"):
            raise InputError("protons do not give vvh; switch fusion on in `settings`")
        for line in self.settings:
            if line.strip().lower().startswith(("random:", "beams:lhef")):
                raise InputError(
                    f"{line!r} would give every chunk the same events; remove it. The study's "
                    "`seed` sets the random numbers, and event files go under `files`"
                )
        return self

    def lines(self, sqrt_s: float) -> list[str]:
        """Everything that Pythia is told, but for the seed."""
        first, second = BEAMS[self.beams]
        return [
            f"Beams:idA = {first}",
            f"Beams:idB = {second}",
            f"Beams:eCM = {sqrt_s!r}",
            f"PDF:lepton = {'on' if self.isr else 'off'}",
            "25:m0 = 125",
            *(parse(self.process).settings if self.process else ()),
            *self.settings,
        ]

    def generate(self, job: "Job") -> list[Path]:
        require("pythia8mc")
        if job.sqrt_s is None:
            raise InputError(
                'Pythia needs the collision energy; give the study a sqrt_s = "240 GeV"'
            )
        events = min(self.events, TRIAL_EVENTS) if job.trial else self.events
        focus = self.focus and self.focus.model_dump()
        sample = [VERSION, version("pythia8mc"), self.lines(job.sqrt_s), self.process, focus]
        # Consecutive seeds cannot collide within a sample, as hashed ones could.
        first_seed = int(digest(job.seed), 16)
        chunks = [
            ((first_seed + index) % LARGEST_SEED + 1, start, min(CHUNK_EVENTS, events - start))
            for index, start in enumerate(range(0, events, CHUNK_EVENTS))
        ]
        make = partial(_make_chunk, self, job.for_worker())
        return job.chunks(
            "pythia", sample, chunks, make, label=f"Pythia: {self.process or 'events'}"
        )


def _make_chunk(
    settings: PythiaSettings, job: "Job", chunk: tuple[int, int, int], path: Path
) -> None:
    from hepsift.generate.pythia_run import make_chunk

    make_chunk(settings, job, *chunk, path)
