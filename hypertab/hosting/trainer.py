"""The process that trains, one run at a time. It is apart from the worker so that it can be killed."""

import logging
import multiprocessing
import os
import sys
import threading
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

import psutil

from hypertab.errors import InputError, RunError
from hypertab.hosting.instance import Policy
from hypertab.runs.processes import folder_lock, local_pool

# More processes than this are started only for a run that can use them.
_WARM_PROCESSES = 4
_WARM_PROCESS_BYTES = 1e9
# joblib closes a pool that has idled for five minutes.
_REWARM_SECONDS = 120
_UNEXPECTED = (
    "The run stopped on an unexpected error ({}). The details are in worker.log in the data folder; "
    "please report them."
)


@dataclass(frozen=True)
class Order:
    path: Path
    policy: Policy


@dataclass(frozen=True)
class Report:
    kind: Literal["progress", "finished", "failed", "crashed"]
    message: str = ""
    done: float = 0
    seconds_left: float = 0


class Trainer:
    """The worker's handle on the process and its pool."""

    def __init__(self, policy: Policy) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, policy))
        self._process.start()
        far_end.close()
        self._family = {psutil.Process(self._process.pid)}

    def send(self, order: Order) -> None:
        with suppress(OSError):  # its death is then the next report
            self._pipe.send(order)

    def report(self, timeout: float) -> Report | None:
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError):
            return Report("crashed")

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def memory(self) -> int:
        """The bytes that it and its pool hold, without the libraries that they share."""
        total = 0
        for process in self._find_family():
            with suppress(psutil.Error):
                usage = process.memory_info()
                total += usage.rss - getattr(usage, "shared", 0)
        return total

    def kill(self) -> None:
        _kill(self._find_family())
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _find_family(self) -> set[psutil.Process]:
        # Remembered, because the children of a killed process cannot be found from it.
        self._family = {process for process in self._family if process.is_running()}
        if self.is_alive():
            with suppress(psutil.Error):
                self._family.update(psutil.Process(self._process.pid).children(recursive=True))
        return self._family


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            # A tracker leaves by itself, after freeing the semaphores of the killed.
            if "resource_tracker" not in " ".join(process.cmdline()):
                process.kill()


def _serve(pipe: Connection, policy: Policy) -> None:
    _give_way()
    threading.Thread(target=_leave_with_worker, daemon=True).start()
    spare = int(psutil.virtual_memory().available // _WARM_PROCESS_BYTES)
    warm = max(1, min(policy.usable_cores(), _WARM_PROCESSES, spare))
    while True:
        if not pipe.poll():
            with suppress(Exception):  # the first run that meets the same fault reports it
                _warm_up(0 if policy.scheduler else warm)
        if pipe.poll(_REWARM_SECONDS):
            pipe.send(_train(pipe.recv(), warm, pipe))


def _give_way() -> None:
    """Pages come first for the processor, and training is the first to go when memory runs out."""
    with suppress(psutil.AccessDenied):  # already lower
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else 10)
    if sys.platform == "linux":
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def _leave_with_worker() -> None:
    if (worker := multiprocessing.parent_process()) is not None:
        worker.join()
        _kill(set(psutil.Process().children(recursive=True)))
        os._exit(1)


def _warm_up(processes: int) -> None:
    from joblib import delayed

    loading = local_pool(max(1, processes))(delayed(_load_models)() for _ in range(processes))
    import hypertab.api  # noqa: F401

    list(loading)


def _load_models() -> None:
    import skbio.stats.composition  # noqa: F401

    import hypertab.runs.pool  # noqa: F401
    from hypertab.models.registry import DEFAULT_MODELS, load_libraries

    for name in DEFAULT_MODELS:
        with suppress(InputError):  # a run that has this model says why it is left out
            load_libraries(name)


def _train(order: Order, warm: int, pipe: Connection) -> Report:
    from hypertab.api import evaluate
    from hypertab.runs.engine import Progress, expected_core_seconds
    from hypertab.runs.folder import RunFolder
    from hypertab.runs.pool import sensible_jobs

    def tell(progress: Progress) -> None:
        pipe.send(Report("progress", done=max(0.0, progress.share), seconds_left=progress.seconds_left))

    try:
        folder = RunFolder(order.path)
        with folder_lock(order.path, timeout=30):  # a killed worker's trainer may still be leaving
            dataset = folder.dataset()
        worthwhile = sensible_jobs(dataset, expected_core_seconds(dataset, folder.settings()))
        affordable = min(order.policy.usable_cores(), sensible_jobs(dataset, sys.maxsize))
        evaluate(
            settings=folder.settings_file,
            out=folder.path,
            jobs=min(affordable, max(warm, worthwhile)),
            scheduler=order.policy.scheduler,
            on_progress=tell,
        )
    except MemoryError:
        return Report("crashed")
    except (InputError, RunError) as error:
        if isinstance(error.__cause__, MemoryError | BrokenProcessPool):
            return Report("crashed")
        return Report("failed", str(error))
    except Exception as error:
        logging.exception("Run %s failed", order.path.name)
        return Report("failed", _UNEXPECTED.format(type(error).__name__))
    return Report("finished")
