import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hypertab import load_run
from hypertab.cli import app
from hypertab.errors import InputError
from hypertab.hosting import queue, recovery
from hypertab.hosting.instance import Instance, Policy
from hypertab.hosting.workspace import NoSuchRunError, Workspace
from tests.hosting.support import ENDLESS, configure, finish_next, job
from tests.runs.test_stored import assert_predicts_as_it_did, unpacked

CHANGES = (
    Workspace.cancel,
    Workspace.resume,
    Workspace.delete,
    Workspace.share,
    Workspace.unshare,
    lambda workspace, run: workspace.rename(run, "taken"),
)


def pretend_finished(workspace, **how):
    run = workspace.submit(*job(**how))
    queue.end_turn(workspace.instance, queue.take_next(workspace.instance), "finished")
    return run


def stored(instance):
    return b"".join(file.read_bytes() for file in instance.path.rglob("*") if file.is_file())


def test_nobody_reaches_another_persons_run(first, second):
    run = first.submit(*job())
    first.open(run)
    for action in (Workspace.run, Workspace.folder, Workspace.open, Workspace.open_shared, *CHANGES):
        with pytest.raises(NoSuchRunError):
            action(second, run)
    assert (second.runs(), second.last_open(), second.places(), second.stored_bytes()) == ([], None, {}, 0)
    assert second.submit(*job()) != run
    assert (first.run(run).state, first.last_open()) == ("queued", run)


def test_the_data_folder_is_closed_and_holds_no_key(instance, first):
    first.submit(*job())
    assert [path.stat().st_mode & 0o077 for path in (instance.path / "runs", instance.database)] == [0, 0]
    assert b"first key" not in stored(instance)


def test_the_same_run_is_reopened_and_other_settings_stay_apart(first):
    run = first.submit(*job())
    first.cancel(run)
    assert first.submit(*job()) == run
    assert first.run(run).state == "queued"
    other = first.submit(*job(seed=1))
    assert [first.folder(each).settings().seed for each in (run, other)] == [0, 1]
    assert [each.name for each in first.runs()] == ["diagnosis (2)", "diagnosis"]


def test_simultaneous_clicks_make_one_run_and_respect_the_bound(instance, first, second):
    configure(instance, queue_length_each=3)
    same, different = [job()] * 6, [job(seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as threads:
        assert len(set(threads.map(lambda each: first.submit(*each), same))) == 1
        tries = [threads.submit(second.submit, *each) for each in different]
    assert sum(isinstance(each.exception(), InputError) for each in tries) == 3
    assert len(list(instance.path.glob("runs/*"))) == 4


def test_a_shared_run_can_be_read_until_it_is_taken_back(first, second):
    run = pretend_finished(first)
    token = first.share(run)
    assert second.open_shared(token) == second.last_open() == run
    assert second.folder(run) == first.folder(run)
    assert not second.owns(second.run(run))
    for change in CHANGES:
        with pytest.raises(NoSuchRunError):
            change(second, run)

    first.unshare(run)
    assert first.share(run) != token
    assert (second.runs(), second.last_open()) == ([], None)
    for attempt in (lambda: second.folder(run), lambda: second.open(run), lambda: second.open_shared(token)):
        with pytest.raises(NoSuchRunError):
            attempt()


def test_only_a_finished_run_is_shared(first):
    with pytest.raises(InputError, match="finished"):
        first.share(first.submit(*job()))


def test_deleting_leaves_no_trace(instance, first, second):
    dataset, settings = job()
    run = first.submit(dataset, settings)
    finish_next(instance)
    first.rename(run, "Ward 7's patients; --")
    second.open_shared(first.share(run))
    traces = (b"Ward 7", dataset.samples[0].encode(), b"diagnosis")
    assert all(trace in stored(instance) for trace in traces)
    first.delete(run)
    assert not any(trace in stored(instance) for trace in traces)
    assert (first.runs(), second.runs(), first.stored_bytes()) == ([], [], 0)
    queue.purge(instance)
    assert run.encode() not in stored(instance)


def test_a_name_is_one_line_of_text(first):
    run = first.submit(*job())
    first.rename(run, " **a**\n\x1b[2J ../b ")
    assert first.run(run).name == "**a** [2J ../b"
    for name in (" ", "x" * 121):
        with pytest.raises(InputError, match="1 to 120"):
            first.rename(run, name)


def test_the_queue_takes_people_in_turn(instance, first, second):
    third = Workspace.of_browser(instance, "third key")
    a1, a2, a3 = (first.submit(*job(seed=seed)) for seed in range(3))
    b1, b2 = (second.submit(*job(seed=seed)) for seed in range(2))
    assert (first.places(), second.places()) == ({a1: 1, a2: 3, a3: 5}, {b1: 2, b2: 4})
    order = [queue.take_next(instance)]
    c1 = third.submit(*job())
    assert (first.places(), second.places(), third.places()) == ({a2: 3, a3: 5}, {b1: 1, b2: 4}, {c1: 2})
    while order[-1] is not None:
        queue.end_turn(instance, order[-1], "finished")
        order.append(queue.take_next(instance))
    assert [run.id for run in order[:-1]] == [a1, b1, c1, a2, b2, a3]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"queue_length": 1}, "queue is full"),
        ({"queue_length_each": 1}, "as many runs under way"),
        ({"storage_gb": 8e-6}, "Delete some"),
        ({"table_gb": 1e-6}, "higher rank"),
        ({"run_core_hours": 1e-4}, "hours on one core"),
    ],
)
def test_a_run_past_a_limit_is_refused_and_leaves_nothing(instance, first, limit, message):
    run = first.submit(*job())
    configure(instance, **limit)
    with pytest.raises(InputError, match=message):
        first.submit(*job(**ENDLESS))
    assert [each.id for each in first.runs()] == [path.name for path in instance.path.glob("runs/*")] == [run]


