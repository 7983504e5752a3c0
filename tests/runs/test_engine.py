import errno
import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from filelock import FileLock

from hypertab.errors import InputError, RunError
from hypertab.evaluation import fitting
from hypertab.evaluation.fit_plan import Fit, plan_fits
from hypertab.models.registry import MODELS
from hypertab.report.sections import UNDRAWN
from hypertab.runs import engine
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study
from hypertab.runs.safe_files import csv_bytes
from hypertab.runs.start import repeat_run, start_run
from tests.studies import quick, simulated, write_study

SETTINGS = quick(models=("hypertab", "ridge"), repeats=2, confounders=None)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


def start(files, out, settings=SETTINGS):
    return start_run(files[:1], files[1:], settings, out)


@pytest.fixture(scope="module")
def finished(files, tmp_path_factory):
    folder = start(files, tmp_path_factory.mktemp("run"))
    execute(folder, jobs=1)
    return folder


def predictions(folder):
    return (folder.path / "predictions.csv").read_bytes()


def test_a_killed_parallel_run_resumes_to_the_same_predictions(files, finished, tmp_path):
    command = [sys.executable, "-m", "hypertab", "evaluate", "--settings", finished.settings_file]
    process = psutil.Popen([*command, "--out", tmp_path, "--jobs", "2"], stdout=subprocess.DEVNULL)
    while len(list(tmp_path.glob("fits/main-*.safetensors"))) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    for each in [*process.children(recursive=True), process][::-1]:
        each.kill()
    process.wait()
    folder = start(files, tmp_path)
    assert not folder.finished
    made = {file: file.stat().st_mtime_ns for file in tmp_path.glob("fits/*.safetensors")}
    execute(folder, jobs=1)
    assert predictions(folder) == predictions(finished)
    assert made == {file: file.stat().st_mtime_ns for file in made}


def test_damaged_and_deleted_files_are_made_again(finished, tmp_path):
    folder = RunFolder(shutil.copytree(finished.path, tmp_path / "run"))
    next(folder.path.glob("fits/main-*")).write_bytes(b"")
    folder.model_file("ridge").unlink()
    folder.report_file.unlink()
    progress = []
    execute(folder, jobs=1, on_progress=progress.append)
    assert [now.total - now.done for now in progress] == [2, 1, 0]
    assert progress[-1].share == pytest.approx(1)
    assert folder.report_file.exists()
    assert folder.model_file("ridge").exists()
    assert predictions(folder) == predictions(finished)


def test_other_settings_data_or_files_are_never_overwritten(files, finished, tmp_path):
    with pytest.raises(InputError, match=r"other settings \(seed\)"):
        start(files, finished.path, SETTINGS.model_copy(update={"seed": 1}))
    with pytest.raises(InputError, match="other data"):
        start(write_study(tmp_path / "other", seed=5), finished.path)
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        start(files, tmp_path)
    with FileLock(finished.path / ".lock"), pytest.raises(InputError, match="Another process"):
        execute(finished)


def test_the_order_of_the_metadata_rows_changes_nothing(files, finished, tmp_path):
    pd.read_csv(files[1], dtype=str)[::-1].to_csv(tmp_path / "reversed.csv", index=False)
    folder = start((files[0], tmp_path / "reversed.csv"), tmp_path / "run")
    assert folder.record()["fingerprint"] == finished.record()["fingerprint"]


def test_settings_alone_repeat_a_run_from_its_files_unless_they_changed(tmp_path):
    files = write_study(tmp_path)
    first = start(files, tmp_path / "first")
    lone = Path(shutil.copy(first.settings_file, tmp_path / "lone.json"))
    assert (
        repeat_run(lone, (), (), tmp_path / "second").record()["fingerprint"] == first.record()["fingerprint"]
    )
    write_study(tmp_path, seed=1)
    with pytest.raises(InputError, match="have changed"):
        repeat_run(lone, (), (), tmp_path / "third")


