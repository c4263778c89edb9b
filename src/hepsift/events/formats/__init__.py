"""One reader for each format, and how a file's content tells them apart."""

import importlib
import re
from pathlib import Path

from hepsift.events.formats import streams
from hepsift.events.formats.base import Reader
from hepsift.runtime.errors import InputError

# What a file starts with, and the module and function that open it. The first match counts.
_NUMBER = rb"[ \t]++[-+.\deE]++"
_SKIPPED = rb"(?:\xef\xbb\xbf)?(?:\s++|#.*+)*+"
SIGNATURES = (
    (rb"PAR1", "parquet", "open_parquet"),
    (rb"root\0", "root", "open_root"),
    (rb"(?s:.*?)^(?:\xef\xbb\xbf)?[ \t]*+HepMC::\w+-START_EVENT_LISTING", "hepmc", "HepMCReader"),
    (rb"(?s:.*?)^(?:\xef\xbb\xbf)?[ \t]*+(?:<\?xml.*?>)?<LesHouchesEvents", "lhe", "LheReader"),
    (_SKIPPED + rb"0(?:%s){1,6}[ \t\r]*+(?:[\n#]|\Z)" % _NUMBER, "lhco", "LhcoReader"),
    (rb"", "delimited", "DelimitedReader"),
)

_REFUSED = {
    rb"\s*\Z": "it is empty. Check the run or the copy that made it.",
    rb"\xff\xfe|\xfe\xff": "it is UTF-16 text. Save it as UTF-8.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "it is a spreadsheet or zip archive. Save as CSV, or unpack.",
    rb"(?s).{257}ustar": "it is a tar archive. Unpack it.",
    rb"\x28\xb5\x2f\xfd": "it is compressed with zstd. Unpack it, or use gzip.",
    rb"version https://git-lfs": "it is a Git LFS pointer. Run `git lfs pull`.",
}


def open_reader(path: Path) -> Reader:
    head = streams.head(path)
    for pattern, cause in _REFUSED.items():
        if re.match(pattern, head):
            raise InputError(cause)
    module, name = next(row[1:] for row in SIGNATURES if re.match(row[0], head, re.MULTILINE))
    reader: Reader = getattr(importlib.import_module(f"{__name__}.{module}"), name)(path)
    return reader
