"""How a table of text was saved: its delimiter, its decimal mark, and where its names stand."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from hepsift.events.formats.streams import HEAD_BYTES
from hepsift.runtime.errors import InputError

DELIMITERS = ";\t|, "  # in order of preference
SAMPLE_LINES = 200
ABSENT = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
TRUE, FALSE = ["True", "true", "TRUE"], ["False", "false", "FALSE"]

_NUMBER = re.compile(r"(?i)[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf|infinity)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d{1,3}([\s,.']\d{3})+([.,]\d+)?")
_UNKNOWN = (
    "it is in no format that hepsift reads: LHE, LHCO, HepMC, ROOT, Parquet, or a table of "
    "numbers under a line of column names. If it is a table, it has no rows."
)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    decimal: str
    names: list[str]
    kinds: dict[str, str]  # Arrow's "double" or "bool", or "binary" for text
    header: bytes  # the line of names, which joined files repeat
    start: int  # of the line after it

    def fault(self, cells: list[str], names: Collection[str]) -> str | None:
        """What is wrong with a row, as far as the columns `names` go."""
        if len(cells) != len(self.names):
            return (
                f"it has {len(cells)} cells under {len(self.names)} column names. Mend or remove "
                "the line; if it is the last, the file may be truncated."
            )
        for name, cell in zip(self.names, cells, strict=True):
            if name not in names or cell in ABSENT or self.kinds[name] == "binary":
                continue
            if self.kinds[name] == "bool":
                if cell not in TRUE + FALSE:
                    return f"{cell[:80]!r} in column {name!r} is neither true nor false. Mend it."
            elif not _is_number(cell) or ",."[self.decimal == ","] in cell:
                return (
                    f"{cell[:80]!r} in column {name!r} is not a number. Write it like "
                    f"-1234{self.decimal}5, with no unit or separator, or remove the line."
                )
        return None


def sniff(head: bytes) -> Dialect:
    if b"\0" in head:
        raise InputError(_UNKNOWN)
    raw = head.splitlines(keepends=True)
    raw = raw[:-1] if len(head) == HEAD_BYTES else raw
    lines = (
        (i, line.decode("utf-8-sig", errors="replace").strip("\r\n")) for i, line in enumerate(raw)
    )
    sample = dict(
        islice(((i, line) for i, line in lines if line.strip(DELIMITERS + '"')), SAMPLE_LINES)
    )
    tables = {d: {i: _cells(line, d) for i, line in sample.items()} for d in DELIMITERS}
    delimiter = max(tables, key=lambda d: sum(map(_numbers, tables[d].values())))
    rows = tables[delimiter]
    data = [i for i, cells in rows.items() if _numbers(cells) and sample[i].lstrip()[0] != "#"]
    if not data:
        raise InputError(_UNKNOWN)
    width = Counter(len(rows[i]) for i in data).most_common(1)[0][0]
    data = [i for i in data if len(rows[i]) == width]
    place = _header(sample, rows, data, delimiter, width)
    names = [name.strip() for name in _cells(sample[place].lstrip("# "), delimiter)]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"line {place + 1}: two columns are called {twice[0]!r}. Rename one.")
    body = [[cell.strip() for cell in rows[i]] for i in data if i > place]
    kinds = {name: _kind(cells) for name, cells in zip(names, zip(*body, strict=True), strict=True)}
    numbers = [cell for cells in body for cell in cells if _is_number(cell)]
    return Dialect(
        delimiter,
        _decimal(numbers, delimiter),
        names,
        kinds,
        header=raw[place].rstrip(b"\r\n"),
        start=sum(map(len, raw[: place + 1])),
    )


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    try:
        return next(csv.reader([line], delimiter=delimiter), [])
    except csv.Error:
        return []


def _is_number(cell: str) -> bool:
    return len(cell) < 400 and _NUMBER.fullmatch(cell.strip()) is not None


def _numbers(cells: list[str]) -> int:
    return sum(map(_is_number, cells))


def _header(
    lines: dict[int, str], rows: dict[int, list[str]], data: list[int], delimiter: str, width: int
) -> int:
    """The first full line of names. A later one could be an event with text in it."""
    typical = _numbers(rows[data[len(data) // 2]])
    first = next(i for i in data if 2 * _numbers(rows[i]) > typical)
    above = {i: _cells(lines[i].lstrip("# "), delimiter) for i in lines if i < first}
    named = {
        i: sum(bool(cell.strip()) for cell in cells)
        for i, cells in above.items()
        if len(cells) == width
    }
    plain = [i for i in named if not lines[i].lstrip().startswith("#")]
    if not named:
        raise InputError(
            f"line {first + 1}: no line of {width} column names stands above these numbers. Add "
            "one; if this is no table, it is in no format that hepsift reads."
        )
    return max(plain or list(named)[::-1], key=named.__getitem__)


def _kind(cells: Collection[str]) -> str:
    given = [cell for cell in cells if cell not in ABSENT]
    # Numbers with separators are numbers, to be refused by line, and not text.
    if not given or any(_is_number(cell) or _GROUPED.fullmatch(cell) for cell in given):
        return "double"
    return "bool" if set(given) <= {*TRUE, *FALSE} else "binary"


def _decimal(numbers: list[str], delimiter: str) -> str:
    commas = [number for number in numbers if "," in number]
    if len(commas) <= sum("." in number for number in numbers):
        return "."
    if delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas)):
        raise InputError(
            f"the comma in {commas[0]!r} could mark decimals or thousands. Save the table with "
            "decimal points and no separators."
        )
    return ","
