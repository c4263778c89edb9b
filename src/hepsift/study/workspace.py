"""What every stage of a run works with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError
from hepsift.runtime.executor import Executor

BRIEF_SECONDS = 3  # less work than this is done before workers could have started


class Task(Protocol):
    """One chunk of a stage. Its key holds everything that its outcome depends on."""

    @property
    def key(self) -> object: ...

    @property
    def seconds(self) -> float:
        """A rough guess at its time, to tell whether workers are worth starting."""

    def build(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Workspace:
    folder: Path  # the study file's
    cache: Cache
    # Emptied after the run. Outcomes of a user's Python code go here, since no key can hold it.
    transient: Cache
    executor: Executor
    observables: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    estimators: Mapping[str, Any] = field(default_factory=dict)
    chunk_size: int | None = None
    trial: bool = False

    def finish(
        self, stage: str, tasks: Sequence[Task], *, label: str, keep: bool = True
    ) -> list[Path]:
        """The folder of each task, built now unless the cache has it."""
        cache = self.cache if keep else self.transient
        # Keys are made here alone, so that no worker can arrive at another folder.
        keys = [task.key for task in tasks]
        folders = [cache.folder(stage, key) for key in keys]
        distinct = dict(zip(folders, zip(keys, tasks, strict=True), strict=True)).values()
        waiting = [(key, task) for key, task in distinct if cache.find(stage, key) is None]
        if waiting:
            self.executor.map(
                lambda keyed: cache.entry(stage, keyed[0], keyed[1].build),
                waiting,
                label=label,
                brief=sum(task.seconds for _, task in waiting) < BRIEF_SECONDS,
            )
        if not all(folder.is_dir() for folder in folders):
            raise InputError(
                f"what the workers wrote to {cache.root} cannot be seen from here. Put the cache "
                "on a file system that they share, with --cache."
            )
        return folders
