"""What every benchmark shares. A benchmark is a module here whose `run` yields Comparisons."""

import importlib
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


def row(comparison: Comparison) -> str:
    ratio = comparison.theirs / comparison.ours
    verdict = "" if ratio >= comparison.target else " (missed)"
    cells = [
        comparison.task,
        f"{comparison.ours:.3g}",
        comparison.peer,
        f"{comparison.theirs:.3g}",
        f"**{ratio:,.0f}×**" if ratio >= 100 else f"**{ratio:.3g}×**",
        f"{comparison.target:.3g}×{verdict}",
    ]
    return f"| {' | '.join(cells)} |"


def print_rows(topic: str) -> None:
    for comparison in importlib.import_module(f"benchmarks.{topic}").run():
        print(row(comparison), flush=True)
