"""Plots as plain data. `drawing` turns them into files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Numbers = Sequence[float | None]
# "joined" is points on a line, and "hollow" is hollow points on a dashed one.
Style = Literal["line", "dashed", "steps", "filled", "points", "rings", "joined", "hollow"]

# Petroff's ten colours (arXiv:2107.02270), which readers with colour blindness can tell apart.
COLOURS = (
    "#3f90da",
    "#e76300",
    "#832db6",
    "#bd1f01",
    "#ffa90e",
    "#a96b59",
    "#92dadd",
    "#b9ac70",
    "#717581",
    "#94a4a2",
)
GREY, INK = "#8a9099", "#1d2530"


def colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


@dataclass(frozen=True)
class Curve:
    """For the histograms `steps` and `filled`, `x` holds the edges."""

    label: str
    colour: str
    x: Numbers
    y: Numbers
    error: Numbers | None = None
    style: Style = "line"


@dataclass(frozen=True)
class Span:
    """A bar along one of the chart's rows. An end that is None is open."""

    label: str
    colour: str
    row: int
    ends: Numbers
    errors: Numbers = (None, None)
    strength: float = 1.0


@dataclass(frozen=True)
class Level:
    """A horizontal guide."""

    label: str
    y: float


@dataclass(frozen=True)
class Sky:
    """Rows are theta from 0 to pi, and columns phi from -pi to pi."""

    values: Sequence[Numbers]
    scale: tuple[float, float]


@dataclass(frozen=True)
class Regions:
    """The class at each point of a grid, whose rows rise in y. `extent` is x's ends, then y's."""

    classes: Sequence[Sequence[int]]
    extent: tuple[float, float, float, float]


Mark = Curve | Span | Level | Sky | Regions


@dataclass(frozen=True)
class Chart:
    """With `rows`, the vertical axis lists them from the top."""

    name: tuple[str, ...]
    title: str
    x_label: str
    y_label: str
    marks: Sequence[Mark]
    log_x: bool = False
    log_y: bool = False
    y_range: tuple[float | None, float | None] = (None, None)
    rows: Sequence[str] = ()
    x_names: Sequence[str] = ()
