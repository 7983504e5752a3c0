"""Predict an outcome from a microbiome."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hypertab.api import Run, evaluate, load_run
    from hypertab.errors import InputError
    from hypertab.io import read_table
    from hypertab.models.hypertab import HyperTabClassifier, HyperTabRegressor
    from hypertab.models.registry import make_model
    from hypertab.study import Study

__version__ = "0.3.0"
__all__ = [
    "HyperTabClassifier",
    "HyperTabRegressor",
    "InputError",
    "Run",
    "Study",
    "evaluate",
    "load_run",
    "make_model",
    "read_table",
]

# Loaded on first use, so that `hypertab --help` does not wait for torch.
_HOMES = {
    "HyperTabClassifier": "hypertab.models.hypertab",
    "HyperTabRegressor": "hypertab.models.hypertab",
    "InputError": "hypertab.errors",
    "Run": "hypertab.api",
    "Study": "hypertab.study",
    "evaluate": "hypertab.api",
    "load_run": "hypertab.api",
    "make_model": "hypertab.models.registry",
    "read_table": "hypertab.io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hypertab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
