"""The background process that works through the queue: python -m hypertab.hosting.worker DATA_FOLDER"""

import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from hypertab.errors import InputError
from hypertab.hosting import queue, quotas
from hypertab.hosting.instance import GB, Instance, Policy
from hypertab.hosting.launcher import app_is_open, worker_lock
from hypertab.hosting.store import Run, State, folder_size, reading
from hypertab.hosting.study_shelf import Shelf, remove_expired
from hypertab.hosting.trainer import Order, Report, Trainer

_POLL_SECONDS = 0.1
# An idle trainer that holds more than this is replaced, which gives the memory of a large run back.
_IDLE_BYTES = 3 * GB
_OUT_OF_MEMORY = (
    "A model ran out of memory, or its process was stopped, even when trained on its own. Filter rare taxa, "
    "collapse to a higher rank or choose fewer models. The finished folds are kept."
)


class Worker:
    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.trainer: Trainer | None = None

    def work(self) -> None:
        queue.requeue_interrupted(self.instance)
        expiry_due = _every(3600)
        try:
            while self.instance.database.exists():
                queue.purge(self.instance)
                if expiry_due():
                    remove_expired(self.instance)
                policy = self.instance.policy()
                if self.trainer is not None and not self.trainer.is_alive():
                    self._stop_trainer()
                if (run := queue.take_next(self.instance)) is not None:
                    self._give_turn(run, policy)
                elif app_is_open(self.instance):
                    self.trainer = self.trainer or Trainer(policy)
                    time.sleep(_POLL_SECONDS)
                else:
                    return
        finally:
            self._stop_trainer()

    def _give_turn(self, run: Run, policy: Policy) -> None:
        # After a crash, one process has all the memory to itself.
        order = Order(
            self.instance.run_path(run.id), policy.model_copy(update={"cores": 1}) if run.crashes else policy
        )
        self.trainer = self.trainer or Trainer(policy)
        self.trainer.send(order)
        try:
            report = self._watch(self.trainer, run, policy)
        except InputError as error:
            report = Report("failed", str(error))
        if report is None or report.kind != "finished" or self.trainer.memory() > _IDLE_BYTES:
            self._stop_trainer()
        if report is None:
            queue.end_turn(self.instance, run, "queued")
        elif report.kind == "crashed":
            state: State = "failed" if run.crashes else "queued"
            queue.end_turn(self.instance, run, state, _OUT_OF_MEMORY, crashed=True)
        else:
            queue.end_turn(
                self.instance, run, "finished" if report.kind == "finished" else "failed", report.message
            )

    def _watch(self, trainer: Trainer, run: Run, policy: Policy) -> Report | None:
        """How the run ended; None if it was cancelled, or has to let someone else go first."""
        turn, started, first_done = policy.turn_minutes * 60, time.monotonic(), None
        memory_due, progress_due, storage_due = _every(0.5), _every(0.3), _every(10)
        unrecorded = None
        while queue.is_running(self.instance, run):
            report = trainer.report(_POLL_SECONDS)
            if report is not None and report.kind != "progress":
                return report
            if memory_due() and trainer.memory() > policy.run_memory_gb * GB:
                return Report("crashed")
            if (unrecorded := report or unrecorded) and progress_due():
                queue.record_progress(self.instance, run, unrecorded.done, unrecorded.seconds_left)
                unrecorded = None
            if report is None:
                continue
            first_done = report.done if first_done is None else first_done
            if report.done == first_done:
                continue  # each turn makes at least one fit, however long that takes
            if storage_due():
                size = folder_size(self.instance.run_path(run.id))
                with reading(self.instance) as database:
                    quotas.check_storage(database, Shelf(self.instance, run.owner), size, run.id)
            overdue = time.monotonic() - started > turn and report.seconds_left > turn / 2
            if overdue and queue.others_wait(self.instance, run):
                break
        return None

    def _stop_trainer(self) -> None:
        if self.trainer is not None:
            self.trainer.kill()
        self.trainer = None


def _every(seconds: float) -> Callable[[], bool]:
    """A test that is true at first, and then once in each such span."""
    due = 0.0

    def is_due() -> bool:
        nonlocal due
        if time.monotonic() < due:
            return False
        due = time.monotonic() + seconds
        return True

    return is_due


def main(folder: str) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    instance = Instance(Path(folder))
    with suppress(Timeout), worker_lock(instance, timeout=1):
        Worker(instance).work()


if __name__ == "__main__":
    main(sys.argv[1])
