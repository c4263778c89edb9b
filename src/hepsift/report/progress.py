"""Long steps on standard error: bars on a terminal, and a line each in a log."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from hepsift.report.elements import printable
from hepsift.runtime.progress import Display, shown_by

LONG_SECONDS = 3.0


@contextmanager
def progress_bars() -> Iterator[None]:
    with _bars() if sys.stderr.isatty() else _lines() as display, shown_by(display):
        yield


@contextmanager
def _lines() -> Iterator[Display]:
    timers: set[threading.Timer] = set()

    def display(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        timer = threading.Timer(LONG_SECONDS, sys.stderr.write, [f"{printable(label)} ...\n"])
        timers.add(timer)
        timer.start()
        try:
            yield from items
        finally:
            timer.cancel()
            timers.discard(timer)

    try:
        yield display
    finally:
        # An error leaves its steps unfinished.
        for timer in list(timers):
            timer.cancel()


@contextmanager
def _bars() -> Iterator[Display]:
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )

    def display(items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        task = bars.add_task(printable(label), total=total)
        try:
            for item in items:
                yield item
                bars.advance(task)
        finally:
            bars.remove_task(task)

    with bars:
        yield display
