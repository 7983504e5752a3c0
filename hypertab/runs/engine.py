"""Finish a run: make the fits that are missing, then write the results."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from filelock import Timeout

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.evaluation.run_results import Results
from hypertab.runs.exports import write_results
from hypertab.runs.folder import RunFolder
from hypertab.runs.pool import run_fits, sensible_jobs
from hypertab.runs.processes import folder_lock
from hypertab.settings import Settings

# Until this much is done, the pace mostly reflects start-up, and the prior estimate is the better one.
_SHARE_FOR_PACE = 0.05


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
        * (settings.permutations if fit.purpose == "permutation" else 1)
        for fit in plan_fits(dataset, one_shuffle).values()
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
        _make_missing_fits(folder, jobs, scheduler, on_progress)
        results = folder.results()
        write_results(folder, results)
    finally:
        lock.release()
    return results


def _make_missing_fits(
    folder: RunFolder, jobs: int | None, scheduler: str | None, on_progress: Callable[[Progress], None]
) -> None:
    dataset, settings = folder.dataset(), folder.settings()
    plan = plan_fits(dataset, settings)
    if plan.keys() <= folder.finished_fits().keys():
        return
    folder.restart_if_software_changed()
    finished = folder.finished_fits().keys()
    missing = {name: fit for name, fit in plan.items() if name not in finished}
    expected = {name: fit.expected_seconds(dataset, settings) for name, fit in plan.items()}
    whole, left = sum(expected.values()), sum(expected[name] for name in missing)
    jobs = jobs or sensible_jobs(dataset, left)

    done, pace, first = len(plan) - len(missing), 1 / jobs, None
    on_progress(Progress(done, len(plan), 1 - left / whole, left * pace))
    for name, result in run_fits(dataset, settings, missing, jobs, scheduler):
        folder.save_fit(name, result)
        done, left = done + 1, max(0.0, left - expected[name])
        first = first or (time.monotonic(), left)
        if (made := first[1] - left) > _SHARE_FOR_PACE * whole:
            pace = (time.monotonic() - first[0]) / made
        on_progress(Progress(done, len(plan), 1 - left / whole, left * pace))
