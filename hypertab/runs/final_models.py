"""A run's final models: loaded or, where that is unsafe, fitted again from the stored data."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hypertab.design.dataset import Dataset
from hypertab.errors import RunError
from hypertab.evaluation.fit_plan import final_fit, split_seed
from hypertab.evaluation.model_training import one_thread, train
from hypertab.models.registry import model_spec
from hypertab.models.storage import MODEL_SUFFIX, UnusableModelError, dump_model, load_model
from hypertab.runs.folder import RunFolder
from hypertab.runs.safe_files import write_bytes
from hypertab.settings import Settings


def final_model(folder: RunFolder, dataset: Dataset, settings: Settings, name: str) -> tuple[Any, list[str]]:
    """The model, and a warning if it is not the one that the run saved. That file is never touched."""
    try:
        return _load(folder.model_file(name)), []
    except UnusableModelError as error:
        same = (
            "predicts as before"
            if not folder.by_other_software
            else "may predict differently, since the software has changed"
        )
        warning = (
            f"The saved {model_spec(name).label} cannot be used: {error}. It was fitted again from the run's "
            f"own data, settings and seed, and {same}."
        )
    refitted = folder.path / "refitted" / f"{name}{MODEL_SUFFIX}"
    with suppress(UnusableModelError):
        return _load(refitted), [warning]
    fit = final_fit(dataset, settings, name)
    stored = folder.stored_fits("*final-*").get(fit.key)
    with one_thread(name):
        model = train(
            dataset,
            settings,
            name,
            fit.split.training_rows,
            dataset.y,
            inputs="chosen",
            seed=split_seed(settings, fit.split),
            params=stored.params if stored else {},
            as_format_1=folder.record()["format"] == 1,
        )
    with suppress(OSError, RunError):  # a folder that cannot be written still predicts
        write_bytes(refitted, dump_model(model))
    return model, [warning]


def _load(file: Path) -> Any:
    if not file.exists():
        raise UnusableModelError("its file is missing")
    return load_model(file.read_bytes())
