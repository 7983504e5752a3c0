"""The kinds of figure, in one style. Each is defined here once, for the screen and for files alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hypertab.evaluation.stats.inference import Estimate
from hypertab.report.drawing import (
    GREY,
    Axis,
    Band,
    Bars,
    Cells,
    Dots,
    Flow,
    Line,
    Mark,
    Plot,
    Rule,
    Whiskers,
)
from hypertab.wording import readable_number

# Paul Tol's colour-blind-safe schemes, without the shades that vanish on a dark or a light page.
CLASS_COLOURS = (
    "#4477AA",
    "#EE6677",
    "#228833",
    "#CCBB44",
    "#66CCEE",
    "#AA3377",
    "#EE7733",
    "#009988",
    "#999999",
)
_DARK_GREY = "#666666"
_BINS = 40
_TAIL = 0.005
_FEWEST_IN_A_BOX = 5
_LONG_NAME = 25
_NAME_ROW = 17
Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    colour: str
    values: np.ndarray
    x: np.ndarray | None = None
    labels: Sequence[str] | None = None
    weights: np.ndarray | None = None
    band: tuple[np.ndarray, np.ndarray] | None = None
    """The low and high edge of a shaded band around a line."""
    error_bars: tuple[np.ndarray, np.ndarray] | None = None
    """The low and high end of a bar through each point."""


def class_colour(code: int) -> str:
    return CLASS_COLOURS[code % len(CLASS_COLOURS)]


def _rule(x: float | None) -> list[Mark]:
    return [] if x is None else [Rule(x)]


def _rows(names: Sequence[str], title: str = "") -> Axis:
    """An axis with one named row for each of 0, 1, 2 ... from the top."""
    return Axis(title, (len(names) - 0.5, -0.5), dict(enumerate(names)), named=True)


def _by_row(marks: Sequence[Mark], x: Axis, names: Sequence[str], row_height: float) -> Plot:
    wide = max(map(len, names), default=0) > _LONG_NAME
    return Plot(marks, x, _rows(names), max(len(names), 2) * row_height, wide=wide)


def _log_axis(title: str, span: Span, percent: bool = False) -> Axis:
    """With ticks at up to five powers of ten, or also between them if the span is short."""
    powers = 10.0 ** np.arange(np.ceil(np.log10(span[1])), np.floor(np.log10(span[0])) - 1, -1)
    ticks = np.outer(powers, [5, 2, 1] if span[1] / span[0] < 150 else [1]).ravel()
    ticks = ticks[(ticks >= span[0]) & (ticks <= span[1])]
    if span[1] / span[0] >= 150:
        ticks = ticks[:: -(-len(ticks) // 5)]
    scale, unit = (100, "%") if percent else (1, "")
    names = {tick: readable_number(scale * tick) + unit for tick in ticks[::-1].tolist()}
    return Axis(title, span, names, log=True)


def _log_span(values: np.ndarray) -> Span:
    return float(np.nanmin(values)) / 1.25, float(np.nanmax(values)) * 1.25


def intervals(rows: Sequence[tuple[Series, Estimate]], x: str, guide: float | None = None) -> Plot:
    """A row for each series: its values as faint dots, and its estimate with the interval."""
    marks = _rule(guide)
    for row, (series, estimate) in enumerate(rows):
        at, value, low, high = np.array([[row], [estimate.value], [estimate.low], [estimate.high]])
        spread = row + np.linspace(-0.2, 0.2, len(series.values))
        marks += [
            Dots(series.values, spread, 6, colour=series.colour, opacity=0.3),
            Whiskers(at, low, high, 2.5, colour=series.colour),
            Dots(value, at, 12, diamond=True, labels=[f"{estimate:.3f}"], colour=series.colour),
        ]
    return _by_row(marks, Axis(x), [series.name for series, _ in rows], 38)


def lines(
    series: Sequence[Series],
    x: str,
    y: str,
    guide: tuple[Sequence[float], Sequence[float]] | None = None,
    mode: str = "lines",
    *,
    log_x: bool = False,
    x_range: Span | None = None,
    y_range: Span | None = None,
    legend: str = "",
) -> Plot:
    """Lines, "markers" or "lines+markers", over a dotted guide. Ranges are in the data's own units."""
    under: list[Mark] = [] if guide is None else [Line(np.array(guide[0]), np.array(guide[1]), 1.5, True)]
    over: list[Mark] = []
    shade = 0.22 / np.sqrt(max(1, sum(each.band is not None for each in series)))
    places = [np.arange(len(each.values)) if each.x is None else np.asarray(each.x) for each in series]
    for each, at in zip(series, places, strict=True):
        values, colour, name = np.asarray(each.values), each.colour, each.name
        if each.band is not None:
            low, high = np.array(each.band, dtype=float)
            known = ~np.isnan(low + high)
            under.append(Band(at[known], low[known], high[known], colour=colour, name=name, opacity=shade))
        if each.error_bars is not None:
            low, high = np.array(each.error_bars, dtype=float)
            over.append(Whiskers(at, low, high, upright=True, colour=colour, name=name))
        if "lines" in mode:
            over.append(Line(at, values, colour=colour, name=name))
        if "markers" in mode:
            size = 7 if sum(map(len, places)) < 300 else 5
            over.append(Dots(at, values, size, labels=each.labels, colour=colour, name=name, opacity=0.7))
    across = _log_axis(x, x_range or _log_span(np.concatenate(places))) if log_x else Axis(x, x_range)
    return Plot([*under, *over], across, Axis(y, y_range), 300, legend)


