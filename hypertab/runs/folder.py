"""A run on disk: its settings, its data, and each finished fit."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from hypertab import __version__
from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.fitting import FitResult
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import check_splittable
from hypertab.metadata.column import Column
from hypertab.runs import format_1
from hypertab.runs.safe_files import read_record, replacing, write_bytes, write_record
from hypertab.settings import Settings

TABLES = ("scores.csv", "predictions.csv", "importance.csv", "differential.csv")
_ARRAYS = ("values", "y", "groups", "depths")
_REMARKS = ("files", "set_aside", "notes", "warnings", "together", "questions", "batches", "columns")
_LIBRARIES = (
    "torch",
    "scikit-learn",
    "xgboost",
    "xgboost-cpu",
    "scikit-bio",
    "optuna",
    "numpy",
    "scipy",
    "pandas",
)


def current_versions() -> dict[str, str]:
    versions = {"hypertab": __version__}
    for name in _LIBRARIES:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue  # xgboost has two names
    return versions


def _described(dataset: Dataset) -> dict[str, Any]:
    described = {
        each.name: getattr(dataset, each.name) for each in fields(dataset) if each.name not in _ARRAYS
    }
    return described | {"columns": [column.as_record() for column in dataset.columns.values()]}


def fingerprint(dataset: Dataset, settings: Settings) -> str:
    """Equal for two runs just when they have the same data and settings."""
    described = {key: value for key, value in _described(dataset).items() if key not in _REMARKS}
    described["metadata"] = {name: column.labels.tolist() for name, column in dataset.columns.items()}
    digest = hashlib.sha256(json.dumps([settings.model_dump(mode="json"), described]).encode())
    for name in _ARRAYS:
        if (array := getattr(dataset, name)) is not None:
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def settings_in(record: dict[str, Any]) -> Settings:
    stored = record.get("settings", {})
    return Settings.checked(**format_1.upgraded_settings(stored) if record["format"] == 1 else stored)


def pack_fit(result: FitResult) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in result.arrays.items()}
    return save(arrays, metadata={"facts": json.dumps(result.facts), "details": json.dumps(result.details)})


def unpack_fit(path: Path) -> FitResult:
    with safe_open(path, framework="numpy") as file:
        header, names = file.metadata(), file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
    return FitResult(json.loads(header["facts"]), arrays, json.loads(header["details"]))


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def create(
        cls,
        path: Path,
        dataset: Dataset,
        settings: Settings,
        sources: Mapping[str, Sequence[str]] | None = None,
    ) -> Self:
        """Start a run in `path`, or take up the one there if its data and settings are the same.

        `sources` lists the paths of the "tables" and "metadata" files, so that the run can be repeated.
        """
        check_splittable(dataset, settings)
        folder, identity = cls(path), fingerprint(dataset, settings)
        if folder.settings_file.exists():
            folder._check_same_run(identity, settings)
        else:
            folder._check_free()
            record = {
                "settings": settings.model_dump(mode="json"),
                "sources": sources or {},
                "files": [{"name": name, "sha256": digest} for name, digest in dataset.files],
                "fingerprint": identity,
                "versions": current_versions(),
            }
            write_record(folder.settings_file, record)
        if not folder.has_data:
            folder._save_dataset(dataset)
        return folder

    def _check_free(self) -> None:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Name a new folder for the run.")
        self.path.mkdir(parents=True, exist_ok=True)
        for name in ("dataset", "fits", "models", "report.html", "results.zip", "summary.json", *TABLES):
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path} already holds {name}, which a run would overwrite. Name a new folder."
                )

    def _check_same_run(self, identity: str, settings: Settings) -> None:
        if self.record()["fingerprint"] == identity:
            return
        stored = self.settings()
        changed = [name for name in Settings.model_fields if getattr(stored, name) != getattr(settings, name)]
        difference = f"other settings ({', '.join(changed)})" if changed else "other data"
        raise InputError(
            f"{self.path} holds a run with {difference}. Name a new folder, so that the two do not mix."
        )

    @property
    def settings_file(self) -> Path:
        return self.path / "settings.json"

    @property
    def summary_file(self) -> Path:
        return self.path / "summary.json"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"

    @property
    def bundle_file(self) -> Path:
        """The report, the tables and the settings: what to send with a paper."""
        return self.path / "results.zip"

    def model_file(self, model: str) -> Path:
        return self.path / "models" / f"{model}.skops"

    @property
    def has_data(self) -> bool:
        return (self.path / "dataset" / "dataset.json").exists()

    @property
    def finished(self) -> bool:
        """The summary is written last."""
        return self.summary_file.exists()

    def record(self) -> dict[str, Any]:
        return read_record(self.settings_file)

    def settings(self) -> Settings:
        return settings_in(self.record())

    def summary(self) -> dict[str, Any]:
        """The verdict and each model's scores, without loading the run."""
        return read_record(self.summary_file)

    def _save_dataset(self, dataset: Dataset) -> None:
        for name in _ARRAYS:
            if (array := getattr(dataset, name)) is not None:
                with replacing(self.path / "dataset" / f"{name}.npy") as file:
                    np.save(file, array, allow_pickle=False)
        write_record(self.path / "dataset" / "dataset.json", _described(dataset))

    def dataset(self) -> Dataset:
        described = read_record(self.path / "dataset" / "dataset.json")
        if described.pop("format") == 1:
            described = format_1.upgraded_dataset(described)
        else:
            described["columns"] = {each["name"]: Column.from_record(each) for each in described["columns"]}
        arrays: dict[str, Any] = dict.fromkeys(_ARRAYS)
        for name in _ARRAYS:
            if (file := self.path / "dataset" / f"{name}.npy").exists():
                # Mapped, so that workers share one copy; but Windows cannot delete a mapped file.
                mapped = name == "values" and os.name != "nt"
                arrays[name] = np.asarray(
                    np.load(file, mmap_mode="r" if mapped else None, allow_pickle=False)
                )
        return Dataset(**arrays, **described)

    def save_fit(self, name: str, result: FitResult) -> None:
        if result.model is not None:
            write_bytes(self.model_file(result.facts["model"]), result.model)
        write_bytes(self.path / "fits" / f"{name}.safetensors", pack_fit(result))

    def finished_fits(self) -> dict[str, FitResult]:
        """In the order of the plan. A fit that a power cut left unreadable counts as not made."""
        fits = {}
        for file in sorted((self.path / "fits").glob("*.safetensors")):
            try:
                result = unpack_fit(file)
            except SafetensorError:
                continue
            if result.facts["purpose"] != "final" or self.model_file(result.facts["model"]).exists():
                fits[file.stem] = result
        return fits

    def restart_if_software_changed(self) -> None:
        """Fits by two versions of the software must not mix, so an unfinished run then starts over."""
        record, versions = self.record(), current_versions()
        if record["versions"] != versions:
            self.summary_file.unlink(missing_ok=True)
            shutil.rmtree(self.path / "fits", ignore_errors=True)
            write_record(self.settings_file, record | {"versions": versions})

    def check_finished(self) -> None:
        self.record()
        if not self.finished:
            raise InputError(
                f"The run in {self.path} is not finished. Start it again to finish what is missing."
            )

    def results(self) -> Results:
        return Results(
            self.dataset(), self.settings(), list(self.finished_fits().values()), self.record()["versions"]
        )
