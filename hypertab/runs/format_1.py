"""Reading a run folder of format 1 as today's. The files themselves stay as they are."""

from typing import Any

import numpy as np
import pandas as pd

from hypertab.metadata.column import Column

_BLANKS = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "missing", "unknown"}
    | {f"{lead}not {why}" for lead in ("", "missing: ") for why in ("applicable", "collected", "provided")}
)


def upgraded_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """No outcome was on a log scale."""
    return settings | ({"outcome_scale": "linear"} if settings.get("task") == "regression" else {})


def upgraded_dataset(described: dict[str, Any]) -> dict[str, Any]:
    columns = {name: _column(name, cells) for name, cells in described.pop("metadata").items()}
    return described | {"columns": columns}


def _column(name: str, cells: list[str]) -> Column:
    """Typed by format 1's rules, so that a fit made now sees the covariates that the stored fits saw."""
    sizes = pd.Series(cells).value_counts()
    usual: dict[str, str] = {}
    spelled = {}
    for cell in sorted(sizes.index, key=lambda cell: (-sizes[cell], cell)):
        text = " ".join(cell.split())
        key = text.casefold()
        spelled[cell] = "" if key in _BLANKS else usual.setdefault(key.replace(" ", ""), text)
    labels = np.array([spelled[cell] for cell in cells], dtype=object)
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(dtype=float)
    numeric = (labels != "").any() and np.isfinite(numbers[labels != ""]).all()
    return Column(name, labels, numbers if numeric else None)
