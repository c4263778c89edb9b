"""Kernels that the text formats share. Their text ends in SENTINEL, which stops every loop."""

from typing import Any

import numpy as np

from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel

SENTINEL = b"\n<" * 16

NEWLINE, SPACE, HASH, TAG, PLUS, MINUS, POINT, ZERO = b"\n #<+-.0"
LOWER_CASE = 32
A, E, Z = b"aez"
NAN, INF, INFINITY = (int.from_bytes(word, "big") for word in (b"nan", b"inf", b"infinity"))

_POWERS = np.array([float(f"1e{power}") for power in range(400)])
_ONE = np.uint64(1)  # unsigned positions spare Numba its checks for negative indices
_TEN = np.uint64(10)
_FULL = np.uint64(10**18)

Position = Any


@kernel()
def skip_blanks(text: Array, starts: Array, stops: Array) -> None:
    """From each of the rising `starts`, find the first byte that is no blank or # comment."""
    at = np.uint64(0)
    for i in range(len(starts)):
        if np.uint64(starts[i]) > at:
            at = np.uint64(starts[i])
        while text[at] <= SPACE or text[at] == HASH:
            if text[at] == HASH:
                while text[at] != NEWLINE:
                    at += _ONE
            at += _ONE
        stops[i] = at


@kernel()
def scan_to(text: Array, starts: Array, end: int, stops: Array, digests: Array) -> None:
    """From each start, find the byte `end` or the next tag, and hash what lies before (FNV-1a)."""
    other = NEWLINE if end == NEWLINE else TAG
    for i in range(len(starts)):
        at, digest = np.uint64(starts[i]), np.uint64(0xCBF29CE484222325)
        while text[at] != end and text[at] != other:
            digest = (digest ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
            at += _ONE
        stops[i], digests[i] = at, digest


@kernel(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _digits(text: Array, at: Position, value: Any) -> tuple[Position, Any, int]:
    """Append digits to `value` while they fit. Also returns their end, and how many did not."""
    while np.uint64(text[at] ^ ZERO) < _TEN and value < _FULL:
        value = value * _TEN + np.uint64(text[at] ^ ZERO)
        at += _ONE
    dropped = 0
    while np.uint64(text[at] ^ ZERO) < _TEN:
        dropped += 1
        at += _ONE
    return at, value, dropped


@kernel(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _number(text: Array, start: Position) -> tuple[Position, Any]:
    """The end and value of the number at `start`. If there is none, the end is `start`."""
    negative = text[start] == MINUS
    first = start + np.uint64(negative | (text[start] == PLUS))
    at, mantissa, power = _digits(text, first, np.uint64(0))
    if text[at] == POINT:
        point = at + _ONE
        at, mantissa, dropped = _digits(text, point, mantissa)
        power += dropped - np.int64(at - point)  # type: ignore[assignment]
        first += _ONE
    if at == first:
        word = 0
        while A <= text[at] | LOWER_CASE <= Z:
            word = word << 8 | text[at] | LOWER_CASE
            at += _ONE
        return (at if (word == NAN) | (word == INF) | (word == INFINITY) else start), np.nan
    lettered = (text[at] | LOWER_CASE | 1) == E  # or D
    if lettered | (text[at] == MINUS) | (text[at] == PLUS):
        at += np.uint64(lettered)
        falls = text[at] == MINUS
        first = at + np.uint64(falls | (text[at] == PLUS))
        at, exponent, _ = _digits(text, first, np.uint64(0))
        if at == first or (not lettered and at != first + np.uint64(3)):
            return start, np.nan
        exponent = np.int64(exponent if exponent < _FULL else _FULL)
        power += -exponent if falls else exponent
    value = np.float64(mantissa)
    if power < 0:
        value /= _POWERS[-power if power > -400 else 399]
    elif mantissa:
        value *= _POWERS[power if power < 400 else 399]
    return at, -value if negative else value


@kernel()
def read_rows(
    text: Array, starts: Array, counts: Array, values: Array, found: Array, stops: Array
) -> None:
    """From each start, read `counts[i]` lines of numbers, passing blank lines and comments.

    Each line fills a row of `values` as far as it can: `found` numbers, up to the byte `stops`.
    Fortran's exponents (1D3, 1.0-100) are understood. A number of up to 15 digits with a modest
    exponent is rounded as by float(); any other is within two units in the last place.
    """
    row, width = 0, values.shape[1]
    for i in range(len(starts)):
        at = np.uint64(starts[i])
        for line in range(counts[i]):
            while line > 0 and text[at] != NEWLINE and text[at] != TAG:
                at += _ONE
            while text[at] <= SPACE or text[at] == HASH:
                if text[at] == HASH:
                    while text[at] != NEWLINE:
                        at += _ONE
                at += _ONE
            column = 0
            while column < width:
                end, value = _number(text, at)
                if end == at:
                    break
                values[row, column] = value
                column += 1
                at = end
                while text[at] <= SPACE and text[at] != NEWLINE:
                    at += _ONE
                if at == end:
                    break
            found[row], stops[row] = column, at
            row += 1