def test_resuming_needs_a_place_in_the_queue(instance, first):
    configure(instance, queue_length=1)
    first.cancel(run := first.submit(*job()))
    first.submit(*job(seed=1))
    with pytest.raises(InputError, match="queue is full"):
        first.resume(run)


def test_a_run_that_cannot_be_split_leaves_nothing(instance, first):
    dataset, settings = job()
    with pytest.raises(InputError):
        first.submit(dataset, settings.model_copy(update={"folds": 50}))
    assert first.runs() == list(instance.path.glob("runs/*")) == []


def test_the_command_line_recovers_a_workspace_once(first, second):
    run = first.submit(*job())
    listing = CliRunner().invoke(app, ["workspaces"]).stdout
    assert first.id in listing
    assert str(first.folder(run).path) in listing
    link = CliRunner().invoke(app, ["recover", first.id]).stdout.strip()
    token = link.removeprefix("http://127.0.0.1:8501/runs?recover=")
    recovery.redeem(second, token)
    assert (first.runs(), [each.id for each in second.runs()]) == ([], [run])
    with pytest.raises(InputError, match="has been used"):
        recovery.redeem(first, token)


def test_a_recovery_link_expires(instance, first, second, monkeypatch):
    first.submit(*job())
    token, later = recovery.issue_token(instance, first.id), time.time() + 73 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(InputError, match="expired"):
        recovery.redeem(second, token)


def test_a_backup_works_at_another_path(instance, first, tmp_path):
    run = first.submit(*job())
    restored = Instance(Path(shutil.move(instance.path, tmp_path / "elsewhere")))
    assert finish_next(restored) == run
    assert Workspace.of_browser(restored, "first key").folder(run).finished


def test_a_database_of_format_1_still_opens(instance, first, second):
    with closing(sqlite3.connect(instance.database)) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    assert [(run.name, run.state) for run in first.runs()] == [("Waiting", "queued"), ("Shared", "finished")]
    assert second.run(second.last_open()).name == "Shared"
    run = first.submit(*job(seed=5))
    assert first.places()[run] == 2


def test_the_runs_of_a_format_1_instance_open_and_predict_with_every_model(instance, first, tmp_path):
    with closing(sqlite3.connect(instance.database)) as database:
        database.executescript(Path(__file__).with_name("format_1.sql").read_text())
    waiting, finished = first.runs()
    stored = unpacked("simulated_format_1", tmp_path / "stored")
    for run in (waiting, finished):
        shutil.copytree(stored, instance.run_path(run.id))
    assert_predicts_as_it_did(load_run(first.folder(finished.id).path), stored.parent)
    first.folder(waiting.id).summary_file.unlink()
    assert finish_next(instance) == waiting.id
    assert len(load_run(first.folder(waiting.id).path).scores) == 15


def test_a_data_folder_that_cannot_be_made_is_a_plain_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Set HYPERTAB_DATA"):
        Workspace.of_browser(Instance(tmp_path / "file" / "data"), "key").submit(*job())


def test_a_newer_database_is_refused(instance, first):
    with closing(sqlite3.connect(instance.database)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer HyperTab"):
        first.runs()


@pytest.mark.parametrize("text", ['alow = ["example.org"]', "allow = example.org", "storage_gb = -1"])
def test_a_mistake_in_the_settings_is_not_ignored(instance, text):
    (instance.path / "instance.toml").write_text(text)
    with pytest.raises(InputError, match=r"instance\.toml"):
        instance.policy()


@pytest.mark.parametrize(
    ("email", "admitted"),
    [
        ("someone@example.org", True),
        ("Guest@Partner.example", True),
        ("someone@k.example", True),
        ("other@partner.example", False),
        ("someone@sub.example.org", False),
        ("someone@notexample.org", False),
        ("example.org@else.example", False),
        ("someone@\N{KELVIN SIGN}.example", False),
        ("example.org", False),
        ("", False),
    ],
)
def test_the_allow_list(email, admitted):
    allow = ("Example.org", "@k.example", "guest@partner.example", "")
    assert Policy(allow=allow).admits(email, verified=True) is admitted
    assert Policy(allow=allow, require_verified_email=False).admits(email, verified=False) is admitted
    assert not Policy(allow=allow).admits(email, verified=False)
