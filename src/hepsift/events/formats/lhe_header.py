"""What the head of a Les Houches file says. It looks like XML but is free text."""

import math
import re
from dataclasses import dataclass

from hepsift.events.formats.cross_sections import Stated
from hepsift.events.formats.text import to_float
from hepsift.events.info import Beam, Convention

_QUOTED = r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"""
_CHARGE = re.compile(r"(?im)^[ \t]*block[ \t]+qnumbers[ \t]+(\d+).*\n[ \t]*1[ \t]+(-?\d+)")
_CONVENTIONS: dict[str, Convention] = {"average": "average", "sum": "sum"}


@dataclass(frozen=True)
class Header:
    text: str  # from the opening tag to the end of <init>

    @property
    def _init(self) -> list[list[float]]:
        tags = list(re.finditer(r"<init(\s[^<>]*)?>", self.text))
        lines = self.text[tags[-1].end() :].splitlines() if tags else []
        rows = ([to_float(word) for word in re.split("[#<]", line)[0].split()] for line in lines)
        return [row for row in rows if row and not math.isnan(row[0])]

    @property
    def _processes(self) -> list[list[float]] | None:
        """One row for each process, or None if <init> is a dummy."""
        first, *rest = self._init or [[]]
        if len(first) < 10 or not 0 < first[9] <= len(rest):
            return None
        rows = rest[: int(first[9])]
        return rows if all(len(row) >= 2 for row in rows) else None

    @property
    def beams(self) -> tuple[Beam, ...]:
        if self._processes is None:
            return ()
        one, other, energy, other_energy = self._init[0][:4]
        if not (energy > 0 and other_energy > 0 and math.isfinite(one + other)):
            return ()
        return Beam(int(one), energy), Beam(int(other), other_energy)

    @property
    def cross_section(self) -> Stated | None:
        processes = [Stated(row[0], row[1]) for row in self._processes or ()]
        if filler := next((each for each in processes if each.value and each.is_placeholder), None):
            total = to_float(attribute(self.text.rpartition("<xsecinfo")[2], "totxsec") or "")
            return filler if Stated(total).is_placeholder else Stated(total)
        if not processes:
            return None
        error = math.hypot(*(each.error for each in processes))
        return Stated(math.fsum(each.value for each in processes), error)

    @property
    def weight_convention(self) -> Convention | None:
        if norm := re.search(r"(?im)^[ \t]*['\"]?(\w+)['\"]?\s*=\s*event_norm", self.text):
            return _CONVENTIONS.get(norm[1].lower())
        return "average" if self._processes and abs(self._init[0][8]) == 4 else None

    @property
    def declared_weights(self) -> list[str]:
        """The names of the numbers in an event's <weights>."""
        tags = re.findall(r"<weightinfo\s[^<>]*", self.text)
        return [weight_name(tag) or "" for tag in tags or re.findall(r"<weight\s[^<>]*", self.text)]

    @property
    def charges(self) -> dict[int, float]:
        """The charges of a model's new particles."""
        return {int(code): int(thirds) / 3 for code, thirds in _CHARGE.findall(self.text)}


def attribute(tag: str, name: str) -> str | None:
    match = re.search(rf"\b{name}{_QUOTED}", tag)
    return None if match is None else match[match.lastindex or 0].strip()


def weight_name(tag: str) -> str | None:
    return attribute(tag, "id") or attribute(tag, "name")