def with_names(plot: Plot, names: Sequence[str], x: np.ndarray, y: np.ndarray) -> Plot:
    """Name some points of a scatter plot.

    A line rises from each point to a row of its own above them all, and runs to its name at the right. The
    leftmost point has the highest row, so no lines cross, even where points are level.
    """
    dots = [mark for mark in plot.marks if isinstance(mark, Dots)]
    (left, right), (bottom, top) = (
        _padded(np.concatenate(values)) for values in zip(*((each.x, each.y) for each in dots), strict=True)
    )
    order, pixel = np.argsort(x, kind="stable"), (top - bottom) / plot.height
    room = _NAME_ROW * np.ceil([len(names[at]) / _LONG_NAME for at in order])
    rows = top + pixel * (room.sum() - room.cumsum() + room / 2)
    leaders = [
        Line(np.array([x[at], x[at], right]), np.array([y[at], row, row]), 0.7)
        for at, row in zip(order, rows, strict=True)
    ]
    return replace(
        plot,
        marks=[*leaders, *plot.marks],
        x=replace(plot.x, span=(left, right)),
        y=replace(plot.y, span=(bottom, top + pixel * room.sum())),
        margin=Axis(ticks=dict(zip(rows.tolist(), (names[at] for at in order), strict=True)), named=True),
        height=plot.height + room.sum(),
        wide=True,
    )


def _padded(values: np.ndarray) -> Span:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    slack = 0.06 * (high - low) or 1.0
    return low - slack, high + slack


def shaded_points(series: Series, shades: np.ndarray, x: str, y: str, shade_name: str) -> Plot:
    plot = lines([series], x, y, mode="markers", legend=shade_name)
    return replace(
        plot, marks=[replace(mark, shades=shades) for mark in plot.marks if isinstance(mark, Dots)]
    )


