"""What a report is made of. All text here is plain; each medium escapes it in its own way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from hepsift.report.charts import Chart

# The words of a file's name.
Name = tuple[str, ...]

# Invisible, but part of the spelling in some scripts.
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


class Best(str):
    """A cell that holds the best figure of its group."""


@dataclass(frozen=True)
class Table:
    """The first `keys` columns say what a row is about."""

    name: Name
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    keys: int = 1
    holds: Literal["figures", "words"] = "figures"

    def grouped(self) -> Iterator[tuple[bool, list[str]]]:
        """Each row without the keys that it repeats, and whether it begins a group of rows."""
        has_groups = self.keys > 1 and len({row[0] for row in self.rows}) < len(self.rows)
        previous: Sequence[str] = ()
        for row in self.rows:
            same = 0
            while previous and same < self.keys - 1 and row[same] == previous[same]:
                same += 1
            yield has_groups and bool(previous) and not same, [""] * same + list(row[same:])
            previous = row


def table(
    name: Name,
    title: str,
    caption: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[str]],
    *,
    keys: int = 1,
    holds: Literal["figures", "words"] = "figures",
) -> Iterator[Table]:
    """A table without its empty columns, or nothing if it has no rows."""
    rows = list(rows)
    kept = [i for i in range(len(columns)) if any(row[i] not in ("", "–") for row in rows)]
    if kept:
        cells = [[row[i] for i in kept] for row in rows]
        header = [columns[i] for i in kept]
        yield Table(name, title, caption, header, cells, sum(i < keys for i in kept), holds)


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    charts: Sequence[Chart]


def figure(title: str, caption: str, charts: Iterable[Chart]) -> Iterator[Figure]:
    """A figure of those charts that show something, or nothing if none does."""
    if shown := [chart for chart in charts if chart.marks]:
        yield Figure(title, caption, shown)


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    unit: str
    remark: str


@dataclass(frozen=True)
class Flag:
    """Something that a reader should know before quoting the figures of `subject`."""

    subject: str
    text: str


@dataclass(frozen=True)
class Remark:
    text: str


@dataclass(frozen=True)
class Listing:
    lines: Sequence[str]


@dataclass(frozen=True)
class Diagram:
    name: Name
    title: str
    svg: str


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence["Item"]
    folded: bool = False


Item = Table | Figure | Headline | Flag | Remark | Listing | Diagram | Section


def section(title: str, items: Iterable[Item], *, folded: bool = False) -> Iterator[Section]:
    if held := list(items):
        yield Section(title, held, folded)


def walk(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        yield item
        if isinstance(item, Section):
            yield from walk(item.items)


def printable(text: str) -> str:
    r"""One line, with control characters spelt out so that no medium obeys them.

    >>> print(printable("red\x1b[31m\n  μ"))
    red\x1b[31m μ
    """
    if text.isprintable():
        return text
    line = " ".join(text.split())
    return "".join(c if c.isprintable() or c in JOINERS else ascii(c)[1:-1] for c in line)
