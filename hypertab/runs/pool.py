"""Running fits side by side: in processes on this machine, or on a Dask cluster."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool

import psutil
from joblib import cpu_count, delayed

from hypertab.design.dataset import Dataset
from hypertab.errors import RunError
from hypertab.evaluation.fit_plan import Fit
from hypertab.evaluation.fit_result import FitResult
from hypertab.evaluation.fitting import run_fit
from hypertab.runs.processes import local_pool
from hypertab.settings import Settings

# What a worker costs before it fits anything: its libraries' memory, and the time to import them.
_WORKER_BYTES = 500e6
_WORKER_SECONDS = 2.0
_TABLE_COPIES = 8


def sensible_jobs(dataset: Dataset, expected_seconds: float) -> int:
    """As many processes as the cores, the free memory and the amount of work can use."""
    by_memory = psutil.virtual_memory().available // (_WORKER_BYTES + _TABLE_COPIES * dataset.nbytes)
    return max(1, min(cpu_count(), int(by_memory), math.ceil(expected_seconds / _WORKER_SECONDS)))


def run_fits(
    dataset: Dataset,
    settings: Settings,
    fits: Sequence[Fit],
    jobs: int,
    scheduler: str | None = None,
    explain: bool = True,
) -> Iterator[FitResult]:
    """Yield each fit's result as it finishes."""
    if scheduler is not None:
        from hypertab.runs.cluster import run_on_cluster

        yield from run_on_cluster(dataset, settings, fits, scheduler, explain)
        return
    try:
        yield from local_pool(jobs)(delayed(run_fit)(dataset, settings, fit, explain) for fit in fits)
    except (MemoryError, BrokenProcessPool) as error:
        raise RunError(
            "A model ran out of memory, or its process was stopped. Use fewer processes (--jobs), filter "
            "rare taxa or collapse to a higher rank, and start again: the finished folds are kept."
        ) from error
