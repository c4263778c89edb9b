"""Figures as text, rounded to their uncertainty."""

import math
import re
from collections.abc import Iterable, Sequence

Region = Sequence[Sequence[float | None]]

ABSENT = "–"
UNION = "\N{UNION}"
NO_SENSITIVITY = "no sensitivity"
SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISE = str.maketrans("-0123456789", SUPERSCRIPTS)


def raised(power: int) -> str:
    return str(power).translate(_RAISE)


def times_ten(power: int) -> str:
    return f"×10{raised(power)}" if power else ""


def typeset_unit(unit: str) -> str:
    """
    >>> typeset_unit("TeV^-4"), typeset_unit("GeV^{2}"), typeset_unit("GeV^0.5")
    ('TeV⁻⁴', 'GeV²', 'GeV^0.5')
    """
    power = r"\^(?:\{(-?[0-9]+)\}|(-?[0-9]+)(?![0-9./]))"
    return re.sub(power, lambda found: (found[1] or found[2]).translate(_RAISE), unit)


def power_for(values: Iterable[float | None]) -> int:
    """The power of ten to take out of these values; 0 if they read well as they are."""
    largest = max((abs(value) for value in values if value), default=1.0)
    return 0 if 0.01 <= largest < 1e6 else _exponent(largest)


def scaled(values: Iterable[float | None], power: int) -> list[float | None]:
    return [None if value is None else value / 10.0**power for value in values]


def number(value: float | None, digits: int = 3) -> str:
    """A figure that has no uncertainty.

    >>> number(1709.3), number(-0.25), number(3.2e-7), number(None)
    ('1,709', '−0.25', '3.2×10⁻⁷', '–')
    """
    if value is None:
        return ABSENT
    power = 0 if 1e-3 <= abs(value) < 0.01 else power_for([float(f"{value:.{digits}g}")])
    value /= 10.0**power
    text = _fixed(value, digits - 1 - _exponent(value))
    return (text.rstrip("0").rstrip(".") if "." in text else text) + times_ten(power)


def count(value: float | None) -> str:
    return ABSENT if value is None else _fixed(value, 0)


def is_exact(value: float, error: float) -> bool:
    """Whether the error is only the noise of rounding."""
    return error <= 1e-6 * abs(value)


def measured(value: float | None, error: float | None, unit: str = "") -> str:
    """The error keeps one digit, or two if the first is a 1.

    >>> measured(0.83412, 0.00205), measured(323.4, 15.2), measured(2.51e-6, 3e-8)
    ('0.834 ± 0.002', '323 ± 15', '(2.51 ± 0.03)×10⁻⁶')
    """
    if value is None:
        return ABSENT
    if not error or is_exact(value, error):
        return number(value, 4) + unit
    power = 0 if 1e-4 <= max(abs(value), error) < 0.01 else power_for([value, error])
    value, error = value / 10.0**power, error / 10.0**power
    decimals = _decimals(error)
    text = f"{_fixed(value, decimals)} ± {_fixed(error, decimals)}"
    return f"({text}){times_ten(power)}{unit}" if power or unit else text


def percent(value: float | None, error: float | None = None) -> str:
    """
    >>> percent(0.00912, 0.00021), percent(0.5)
    ('(0.91 ± 0.02)%', '50%')
    """
    if value is None:
        return ABSENT
    if error and not is_exact(value, error):
        return measured(100 * value, 100 * error, "%")
    return f"{number(100 * value)}%"


def region(intervals: Region, errors: Region | None = None, power: int = 0) -> str:
    """In units of 10^`power`, with each end's error on its last digits.

    >>> region([[-0.3612, 0.1163]], [[0.0034, 0.0016]])
    '[−0.361(3), 0.1163(16)]'
    >>> region([[None, -2.0]]), region([[None, None]])
    ('(−∞, −2]', 'no sensitivity')
    """
    if not intervals:
        return "none allowed"
    if all(end is None for interval in intervals for end in interval):
        return NO_SENSITIVITY
    pieces = []
    for (low, high), (below, above) in zip(
        intervals, errors or [[None, None]] * len(intervals), strict=True
    ):
        opening = "(−∞" if low is None else f"[{_end(low, below, power)}"
        closing = "∞)" if high is None else f"{_end(high, above, power)}]"
        pieces.append(f"{opening}, {closing}")
    return f" {UNION} ".join(pieces)


def length(intervals: Region) -> float:
    return sum(math.inf if a is None or b is None else b - a for a, b in intervals)


def scales(gev: Iterable[float | None]) -> str:
    """In TeV, and once if they read the same.

    >>> scales([1310.2, 1760.0]), scales([1500.0, 1500.1])
    ('1.31, 1.76', '1.50')
    """
    ends = (_fixed(end / 1e3, 5 - _exponent(end)) if end else ABSENT for end in gev)
    return ", ".join(dict.fromkeys(ends)) or ABSENT


def duration(seconds: float | None) -> str:
    """
    >>> duration(0.0205), duration(3.1e-7), duration(5400)
    ('20 ms', '310 ns', '1.5 h')
    """
    if not seconds:
        return ABSENT
    units = {"h": 3600, "min": 60, "s": 1, "ms": 1e-3, "μs": 1e-6}
    unit = next((unit for unit, size in units.items() if seconds >= size), "ns")
    return f"{number(float(f'{seconds / units.get(unit, 1e-9):.2g}'))} {unit}"


def _end(value: float, error: float | None, power: int) -> str:
    value, error = value / 10.0**power, (error or 0) / 10.0**power
    if is_exact(value, error):
        return number(value, 4).replace(",", "")
    decimals = _decimals(error)
    last_digits = round(round(error, decimals) * 10 ** max(decimals, 0))
    return f"{_fixed(value, decimals).replace(',', '')}({last_digits})"


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def _decimals(error: float) -> int:
    leading, exponent = f"{error:.1e}".split("e")
    return -int(exponent) + leading.startswith("1")


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{max(decimals, 0)}f}".replace("-", "−")
