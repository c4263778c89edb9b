"""A run's folder. New results replace the old all together, or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hepsift.runtime.errors import InputError
from hepsift.runtime.files import remove

# hepsift's own corner of the folder.
PRIVATE = ".hepsift"
LISTING = "files.json"


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to fill. On success its files take the place of the last run's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; results need a folder")
    with _locked(folder):
        draft = folder / PRIVATE / "draft"
        remove(draft)
        draft.mkdir()
        _check_ours(folder, ["results.json", "report.html"])
        try:
            yield draft
            names = [p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file()]
            _check_ours(folder, names)
            (draft / LISTING).write_text(json.dumps(sorted(names)))
            draft.replace(folder / PRIVATE / "ready")
        finally:
            remove(draft)
        _move_in(folder)


def settle(folder: Path) -> None:
    """Finish the work of a run that was killed while it moved its files in."""
    if (folder / PRIVATE / "ready").exists():
        with _locked(folder):
            pass


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / PRIVATE / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with held:
        _move_in(folder)
        yield


def _listed(folder: Path) -> list[str]:
    listing = folder / LISTING
    names: list[str] = json.loads(listing.read_bytes()) if listing.exists() else []
    return [name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts]


def _check_ours(folder: Path, names: list[str]) -> None:
    for name in sorted(set(names) - set(_listed(folder / PRIVATE))):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} is not from an earlier run here, and would be overwritten. "
                "Move it, or choose another folder."
            )


def _move_in(folder: Path) -> None:
    """Safe to repeat from any point at which it was interrupted."""
    ready = folder / PRIVATE / "ready"
    if names := _listed(ready):
        for name in set(_listed(folder / PRIVATE)) - set(names):
            (folder / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
        for name in sorted(names, key=lambda name: name == "results.json"):
            if (ready / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (ready / name).replace(folder / name)
        (ready / LISTING).replace(folder / PRIVATE / LISTING)
    remove(ready)
