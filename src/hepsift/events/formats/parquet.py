from pathlib import Path

from hepsift.events.formats.base import Reader
from hepsift.events.formats.native import NativeReader


def open_parquet(path: Path) -> Reader:
    return NativeReader(path)