def test_the_zip_holds_no_table_and_repeats_the_run_beside_the_files(files, finished, tmp_path):
    shutil.unpack_archive(finished.bundle_file, tmp_path)
    tables = {"scores.csv", "predictions.csv", "importance.csv", "differential.csv", "table1.csv", "flow.csv"}
    assert {file.name for file in tmp_path.iterdir()} == {"report.html", "settings.json", *tables}
    settings = tmp_path / "settings.json"
    settings.write_text(
        json.dumps(json.loads(settings.read_text()) | {"sources": {}})
    )  # as the app writes it
    with pytest.raises(InputError, match="Put them beside"):
        repeat_run(settings, (), (), tmp_path / "again")
    for file in files:
        shutil.copy(file, tmp_path)
    execute(again := repeat_run(settings, (), (), tmp_path / "again"), jobs=1)
    assert predictions(again) == predictions(finished)


def by_older_software(finished, place):
    folder = RunFolder(shutil.copytree(finished.path, place / "run"))
    record = json.loads(folder.settings_file.read_text())
    record["versions"]["torch"] = "0.1"
    folder.settings_file.write_text(json.dumps(record))
    return folder


def test_fits_by_other_software_are_kept_and_not_mixed_in(finished, tmp_path):
    folder, progress = by_older_software(finished, tmp_path), []
    folder.summary_file.unlink()
    next(folder.path.glob("fits/main-*")).unlink()
    execute(folder, jobs=1, on_progress=progress.append)
    assert progress[0].done == 0
    assert len(list(folder.path.glob("earlier-1/fits/*"))) == progress[0].total - 1


@pytest.mark.parametrize("software_changed", [False, True])
def test_a_plan_that_has_grown_repeats_no_fold(finished, tmp_path, monkeypatch, software_changed):
    def grown(dataset, settings):
        plan = plan_fits(dataset, settings)
        return [Fit.of("learning", "ridge", plan[-1].split, percent=99), *plan]

    folder = by_older_software(finished, tmp_path)
    if not software_changed:
        shutil.copy(finished.settings_file, folder.settings_file)
    monkeypatch.setattr(engine, "plan_fits", grown)
    results = execute(folder, jobs=1)
    assert len(results.of("learning")) == (not software_changed)
    assert predictions(folder) == predictions(finished)


def test_a_full_disk_fails_clearly_and_leaves_a_run_that_resumes(files, finished, tmp_path, monkeypatch):
    folder, rename = start(files, tmp_path), Path.replace

    def full(path, target):
        if "main-ridge-r1-f3" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        with pytest.raises(RunError, match="disk is full"):
            execute(folder, jobs=1)
    assert not list(tmp_path.rglob("*.partial"))
    execute(folder, jobs=1)
    assert predictions(folder) == predictions(finished)


def test_a_model_that_cannot_load_and_a_failing_analysis_leave_the_rest_of_the_run(
    files, finished, tmp_path, monkeypatch
):
    folder = start(files, tmp_path)
    with monkeypatch.context() as patch:
        patch.setitem(MODELS, "hypertab", replace(MODELS["hypertab"], classifier="no_such_library:Model"))
        patch.setattr(fitting, "differential_abundance", lambda *_: 1 / 0)
        results = execute(folder, jobs=1)
    verdict = " ".join(folder.summary()["verdict"])
    assert "HyperTab was left out, since it could not be made. ModuleNotFoundError" in verdict
    assert "Differential abundance was left out" in verdict
    assert (set(results.scores["model"]), UNDRAWN in folder.report_file.read_text("utf-8")) == (
        {"ridge"},
        False,
    )
    assert predict_study(folder, simulated(5, seed=4)).model == "ridge"
    execute(folder, jobs=1)
    assert predictions(folder) == predictions(finished)


def test_a_run_in_which_no_model_works_fails_with_the_reason(files, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "predict", lambda model, table, classes: np.full((len(table), 2), np.nan))
    with pytest.raises(RunError, match=r"No model could be trained.*not all numbers"):
        execute(start(files, tmp_path), jobs=1)


def test_a_newer_format_is_refused_with_the_cure(tmp_path):
    (tmp_path / "settings.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        RunFolder(tmp_path).settings()


def test_exports_keep_ids_and_defuse_formulas():
    ids = ["007", "1.10", "1e3", "NA", "-1", "-", "=1+1", "@cmd", "+x()"]
    written = csv_bytes(pd.DataFrame({"=id": ids, "n": -1.5})).decode().split()
    assert written == ["'=id,n", *(f"{each},-1.5" for each in [*ids[:6], "'=1+1", "'@cmd", "'+x()"])]
