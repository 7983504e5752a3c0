"""A drawing as a Plotly figure. Users' text is escaped here, since Plotly reads labels as HTML."""

import html
import unicodedata
from typing import Any

import numpy as np

from hypertab.report.drawing import (
    CELL_COLOURS,
    GREY,
    INK,
    Axis,
    Band,
    Bars,
    Cells,
    Dots,
    Drawing,
    Flow,
    Line,
    Mark,
    Plot,
    Rule,
    Whiskers,
)
from hypertab.report.lettering import TextLine, widest, wrapped

Spec = dict[str, Any]
# Plotly wraps nothing, and one figure serves every screen, so text is wrapped for a phone. In pixels:
_PHONE = 320
_NAMES = 150
_LINE = 16
_FONT = {"size": 12}


def _width(text: str) -> float:
    """Roughly, in pixels."""
    return sum(
        12 if unicodedata.east_asian_width(letter) in "WF" else 8.2 if letter.isupper() else 5.9
        for letter in text
    )


def _markup(lines: list[TextLine]) -> str:
    # Where MathJax is loaded, as in a notebook, Plotly would typeset what lies between two dollar signs.
    def literal(text: str) -> str:
        return html.escape(text, quote=False).replace("$", "&#36;")

    return "<br>".join(
        "".join(f"<i>{literal(text)}</i>" if italic else literal(text) for text, italic in line)
        for line in lines
    )


def label(text: str, room: float = np.inf) -> str:
    return _markup(wrapped(text, room, _width if room < np.inf else len))


def plotly_spec(drawing: Drawing) -> Spec:
    """What `plotly.graph_objects.Figure` and plotly.js both take."""
    spec = _flow(drawing) if isinstance(drawing, Flow) else _plot(drawing)
    spec["layout"] |= {"template": {"layout": {}}, "font": {"family": "Arial, Helvetica, sans-serif"} | _FONT}
    return spec


def titled_spec(drawing: Drawing, title: str) -> Spec:
    spec = plotly_spec(drawing)
    layout = spec["layout"]
    layout |= {"title": {"text": label(title), "yanchor": "top", "y": 0.99}, "height": layout["height"] + 40}
    layout["template"] = "plotly_white"
    if layout.get("showlegend"):
        layout["legend"]["y"] -= 40 / layout["height"]
    else:
        layout["margin"]["t"] += 40
    return spec


def _plot(plot: Plot) -> Spec:
    margin = plot.margin or Axis()
    left, right = (
        {at: wrapped(name, _NAMES, _width) for at, name in axis.ticks.items()} for axis in (plot.y, margin)
    )
    sides = [max((widest(lines, _width) for lines in side.values()), default=0) for side in (left, right)]
    shaded = any(isinstance(mark, Dots) and mark.shades is not None for mark in plot.marks)
    room = max(100, _PHONE - sum(sides) - 55 * bool(plot.y.title) - 80 * shaded)
    height = max(plot.height, plot.height_for(left, _LINE), plot.height_for(right, _LINE))
    # Ticks that have no room side by side are turned upright, where each needs to be one line.
    longest = max(map(_width, plot.x.ticks.values()), default=0)
    upright = longest * len(plot.x.ticks) > room and (len(plot.x.ticks) > 3 or not plot.x.named)
    column = 220 if upright else room / max(len(plot.x.ticks), 1)
    under = min(longest, column) if upright else _LINE * np.ceil(longest / column)
    key = plot.key
    layout: Spec = {
        "xaxis": _axis(plot.x, room, column),
        "yaxis": _axis(plot.y, height, _NAMES),
        "margin": {"l": 10, "r": 16, "t": 10 if key else 24, "b": 10},
        "showlegend": bool(key),
        "legend": {
            "title": {"text": label(plot.legend, _PHONE - 20), "side": "top", "font": _FONT},
            **{
                "orientation": "h",
                "xref": "container",
                "yref": "container",
                "x": 0,
                "y": 1,
                "yanchor": "top",
            },
            **{"traceorder": "normal", "tracegroupgap": 0, "font": _FONT},
        },
        "barmode": "overlay",
        "shapes": [
            {"type": "line", "x0": mark.x, "x1": mark.x, "y0": 0, "y1": 1, "yref": "paper"}
            | {"line": {"color": mark.colour, "dash": "dot", "width": 1.5}}
            for mark in plot.marks
            if isinstance(mark, Rule)
        ],
    }
    legend_lines = np.ceil(len(key) / max(1, 420 // max((_width(mark.name) + 50 for mark in key), default=1)))
    title_lines = layout["xaxis"]["title"]["text"].count("<br>") + 1
    layout["height"] = int(
        height + 45 + max(under, _LINE) + _LINE * title_lines + 20 * (legend_lines + bool(plot.legend))
    )
    traces = [
        _trace(mark, plot)
        | {"name": label(mark.name, _PHONE - 60), "legendgroup": label(mark.name), "showlegend": mark in key}
        for mark in plot.marks
        if not isinstance(mark, Rule)
    ]
    if plot.margin:
        layout["yaxis2"] = _axis(plot.margin, height, _NAMES) | {"overlaying": "y", "side": "right"}
        layout["yaxis2"] |= {"matches": "y", "range": plot.y.span}
        # An axis is drawn only if a trace is on it.
        traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "showlegend": False})
    return {"data": traces, "layout": layout}


