"""The study file's [result] table."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hepsift.runtime.settings import Settings

Rate = Literal["zh", "zh_bb", "zh_ww", "zh_zz", "zh_hadronic", "vvh_bb", "vvh_ww", "vvh_hadronic"]


class CountingSettings(Settings):
    """What every result that counts events shares."""

    background_uncertainty: float = Field(default=0.0, ge=0, le=1)
    """A flat relative uncertainty on the whole background: 0.05 is 5%."""
    floor: float = Field(default=10.0, ge=1)
    """No cut or bin is chosen on fewer effective background events, (sum w)^2 / sum w^2."""
    likelihood: bool = True
    """Fit the shape of the scores, beside cut-and-count."""
    bins: int = Field(default=36, ge=1, le=200)
    """The most bins in a channel's likelihood. Fewer are used where the samples are too small."""
    monte_carlo_statistics: bool = False
    """Profile the background's Monte Carlo error in the likelihood, with a parameter a bin."""


class LimitSettings(CountingSettings):
    """Allowed regions for each Wilson coefficient, or for the strength `mu` of a plain signal."""

    kind: Literal["limits"] = "limits"
    threshold_at: dict[str, float] = Field(default_factory=dict)
    """Choose a coefficient's threshold for the best significance at this value of it, such as
    { fT0 = 0.2 }. By default the threshold makes the 2 sigma region shortest."""
    workspace_at: dict[str, float] = Field(default_factory=dict)
    """The value of a coefficient at which its pyhf workspace is written. By default it is the
    upper end of the expected exclusion, and 1 for a signal that scales by one factor."""


class ClassificationSettings(Settings):
    """AUC, ROC curve and separation for each pair of classes."""

    kind: Literal["classification"] = "classification"


class CrossSectionSettings(CountingSettings):
    """The relative precision of the signal's rate, in each channel and in their combination."""

    kind: Literal["cross_section"] = "cross_section"


class HiggsWidthSettings(CountingSettings):
    """The precision of the Higgs width, by every method whose inputs are measured or given."""

    kind: Literal["higgs_width"] = "higgs_width"
    measured: dict[Rate, Annotated[list[str], Field(min_length=1)]] = Field(default_factory=dict)
    """The samples that each rate scales, as signal or as background, in every channel:
    { zh_ww = ["zh_ww_lvqq", "zh_ww_4q"] }. All rates are fitted together."""
    given: dict[Rate, Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=dict)
    """Relative precisions from elsewhere: { zh = 0.005 }. A rate that is also measured is
    constrained by this figure in the fit."""

    @model_validator(mode="after")
    def _each_sample_has_one_rate(self) -> Self:
        samples = [name for names in self.measured.values() for name in names]
        if twice := sorted({name for name in samples if samples.count(name) > 1}):
            raise ValueError(f"`measured` lists {twice[0]!r} twice; give each sample one rate")
        return self


ResultSettings = Annotated[
    LimitSettings | ClassificationSettings | CrossSectionSettings | HiggsWidthSettings,
    Field(discriminator="kind"),
]
