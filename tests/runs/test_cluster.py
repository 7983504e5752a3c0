"""A real Dask scheduler with two worker processes, on loopback."""

import sys

import pytest
from typer.testing import CliRunner

from hypertab.cli import app
from hypertab.design.dataset import Dataset
from hypertab.errors import InputError, RunError
from hypertab.hosting.instance import Instance
from hypertab.hosting.workspace import Workspace
from hypertab.runs import cluster
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from tests.browser.driving import free_port
from tests.hosting.support import configure, job, predictions, running, undisturbed, working

distributed = pytest.importorskip("distributed")
DASK = (sys.executable, "-m", "dask")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def worker_of(address):
    return running(*DASK, "worker", address, *LOOPBACK, "--no-nanny", "--nthreads", 2)


@pytest.fixture(scope="module")
def address():
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with running(*DASK, "scheduler", *LOOPBACK, "--port", port), worker_of(address):
        distributed.Client(address, timeout=120).close()
        yield address


def test_the_table_is_sent_once_and_a_killed_worker_changes_nothing(address, tmp_path, monkeypatch):
    work, sent = job(models=("hypertab", "ridge"), repeats=3), []
    expected = undisturbed(tmp_path / "local", *work)
    folder = RunFolder.create(tmp_path / "cluster", *work)
    monkeypatch.setattr(Dataset, "__getstate__", lambda self: sent.append(1) or vars(self), raising=False)

    with worker_of(address) as doomed, distributed.Client(address) as watcher:
        watcher.wait_for_workers(2, timeout=120)

        def kill_while_both_work(progress):
            if progress.done >= 2 and doomed.poll() is None and all(watcher.processing().values()):
                doomed.kill()

        execute(folder, scheduler=address, on_progress=kill_while_both_work)
        assert doomed.poll() is not None
    assert predictions(folder) == expected
    assert len(sent) == 1


def test_the_command_line_and_the_instance_use_the_scheduler(address, tmp_path):
    expected = undisturbed(tmp_path / "local", *job())
    workspace = Workspace.of_browser(Instance(tmp_path / "data"), "key")
    run = workspace.submit(*job())
    configure(workspace.instance, scheduler=address)
    arguments = [
        "--settings",
        tmp_path / "local/settings.json",
        "--out",
        tmp_path / "out",
        "--scheduler",
        address,
    ]
    with distributed.Client(address) as watcher, distributed.get_task_stream(watcher) as stream:
        assert CliRunner().invoke(app, ["evaluate", *map(str, arguments)]).exit_code == 0
        with working(workspace.instance) as worker:
            assert worker.wait(240) == 0
    made = len(workspace.folder(run).stored_fits())
    assert sum(str(task["key"]).startswith("_fit") for task in stream.data) == 2 * made
    assert predictions(RunFolder(tmp_path / "out")) == predictions(workspace.folder(run)) == expected


def test_a_worker_with_other_versions_is_refused(address, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_releases", lambda: {"numpy": "0.1"})
    with pytest.raises(RunError, match=r"numpy is 0\.1 here"):
        execute(RunFolder.create(tmp_path, *job()), scheduler=address)


def test_a_lost_scheduler_is_a_plain_error(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with running(*DASK, "scheduler", *LOOPBACK, "--port", port) as scheduler, worker_of(address):
        distributed.Client(address, timeout=120).close()
        folder = RunFolder.create(tmp_path, *job(repeats=30))
        with pytest.raises(RunError, match="was lost"):
            execute(folder, scheduler=address, on_progress=lambda now: now.done == 1 and scheduler.kill())
    assert folder.stored_fits()


def test_no_scheduler_is_a_plain_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        execute(RunFolder.create(tmp_path, *job()), scheduler=f"tcp://127.0.0.1:{free_port()}")
