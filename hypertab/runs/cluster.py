"""Running fits on the workers of a Dask scheduler."""

import pickle
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cache
from typing import TYPE_CHECKING

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError, RunError
from hypertab.evaluation.fit_plan import Fit
from hypertab.evaluation.fit_result import FitResult
from hypertab.evaluation.fitting import run_fit
from hypertab.runs.software import current_versions
from hypertab.settings import Settings

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10
_AGAIN = "and start again: the finished folds are kept."
# Seeds and thread limits belong to a whole process, so a worker with several threads fits one at a time.
_one_fit = threading.Lock()


def run_on_cluster(
    dataset: Dataset, settings: Settings, fits: Sequence[Fit], scheduler: str, explain: bool
) -> Iterator[FitResult]:
    """Yield each fit's result as it finishes; with no workers yet, wait for some."""
    with _connect(scheduler) as client:
        from distributed import KilledWorker, as_completed

        # A task rather than scattered data: the scheduler keeps it, so the table outlives every worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            table = client.submit(pickle.loads, pickle.dumps(dataset, protocol=5), pure=False)
        pending = as_completed(
            [client.submit(_fit, table, settings, fit, explain, _releases(), pure=False) for fit in fits],
            loop=client.loop,
        )
        for future in pending:
            try:
                made = future.result()
            except (KilledWorker, MemoryError) as error:
                raise RunError(
                    "A fit kept stopping the cluster's workers, most likely for want of memory. Give each "
                    f"worker more memory, or filter rare taxa, {_AGAIN}"
                ) from error
            except (CancelledError, OSError) as error:
                raise RunError(
                    f"The Dask scheduler at {scheduler} was lost. Check that it is running, {_AGAIN}"
                ) from error
            except (ImportError, RuntimeError) as error:
                if not isinstance(error.__cause__ or error, ImportError):
                    raise
                raise RunError(
                    f"The cluster lacks a package ({error.__cause__ or error}). Start the scheduler and its "
                    f"workers from the environment that HyperTab is installed in, {_AGAIN}"
                ) from error
            future.release()
            yield made


def _connect(scheduler: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask, which is not installed. Install it: pip install "dask[distributed]"'
        ) from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Check that it is running, and write its address "
            "like tcp://host:8786."
        ) from error


@cache
def _releases() -> dict[str, str]:
    """The versions that decide a result; a library's CPU build counts as the library."""
    return {
        name.removesuffix("-cpu"): number.partition("+")[0] for name, number in current_versions().items()
    }


def _fit(
    dataset: Dataset, settings: Settings, fit: Fit, explain: bool, releases: dict[str, str]
) -> FitResult:
    for library, expected in releases.items():
        if (found := _releases().get(library, "missing")) != expected:
            raise RunError(
                f"{library} is {expected} here, but {found} on a worker of the cluster, so their results "
                f"could differ. Install the same versions everywhere, {_AGAIN}"
            )
    with _one_fit:
        return run_fit(dataset, settings, fit, explain)
