"""Results in the terminal."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from hepsift.report.elements import Best, Flag, Remark, Table, printable
from hepsift.report.numbers import SUPERSCRIPTS, UNION
from hepsift.report.progress import progress_bars
from hepsift.report.summary import summary

__all__ = ["as_text", "progress_bars", "show"]

GAP = 2
WIDEST_NAME = 32
NARROWEST_NAME = 12
IN_ASCII = str.maketrans(
    dict(zip(SUPERSCRIPTS, "-0123456789", strict=True))
    | {"σ": "sigma", "±": "+-", "×": "x", "∞": "inf", UNION: "U", "–": "-", "→": "->", "ν": "v"}
)


def show(result: Mapping[str, Any], console: Console | None = None) -> None:
    console = console or Console()
    console.print(_text(console, result["title"], "bold"))
    captions = set()
    for item in summary(result):
        console.print()
        match item:
            case Table():
                console.print(_text(console, item.title, "bold cyan"))
                for part in _fitted(console, item):
                    console.print(part, crop=False)
                if item.caption and item.caption not in captions:
                    console.print(_text(console, item.caption, "dim"))
                    captions.add(item.caption)
            case Flag():
                subject = f"Note on {item.subject}: " if item.subject else "Note: "
                console.print(_text(console, subject, "bold yellow") + _text(console, item.text))
            case Remark():
                console.print(_text(console, item.text))
    console.print()


def as_text(result: Mapping[str, Any], width: int = 100) -> str:
    file = io.StringIO()
    show(result, Console(file=file, width=width, force_terminal=False, force_jupyter=False))
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines()).rstrip()


def _text(console: Console, text: str, style: str = "") -> Text:
    # A number that is copied from here should parse.
    shown = printable(text).replace("−", "-")
    # Each interval of a split region takes a line.
    shown = shown.replace(f" {UNION} ", f" {UNION}\n")
    if console.options.ascii_only:
        shown = re.sub(f"[{SUPERSCRIPTS}]+", r"^\g<0>", shown).translate(IN_ASCII)
        shown = shown.encode(console.encoding, "backslashreplace").decode(console.encoding)
    return Text.assemble((shown, "bold green" if isinstance(text, Best) else style))


def _fitted(console: Console, table: Table) -> Iterator[RichTable]:
    """The table in as many parts as the width needs. Names may fold; figures never do."""
    starts, cells = zip(*table.grouped(), strict=True)
    header = [_text(console, heading) for heading in table.header]
    rows = [[_text(console, cell) for cell in row] for row in cells]
    widths = [
        max(cell_len(line) for text in column for line in text.plain.split("\n"))
        for column in zip(header, *rows, strict=True)
    ]
    keys, values = range(table.keys), range(table.keys, len(widths))
    widths[: table.keys] = [min(widths[key], WIDEST_NAME) for key in keys]

    def width_of(columns: list[int]) -> int:
        return sum(widths[column] + GAP for column in columns) - GAP

    least = [*keys, *sorted(values, key=lambda column: widths[column])[-1:]]
    while keys and width_of(least) > console.width and max(widths[: table.keys]) > NARROWEST_NAME:
        widths[max(keys, key=lambda key: widths[key])] -= 1
    parts = [[*keys]]
    for column in values:
        if len(parts[-1]) > table.keys and width_of([*parts[-1], column]) > console.width:
            parts.append([*keys])
        parts[-1].append(column)
    for columns in parts:
        part = RichTable(
            box=box.HORIZONTALS,
            show_edge=False,
            pad_edge=False,
            padding=(0, GAP - 1, 0, 0),
            border_style="dim",
            width=width_of(columns),
        )
        for column in columns:
            part.add_column(header[column], width=widths[column], overflow="fold")
        for row, ends_group in zip(rows, [*starts[1:], False], strict=True):
            part.add_row(*(row[column] for column in columns), end_section=ends_group)
        yield part
