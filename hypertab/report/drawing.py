"""What a figure shows, apart from who draws it: Plotly for the screen, or matplotlib for a file.

All text is plain text, and sizes are in the pixels of a screen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np

from hypertab.report.lettering import Measure, TextLine, wrapped

GREY = "#8C8C8C"
CELL_COLOURS = ("#F1F5FA", "#4F9BDB")
INK = "#10202F"


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    colour: str = GREY
    name: str = ""
    """Marks of one name share an entry in the legend."""
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """A NaN leaves a gap."""

    x: np.ndarray
    y: np.ndarray
    width: float = 2.0
    dotted: bool = False


@dataclass(frozen=True, eq=False)
class Dots(Mark):
    x: np.ndarray
    y: np.ndarray
    size: float = 7.0
    diamond: bool = False
    labels: Sequence[str] | None = None
    """Shown on pointing at a dot."""
    shades: np.ndarray | None = None
    """Numbers that colour the dots, on a scale titled by the drawing's `legend`."""


@dataclass(frozen=True, eq=False)
class Band(Mark):
    x: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    at: np.ndarray
    start: np.ndarray
    end: np.ndarray
    thickness: float | np.ndarray
    upright: bool = False


@dataclass(frozen=True, eq=False)
class Whiskers(Mark):
    at: np.ndarray
    low: np.ndarray
    high: np.ndarray
    width: float = 1.2
    upright: bool = False


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A dotted line from the bottom to the top."""

    x: float


@dataclass(frozen=True, eq=False)
class Cells(Mark):
    """(rows, columns), shaded over `span`."""

    values: np.ndarray
    texts: np.ndarray
    span: tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str = ""
    span: tuple[float, float] | None = None
    ticks: dict[float, str] = field(default_factory=dict)
    """In place of round numbers."""
    named: bool = False
    """Its ticks name rows or columns."""
    log: bool = False
    percent: bool = False
    whole: bool = False
    """It counts something, so it has no ticks between whole numbers."""


@dataclass(frozen=True, eq=False)
class Plot:
    marks: Sequence[Mark]
    x: Axis
    y: Axis
    height: float = 280
    """Of the area inside the axes. Rows grow where their names need it."""
    legend: str = ""
    """Its title."""
    margin: Axis | None = None
    """Text down the right side, at places on the y axis."""
    wide: bool = False
    """On paper it takes two columns."""

    @property
    def key(self) -> list[Mark]:
        """The marks that stand for their names in the legend."""
        firsts: dict[str, Mark] = {}
        for mark in self.marks:
            if mark.name and isinstance(mark, Line | Dots | Bars):
                firsts.setdefault(mark.name, mark)
        return list(firsts.values())

    def height_for(self, labels: Mapping[float, list[TextLine]], line_height: float) -> float:
        """The least at which no two of these labels, at places on the y axis, touch."""
        if self.y.span is None:
            return 0
        places = sorted(labels)
        needed = np.array([len(labels[at]) * line_height for at in places])
        gaps = np.diff(places) / np.ptp(self.y.span)
        return float(np.max((needed[1:] + needed[:-1]) / 2 / gaps, initial=0))


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    lines: list[TextLine]


class Arrow(NamedTuple):
    start: tuple[float, float]
    end: tuple[float, float]


@dataclass(frozen=True)
class Flow:
    steps: Sequence[tuple[str, str]]

    def laid_out(self, width: float, line_height: float, measure: Measure) -> tuple[list[Box], list[Arrow]]:
        """From the top left, in the units of `measure`."""
        boxes, arrows, top, stem = list[Box](), list[Arrow](), 0.0, 0.15 * width

        def add(text: str, left: float, top: float) -> Box:
            lines = wrapped(text, 0.75 * width - line_height, measure)
            boxes.append(Box(left, top, 0.75 * width, (len(lines) + 0.8) * line_height, lines))
            return boxes[-1]

        for number, (text, left_out) in enumerate(self.steps, 1):
            bottom = top + add(text, 0, top).height
            top = end = bottom + 1.6 * line_height
            if left_out:
                side = add(left_out, 0.25 * width, bottom + 0.8 * line_height)
                top, end = top + side.height, side.top + side.height / 2
                arrows.append(Arrow((stem, end), (side.left, end)))
            if number < len(self.steps):
                arrows.append(Arrow((stem, bottom), (stem, top)))
            elif left_out:
                arrows[-1] = Arrow((stem, bottom), arrows[-1].end)
        return boxes, arrows


Drawing = Plot | Flow
