"""Reading a run folder of format 1 as today's. The files themselves stay as they are."""

import json
from typing import Any

import numpy as np
import pandas as pd

from hypertab.metadata.column import Column

MODEL_SUFFIX = ".skops"
_KEY = ("purpose", "model", "repeat", "fold", "inputs", "trained_on", "permutation", "n_masks", "mask_size")
_PLAIN = {"fit_seconds": "seconds", "sources": "ensemble.sources"} | {
    name: name for name in ("params", "refusal", "study", "trained")
}
_SCORES = ("auroc", "balanced_accuracy", "average_precision", "brier", "r2", "mae", "rmse")
_ARRAYS = {"tested_columns": "importance.columns", "importance": "importance.costs"} | {
    name: f"ensemble.{name}" for name in ("votes", "holds", "push_sources", "pushes")
}
_DIFFERENTIAL = {
    "rows": "rows",
    "tested": "tested",
    "Log(FC)": "log_fold_change",
    "SE": "standard_error",
    "pvalue": "p_value",
    "qvalue": "q_value",
}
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


def fit_fields(header: dict[str, str], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """A fit's facts, details and arrays, under the names of FitResult's fields."""
    facts, details = json.loads(header["facts"]), json.loads(header["details"])
    fields = {f"key.{name}": facts[name] for name in _KEY if name in facts}
    fields |= {new: (facts | details)[old] for old, new in _PLAIN.items() if old in facts | details}
    fields["key.percent"] = round(100 * facts.get("share", 1))
    fields["scores"] = {name: facts[name] for name in _SCORES if name in facts}
    if facts["purpose"] == "differential":
        return fields | {f"differential.{_DIFFERENTIAL[name]}": array for name, array in arrays.items()}
    if "votes" in arrays:
        fields |= {"ensemble.rows": arrays["rows"], "ensemble.predicted": arrays["predicted"]}
    return fields | {_ARRAYS.get(name, name): array for name, array in arrays.items()}
