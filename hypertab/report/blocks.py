"""The pieces that a page is made of. All text in them is plain text; whoever shows it escapes it."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Note:
    text: str
    tone: Literal["plain", "good", "caution"] = "plain"


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    """Its key in `Run.figures`."""
    title: str
    figure: Figure
    reading: str
    """How to read it."""
    half_width: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    frame: pd.DataFrame
    reading: str


Block = Note | Chart | Table
