"""Finish a run: make the fits that are missing, then write the results."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from filelock import Timeout

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import Fit, plan_fits
from hypertab.evaluation.fit_result import FitKey, FitResult
from hypertab.evaluation.run_results import Results
from hypertab.runs.exports import write_results
from hypertab.runs.folder import RunFolder
from hypertab.runs.pool import run_fits, sensible_jobs
from hypertab.runs.processes import folder_lock
from hypertab.settings import Settings

# Until this much is done, the speed so far mostly reflects start-up, and the prior estimate is better.
_SHARE_BEFORE_MEASURING = 0.05


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    share: float
    """Of the expected time, from 0 to 1."""
    seconds_left: float


def expected_core_seconds(dataset: Dataset, settings: Settings) -> float:
    """A rough time for the whole run on one core, quick enough to show while settings are chosen."""
    one_shuffle = settings.model_copy(update={"permutations": min(1, settings.permutations)})
    return sum(
        fit.expected_seconds(dataset, settings)
        * (settings.permutations if fit.key.purpose == "permutation" else 1)
        for fit in plan_fits(dataset, one_shuffle)
    )


def execute(
    folder: RunFolder,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Results:
    """Safe to interrupt at any point and to call again; the results are the same either way."""
    lock = folder_lock(folder.path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another process is working on {folder.path}. Wait for it, or name a new folder."
        ) from None
    try:
        if folder.finished and folder.by_other_software:
            # It stays as it is: no fit is added to it, and only files that it lacks are written.
            results = folder.results()
            write_results(folder, results, only_missing=True)
        else:
            if folder.by_other_software:
                folder.start_over()
            results = folder.results(_all_fits(folder, jobs, scheduler, on_progress))
            write_results(folder, results)
    finally:
        lock.release()
    return results


def _all_fits(
    folder: RunFolder, jobs: int | None, scheduler: str | None, on_progress: Callable[[Progress], None]
) -> dict[FitKey, FitResult]:
    """Those of the plan: as stored, or made now."""
    dataset, settings, stored = folder.dataset(), folder.settings(), folder.stored_fits()
    plan = plan_fits(dataset, settings)
    fits = {
        fit.key: stored[fit.key]
        for fit in plan
        if fit.key in stored
        and not stored[fit.key].failure
        and (fit.key.purpose != "final" or folder.model_file(fit.key.model).exists())
    }
    if not (missing := [fit for fit in plan if fit.key not in fits]):
        return fits
    expected = {fit.key: fit.expected_seconds(dataset, settings) for fit in plan}
    whole, left = sum(expected.values()), sum(expected[fit.key] for fit in missing)
    jobs = jobs or sensible_jobs(dataset, left)

    real_per_expected, first = 1 / jobs, None
    on_progress(Progress(len(fits), len(plan), 1 - left / whole, left * real_per_expected))
    for result in run_fits(dataset, settings, _in_order(missing, expected), jobs, scheduler):
        folder.save_fit(result)
        fits[result.key], left = replace(result, model=None), max(0.0, left - expected[result.key])
        first = first or (time.monotonic(), left)
        if (made := first[1] - left) > _SHARE_BEFORE_MEASURING * whole:
            real_per_expected = (time.monotonic() - first[0]) / made
        on_progress(Progress(len(fits), len(plan), 1 - left / whole, left * real_per_expected))
    return fits


def _in_order(fits: list[Fit], seconds: dict[FitKey, float]) -> list[Fit]:
    """HyperTab's folds first, then each model's from the quickest on, so that scores can be shown early.

    The other fits follow from the slowest on, so that no core is left alone with a long one at the end.
    """
    by_model = {key.model: each for key, each in seconds.items() if key.purpose == "main"} | {"hypertab": 0}
    main = [fit for fit in fits if fit.key.purpose == "main"]
    others = [fit for fit in fits if fit.key.purpose != "main"]
    return [
        *sorted(main, key=lambda fit: (by_model[fit.key.model], fit.key)),
        *sorted(others, key=lambda fit: -seconds[fit.key]),
    ]
