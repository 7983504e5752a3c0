"""The marks of a plot, as matplotlib draws them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hypertab.report.drawing import (
    CELL_COLOURS,
    Band,
    Bars,
    Cells,
    Dots,
    Line,
    Mark,
    Plot,
    Rule,
    Whiskers,
)

POINTS_A_PIXEL = 0.65


def axes_with_marks(figure: Figure, plot: Plot) -> Axes:
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xscale="log" if plot.x.log else "linear")
    for layer, mark in enumerate(plot.marks):
        _draw(axes, mark, {"alpha": mark.opacity, "zorder": 1 + layer / len(plot.marks)})
    axes.set(xlim=plot.x.span or axes.get_xlim(), ylim=plot.y.span or axes.get_ylim())
    axes.spines["left"].set_visible(not plot.y.named)
    axes.spines["bottom"].set_visible(not plot.x.named)
    return axes


def _draw(axes: Axes, mark: Mark, look: dict[str, Any]) -> None:
    colour = mark.colour
    match mark:
        case Line(x, y, width, dotted):
            axes.plot(x, y, ":" if dotted else "-", color=colour, lw=POINTS_A_PIXEL * width, **look)
        case Rule(x):
            axes.axvline(x, linestyle=":", color=colour, lw=0.9, **look)
        case Dots(x, y, size, diamond, _, shades):
            look |= {"color": colour} if shades is None else {"c": shades}
            area = (POINTS_A_PIXEL * size) ** 2 / (1 + diamond)
            axes.scatter(x, y, area, marker="D" if diamond else "o", linewidths=0, **look)
        case Band(x, low, high):
            axes.fill_between(x, low, high, color=colour, lw=0, **look)
        case Bars(at, start, end, thickness, upright):
            (axes.bar if upright else axes.barh)(
                at, end - start, thickness, start, color=colour, lw=0, **look
            )
            # Upright bars stand on the axis, but others need room on both sides.
            axes.use_sticky_edges = upright
        case Whiskers(at, low, high, width, upright):
            along, across = np.c_[low, high, low * np.nan].ravel(), np.repeat(at, 3)
            look |= {"lw": POINTS_A_PIXEL * width, "mew": POINTS_A_PIXEL * width, "markersize": 3.5}
            places = (across, along, "_-") if upright else (along, across, "|-")
            axes.plot(*places, color=colour, **look)
        case Cells(values, _, span):
            edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
            scale = LinearSegmentedColormap.from_list("", CELL_COLOURS)
            axes.pcolormesh(*edges, values, cmap=scale, norm=Normalize(*span), edgecolors="white", lw=1)


def legend_handle(mark: Mark, x: float, y: float, length: float) -> Line2D:
    if isinstance(mark, Line):
        return Line2D([x, x + length], [y, y], color=mark.colour, lw=1.5)
    shape, size = ("o", 4.5) if isinstance(mark, Dots) else ("s", 6.5)
    return Line2D(
        [x + length / 2],
        [y],
        marker=shape,
        markersize=size,
        markeredgewidth=0,
        color=mark.colour,
        alpha=mark.opacity,
    )
