"""Small runs, and ways to wait for them."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from hypertab.design.preparation import prepare
from hypertab.hosting import queue
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.simulation import simulate_study
from tests.studies import quick, study_of

ENDLESS = {"permutations": 999}


def job(study=0, **settings):
    """A dataset and its settings. Plain numbers spare each new process the import of scikit-bio."""
    made = simulate_study(30, taxa=40, seed=study)
    return prepare(study_of(made.counts, made.metadata, "numeric"), quick(**{"folds": 3} | settings))


def configure(instance, **settings):
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (instance.path / "instance.toml").write_text("".join(lines))


def finish_next(instance):
    """What the worker does, in this process."""
    run = queue.take_next(instance)
    execute(RunFolder(instance.run_path(run.id)), jobs=1)
    queue.end_turn(instance, run, "finished")
    return run.id


def predictions(folder):
    return (folder.path / "predictions.csv").read_bytes()


def undisturbed(path, dataset, settings):
    """The predictions of the same run, made in one go in this process."""
    folder = RunFolder.create(path, dataset, settings)
    execute(folder, jobs=1)
    return predictions(folder)


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (met := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return met


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def trainers(worker):
    """The trainer, then its pool."""
    family = [child for child in worker.children(recursive=True) if not is_gone(child)]
    return [child for child in family if "resource_tracker" not in " ".join(child.cmdline())]


@contextmanager
def running(*command, **options):
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def working(instance):
    return running(sys.executable, "-m", "hypertab.hosting.worker", instance.path)


def program(name):
    if (found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found
