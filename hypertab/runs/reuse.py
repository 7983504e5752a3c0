"""Taking over the fits of an earlier run that a new one would only make again."""

import shutil
from dataclasses import replace

from hypertab.design.dataset import Dataset
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.runs.dataset_files import fingerprint
from hypertab.runs.folder import RunFolder
from hypertab.settings import Settings

# These decide which fits are made, how they are reported, or what the dataset itself shows; never a fit.
# A setting that is not listed here is taken to change every fit.
_CHANGE_NO_FIT = (
    *("models", "repeats", "permutations", "learning_curve", "mask_grid", "panel"),
    *("specificity", "prevalence", "subgroups"),
    *("reading", "keep", "leave_out", "group", "confounders"),
)
_SEE_CONFOUNDERS = ("inputs", "differential")


def reuse_fits(earlier: RunFolder, new: RunFolder) -> None:
    """Copy the fits that are the same function of the same data, with their final models."""
    if not earlier.has_data or earlier.by_other_software:
        return
    dataset, settings = new.dataset(), new.settings()
    before, now = _marks(earlier.dataset(), earlier.settings()), _marks(dataset, settings)
    if before[0] != now[0]:
        return
    for key in (fit.key for fit in plan_fits(dataset, settings)):
        if key.purpose in _SEE_CONFOUNDERS and before != now:
            continue
        files = [earlier.model_file(key.model)] * (key.purpose == "final") + [earlier.fit_file(key)]
        if all(file.exists() for file in files):
            for file in files:
                copy = new.path / file.relative_to(earlier.path)
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)


def _marks(dataset: Dataset, settings: Settings) -> tuple[str, str]:
    """Of what decides all fits, and of what also decides those that see the confounders."""
    defaults = {name: Settings.model_fields[name].default for name in _CHANGE_NO_FIT}
    deciding = settings.model_copy(update=defaults)
    covariates = {name: dataset.columns[name] for name in dataset.covariates}
    confounders = {name: dataset.columns[name] for name in dataset.confounders}
    return (
        fingerprint(replace(dataset, columns=covariates, confounders={}), deciding),
        fingerprint(replace(dataset, columns=confounders, values=dataset.values[:0]), deciding),
    )
