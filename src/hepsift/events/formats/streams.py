"""The bytes of a file, plain or compressed."""

import bz2
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from hepsift.runtime.errors import InputError

HEAD_BYTES = 1 << 20

_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE: Any = (
    EOFError,
    OSError,
    isal_zlib.error,
    zlib.error,
    lzma.LZMAError,
)


def is_compressed(path: Path) -> bool:
    return _opener(path) is not None


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A binary stream of the content. Damage to a compressed file is an InputError."""
    opener = _opener(path)
    with opener(path) if opener else path.open("rb") as stream:
        try:
            yield stream
        except _DAMAGE as error:
            if opener is None:
                raise
            fault = "is truncated" if isinstance(error, EOFError) else f"is damaged ({error})"
            raise InputError(
                f"line {line_at(path)}: the compressed stream {fault}. Copy the file again."
            ) from None


def head(path: Path) -> bytes:
    with opened(path) as stream:
        return bytes(stream.read(HEAD_BYTES))


def line_at(path: Path, offset: int = 1 << 62) -> int:
    """The number of the line that holds a byte, or of the last one that can be read."""
    line = 1
    with (_opener(path) or _open_plain)(path) as stream:
        try:
            while offset > 0 and (text := stream.read1(min(offset, 1 << 16))):
                line, offset = line + text.count(b"\n"), offset - len(text)
        except _DAMAGE:
            pass
    return line


def _open_plain(path: Path) -> Any:
    return path.open("rb")


def _opener(path: Path) -> Callable[[Path], Any] | None:
    with path.open("rb") as file:
        magic = file.read(8)
    return next((opener for start, opener in _OPENERS.items() if magic.startswith(start)), None)
