"""The study behind a run that did not keep its files."""

from contextlib import suppress
from typing import Any

import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.settings import Settings
from hypertab.study import Study

# The samples that these removed are gone from the dataset, and its notes say so.
_ALREADY_APPLIED = {"reading", "keep", "leave_out"}


def study_in(dataset: Dataset, settings: Settings) -> Study:
    """Only the samples that the run used, with all their metadata and what was said of its files."""
    said = [*dataset.notes, *dataset.warnings]
    with suppress(InputError):
        again = prepare(_study(dataset, []), Settings.checked(**choices_in(settings)))[0]
        said = [text for text in said if text not in (*again.notes, *again.warnings)]
    return _study(dataset, said)


def _study(dataset: Dataset, notes: list[str]) -> Study:
    samples = pd.Index(dataset.samples)
    added = {
        table.name: Study(
            pd.DataFrame(table.values, samples, table.features), lineages=table.lineages, units=table.units
        )
        for table in dataset.added
    }
    study = Study(
        pd.DataFrame(dataset.values, samples, dataset.features),
        pd.DataFrame({name: column.labels for name, column in dataset.columns.items()}, samples, dtype=str),
        dataset.lineages,
        dataset.units,
        notes=tuple(notes),
        warnings=tuple(note for note in notes if note in dataset.warnings),
        files=tuple((name, sha256) for name, sha256 in dataset.files),
        left_out={reason: number for reason, number in dataset.set_aside.items() if number},
        added=added,
    )
    vars(study)["columns"] = dataset.columns  # typed as they were for that run
    return study


def choices_in(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_defaults=True, exclude=_ALREADY_APPLIED)