def _axis(axis: Axis, title_room: float, name_room: float) -> Spec:
    spec: Spec = {
        "title": {"text": label(axis.title, title_room), "font": _FONT, "standoff": 14},
        "tickfont": _FONT,
        "automargin": True,
        "zeroline": False,
        "showgrid": not axis.named,
        "ticks": "",
        "ticklabelstandoff": 4,
        "exponentformat": "none",
        "separatethousands": True,
    }
    if axis.ticks:
        names = [label(name, name_room) for name in axis.ticks.values()]
        spec |= {"tickmode": "array", "tickvals": list(axis.ticks), "ticktext": names}
    if axis.span:
        spec["range"] = np.log10(axis.span).tolist() if axis.log else list(axis.span)
    if axis.log:
        spec["type"] = "log"
    if axis.percent:
        spec["tickformat"] = "~%"
    return spec


def _trace(mark: Mark, plot: Plot) -> Spec:
    scatter = {"type": "scatter", "opacity": mark.opacity, "hoverinfo": "skip"}
    match mark:
        case Line(x, y, width, dotted):
            line = {"color": mark.colour, "width": width, "dash": "dot" if dotted else "solid"}
            hover = "x+y+name" if mark in plot.key else "skip"
            return scatter | {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": hover}
        case Dots(x, y, size, diamond, labels, shades):
            marker = {"color": mark.colour, "size": size, "symbol": "diamond" if diamond else "circle"}
            if shades is not None:
                bar = {
                    "title": {"text": label(plot.legend, 240), "side": "right", "font": _FONT},
                    "thickness": 12,
                }
                bar |= {"exponentformat": "none", "separatethousands": True}
                marker |= {"color": shades, "colorscale": "Viridis", "colorbar": bar}
            dots = {"x": x, "y": y, "mode": "markers", "marker": marker | {"opacity": mark.opacity}}
            if labels is None:
                return scatter | dots | {"opacity": 1, "hoverinfo": "x" if plot.y.named else "x+y"}
            return scatter | dots | {"opacity": 1, "hoverinfo": "text", "hovertext": list(map(label, labels))}
        case Band(x, low, high):
            outline = {"x": np.append(x, x[::-1]), "y": np.append(low, high[::-1])}
            return scatter | outline | {"mode": "none", "fill": "toself", "fillcolor": mark.colour}
        case Bars(at, start, end, thickness, upright):
            along, across = "yx" if upright else "xy"
            return {
                "type": "bar",
                "orientation": "v" if upright else "h",
                across: at,
                along: end - start,
                "base": start,
                "width": thickness,
                "marker": {"color": mark.colour, "opacity": mark.opacity, "line": {"width": 0}},
                "hoverinfo": f"{along}+name",
            }
        case Whiskers(at, low, high, width, upright):
            along, across = "yx" if upright else "xy"
            lengths = {"array": high - low, "arrayminus": np.zeros(len(at)), "symmetric": False}
            style = {"type": "data", "color": mark.colour, "thickness": width, "width": 3}
            return scatter | {across: at, along: low, "mode": "none", f"error_{along}": lengths | style}
        case Cells(values, texts, span):
            return {
                "type": "heatmap",
                "z": values,
                "text": texts.tolist(),
                "texttemplate": "%{text}",
                "textfont": {"color": INK},
                "colorscale": list(enumerate(CELL_COLOURS)),
                **{"zmin": span[0], "zmax": span[1], "showscale": False},
                **{"xgap": 2, "ygap": 2, "hoverinfo": "skip"},
            }
    raise TypeError(mark)


def _flow(flow: Flow) -> Spec:
    width = _PHONE - 10
    boxes, arrows = flow.laid_out(width, _LINE, _width)
    height = int(boxes[-1].top + boxes[-1].height)

    def place(x: float, y: float) -> Spec:
        return {"xref": "paper", "yref": "paper", "x": 0.5, "xshift": x - width / 2, "y": 1 - y / height}

    notes = [
        place(box.left, box.top)
        | {"text": _markup(box.lines), "width": box.width - 2, "height": box.height - 2}
        | {"xanchor": "left", "yanchor": "top", "showarrow": False, "bordercolor": GREY, "borderpad": 0}
        for box in boxes
    ]
    notes += [
        place(*end)
        | {
            "text": " ",
            "width": 1,
            "height": 1,
            "borderpad": 0,
            "ax": start[0] - end[0],
            "ay": start[1] - end[1],
        }
        | {"arrowhead": 2, "arrowwidth": 1.2, "arrowcolor": GREY}
        for start, end in arrows
    ]
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "annotations": notes,
        "height": height + 20,
        "margin": {"l": 0, "r": 0, "t": 10, "b": 10},
        **{"xaxis": hidden, "yaxis": hidden},
    }
    return {"data": [], "layout": layout}
