"""The pieces that a page is made of. All text in them is plain text; whoever shows it escapes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd
from plotly.graph_objects import Figure

from hypertab.report.drawing import Drawing
from hypertab.report.on_screen import plotly_spec


@dataclass(frozen=True)
class Note:
    text: str
    tone: Literal["plain", "good", "caution"] = "plain"
    stress: str = ""
    """The part of the text that is a result, and may be shown large. Such a note is never folded away."""


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    """Its key in `Run.figures`."""
    title: str
    drawing: Drawing
    reading: str
    """How to read it."""
    half_width: bool = False

    @cached_property
    def figure(self) -> Figure:
        # Plotly's checks would take longer than all the rest, so the tests make them.
        return Figure(plotly_spec(self.drawing), _validate=False)


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    frame: pd.DataFrame
    reading: str
    half_width: bool = False


Block = Note | Chart | Table
