"""What a study can ask of MadGraph.

MadGraph's command files can call a shell, and its cards end up in makefiles, so every piece of
text is held to the characters that its syntax needs.
"""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt, model_validator

from hepsift.runtime.errors import InputError
from hepsift.runtime.settings import Settings

if TYPE_CHECKING:
    from hepsift.generate.job import Job

OWN_ENTRIES = {
    "nevents": "set `events` instead",
    "iseed": "set the study's `seed` instead",
    "python_seed": "set the study's `seed` instead",
    "event_norm": "weights always average to the cross section",
    "gridpack": "hepsift splits a sample into chunks itself",
    "ickkw": "jet merging is not supported; give merged events as `files`",
    "xqcut": "jet merging is not supported; give merged events as `files`",
}


def _matching(text: str, pattern: str, what: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise InputError(f"{text!r} is not {what}")
    return text


def _text(pattern: str, what: str) -> AfterValidator:
    return AfterValidator(partial(_matching, pattern=pattern, what=what))


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, _text(r"[A-Za-z]\w*", "a name of letters, digits and underscores")]
Label = Annotated[str, _text(r"[A-Za-z][\w+~-]*", 'a label for particles, like "l+"')]
Particles = Annotated[str, _text(r"[\w+~/ -]+", 'a list of particles, like "e+ mu+"')]
Word = Annotated[str, _text(r"\w[\w.+-]*", "a number or a single word")]
Process = Annotated[
    str,
    _text(
        r"(?!.* --)[\w+~{}-]+ +[\w+~{}-]+ *>[\w+~<>=^,()/$|{}@. -]{1,1000}",
        'a tree-level collision in MadGraph\'s syntax, like "p p > t t~" (no "generate", no [QCD])',
    ),
]
RunValue = StrictBool | StrictInt | float | Word | dict[int, float]
Part = Literal["sm", "linear", "quadratic"]


class MadGraphSettings(Settings):
    """A leading-order MadGraph run at the study's `sqrt_s`."""

    program: Literal["madgraph"]
    process: Annotated[list[Process], BeforeValidator(_listed), Field(min_length=1)]
    """A process such as "mu+ mu- > a a a", or a list of processes to add up."""
    events: int = Field(gt=0, le=10**9)
    """How many events to generate, before any filter; for each part of an EFT signal."""
    model: str = "sm"
    """A model that MadGraph has installed, the path of a UFO folder, or the built-in "dim8"."""
    restriction: Name | None = None
    """One of the model's restriction cards, such as "no_b_mass"."""
    define: dict[Label, Particles] = Field(default_factory=dict)
    """Labels for groups of particles, such as `{ v = "w+ w- z" }`."""
    run_card: dict[Name, RunValue] = Field(default_factory=dict)
    """Entries of the run card, such as `{ pta = 150, etaa = 2.5 }`, in GeV."""
    parameters: dict[Name, float] = Field(default_factory=dict)
    """Parameters of the model by name, such as `{ MT = 172.5 }`."""
    reweight: dict[Name, dict[Name, float]] = Field(default_factory=dict)
    """Named weights, each with the parameters that it changes."""
    shower: bool | None = None
    """Whether Pythia showers and hadronises the events. Default: only if there is a detector."""
    pythia: list[str] = Field(default_factory=list)
    """Pythia settings for the shower, such as "PartonLevel:MPI = off"."""
    coefficients: dict[Name, float] | list[Name] = Field(default_factory=list)
    """The Wilson coefficients of an EFT signal. A list makes a sample for each part; a table of
    values near the expected limits makes one sample there, with weights for every term."""
    parts: list[Part] = Field(default=["sm", "linear", "quadratic"], min_length=1)
    """The parts to make of an EFT signal whose coefficients are a list."""
    cross_terms: bool = False
    """Whether to make the terms in two different coefficients too."""
    order: Name = "NP"
    """The model's coupling order that counts insertions of the coefficients."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name in self.run_card:
            if cure := OWN_ENTRIES.get(name.lower()):
                raise InputError(f"run_card.{name} cannot be set: {cure}")
        if self.shower is False and self.pythia:
            raise InputError("`pythia` has no effect with shower = false; remove one of the two")
        if self.coefficients and "," in "".join(self.process):
            raise InputError(
                "MadGraph cannot split a decay chain into the parts of an EFT signal. Write out "
                "the final state, or force the decays with `pythia` and a `branching_ratio`."
            )
        reweights = self.reweight or (self.coefficients and isinstance(self.coefficients, dict))
        polarised = any(
            v for name, v in self.run_card.items() if name.lower().startswith("polbeam")
        )
        if reweights and (polarised or re.search("[,{]", "".join(self.process))):
            raise InputError(
                "reweighting sums over helicities and whole diagrams, so it cannot take polarised "
                "particles or a decay chain. Make separate samples instead."
            )
        for line in self.pythia:
            if line.strip().lower().startswith(("random:", "beams:")):
                raise InputError(f"pythia: remove {line!r}; the study sets the seed and the beams")
        return self

    @property
    def is_interference(self) -> bool:
        """Whether the process keeps only some powers of a coupling, and so can be negative."""
        return all("^2" in process for process in self.process)

    def generate(self, job: "Job") -> list[Path]:
        """The sample's files. An interference that vanishes has none."""
        from hepsift.generate.madgraph.sample import generate

        return generate(self, job)
