"""Numba's compiler with the project's options, typed so that mypy sees through it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

prange: Callable[..., range] = numba.prange


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile on first call, keep the machine code on disk, and release the GIL."""
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return cast(Callable[[Function], Function], compile_)
