"""What one fit is called, and what comes of it."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal

import numpy as np

from hypertab.design.dataset import Inputs
from hypertab.evaluation.explain.differential import Differential
from hypertab.evaluation.explain.importance import Importance
from hypertab.evaluation.explain.votes import Ensemble
from hypertab.evaluation.model_training import BySource

Purpose = Literal[
    "main",
    "final",
    "differential",
    "links",
    "inputs",
    "alone",
    "transfer",
    "permutation",
    "learning",
    "masks",
    "panel",
]


@dataclass(frozen=True, order=True)
class FitKey:
    """All that tells a fit from the others of its run."""

    purpose: Purpose
    model: str
    inputs: Inputs = "chosen"
    trained_on: str = ""
    """The one study that a fit of the heat map learns from."""
    permutation: int = 0
    percent: int = 100
    """Of the training subjects, for the learning curve."""
    n_masks: int = 0
    mask_size: int = 0
    repeat: int = 0
    fold: int = 0

    @property
    def name(self) -> str:
        """Such as main-ridge-r1-f2. It holds no position, so a plan can grow without renaming a fit."""
        parts = {
            self.inputs: self.inputs != "chosen",
            # A study's name is the user's text, and so cannot be a file's.
            f"on{sha256(self.trained_on.encode()).hexdigest()[:12]}": self.trained_on,
            f"shuffle{self.permutation}": self.permutation,
            f"{self.percent}percent": self.percent != 100,
            f"{self.n_masks}x{self.mask_size}": self.n_masks,
            f"r{self.repeat}-f{self.fold}": self.fold,
        }
        return "-".join([self.purpose, self.model, *(part for part, applies in parts.items() if applies)])


@dataclass(frozen=True, eq=False)
class Panels:
    columns: np.ndarray
    """Of the main table, in the order that they were chosen. Each panel is a beginning of them."""
    predicted: np.ndarray
    """With a first axis for the sizes."""
    chosen: int = 0
    """The place among the sizes of the one that the training samples chose."""


@dataclass(frozen=True, eq=False)
class FitResult:
    key: FitKey
    params: dict[str, Any] = field(default_factory=dict)
    """What tuning chose."""
    seconds: float = 0.0
    trained: int = 0
    """The number of training samples, without any that are borrowed."""
    study: str = ""
    """The held-out study, when a whole one is."""
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    """The held-out rows."""
    predicted: np.ndarray = field(default_factory=lambda: np.empty(0))
    scores: dict[str, float] = field(default_factory=dict)
    """By the names in METRICS."""
    by_source: BySource | None = None
    importance: Importance | None = None
    ensemble: Ensemble | None = None
    differential: Differential | None = None
    panels: Panels | None = None
    link_q_values: np.ndarray | None = None
    refusal: str = ""
    """Why it has no result, if these data cannot give one."""
    failure: str = ""
    """Why it has no result, if something went wrong. It is then tried again when the run is."""
    model: bytes | None = None
    """A final model, on its way to its own file."""
