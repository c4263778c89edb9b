"""Results of stages, kept on disk under a digest of everything they depend on."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from hepsift.runtime.files import digest, file_digest, remove

MANIFEST = ".manifest.json"


def default_root() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HEPSIFT_CACHE") or home / "hepsift").absolute()


@cache
def code_digest(*parts: str) -> str:
    """A digest of the named packages or modules of hepsift, so that new code gets new results."""
    places = [Path(__file__).parent.parent / part for part in parts]
    files = [file for place in places for file in sorted(place.rglob("*.py")) or [place]]
    return digest([file_digest(file) for file in files])


@dataclass(frozen=True)
class Cache:
    root: Path = field(default_factory=default_root)

    def folder(self, stage: str, key: object) -> Path:
        return self.root / stage / digest(key)

    def find(self, stage: str, key: object) -> Path | None:
        """The folder of a finished entry whose files are all undamaged."""
        folder = self.folder(stage, key)
        try:
            whole = manifest(folder) == _contents(folder)
        except (OSError, ValueError):
            return None
        return folder if whole else None

    def scratch(self, stage: str, key: object) -> Path:
        """A folder that outlives a failed build, for logs and checkpoints."""
        folder = self.folder(stage, key).with_suffix(".scratch")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @contextmanager
    def transient(self) -> Iterator["Cache"]:
        """A cache that lasts for one run. It is inside this one, where all workers can see it."""
        self.root.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.root, prefix="transient-") as root:
            yield Cache(Path(root))

    def entry(self, stage: str, key: object, build: Callable[[Path], object]) -> Path:
        """The folder for `key`, which `build` fills unless an earlier run did."""
        if found := self.find(stage, key):
            return found
        folder = self.folder(stage, key)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if found := self.find(stage, key):
                return found
            # The lock makes a fixed name safe, and so a killed run's leftovers get cleared.
            partial = folder.with_suffix(".partial")
            remove(partial)
            partial.mkdir()
            try:
                build(partial)
                (partial / MANIFEST).write_text(json.dumps(_contents(partial)))
                remove(folder)
                partial.replace(folder)
            finally:
                remove(partial)
            remove(folder.with_suffix(".scratch"))
        return folder


def manifest(folder: Path) -> dict[str, str]:
    """The digest of each file in a finished entry."""
    digests: dict[str, str] = json.loads((folder / MANIFEST).read_bytes())
    return digests


def _contents(folder: Path) -> dict[str, str]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file_digest(file) for file in files}
