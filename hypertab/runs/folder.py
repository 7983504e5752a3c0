"""A run on disk: its settings, its data, and each finished fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import main_keys
from hypertab.evaluation.fit_result import FitKey, FitResult
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.splits import check_splittable
from hypertab.models.storage import MODEL_SUFFIX
from hypertab.runs import dataset_files, format_1
from hypertab.runs.dataset_files import fingerprint
from hypertab.runs.fit_files import fit_bytes, read_fit
from hypertab.runs.safe_files import FORMAT, read_record, write_bytes, write_record
from hypertab.runs.software import current_versions
from hypertab.settings import Settings

TABLES = (
    *("scores.csv", "predictions.csv", "importance.csv", "differential.csv"),
    *("table1.csv", "flow.csv", "subgroups.csv", "panel.csv"),
)


def settings_in(record: dict[str, Any]) -> Settings:
    stored = record.get("settings", {})
    return Settings.checked(**format_1.upgraded_settings(stored) if record["format"] == 1 else stored)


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
        folder = cls(path)
        if folder.settings_file.exists():
            folder._check_same_run(dataset, settings)
        else:
            folder._check_free()
            folder._write_record(dataset, settings, sources or {})
        if not folder.has_data:
            dataset_files.save_dataset(path / "dataset", dataset)
        return folder

    def _write_record(
        self, dataset: Dataset, settings: Settings, sources: Mapping[str, Sequence[str]]
    ) -> None:
        record = {
            "settings": settings.model_dump(mode="json"),
            "sources": sources,
            "files": [{"name": name, "sha256": digest} for name, digest in dataset.files],
            "fingerprint": fingerprint(dataset, settings),
            "versions": current_versions(),
        }
        write_record(self.settings_file, record)

    def _check_free(self) -> None:
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Name a new folder for the run.")
        self.path.mkdir(parents=True, exist_ok=True)
        for name in (
            "dataset",
            "fits",
            "models",
            "figures",
            "report.html",
            "results.zip",
            "summary.json",
            *TABLES,
        ):
            if (self.path / name).exists():
                raise InputError(
                    f"{self.path} already holds {name}, which a run would overwrite. Name a new folder."
                )

    def _check_same_run(self, dataset: Dataset, settings: Settings) -> None:
        record, stored = self.record(), self.settings()
        older = record["format"] < FORMAT and self.has_data
        held = fingerprint(self.dataset(), stored) if older else record["fingerprint"]
        if held == fingerprint(dataset, settings):
            return
        changed = [name for name in Settings.model_fields if getattr(stored, name) != getattr(settings, name)]
        difference = f"other settings ({', '.join(changed)})" if changed else "other data"
        raise InputError(
            f"{self.path} holds a run with {difference}. Name a new folder, so that the two do not mix; or "
            f"take that run up as it was, with --settings {self.settings_file}"
        )

    def holds_data_of(self, record: dict[str, Any]) -> bool:
        """Whether the data here were prepared with the settings of this record, unedited."""
        if not self.has_data:
            return False
        if record["format"] == 1:
            found = dataset_files.fingerprint_in_format_1(
                self.path / "dataset", self.dataset(), record["settings"]
            )
        else:
            found = fingerprint(self.dataset(), settings_in(record))
        return found == record.get("fingerprint")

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
        file = self.path / "models" / f"{model}{MODEL_SUFFIX}"
        older = file.with_suffix(format_1.MODEL_SUFFIX)
        return older if older.exists() and not file.exists() else file

    @property
    def has_data(self) -> bool:
        return dataset_files.has_dataset(self.path / "dataset")

    @property
    def finished(self) -> bool:
        """The summary is written last."""
        return self.summary_file.exists()

    @property
    def by_other_software(self) -> bool:
        record = self.record()
        return record["versions"] != current_versions() or record["format"] < FORMAT

    def record(self) -> dict[str, Any]:
        return read_record(self.settings_file)

    def settings(self) -> Settings:
        return settings_in(self.record())

    def summary(self) -> dict[str, Any]:
        """The verdict and each model's scores, without loading the run."""
        return read_record(self.summary_file)

    def dataset(self) -> Dataset:
        return dataset_files.load_dataset(self.path / "dataset")

    def save_fit(self, result: FitResult) -> None:
        if result.model is not None:
            write_bytes(self.model_file(result.key.model), result.model)
        write_bytes(self.fit_file(result.key), fit_bytes(result))

    def fit_file(self, key: FitKey) -> Path:
        return self.path / "fits" / f"{key.name}.safetensors"

    def stored_fits(self, pattern: str = "*") -> dict[FitKey, FitResult]:
        """Each is known by what it holds, and not by its file's name."""
        found = map(read_fit, (self.path / "fits").glob(f"{pattern}.safetensors"))
        return {result.key: result for result in found if result is not None}

    def start_over(self) -> None:
        """For an unfinished run whose software has changed. Its fits are kept, where they cannot mix in."""
        record = self.record()
        made = [path for name in ("fits", "models") if (path := self.path / name).exists()]
        if made:
            shelf = next(
                path for number in count(1) if not (path := self.path / f"earlier-{number}").exists()
            )
            write_bytes(shelf / self.settings_file.name, self.settings_file.read_bytes())
            for path in made:
                path.rename(shelf / path.name)
        self._write_record(self.dataset(), settings_in(record), record["sources"])

    def check_finished(self) -> None:
        self.record()
        if not self.finished:
            raise InputError(
                f"The run in {self.path} is not finished. Start it again to finish what is missing."
            )

    def results(self, fits: Mapping[FitKey, FitResult] | None = None) -> Results:
        dataset, settings, record = self.dataset(), self.settings(), self.record()
        fits = self.stored_fits() if fits is None else fits
        if lost := sorted(set(main_keys(dataset, settings)) - fits.keys()):
            folder = "a new folder" if self.by_other_software else "the same folder"
            raise InputError(
                f"The fit {lost[0].name} in {self.path} is damaged or missing. To make it again, evaluate "
                f"with --settings {self.settings_file} into {folder}."
            )
        return Results.of_what_worked(dataset, settings, fits.values(), record["versions"])
