"""The study file. Each docstring under a field is its entry in the reference."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from hepsift.events.units import CrossSection, Energy, Luminosity
from hepsift.generate.detector import Detector
from hepsift.generate.madgraph import MadGraphSettings
from hepsift.generate.pythia import PythiaSettings
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.settings import Settings
from hepsift.study.analysis.settings import ResultSettings
from hepsift.study.hardware.settings import HardwareSettings

Strings = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Generator = Annotated[PythiaSettings | MadGraphSettings, Field(discriminator="program")]
Fraction = Annotated[float, Field(gt=0, lt=1)]


class Sample(Settings):
    """Events of one process, from files or from a generator."""

    files: Strings = []
    """Paths or globs, relative to the study file. Their cross sections estimate one number."""
    generator: Generator | None = None
    """Makes the events, in place of `files`."""
    detector: Detector | None = None
    """The detector that generated events pass through: a name, or a table."""
    filter: str | None = None
    """Generated events that fail this cut are not stored. They still count in the normalisation."""
    role: Literal["background", "signal", "data"] | None = None
    """Needed by every result but a classification. Each event of a data sample counts once."""
    class_name: str | None = Field(default=None, alias="class")
    """The class that classifiers learn it as. By default its role, or else its name."""
    cross_section: CrossSection | None = None
    """Such as "1.709 fb". Overrides what the files state."""
    k_factor: float = Field(default=1.0, gt=0)
    """Multiplies the cross section."""
    branching_ratio: float = Field(default=1.0, gt=0, le=1)
    """Multiplies the cross section."""
    process: str | None = None
    """Samples that name the same process are pieces of one polynomial; processes add."""
    part: Literal["linear", "quadratic", "cross", "full"] | None = None
    """Which orders in the coefficients it holds. A scan point is "full": it includes the SM."""
    coefficients: dict[str, float] = {}
    """The values it was generated at. Results are in the same unit."""
    reweighting: dict[str, dict[str, float]] = {}
    """For each named weight, the coefficient values it stands for; `{}` is the SM."""
    uncertainty: Fraction | dict[str, Fraction] | None = None
    """Relative uncertainty on its rate, for the likelihood. Samples share those with one name."""
    variations: dict[str, tuple[str, str]] = {}
    """Shape uncertainties: for each, the names of the weights that move it up and down."""
    train_only: bool = False
    """In a classification, give all its events to training."""
    test_only: bool = False
    """Keep all its events out of training."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if bool(self.files) == (self.generator is not None):
            raise InputError("give either `files` or a `generator`")
        if self.files and (self.detector or self.filter):
            raise InputError("`detector` and `filter` are for generated samples; use [selection]")
        if self.train_only and self.test_only:
            raise InputError("give `train_only` or `test_only`, not both")
        if self.is_eft and self.role != "signal":
            raise InputError('a sample with coefficients needs role = "signal"')
        if self.coefficients and not (self.part or self.reweighting):
            raise InputError('say which `part` it is: "linear", "quadratic", "cross" or "full"')
        if self.part and not self.is_eft:
            raise InputError("a `part` needs the `coefficients` that it was generated at")
        return self

    @property
    def is_eft(self) -> bool:
        return bool(self.coefficients or self.reweighting)

    @property
    def is_interference(self) -> bool:
        return self.part in ("linear", "cross")

    @property
    def points(self) -> list[dict[str, float]]:
        return [self.coefficients, *self.reweighting.values()]

    @property
    def weight_names(self) -> list[str]:
        varied = (name for pair in self.variations.values() for name in pair)
        return list(dict.fromkeys([*self.reweighting, *varied]))


class Classifier(Settings):
    """A classifier. Keys other than these are the settings of its kind."""

    model_config = ConfigDict(extra="allow")

    kind: str
    """Which classifier; "python" is an estimator handed to `hepsift.run`."""
    features: Strings | None = Field(default=None, min_length=1)
    """The features it takes. By default all that it can."""
    pca: int | None = Field(default=None, gt=0)
    """Reduce its features to this many principal components first."""
    train_on: Strings | None = Field(default=None, min_length=1)
    """Samples, classes or coefficients to train on. All background is used unless some is named."""
    max_events: int | None = Field(default=None, gt=1)
    """Train on at most this many events, shared equally among the classes."""
    threshold: float | None = Field(default=None, ge=0, le=1)
    """Keep events whose signal score is above this, instead of choosing it on the tune part."""
    interference: bool = False
    """Also train a second score on the interference, for the likelihood."""

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Channel(Settings):
    """A final state. Its tables add to the study's own, and must not overlap other channels."""

    samples: Strings | None = Field(default=None, min_length=1)
    """The samples that can enter it. By default all."""
    signal: Strings | None = Field(default=None, min_length=1)
    """The samples that are signal here. The other simulated ones are then background."""
    definitions: dict[str, str] = {}
    """Further named expressions."""
    selection: dict[str, str] = {}
    """Further cuts."""
    features: dict[str, str] = {}
    """Further features."""
    classifiers: dict[str, Classifier] = {}
    """Further classifiers."""


