"""A drawing as files for a journal, by matplotlib. Importing this module loads that library.

The width is a journal's column and the text has one size, so every label is measured, wrapped and placed
here, and the height is what that takes. Places are in points from the top left.
"""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as TickedAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrow, Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from hypertab.report.drawing import INK, Axis, Cells, Dots, Drawing, Flow, Plot
from hypertab.report.lettering import TextLine, widest, wrapped
from hypertab.report.paper_fonts import FONT_SIZE, family_for, font_for, text_width
from hypertab.report.paper_marks import POINTS_A_PIXEL, axes_with_marks, legend_handle
from hypertab.wording import readable_number

SINGLE_COLUMN_MM, DOUBLE_COLUMN_MM = 85, 170
DPI = 300
_POINTS_A_MM = 72 / 25.4
_LINE = 9.5
_GAP = 4
_TICK = 3
# Without the date, the same run gives the same bytes.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


def _wrapped(text: str, room: float) -> list[TextLine]:
    return wrapped(text, room, text_width)


class Sheet:
    """One drawing on paper. Make it and save it inside `journal_style`."""

    def __init__(self, drawing: Drawing) -> None:
        self.width_mm = DOUBLE_COLUMN_MM if isinstance(drawing, Plot) and drawing.wide else SINGLE_COLUMN_MM
        self.width = self.width_mm * _POINTS_A_MM
        self.figure = Figure(dpi=DPI)
        self._from_top = Affine2D().scale(1 / 72, -1 / 72)
        self._points = self._from_top + self.figure.dpi_scale_trans
        self._frames: dict[Axes, tuple[float, float, float, float]] = {}
        height = (self._flow(drawing) if isinstance(drawing, Flow) else self._plot(drawing)) + _GAP
        self.figure.set_size_inches(self.width / 72, height / 72)
        self._from_top.translate(0, height / 72)
        for axes, (left, top, across, down) in self._frames.items():
            axes.set_position(
                (left / self.width, 1 - (top + down) / height, across / self.width, down / height)
            )

    @property
    def missing_letters(self) -> set[str]:
        """Those that no font on this computer has."""
        return {letter for text in self.figure.texts for letter in text.get_text() if not family_for(letter)}

    def file(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format=kind, dpi=DPI, metadata=_METADATA[kind])
        return buffer.getvalue()

    def _write(
        self, lines: Sequence[TextLine], x: float, y: float, anchor: float = 0.5, upright: bool = False
    ) -> None:
        """The lines are stacked around the place, and the share `anchor` of each lies before it."""
        for number, line in enumerate(lines):
            down = (number - (len(lines) - 1) / 2) * _LINE + 0.35 * FONT_SIZE
            widths = [text_width(*stretch) for stretch in line]
            along = -anchor * sum(widths)
            for (text, italic), width in zip(line, widths, strict=True):
                # Anchored as the line is, so that text stays in place when it is edited. Editors drop the
                # spaces at its ends, so they become a distance.
                words = text.strip()
                at = along + text.find(words) * text_width(" ") + anchor * text_width(words, italic)
                self.figure.text(
                    *((x + down, y - at) if upright else (x + at, y + down)),
                    words,
                    fontproperties=font_for(text, italic),
                    ha=("left", "center", "right")[int(2 * anchor)],
                    rotation=90 * upright,
                    rotation_mode="anchor",
                    transform=self._points,
                )
                along += width

    def _flow(self, flow: Flow) -> float:
        boxes, arrows = flow.laid_out(self.width - 2 * _GAP, _LINE + 1, text_width)
        ink: dict[str, Any] = {"transform": self._points, "edgecolor": INK, "linewidth": 0.6}
        for left, top, width, height, lines in boxes:
            self.figure.add_artist(Rectangle((left + _GAP, top + _GAP), width, height, fill=False, **ink))
            self._write(lines, left + _GAP + width / 2, top + _GAP + height / 2)
        head: dict[str, Any] = {"head_width": 3, "head_length": 4, "length_includes_head": True}
        for (x, y), (to_x, to_y) in arrows:
            self.figure.add_artist(FancyArrow(x + _GAP, y + _GAP, to_x - x, to_y - y, fc=INK, **head, **ink))
        return boxes[-1].top + boxes[-1].height + _GAP

    def _plot(self, plot: Plot) -> float:
        """Returns the height."""
        axes = axes_with_marks(self.figure, plot)
        y_ticks = _ticks(plot.y, axes.get_ylim(), 5)
        names = {at: _wrapped(name, 0.42 * self.width) for at, name in y_ticks.items()}
        margin = plot.margin or Axis()
        asides = {at: _wrapped(name, 0.36 * self.width) for at, name in margin.ticks.items()}
        height = max(
            POINTS_A_PIXEL * plot.height, *(plot.height_for(each, _LINE + 0.5) for each in (names, asides))
        )
        y_title = _wrapped(plot.y.title, height)
        shades = next((each.shades for each in plot.marks if isinstance(each, Dots)), None)
        scale = _ticks(Axis(), (shades.min(), shades.max()), 5) if shades is not None else {}
        scale_title = _wrapped(plot.legend, height) if scale else []

        left = _GAP + (len(y_title) * _LINE + _GAP) * bool(y_title) + _widest(names) + _TICK + 2
        beside = max(_widest(asides), text_width(margin.title))
        if scale:
            beside = 5 * _GAP + max(map(text_width, scale.values())) + len(scale_title) * _LINE
        across = self.width - left - 2 * _GAP - beside
        x_ticks = _ticks(plot.x, axes.get_xlim(), 8 if plot.wide else 5, across)
        # The last number may stand out past the end of the axis.
        overhang = 0 if plot.x.named else text_width([*x_ticks.values(), ""][len(x_ticks) - 1]) / 2
        across -= max(0, overhang - beside - _GAP)

        top = (_GAP if scale else self._legend(plot, left)) + _GAP + _LINE * bool(margin.title)
        self._frames[axes] = (left, top, across, height)
        self._write(y_title, _GAP + len(y_title) * _LINE / 2, top + height / 2, upright=True)
        self._write(_wrapped(margin.title, self.width), left + across + _GAP, top - _LINE / 2, 0)
        for side, x, anchor in ((names, left - _TICK - 2, 1), (asides, left + across + _GAP, 0)):
            for at, lines in side.items():
                self._write(lines, x, top + height * (1 - _share(axes.yaxis, at)), anchor)
        if shades is not None and scale:
            self._colour_scale(shades, scale, scale_title, left + across + 2 * _GAP, top, height)
        for mark in plot.marks:
            if isinstance(mark, Cells):
                self._cell_texts(mark.texts, left, top, across, height)
        _tick_marks(axes.yaxis, y_ticks, plot.y.named)
        _tick_marks(axes.xaxis, x_ticks, plot.x.named)
        bottom = self._under(axes, x_ticks, plot.x.named) + _GAP
        x_title = _wrapped(plot.x.title, self.width - 2 * _GAP)
        half = widest(x_title, text_width) / 2 + _GAP
        middle = min(max(left + across / 2, half), self.width - half)
        self._write(x_title, middle, bottom + len(x_title) * _LINE / 2)
        return bottom + len(x_title) * _LINE

    def _under(self, axes: Axes, ticks: dict[float, str], named: bool) -> float:
        """Write the ticks of the x axis, upright if a name is wider than its column. Returns their bottom."""
        left, top, across, height = self._frames[axes]
        room = across / len(ticks) - 3 if named else across
        upright = any(text_width(word) > room for name in ticks.values() for word in name.split())
        names = {at: _wrapped(name, self.width if upright else room) for at, name in ticks.items()}
        top += height + _TICK + 1
        for at, lines in names.items():
            x = left + across * _share(axes.xaxis, at)
            self._write(
                lines, x, top + len(lines) * _LINE / 2 * (not upright), 1 if upright else 0.5, upright
            )
        return top + (_widest(names) if upright else _LINE * max(map(len, names.values()), default=0))

    def _legend(self, plot: Plot, indent: float) -> float:
        """Above the plot, where it covers nothing. Returns its bottom."""
        handle, room = 16, self.width - 2 * _GAP
        title = _wrapped(plot.legend, room)
        entries = [(mark, _wrapped(mark.name, room - handle)) for mark in plot.key]
        longest = max(
            [widest(title, text_width), *(handle + widest(lines, text_width) for _, lines in entries)]
        )
        x = start = min(indent, self.width - _GAP - longest)
        self._write(title, x, _GAP + len(title) * _LINE / 2, 0)
        top = bottom = _GAP + len(title) * _LINE
        for mark, lines in entries:
            width = handle + widest(lines, text_width)
            if x > start and (title or x + width > self.width - _GAP):
                x, top = start, bottom
            y = top + len(lines) * _LINE / 2
            self.figure.add_artist(legend_handle(mark, x, y, handle - _GAP)).set_transform(self._points)
            self._write(lines, x + handle, y, 0)
            x, bottom = x + width + 2.5 * _GAP, max(bottom, top + len(lines) * _LINE + 1)
        return bottom

    def _colour_scale(
        self,
        shades: np.ndarray,
        ticks: dict[float, str],
        title: list[TextLine],
        x: float,
        y: float,
        height: float,
    ) -> None:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self.figure.colorbar(ScalarMappable(Normalize(shades.min(), shades.max())), axes, ticks=[])
        self._frames[axes] = (x, y, 1.5 * _GAP, height)
        for at, text in ticks.items():
            self._write(
                _wrapped(text, self.width), x + 2 * _GAP, y + height * (1 - _share(axes.yaxis, at)), 0
            )
        self._write(title, self.width - _GAP - len(title) * _LINE / 2, y + height / 2, upright=True)

    def _cell_texts(self, texts: np.ndarray, left: float, top: float, across: float, height: float) -> None:
        """Where the cells are too small for their numbers, the shades stand alone."""
        down, across = height / texts.shape[0], across / texts.shape[1]
        if all(text_width(word) < across - 1 for text in texts.flat for word in text.split()):
            for (row, column), text in np.ndenumerate(texts):
                self._write(
                    _wrapped(text, across - 1), left + (column + 0.5) * across, top + (row + 0.5) * down
                )


