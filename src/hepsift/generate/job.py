"""What a generator is given to make a sample, and the steps that every generator ends with."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import awkward as ak
import numpy as np

from hepsift.events.formats import native
from hepsift.events.info import FileInfo
from hepsift.observables.expression import Language
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.executor import Executor

if TYPE_CHECKING:
    from hepsift.generate.detector import Detector

Chunk = TypeVar("Chunk")

EVENTS_FILE = "events.parquet"
FAST_DETECTOR_VERSION = 1  # raise it when the fast detector changes, to make samples anew


@dataclass(frozen=True)
class Job:
    sqrt_s: float | None  # GeV
    seed: int  # this sample's own
    cache: Cache = field(default_factory=Cache)
    executor: Executor = field(default_factory=Executor)
    folder: Path = Path()  # the study file's, for relative paths
    detector: "Detector | None" = None
    filter: str | None = None
    language: Language = field(default_factory=Language)
    trial: bool = False  # a dry run, on a few events

    def for_worker(self) -> "Job":
        """The same job without its executor, which cannot be sent to another process."""
        return replace(self, executor=Executor(workers=1))

    def chunks(
        self,
        stage: str,
        sample: object,
        chunks: Sequence[Chunk],
        make: Callable[[Chunk, Path], None],
        *,
        label: str,
    ) -> list[Path]:
        """One file of events for each chunk, which `make` writes unless the cache has it.

        `sample` and a chunk are JSON values that between them fix the generated events.
        """
        shared = [sample, self.key()]
        missing = [chunk for chunk in chunks if not self.cache.find(stage, [shared, chunk])]
        self.executor.map(partial(_build, self.cache, stage, shared, make), missing, label=label)
        return [self.cache.folder(stage, [shared, chunk]) / EVENTS_FILE for chunk in chunks]

    def key(self) -> object:
        """What `store` does to events, as a JSON value."""
        detector: object = None
        if self.detector is not None and self.detector.uses_delphes:
            from hepsift.generate.delphes import card_text

            detector = card_text(self.detector, self.folder)
        elif self.detector is not None:
            detector = [FAST_DETECTOR_VERSION, self.detector.card]
        return [detector, self.filter and self._filter_meaning(self.filter)]

    def store(self, events: ak.Array, info: FileInfo, path: Path, seed: int) -> None:
        """Pass a chunk through the fast detector and the filter, and write what is left."""
        generated, sum_weights = len(events), float(np.sum(ak.to_numpy(events["weight"])))
        if self.detector is not None and info.level != "detector":
            from hepsift.generate.fast_detector import simulate

            events = simulate(events, self.detector.card, seed=seed)
            info = replace(info, level="detector")
        if self.filter is not None:
            with located("filter"):
                events = events[self.language.bind(events).cut(self.filter)]
            info = replace(info, generated_events=generated, generated_sum_weights=sum_weights)
        native.write(path, [events], info, float32=info.level != "parton")

    def _filter_meaning(self, text: str) -> object:
        """The filter with the definitions that it uses, so that others may change freely."""
        with located("filter"):
            self.language.check(text)
            if self.language.fields([text]) is None:
                raise InputError(
                    "it uses a Python function, and stored events could not follow a change in "
                    "that. Write the filter as an expression, or move the cut to the selection."
                )
        known = {**self.language.constants, **self.language.definitions}
        used: dict[str, object] = {}
        waiting = [text]
        while waiting:
            for name in {*re.findall(r"\w+", waiting.pop()), "sqrt_s"} & known.keys() - used.keys():
                if not callable(known[name]):
                    used[name] = known[name]
                    waiting.append(str(known[name]))
        return [text, sorted(used.items())]


def _build(
    cache: Cache, stage: str, shared: object, make: Callable[[Chunk, Path], None], chunk: Chunk
) -> None:
    cache.entry(stage, [shared, chunk], lambda folder: make(chunk, folder / EVENTS_FILE))
