"""Plots as plain data. `drawing` turns them into files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Numbers = Sequence[float | None]
# "joined" is points on a line, and "hollow" is hollow points on a dashed one.
Style = Literal["line", "dashed", "steps", "filled", "points", "rings", "joined", "hollow"]

# The first six are Okabe and Ito's, which readers with colour blindness can tell apart.
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#6f3fb0",
    "#8c564b",
    "#a3a319",
    "#c2173f",
    "#14345c",
    "#7fd1ae",
    "#f4a6a0",
    "#3d5c1e",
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
    """A dotted guide across the chart, at this height or, if `upright`, at this x."""

    label: str
    at: float
    colour: str = GREY
    upright: bool = False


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
    whole_x: bool = False
    log_x: bool = False
    log_y: bool = False
    y_range: tuple[float | None, float | None] = (None, None)
    rows: Sequence[str] = ()
    x_names: Sequence[str] = ()
