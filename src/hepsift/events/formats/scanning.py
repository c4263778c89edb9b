"""Kernels that the text formats share. Their text ends in SENTINEL, which stops every loop."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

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

_EACH = 0x0101010101010101
_ZEROS, _NINES_APART, _TOPS = (np.uint64(byte * _EACH) for byte in (ZERO, 0x76, 0x80))

Position = Any

# Nothing here allocates, and counting references to `text` would cost more than reading it.
_kernel = kernel(_nrt=False, no_cfunc_wrapper=True)
_inlined = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)


@intrinsic  # type: ignore[untyped-decorator]
def _word(context: Any, text: Any, at: Position) -> Any:
    """The eight bytes from `at`, the first of them lowest."""

    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.uint64(text, at), load


@_kernel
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


@_kernel
def scan_to(text: Array, starts: Array, end: int, other: int, stops: Array, digests: Array) -> None:
    """From each start, find the byte `end` or `other`, and hash what lies before (FNV-1a)."""
    for i in range(len(starts)):
        at, digest = np.uint64(starts[i]), np.uint64(0xCBF29CE484222325)
        while text[at] != end and text[at] != other:
            digest = (digest ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
            at += _ONE
        stops[i], digests[i] = at, digest


@_inlined
def _eights(text: Array, at: Position, value: Any) -> tuple[Position, Any]:
    """Append digits to `value`, eight at a time. Also returns where that stopped."""
    while value < np.uint64(10**11):
        word = _word(text, at) ^ _ZEROS
        if (word + _NINES_APART | word) & _TOPS:
            break
        # Neighbours are merged into pairs, fours, and then the whole.
        word = word * np.uint64(10 << 8 | 1) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
        word = word * np.uint64(100 << 16 | 1) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
        value = value * np.uint64(10**8) + (word * np.uint64(10000 << 32 | 1) >> np.uint64(32))
        at += np.uint64(8)
    return at, value


@_inlined
def _digits(text: Array, at: Position, value: Any) -> tuple[Position, Any, Any]:
    """Append digits to `value` while they fit. Also returns their end, and how many did not."""
    while np.uint64(text[at] ^ ZERO) < _TEN and value < _FULL:
        value = value * _TEN + np.uint64(text[at] ^ ZERO)
        at += _ONE
    dropped = 0
    while np.uint64(text[at] ^ ZERO) < _TEN:
        dropped += 1
        at += _ONE
    return at, value, dropped


@_inlined
def _number(text: Array, start: Position) -> tuple[Position, Any]:
    """The end and value of the number at `start`. If there is none, the end is `start`."""
    negative = text[start] == MINUS
    first = start + np.uint64(negative | (text[start] == PLUS))
    at, mantissa, power = _digits(text, first, np.uint64(0))
    if text[at] == POINT:
        point = at + _ONE
        at, mantissa = _eights(text, point, mantissa)
        at, mantissa, dropped = _digits(text, at, mantissa)
        power += dropped - np.int64(at - point)
        first += _ONE
    if at == first:
        word: Any = 0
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
    value: Any = np.float64(mantissa)
    if power < 0:
        value /= _POWERS[-power if power > -400 else 399]
    elif mantissa:
        value *= _POWERS[power if power < 400 else 399]
    return at, -value if negative else value


@_kernel
def read_rows(
    text: Array, starts: Array, counts: Array, values: Array, found: Array, stops: Array
) -> None:
    """From each start, read `counts[i]` lines of numbers, passing blank lines and comments.

    Each line fills `values[:, row]` as far as it can: `found` numbers, up to the byte `stops`.
    Fortran's exponents (1D3, 1.0-100) are understood. A number of up to 15 digits with a modest
    exponent is rounded as by float(); any other is within two units in the last place.
    """
    row, width = 0, len(values)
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
                values[column, row] = value
                column += 1
                at = end
                while text[at] <= SPACE and text[at] != NEWLINE:
                    at += _ONE
                if at == end:
                    break
            found[row], stops[row] = column, at
            row += 1
