"""Quantities as people write them ("3 TeV", "1 /ab"), held in GeV, pb and mm."""

import math
import re
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field

from hepsift.runtime.errors import InputError, nearest

ENERGY = {"MeV": 1e-3, "GeV": 1.0, "TeV": 1e3}
AREA = {"mb": 1e9, "ub": 1e6, "nb": 1e3, "pb": 1.0, "fb": 1e-3, "ab": 1e-6, "zb": 1e-9}
INVERSE_AREA = {f"/{unit}": 1 / size for unit, size in AREA.items()}

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\D.*)")
_INVERSE = re.compile(r"(\w+?)(?:\^?\{?-1\}?|⁻¹)")


def parse(text: object, units: dict[str, float], example: str) -> float:
    """The value of a number with its unit. A bare number is refused: its unit would be a guess.

    >>> parse("137 fb^-1", INVERSE_AREA, "1 /ab")
    137000.0
    """
    match = _QUANTITY.fullmatch(text.strip().replace("−", "-")) if isinstance(text, str) else None
    if match is None or match[2][0] in ",.":
        raise InputError(f'{text!r} is not a number with a unit; write it like "{example}"')
    unit = match[2].replace(" ", "")
    if inverse := _INVERSE.fullmatch(unit):
        unit = f"/{inverse[1]}"
    if unit not in units:
        raise InputError(f"unknown unit {match[2]!r}. {nearest(unit, units)}")
    value = float(match[1]) * units[unit]
    if not math.isfinite(value):
        raise InputError(f"{text!r} is too large")
    return value


def _with_unit(units: dict[str, float], example: str) -> BeforeValidator:
    return BeforeValidator(partial(parse, units=units, example=example), json_schema_input_type=str)


Energy = Annotated[float, Field(gt=0), _with_unit(ENERGY, "3 TeV")]
Luminosity = Annotated[float, Field(gt=0), _with_unit(INVERSE_AREA, "1 /ab")]
CrossSection = Annotated[float, _with_unit(AREA, "1.709 fb")]
