"""A run's copy of its data, and the mark that tells it from any other."""

import hashlib
import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.design.sources import AddedTable
from hypertab.errors import InputError
from hypertab.metadata.column import Column
from hypertab.runs import format_1
from hypertab.runs.safe_files import read_record, replacing, write_record
from hypertab.settings import Settings

_ARRAYS = ("values", "y", "groups", "depths")
_ADDED = ("name", "features", "lineages", "units")
_REMARKS = (
    *("files", "set_aside", "notes", "warnings", "together", "questions", "batches", "format"),
    *("only_in_metadata", "how_read", "costs"),
)
_DESCRIPTION = "dataset.json"


def _described(dataset: Dataset) -> dict[str, Any]:
    described = {
        each.name: getattr(dataset, each.name) for each in fields(dataset) if each.name not in _ARRAYS
    }
    added = [{name: getattr(table, name) for name in _ADDED} for table in dataset.added]
    return described | {"added": added}


def _arrays(dataset: Dataset) -> dict[str, np.ndarray]:
    arrays = {name: array for name in _ARRAYS if (array := getattr(dataset, name)) is not None}
    return arrays | {f"added-{number}": table.values for number, table in enumerate(dataset.added, 1)}


def fingerprint(dataset: Dataset, settings: Settings) -> str:
    """Equal for two runs just when they have the same data and settings."""
    labels = {name: column.labels.tolist() for name, column in dataset.columns.items()}
    chosen = settings.model_dump(mode="json", exclude_defaults=True) | {"models": settings.models}
    if settings.repeats == 3:  # once the default, and so left out of the marks that runs have stored
        del chosen["repeats"]
    return _digest(chosen, _described(dataset) | {"columns": labels}, dataset)


def fingerprint_in_format_1(path: Path, dataset: Dataset, stored_settings: dict[str, Any]) -> str:
    return _digest(stored_settings, read_record(path / _DESCRIPTION), dataset)


def _digest(settings: dict[str, Any], described: dict[str, Any], dataset: Dataset) -> str:
    deciding = {key: value for key, value in described.items() if key not in _REMARKS}
    digest = hashlib.sha256(json.dumps([settings, deciding]).encode())
    for array in _arrays(dataset).values():
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def has_dataset(path: Path) -> bool:
    """Its description is written last."""
    return (path / _DESCRIPTION).exists()


def save_dataset(path: Path, dataset: Dataset) -> None:
    for name, array in _arrays(dataset).items():
        with replacing(path / f"{name}.npy") as file:
            np.save(file, array, allow_pickle=False)
    columns = [column.as_record() for column in dataset.columns.values()]
    write_record(path / _DESCRIPTION, _described(dataset) | {"columns": columns})


def load_dataset(path: Path) -> Dataset:
    described = read_record(path / _DESCRIPTION)
    if described.pop("format") == 1:
        described = format_1.upgraded_dataset(described)
    else:
        described["columns"] = {each["name"]: Column.from_record(each) for each in described["columns"]}
    described["added"] = [
        AddedTable(values=_load_array(path, f"added-{number}"), **table)
        for number, table in enumerate(described.get("added", ()), 1)
    ]
    arrays: dict[str, Any] = {
        name: _load_array(path, name) if name != "depths" or (path / "depths.npy").exists() else None
        for name in _ARRAYS
    }
    return Dataset(**arrays, **described)


def _load_array(path: Path, name: str) -> np.ndarray:
    # Mapped, so that workers share one copy; but Windows cannot delete a mapped file.
    mapped = name == "values" and os.name != "nt"
    try:
        return np.asarray(np.load(path / f"{name}.npy", "r" if mapped else None, allow_pickle=False))
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"The run's {name}.npy is damaged or missing. Restore it, or make the run anew."
        ) from error
