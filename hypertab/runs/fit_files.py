"""A fit's result as one safetensors file: arrays by the names of their fields, and the rest as JSON."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hypertab.evaluation.explain.differential import Differential
from hypertab.evaluation.explain.importance import Importance
from hypertab.evaluation.explain.votes import Ensemble
from hypertab.evaluation.fit_result import FitKey, FitResult, Panels
from hypertab.evaluation.model_training import BySource
from hypertab.runs import format_1

_PARTS = {
    "key": FitKey,
    "importance": Importance,
    "ensemble": Ensemble,
    "differential": Differential,
    "by_source": BySource,
    "panels": Panels,
}


def fit_bytes(result: FitResult) -> bytes:
    flat = {name: value for name, value in _flattened(result).items() if name != "model"}
    arrays = {
        name: np.ascontiguousarray(value) for name, value in flat.items() if isinstance(value, np.ndarray)
    }
    plain = {name: value for name, value in flat.items() if name not in arrays}
    return save(arrays, metadata={"fields": json.dumps(plain)})


def _flattened(record: Any, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in ((each.name, getattr(record, each.name)) for each in fields(record)):
        if is_dataclass(value):
            flat |= _flattened(value, f"{name}.")
        elif value is not None:
            flat[prefix + name] = value
    return flat


def read_fit(path: Path) -> FitResult | None:
    """None if a power cut or the like has left it unreadable."""
    try:
        with safe_open(path, framework="numpy") as file:
            header, names = file.metadata(), file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
        flat = (
            json.loads(header["fields"]) | arrays
            if "fields" in header
            else format_1.fit_fields(header, arrays)
        )
    except (SafetensorError, ValueError):
        return None
    for part, kind in _PARTS.items():
        own = {name.partition(".")[2]: flat.pop(name) for name in list(flat) if name.startswith(f"{part}.")}
        if own:
            flat[part] = kind(**own)
    return FitResult(**flat)
