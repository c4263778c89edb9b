"""One reader for each format, and how a file's content tells them apart."""

import importlib
import re
from pathlib import Path

from hepsift.events.formats import streams
from hepsift.events.formats.base import Reader
from hepsift.runtime.errors import InputError

_NUMBER = rb"[ \t]++[-+.\deE]++"
_SKIPPED = rb"\A(?:\xef\xbb\xbf)?(?:\s++|#.*+)*+"

# What the head of a file holds, and the module and function that open it. The first match counts:
# LHCO and HepMC files can quote an LHE header.
SIGNATURES = (
    (rb"\APAR1", "parquet", "open_parquet"),
    (rb"\Aroot\0", "root", "open_root"),
    (_SKIPPED + rb"0(?:%s){1,6}[ \t\r]*+(?:[\n#]|\Z)" % _NUMBER, "lhco", "LhcoReader"),
    (rb"HepMC::\w+-START_EVENT_LISTING", "hepmc", "HepMCReader"),
    (rb"<LesHouchesEvents", "lhe", "LheReader"),
    (rb"", "delimited", "open_delimited"),
)

_REFUSED = {
    rb"\s*\Z": "it is empty. Check the run or the copy that made it.",
    rb"\xff\xfe|\xfe\xff": "it is UTF-16 text. Save it as UTF-8.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "it is a spreadsheet or zip archive. Save as CSV, or unpack.",
    rb"(?s).{257}ustar": "it is a tar archive. Unpack it.",
    rb"\x28\xb5\x2f\xfd": "it is compressed with zstd. Unpack it, or use gzip.",
    rb"[^\n\0\r]*+\r[^\n\0]++\Z": "its lines end in CR alone. Save it with LF or CRLF line ends.",
    rb"version https://git-lfs": "it is a Git LFS pointer. Run `git lfs pull`.",
}


def open_reader(path: Path) -> Reader:
    head = streams.head(path)
    for pattern, cause in _REFUSED.items():
        if re.match(pattern, head):
            raise InputError(cause)
    module, name = next(row[1:] for row in SIGNATURES if re.search(row[0], head))
    reader: Reader = getattr(importlib.import_module(f"{__name__}.{module}"), name)(path)
    return reader
