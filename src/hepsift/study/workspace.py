"""What every stage of a run works with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from hepsift.runtime.cache import Cache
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
        by_folder = {cache.folder(stage, task.key): task for task in tasks}
        waiting = [task for task in by_folder.values() if cache.find(stage, task.key) is None]
        if waiting:
            self.executor.map(
                lambda task: cache.entry(stage, task.key, task.build),
                waiting,
                label=label,
                brief=sum(task.seconds for task in waiting) < BRIEF_SECONDS,
            )
        return [cache.folder(stage, task.key) for task in tasks]
