"""Runs per-chunk work here, on local cores, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import loky

from hepsift.runtime.errors import InputError
from hepsift.runtime.optional import require
from hepsift.runtime.progress import track
from hepsift.runtime.threads import thread_count

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Executor:
    workers: int = field(default_factory=thread_count)
    client: Any = None  # a distributed.Client

    def map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Iterable[Task],
        *,
        label: str,
        brief: bool = False,
    ) -> list[Outcome]:
        """`work` on each task, in order. Work that is `brief` is not worth starting workers for."""
        tasks = list(tasks)
        if self.client is None and (brief or self.workers == 1 or len(tasks) < 2):
            return [work(task) for task in track(tasks, label, len(tasks))]
        pool = self._local_pool() if self.client is None else self.client.get_executor(pure=False)
        futures = [pool.submit(work, task) for task in tasks]
        try:
            return [future.result() for future in track(futures, label, len(futures))]
        except BaseException as error:
            if self.client is None:
                pool.shutdown(kill_workers=True)
            else:
                pool.shutdown(wait=False)
            if type(error).__name__ in ("TerminatedWorkerError", "KilledWorker"):
                raise InputError(
                    f"a worker died during '{label}', perhaps for lack of memory. Finished chunks "
                    "are kept: run again, with fewer workers if it recurs."
                ) from None
            raise

    def warm(self, module: str) -> None:
        """Have local workers import a module now, while this process is busy with serial work."""
        for _ in range(self.workers if self.client is None and self.workers > 1 else 0):
            self._local_pool().submit(_load, module)

    def _local_pool(self) -> Any:
        share = str(max(1, thread_count() // self.workers))
        return loky.get_reusable_executor(
            self.workers,
            timeout=60,
            # Loky would take the libraries that a later stage imports for a leak.
            env=dict.fromkeys(THREAD_VARIABLES, share) | {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"},
            initializer=_die_with,
            initargs=(os.getpid(),),
        )


def _load(module: str) -> None:
    require(module)


def _die_with(parent: int) -> None:
    """A worker left behind by a killed run would hold the cache's locks against the next one."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def connect(address: str) -> Any:
    """A client of the Dask scheduler at `address`."""
    distributed = require("distributed")
    try:
        return distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
