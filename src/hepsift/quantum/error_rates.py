"""A device's noise, as three error rates."""

from typing import Self

from pydantic import Field

from hepsift.runtime.settings import Settings


class Noise(Settings):
    """Errors as devices quote them. Gates depolarise; Rz is free, as it is on hardware."""

    one_qubit: float = Field(default=0.0, ge=0, le=0.5)
    """The average infidelity of a merged one-qubit gate."""
    two_qubit: float = Field(default=0.0, ge=0, le=0.75)
    """The average infidelity of a CZ."""
    readout: float = Field(default=0.0, ge=0, le=0.5)
    """The chance that a measured bit is flipped."""

    def scaled(self, factor: float) -> Self:
        """Every error times `factor`, up to the point where nothing is left of the state."""
        return type(self)(
            one_qubit=min(factor * self.one_qubit, 0.5),
            two_qubit=min(factor * self.two_qubit, 0.75),
            readout=min(factor * self.readout, 0.5),
        )

    def depolarising(self, name: str) -> float:
        """The chance that a gate of a merged circuit leaves its qubits fully mixed."""
        return {"rz": 0.0, "ry": 2 * self.one_qubit, "cz": 4 / 3 * self.two_qubit}[name]


# The averages in section 2.5 of arXiv:2410.18847.
PRESETS = {"tianyan176-2": Noise(one_qubit=0.0028, two_qubit=0.016, readout=0.034), "none": Noise()}
