"""What every benchmark shares. A benchmark is a module here whose `run` yields Comparisons."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    task: str
    ours: float  # seconds
    peer: str
    theirs: float  # seconds
    target: float  # the least acceptable theirs / ours


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, in seconds. Call `work` once before to leave compiling out."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