def histograms(
    series: Sequence[Series],
    x: str,
    y: str,
    guide: float | None = None,
    shares: bool = True,
    *,
    log_x: bool = False,
    within: Span | None = None,
) -> Plot:
    """Overlaid on shared bins. They are counted here, so that the page gets 40 numbers and not millions."""
    series = [each for each in series if each.values.size]
    # A few extreme values would squeeze the rest into a sliver, so they join the outermost bins.
    ends = np.array([np.quantile(each.values, [_TAIL, 1 - _TAIL] if shares else [0, 1]) for each in series])
    ends = ends.clip(*within) if within else ends
    edges = np.histogram_bin_edges(ends if shares or guide is None else np.append(ends, guide), _BINS)
    if log_x:
        edges = np.geomspace(ends.min() / 1.25, ends.max(), _BINS // 2 + 1)
    marks, several = list[Mark](), len(series) > 1
    for each in series:
        heights = np.histogram(each.values.clip(edges[0], edges[-1]), edges, weights=each.weights)[0]
        heights = heights / heights.sum() if shares else heights
        colour, name = each.colour, each.name if several else ""
        middles, opacity = (edges[1:] + edges[:-1]) / 2, 0.4 if several else 0.85
        marks.append(
            Bars(
                middles, 0 * heights, heights, np.diff(edges), True, colour=colour, name=name, opacity=opacity
            )
        )
        if several:
            outline = np.pad(np.repeat(heights, 2), 1)
            marks.append(Line(np.repeat(edges, 2), outline, 1.5, colour=colour, name=name))
    across = _log_axis(x, (edges[0], edges[-1])) if log_x else Axis(x)
    return Plot([*marks, *_rule(guide)], across, Axis(y, percent=shares, whole=not shares), 240)


def bars(
    names: Sequence[str],
    values: np.ndarray,
    kinds: Sequence[str],
    colours: Mapping[str, str],
    x: str,
    ends: Sequence[np.ndarray] = (),
) -> Plot:
    """A bar for each name, coloured by its kind, with any interval from `ends[0]` to `ends[1]`."""
    marks: list[Mark] = []
    for kind, colour in colours.items():
        if len(own := np.flatnonzero(np.array(kinds) == kind)):
            marks.append(
                Bars(own, np.zeros(len(own)), values[own], 0.7, colour=colour, name=kind, opacity=0.8)
            )
            if ends:
                marks.append(Whiskers(own, ends[0][own], ends[1][own], colour=_DARK_GREY, name=kind))
    return _by_row([Rule(0), *marks], Axis(x), names, 24)


def boxes(names: Sequence[str], series: Sequence[Series], x: str, where_present: bool = False) -> Plot:
    """For each name, a box for each series, whose values are (samples, names). A few values are dots.

    With `where_present` the values are shares, on a log axis. Zeros are not drawn, but counted beside it.
    """
    marks, present, step = list[Mark](), dict[float, str](), 0.8 / len(series)
    for place, each in enumerate(series):
        values = np.where(each.values > 0, each.values, np.nan) if where_present else each.values
        known, colour, name = ~np.isnan(values), each.colour, each.name
        at = np.arange(len(names)) - 0.4 + (place + 0.5) * step
        present |= dict(zip(at.tolist(), map(_percent, known.mean(axis=0)), strict=True))
        boxed = known.sum(axis=0) >= _FEWEST_IN_A_BOX
        if boxed.any():
            low, first, median, third, high = np.nanquantile(
                values[:, boxed], [0.05, 0.25, 0.5, 0.75, 0.95], 0
            )
            whiskers = np.c_[low, first, low * np.nan, third, high, low * np.nan].ravel()
            across = (at[boxed, None] + [-0.4 * step, 0.4 * step, np.nan]).ravel()
            marks += [
                Bars(at[boxed], first, third, 0.8 * step, colour=colour, name=name, opacity=0.5),
                Line(whiskers, np.repeat(at[boxed], 6), 1.2, colour=colour, name=name),
                Line(np.repeat(median, 3), across, 2.5, colour=colour, name=name),
            ]
        samples, columns = np.nonzero(known & ~boxed)
        if len(samples):
            marks.append(Dots(values[samples, columns], at[columns], 5, colour=colour, name=name))
    plot = _by_row(marks, Axis(x), names, 21 * len(series))
    if not where_present:
        return plot
    span = _log_span(np.concatenate([each.values[each.values > 0] for each in series]))
    margin = Axis("Prevalence", ticks=present, named=True)
    return replace(plot, x=_log_axis(x, span, percent=True), margin=margin, wide=True)


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def heat_map(table: pd.DataFrame, x: str, y: str, span: Span, cells: np.ndarray | None = None) -> Plot:
    """Shade by `table` over `span`, and write `cells`, or else the values."""
    values = table.to_numpy(dtype=float)
    if cells is None:
        cells = np.where(np.isnan(values), "", np.char.mod("%.2f", values))
    columns = Axis(x, (-0.5, table.shape[1] - 0.5), dict(enumerate(map(str, table.columns))), named=True)
    rows = _rows([str(name) for name in table.index], y)
    return Plot(
        [Cells(values, cells, span)], columns, rows, max(170, 36 * len(table)), wide=table.shape[1] > 4
    )


def critical_difference(models: Sequence[Series], spans: Sequence[Span]) -> Plot:
    """Each model at its mean rank, and under them a bar over each set that cannot be told apart."""
    bottom, marks = len(models) + len(spans) / 2, list[Mark]()
    for row, each in enumerate(models):
        marks.append(Line(each.values[[0, 0]], np.array([row, bottom]), 1, colour=each.colour))
        marks.append(Dots(each.values[:1], np.array([row]), 11, colour=each.colour))
    marks += [
        Line(np.array([low - 0.03, high + 0.03]), np.full(2, len(models) + row / 2), 6, colour=GREY)
        for row, (low, high) in enumerate(spans)
    ]
    ranks = {float(rank): str(rank) for rank in range(1, len(models) + 1)}
    return Plot(
        marks,
        Axis("Mean rank (1 is best)", (0.8, len(models) + 0.2), ranks),
        replace(_rows([each.name for each in models]), span=(bottom, -0.5)),
        30 * (bottom + 0.5),
        margin=Axis(ticks={row: f"{each.values[0]:.2f}" for row, each in enumerate(models)}, named=True),
        wide=len(models) > 5,
    )


def flow(steps: Sequence[tuple[str, str]]) -> Flow:
    """Boxes from top to bottom. Each step is its text, and that of those left out before the next, or ""."""
    return Flow(steps)
