"""One reader for each format, and how a file's content tells them apart."""

from pathlib import Path

from hepsift.events.formats.base import Reader


def open_reader(path: Path) -> Reader:
    from hepsift.events.formats.native import NativeReader

    return NativeReader(path)