class Split(Settings):
    """How events are shared out. Those that neither train nor tune give the yields."""

    train: Fraction = 0.4
    """The share that trains classifiers."""
    tune: Fraction = 0.2
    """The share that chooses thresholds and bins."""
    folds: int = Field(default=1, ge=1, le=20)
    """Cross-fitting: each fold is tested in turn, and the rest split as `train` to `tune`."""

    @model_validator(mode="after")
    def _leaves_a_test_part(self) -> Self:
        if self.folds == 1 and self.train + self.tune >= 1:
            raise InputError("`train` and `tune` must add up to less than 1")
        return self


class Coefficient(Settings):
    """A Wilson coefficient."""

    unit: str = ""
    """Such as "TeV^-4". It labels results; values are never converted."""
    prefactor: float = Field(default=1.0, gt=0)
    """The coefficient is this over a power of the new scale: 0.0625 for f0 = 1 / (16 M0^4)."""


class Validity(Settings):
    """Finds each limit again as the signal above an energy is clipped away."""

    energy: str
    """An expression for the energy that an event probes. MadGraph samples have `sqrt_s_hat`."""
    clip_at: list[Energy] = []
    """The energies to clip at. By default, round quantiles of the signal."""


class Study(Settings):
    """A study, or one point of its sweep."""

    title: str = "Study"
    """Heads the report."""
    sqrt_s: Energy | None = None
    """Such as "3 TeV". Generators use it, and expressions see it in GeV."""
    luminosity: Luminosity | None = None
    """Such as "1 /ab". Needed by every result but a classification."""
    seed: int = Field(default=1, ge=0)
    """Fixes generation, the split and training."""
    samples: dict[str, Sample] = Field(min_length=1)
    """Samples, by name."""
    generator: dict[str, Any] = {}
    """Defaults for the `generator` table of every sample that has one, such as `events`."""
    detector: Detector | None = None
    """The default `detector` of generated samples."""
    filter: str | None = None
    """The default `filter` of generated samples."""
    coefficients: dict[str, Coefficient] = {}
    """Units of Wilson coefficients, by name."""
    definitions: dict[str, str] = {}
    """Named expressions, for use in cuts and features. Each is computed once."""
    selection: dict[str, str] = {}
    """Cuts, by name, in order."""
    features: dict[str, str] = {}
    """Expressions that classifiers take, by name: numbers, vectors, particle sets or images."""
    classifiers: dict[str, Classifier] = {}
    """Classifiers, by name."""
    channels: dict[str, Channel] = {}
    """Final states with their own selections and classifiers, by name."""
    split: Split = Split()
    """How events are shared out."""
    hardware: HardwareSettings = HardwareSettings()
    """Shots, noise and measured counts, for quantum classifiers."""
    result: ResultSettings
    """What to compute."""
    validity: Validity | None = None
    """Whether the limits lie where the effective theory holds."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for channel_name, channel in self.channels.items():
            for name in [*(channel.samples or []), *(channel.signal or [])]:
                if name not in self.samples:
                    hint = nearest(name, self.samples)
                    raise InputError(f"channels.{channel_name}: no sample {name!r}. {hint}")
        if self.is_classification:
            return self
        if self.luminosity is None:
            raise InputError('`luminosity` is missing; write it like "1 /ab"')
        roles_given = self.channels and all(c.signal for c in self.channels.values())
        for name, sample in self.samples.items():
            if sample.role is None and not roles_given:
                raise InputError(f'samples.{name}: give its `role`, "background" or "signal"')
            if sample.train_only:
                raise InputError(f"samples.{name}: `train_only` is for classifications")
        return self

    @property
    def is_classification(self) -> bool:
        return self.result.kind == "classification"

    def whole_channels(self) -> dict[str, Channel]:
        """Each channel with the study's own tables merged in. With no channels, one named ""."""
        tables = ("definitions", "selection", "features", "classifiers")
        return {
            name: channel.model_copy(
                update={table: getattr(self, table) | getattr(channel, table) for table in tables}
            )
            for name, channel in (self.channels or {"": Channel()}).items()
        }

    def without(self, names: set[str]) -> Self:
        kept = {name: sample for name, sample in self.samples.items() if name not in names}
        return self.model_copy(update={"samples": kept})

    def samples_in(self, channel: Channel) -> dict[str, Sample]:
        """A channel's samples, with the roles that they have there."""
        listed = {*(channel.samples or self.samples), *(channel.signal or ())}
        samples = {name: sample for name, sample in self.samples.items() if name in listed}
        if channel.signal is None:
            return samples
        for name, sample in samples.items():
            role = "signal" if name in channel.signal else "background"
            if role == "background" and sample.is_eft:
                raise InputError(f"{name} has coefficients, so it must be among the `signal`")
            if sample.role != "data":
                samples[name] = sample.model_copy(update={"role": role})
        return samples
