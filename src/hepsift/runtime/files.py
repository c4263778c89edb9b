"""Files that appear whole or not at all, and digests of content."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import xxhash


def digest(value: object) -> str:
    """A digest of anything that JSON can hold. The order of keys counts."""
    return xxhash.xxh3_128_hexdigest(json.dumps(value).encode())


def file_digest(path: Path) -> str:
    state = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            state.update(block)
    return state.hexdigest()


def file_name(name: str) -> str:
    """A user's name for something, made safe as one part of a path."""
    return quote(name, safe="").replace(".", "%2E")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch name beside `path`. The file or folder made there becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        remove(scratch)
