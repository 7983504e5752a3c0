"""The real worker, in its own processes."""

import os
import subprocess
import sys

import psutil
import pytest

from hypertab.hosting import launcher
from tests.hosting.support import (
    ENDLESS,
    configure,
    is_gone,
    job,
    predictions,
    trainers,
    undisturbed,
    until,
    working,
)


def fits(workspace, run):
    return {file: file.stat().st_mtime_ns for file in workspace.folder(run).path.glob("fits/[!.]*")}


def test_a_run_survives_the_killing_of_its_worker_and_its_trainer(instance, first, tmp_path):
    configure(instance, cores=2)
    work = job(repeats=25)
    run = first.submit(*work)
    with working(instance) as worker:
        until(lambda: len(fits(first, run)) >= 3)
        family = trainers(worker)
        assert all(process.nice() >= 10 for process in family)
        worker.kill()
        until(lambda: all(map(is_gone, family)))
    assert first.run(run).state == "running"
    made = fits(first, run)
    with working(instance) as worker:
        until(lambda: len(fits(first, run)) > len(made))
        family = trainers(worker)
        family[0].kill()
        assert worker.wait(240) == 0
    assert all(map(is_gone, family))
    assert (first.run(run).state, first.run(run).crashes) == ("finished", 1)
    assert made.items() <= fits(first, run).items()
    assert predictions(first.folder(run)) == undisturbed(tmp_path / "alone", *work)


def test_a_long_run_gives_way_and_stops_when_cancelled_or_deleted(instance, first, second):
    configure(instance, cores=1, turn_minutes=0.005)
    long, short = first.submit(*job(**ENDLESS)), second.submit(*job())
    with working(instance) as worker:
        until(lambda: second.run(short).state == "finished")
        made = len(fits(first, long))
        assert made
        until(lambda: len(fits(first, long)) > made)
        family, other = trainers(worker), first.submit(*job(study=1, **ENDLESS))
        first.cancel(long)
        until(lambda: all(map(is_gone, family)))
        until(lambda: fits(first, other))
        first.delete(other)
        assert worker.wait(60) == 0
    assert first.run(long).state == "cancelled"
    assert 0 < first.run(long).done < 1
    assert {path.name for path in instance.path.glob("runs/*")} == {long, short}


def test_a_full_disk_or_quota_or_a_damaged_folder_fails_only_that_run(instance, first, second, tmp_path):
    configure(instance, cores=1)
    damaged, full, odd = (second.submit(*job(seed=seed)) for seed in range(3))
    (second.folder(odd).path / "fits").write_text("no folder")
    (second.folder(damaged).path / "dataset" / "values.npy").write_bytes(b"?")
    (second.folder(full).path / ".scores.csv.partial").symlink_to("/dev/full")
    with working(instance) as worker:
        assert worker.wait(240) == 0
    assert "values.npy is damaged" in second.run(damaged).message
    assert "unexpected error" in second.run(odd).message
    assert "disk is full" in second.run(full).message

    second.resume(full)
    large = first.submit(*job())
    (first.folder(large).path / "grown").write_bytes(bytes(2_000_000))
    configure(instance, cores=1, storage_gb=0.001)
    with working(instance) as worker:
        assert worker.wait(240) == 0
    assert "each person may store 1.0 MB" in first.run(large).message
    assert predictions(second.folder(full)) == undisturbed(tmp_path / "alone", *job(seed=1))


def test_a_run_that_needs_too_much_memory_fails_with_a_plain_message(instance, first):
    configure(instance, run_memory_gb=0.02)
    run = first.submit(*job(**ENDLESS))
    with working(instance) as worker:
        assert worker.wait(240) == 0
    assert (first.run(run).state, first.run(run).crashes) == ("failed", 2)
    assert "ran out of memory" in first.run(run).message


def test_one_worker_keeps_a_warm_pool_until_the_app_is_gone(instance, first):
    configure(instance, cores=2)
    before = set(psutil.Process().children())

    def app_open(condition):
        return until(lambda: launcher.keep_worker(instance) or condition())

    app_open(instance.database.exists)
    (worker,) = set(psutil.Process().children()) - before
    try:
        with working(instance) as rival:
            app_open(lambda: rival.poll() == 0)
        pool = app_open(lambda: len(trainers(worker)) > 2 and trainers(worker))
        run = first.submit(*job())
        app_open(lambda: first.run(run).state == "finished")
        assert set(trainers(worker)) == set(pool)
        os.utime(next(instance.path.glob("*.alive")), (0, 0))
        until(lambda: all(map(is_gone, [worker, *pool])))
    finally:
        if not is_gone(worker):
            worker.kill()


ON_A_FULL_DISK = """
import contextlib, pytest
from hypertab.errors import RunError
from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from tests.hosting.support import configure, job, working

instance = Instance.configured()
workspace = Workspace.of_browser(instance, "key")
kept, lost = (workspace.submit(*job(seed=seed)) for seed in range(2))
workspace.cancel(lost)
configure(instance, cores=1)
filler = instance.path / "filler"
with contextlib.suppress(OSError):
    filler.write_bytes(bytes(20_000_000))
with pytest.raises(RunError, match="disk is full"):
    workspace.submit(*job(seed=2))
with working(instance) as worker:
    assert worker.wait() == 0
assert "disk is full" in workspace.run(kept).message
workspace.delete(lost)
assert [run.id for run in workspace.runs()] == [kept]
filler.unlink()
workspace.resume(kept)
"""


def test_runs_can_be_listed_and_deleted_on_a_disk_that_is_really_full(instance):
    mount = 'mount -t tmpfs -o size=8m none "$HYPERTAB_DATA"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if sys.platform != "linux" or subprocess.run([*private, mount], capture_output=True).returncode:
        pytest.skip("this system gives no private mounts to make a small disk from")
    script = f'{mount} && exec "$0" -c "$1"'
    subprocess.run([*private, script, sys.executable, ON_A_FULL_DISK], check=True, timeout=240)
