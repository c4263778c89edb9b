"""Running studies from Python."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any

from hepsift.report.result import Result
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.executor import Executor
from hepsift.study import application, loading, output
from hepsift.study.running import run_study
from hepsift.study.stored import open_run
from hepsift.study.trial import try_point
from hepsift.study.workspace import Workspace

File = str | PathLike[str]


def run(
    study: File | Mapping[str, Any],
    out: File | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    observables: Mapping[str, Callable[..., Any]] | None = None,
    classifiers: Mapping[str, Any] | None = None,
    workers: int | None = None,
    client: Any = None,
    cache: File | None = None,
    chunk_size: int | None = None,
    dry_run: bool = False,
) -> Result:
    """Run a study.

    Parameters
    ----------
    study
        A study file, or the same tables as a dict, whose paths then start at the current folder.
    out
        The folder for `results.json`, `report.html`, plots and models. With none, nothing is kept
        but the cache.
    settings
        Laid over the study, table by table: `{"seed": 2, "split.folds": 5}`. None removes a key.
    observables
        Your own functions of events, by the name that expressions call them.
    classifiers
        Your own scikit-learn estimators, by name.
    workers
        Local processes; by default one for each core.
    client
        A `distributed.Client` to run on instead. Its workers must see the same files.
    cache
        The cache's folder; by default `$HEPSIFT_CACHE`, or else `~/.cache/hepsift`.
    chunk_size
        Events read at a time. It changes memory and speed, never a result.
    dry_run
        Only check everything on a few events.
    """
    path = None if isinstance(study, Mapping) else Path(study)
    store = Cache() if cache is None else Cache(Path(cache).absolute())
    with _system_errors(), store.transient() as transient:
        workspace = Workspace(
            folder=(path.parent if path else Path()).absolute(),
            cache=store,
            transient=transient,
            executor=_executor(workers, client),
            observables=observables or {},
            estimators=classifiers or {},
            chunk_size=chunk_size,
            trial=dry_run,
        )
        with located(path):
            written = study if isinstance(study, Mapping) else loading.read_document(Path(study))
            handed = {name: {"kind": "python"} for name in workspace.estimators}
            document = loading.changed(written, settings or {})
            document = loading.merged(document, {"classifiers": handed} if handed else {})
            points = loading.points_of(document)
            if dry_run:
                tried = [
                    {"swept": p.swept, "channels": try_point(p.study, workspace)} for p in points
                ]
                return Result({"title": points[0].study.title, "dry_run": tried})
        with nullcontext() if out is None else output.replacing(Path(out)) as draft:
            with located(path):
                results = run_study(document, points, workspace, draft)
            if draft is not None:
                from hepsift.report.page import write_report

                write_report(results, draft, workspace.executor, store)
    return Result(results)


def load(folder: File) -> Result:
    """The result of a finished run."""
    path = Path(folder)
    output.settle(path)
    with _system_errors():
        return Result(json.loads((path / "results.json").read_bytes()))


def apply(
    folder: File,
    files: File | Iterable[File],
    out: File,
    *,
    channel: str | None = None,
    point: int | None = None,
    observables: Mapping[str, Callable[..., Any]] | None = None,
    workers: int | None = None,
    client: Any = None,
) -> tuple[int, int]:
    """Write a finished run's pass flag, features and scores for each event of `files` to the
    Parquet file `out`. Returns how many events were read, and how many passed."""
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    if not paths:
        raise InputError("there are no files to apply the run to")
    with _system_errors():
        stored = open_run(Path(folder).absolute(), channel=channel, point=point)
        executor = _executor(workers, client)
        absolute = [path.absolute() for path in paths]
        return application.apply(stored, absolute, Path(out), observables or {}, executor)


def _executor(workers: int | None, client: Any) -> Executor:
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    return Executor(client=client) if workers is None else Executor(workers, client)


@contextmanager
def _system_errors() -> Iterator[None]:
    """A full disk or a folder that may not be written is for the user to mend."""
    try:
        yield
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise InputError(
            f"{where}{error.strerror or error}. Finished work is kept; mend this and run again."
        ) from error