def _widest(labels: dict[float, list[TextLine]]) -> float:
    return max((widest(lines, text_width) for lines in labels.values()), default=0)


def _share(axis: TickedAxis, value: float) -> float:
    """How far along the axis a value lies."""
    start, end, at = axis.get_transform().transform(np.array([*axis.get_view_interval(), value]))
    return float((at - start) / (end - start))


def _ticks(axis: Axis, span: tuple[float, float], most: int, room: float = np.inf) -> dict[float, str]:
    """The axis's own, or up to about `most` round numbers; as many as have room side by side."""
    if axis.named:
        return axis.ticks
    scaled = np.log if axis.log else np.asarray
    for fewer in range(1, most + 1):
        ticks = dict(list(axis.ticks.items())[::fewer]) or _round_numbers(axis, span, most + 1 - fewer)
        apart = np.diff(scaled(list(ticks))).min(initial=np.inf) / np.ptp(scaled(span))
        if apart * room > max(map(text_width, ticks.values()), default=0) + 2 * _GAP:
            break
    return ticks


def _round_numbers(axis: Axis, span: tuple[float, float], steps: int) -> dict[float, str]:
    low, high = sorted(span)
    places = np.array(MaxNLocator(steps + 1, steps=[1, 2, 5, 10], integer=axis.whole).tick_values(low, high))
    scale, unit = (100, "%") if axis.percent else (1, "")
    decimals = max(0, -math.floor(math.log10(scale * (places[1] - places[0])) + 1e-6))
    slack = 1e-6 * (high - low)

    def text(number: float) -> str:
        written = f"{number:z,.{decimals}f}" if decimals < 7 else readable_number(round(number, decimals), 9)
        return written.replace("-", "−") + unit

    return {at: text(scale * at) for at in places.tolist() if low - slack <= at <= high + slack}


def _tick_marks(axis: TickedAxis, ticks: dict[float, str], named: bool) -> None:
    low, high = sorted(axis.get_view_interval())
    axis.set_ticks([] if named else np.clip(list(ticks), low, high))
    axis.set_ticks([], minor=True)
    axis.set_tick_params(length=_TICK, width=0.6, label1On=False)
