"""Threads for kernels that release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import loky


@cache
def core_count() -> int:
    """The cores that this process may use, under any affinity mask or container quota."""
    return int(loky.cpu_count())


def thread_count() -> int:
    """Follows OMP_NUM_THREADS, as NumPy and PyTorch do; workers set it to their share."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(asked)) if asked.isdecimal() else core_count()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process because a fork copies the pool without its threads.
    return ThreadPoolExecutor(threads)


def in_threads(work: Callable[[int, int], object], size: int, *, grain: int = 1) -> None:
    """Call `work(start, stop)` on slices that tile range(size), none much under `grain` long."""
    threads = thread_count()
    slices = min(4 * threads, size // grain)
    if threads == 1 or slices < 2:
        work(0, size)
        return
    edges = pairwise(size * i // slices for i in range(slices + 1))
    list(_pool(threads, os.getpid()).map(lambda edge: work(*edge), edges))
