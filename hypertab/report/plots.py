"""The kinds of figure, in one style. Users' text is escaped here, since Plotly reads labels as HTML."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from hypertab.evaluation.stats.inference import Estimate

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
GREY = "#8C8C8C"
_GUIDE = {"color": GREY, "dash": "dot", "width": 1.5}
_QUIET = {"showlegend": False, "hoverinfo": "skip"}
_BINS = 40
_TAIL = 0.005
Trace = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    colour: str
    values: np.ndarray
    x: np.ndarray | None = None
    labels: Sequence[str] | None = None
    weights: np.ndarray | None = None


def class_colour(code: int) -> str:
    return CLASS_COLOURS[code % len(CLASS_COLOURS)]


def text(words: object, width: int = 1000) -> str:
    """Literal text for a label, wrapped and never clipped."""
    return "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(str(words), width)) or " "


def _figure(traces: list[Trace], x: str, y: str, height: int = 360, **layout: Any) -> Figure:
    xaxis = {"title": {"text": text(x, 70)}, "automargin": True, "zeroline": False} | layout.pop("xaxis", {})
    yaxis = {"title": {"text": text(y, 45)}, "automargin": True, "zeroline": False} | layout.pop("yaxis", {})
    style = {
        "height": height,
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "traceorder": "normal"},
        "template": {"layout": {}},
    }
    return Figure(
        {"data": traces, "layout": style | layout | {"xaxis": xaxis, "yaxis": yaxis}}, _validate=False
    )


def _vertical(x: float | None) -> list[dict[str, Any]]:
    return (
        []
        if x is None
        else [{"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": _GUIDE}]
    )


def _guide(points: tuple[Sequence[float], Sequence[float]] | None) -> list[Trace]:
    if points is None:
        return []
    return [
        {
            "type": "scatter",
            "x": list(points[0]),
            "y": list(points[1]),
            "mode": "lines",
            "line": _GUIDE,
            **_QUIET,
        }
    ]


def _rows(names: Sequence[str]) -> dict[str, Any]:
    """An axis with one named row for each of 0, 1, 2 ... from the top."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [text(name, 38) for name in names]}
    return ticks | {"range": [len(names) - 0.4, -0.6], "showgrid": False}


def _row_height(names: Sequence[str], least: int) -> int:
    lines = max((text(name, 38).count("<br>") + 1 for name in names), default=1)
    return 110 + len(names) * max(least, 15 * lines)


def intervals(rows: Sequence[tuple[Series, Estimate]], x: str, guide: float | None = None) -> Figure:
    """A row for each series: its values as faint dots, and its estimate with the interval."""
    traces: list[Trace] = []
    for row, (series, estimate) in enumerate(rows):
        spread = row + np.linspace(-0.2, 0.2, len(series.values))
        dots = {"color": series.colour, "opacity": 0.3, "size": 6}
        bars = {"array": [estimate.high - estimate.value], "arrayminus": [estimate.value - estimate.low]}
        traces += [
            {
                "type": "scatter",
                "x": series.values,
                "y": spread,
                "mode": "markers",
                "marker": dots,
                "hoverinfo": "x",
            },
            {
                "type": "scatter",
                "x": [estimate.value],
                "y": [row],
                "mode": "markers",
                "marker": {"color": series.colour, "size": 13, "symbol": "diamond"},
                "error_x": bars | {"color": series.colour, "thickness": 2.5},
                "hovertext": [f"{estimate:.3f}"],
                "hoverinfo": "text",
            },
        ]
    names = [series.name for series, _ in rows]
    layout = {"yaxis": _rows(names), "showlegend": False, "shapes": _vertical(guide)}
    return _figure(traces, x, "", _row_height(names, 42), **layout)


def lines(
    series: Sequence[Series],
    x: str,
    y: str,
    guide: tuple[Sequence[float], Sequence[float]] | None = None,
    mode: str = "lines",
) -> Figure:
    """Lines or, with mode "markers", a scatter plot."""
    traces = [
        {
            "type": "scatter",
            "x": each.x,
            "y": each.values,
            "name": text(each.name),
            "mode": mode,
            "line": {"color": each.colour},
            "marker": {"color": each.colour, "size": 7, "opacity": 0.7},
            "showlegend": bool(each.name),
            **(
                {}
                if each.labels is None
                else {"hovertext": list(map(text, each.labels)), "hoverinfo": "text"}
            ),
        }
        for each in series
    ]
    return _figure(_guide(guide) + traces, x, y, 420)


def shaded_points(series: Series, shades: np.ndarray, x: str, y: str, shade_name: str) -> Figure:
    figure = lines([series], x, y, mode="markers")
    scale = {"color": shades, "colorscale": "Viridis", "colorbar": {"title": {"text": text(shade_name, 15)}}}
    return figure.update_traces(marker=scale | {"size": 7})


