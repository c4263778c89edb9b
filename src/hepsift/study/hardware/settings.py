"""The study file's [hardware] table."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hepsift.quantum.error_rates import PRESETS, Noise
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.settings import Settings

Shots = Annotated[int, Field(gt=0, le=10**9)]


def preset(noise: Any) -> Any:
    """The error rates that a name stands for; anything else as it is."""
    if isinstance(noise, str) and noise not in PRESETS:
        raise InputError(f"there is no noise preset {noise!r}. {nearest(noise, PRESETS)}")
    return PRESETS[noise] if isinstance(noise, str) else noise


class HardwareSettings(Settings):
    """The device that the report imagines each quantum classifier on."""

    noise: Annotated[Noise, BeforeValidator(preset)] = PRESETS["tianyan176-2"]
    """A table of error rates, or "tianyan176-2" (the default) or "none". Once it is given, noise
    is simulated however long that takes."""
    coupling_map: str | None = None
    """A file of coupled pairs of qubits, to route the circuits on. Needs Qiskit."""
    shots: Shots = 1000
    """Shots per event in the scan over noise and in the decision maps."""
    shots_scan: list[Shots] = Field(default=[10, 100, 1000])
    """The shots per event at which to repeat the result without noise."""
    noise_scan: list[Annotated[float, Field(ge=0)]] = Field(default=[0.5, 1, 2])
    """The factors on the error rates at which to repeat the result."""
    counts: dict[str, str] = Field(default_factory=dict)
    """Folders from `hepsift circuit` that hold a counts.json, each under a name for its device."""
