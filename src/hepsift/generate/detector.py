"""Which detector a generated sample passes through."""

from typing import Any, Literal, Self

from pydantic import model_validator

from hepsift.generate import installation
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.settings import Settings

DELPHES = "DelphesSTDHEP"
DELPHES_CARDS = {
    "atlas": "delphes_card_ATLAS.tcl",
    "cepc": "delphes_card_CEPC.tcl",
    "cms": "delphes_card_CMS.tcl",
    "idea": "delphes_card_IDEA.tcl",
    "muon-collider": "delphes_card_MuonColliderDet.tcl",
}
FAST_CARDS = ("cepc", "idea")


class Detector(Settings):
    """A detector simulation. A bare name stands for `{ card = "name" }`."""

    card: str
    """One of "atlas", "cepc", "cms", "idea", "muon-collider", or a Delphes card (.tcl)."""
    program: Literal["fast", "delphes"] | None = None
    """Delphes, or the built-in simulation of "cepc" and "idea". Default: Delphes if installed."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"card": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_card(self) -> Self:
        if self.card not in DELPHES_CARDS and not self.card.endswith(".tcl"):
            raise InputError(
                f"unknown detector {self.card!r}. {nearest(self.card, DELPHES_CARDS)} "
                "The path of a Delphes card ends in .tcl."
            )
        if self.program == "fast" and self.card not in FAST_CARDS:
            raise InputError(
                f"the fast detector has the cards {' and '.join(FAST_CARDS)}, not {self.card!r}. "
                'Use program = "delphes".'
            )
        return self

    @property
    def uses_delphes(self) -> bool:
        if self.program is None and self.card in FAST_CARDS:
            return installation.find(DELPHES) is not None
        return self.program != "fast"