def histograms(
    series: Sequence[Series], x: str, y: str, guide: float | None = None, shares: bool = True
) -> Figure:
    """Overlaid on shared bins. They are counted here, so that the page gets 40 numbers and not millions."""
    series = [each for each in series if each.values.size]
    # A few extreme values would squeeze the rest into a sliver, so they join the outermost bins.
    tails = [_TAIL, 1 - _TAIL] if shares else [0, 1]
    edges = np.histogram_bin_edges([np.quantile(each.values, tails) for each in series], _BINS)
    traces: list[Trace] = []
    for each in series:
        heights = np.histogram(each.values.clip(edges[0], edges[-1]), edges, weights=each.weights)[0]
        heights = heights / heights.sum() if shares else heights
        traces.append(
            {
                "type": "bar",
                "x": (edges[1:] + edges[:-1]) / 2,
                "y": heights,
                "width": edges[1] - edges[0],
                "name": text(each.name),
                "showlegend": len(series) > 1,
                "marker": {"color": each.colour, "opacity": 0.4 if len(series) > 1 else 0.85},
            }
        )
        if len(series) > 1:
            outline = {"line": {"color": each.colour, "shape": "hv", "width": 2}, "mode": "lines"}
            traces.append({"type": "scatter", "x": edges, "y": np.append(heights, 0), **outline, **_QUIET})
    yaxis = {"tickformat": "~%"} if shares else {}
    return _figure(traces, x, y, barmode="overlay", yaxis=yaxis, shapes=_vertical(guide))


def bars(
    names: Sequence[str],
    values: np.ndarray,
    kinds: Sequence[str],
    colours: Mapping[str, str],
    x: str,
    ends: Sequence[np.ndarray] = (),
) -> Figure:
    """A bar for each name, coloured by its kind, with any interval from `ends[0]` to `ends[1]`."""

    def whiskers(own: np.ndarray) -> Trace:
        lengths = {"arrayminus": (values - ends[0])[own], "array": (ends[1] - values)[own]}
        return {"error_x": lengths | {"type": "data", "color": "#777777", "thickness": 1.2, "width": 3}}

    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": values[own],
            "y": own,
            "width": 0.7,
            "name": text(kind),
            "marker": {"color": colour},
            "hoverinfo": "x+name",
            **(whiskers(own) if ends else {}),
        }
        for kind, colour in colours.items()
        if len(own := np.flatnonzero(np.array(kinds) == kind))
    ]
    layout = {"yaxis": _rows(names), "barmode": "overlay", "showlegend": True, "shapes": _vertical(0)}
    return _figure(traces, x, "", _row_height(names, 26) + 20, **layout)


def boxes(names: Sequence[str], series: Sequence[Series], x: str) -> Figure:
    """For each name, a box for each series, whose values are (samples, names)."""
    traces = []
    for each in series:
        low, first, median, third, high = np.nanquantile(each.values, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
        summary = {"lowerfence": low, "q1": first, "median": median, "q3": third, "upperfence": high}
        style = {"name": text(each.name), "marker": {"color": each.colour}, "hoverinfo": "x+name"}
        traces.append({"type": "box", "orientation": "h", "y": np.arange(len(names)), **summary, **style})
    return _figure(traces, x, "", _row_height(names, 22 * len(series)), boxmode="group", yaxis=_rows(names))


def heat_map(
    table: pd.DataFrame, x: str, y: str, span: tuple[float, float], cells: np.ndarray | None = None
) -> Figure:
    """Shade by `table` over `span`, and write `cells`, or else the values."""
    values = table.to_numpy(dtype=float)
    if cells is None:
        cells = np.where(np.isnan(values), "", np.char.mod("%.2f", values))
    trace = {
        "type": "heatmap",
        "z": values,
        "text": cells.tolist(),
        "texttemplate": "%{text}",
        "colorscale": [[0, "#F1F5FA"], [1, "#4F9BDB"]],
        "textfont": {"color": "#10202F"},
        "zmin": span[0],
        "zmax": span[1],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    columns = {
        "tickvals": list(range(table.shape[1])),
        "ticktext": [text(name, 20) for name in table.columns],
    }
    names = [str(name) for name in table.index]
    return _figure(
        [trace],
        x,
        y,
        max(280, 40 + _row_height(names, 42)),
        xaxis=columns | {"showgrid": False},
        yaxis=_rows(names),
    )


def critical_difference(models: Sequence[Series], spans: Sequence[tuple[float, float]]) -> Figure:
    """Each model at its mean rank, and under them a bar over each set that cannot be told apart."""
    traces: list[Trace] = [
        {
            "type": "scatter",
            "x": [each.values[0]] * 2,
            "y": [row, len(models) + len(spans) / 2],
            "mode": "lines+markers+text",
            "text": [f"{each.values[0]:.2f}", ""],
            "textposition": "middle right",
            "line": {"color": each.colour, "width": 1},
            "marker": {"color": each.colour, "size": [12, 0], "opacity": 1},
        }
        for row, each in enumerate(models)
    ]
    thick = {"type": "scatter", "mode": "lines", "line": {"color": GREY, "width": 7}}
    traces += [
        thick | {"x": [low - 0.03, high + 0.03], "y": [len(models) + row / 2] * 2}
        for row, (low, high) in enumerate(spans)
    ]
    names = [each.name for each in models]
    yaxis = _rows(names) | {"range": [len(models) + len(spans) / 2, -0.6]}
    layout = {"xaxis": {"range": [0.8, len(models) + 0.3], "dtick": 1}, "yaxis": yaxis, "showlegend": False}
    return _figure(
        traces,
        "Mean rank (1 is best)",
        "",
        _row_height(names, 32) + 16 * len(spans),
        hovermode=False,
        **layout,
    )
