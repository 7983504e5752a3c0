"""What every process that works on a run must agree on. Light to import."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from hypertab.runs.garbage import collect_garbage_seldom

if TYPE_CHECKING:
    from joblib import Parallel


def folder_lock(path: Path, timeout: float) -> FileLock:
    """Held by whoever writes to a run."""
    return FileLock(path / ".lock", timeout=timeout)


def local_pool(jobs: int) -> "Parallel":
    """Single-threaded processes. joblib reuses them for as long as it is asked for the same ones."""
    from joblib import Parallel, parallel_config

    # No max_nbytes: joblib would copy large tables to a shared temporary folder.
    with parallel_config(
        backend="loky", inner_max_num_threads=1, max_nbytes=None, initializer=collect_garbage_seldom
    ):
        return Parallel(jobs, return_as="generator_unordered", batch_size=1)
