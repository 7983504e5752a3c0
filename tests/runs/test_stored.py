"""A run that a released version stored must open whole in every later one.

Each zip is a tiny run on simulated data, without its report, and what its models predicted for new.csv.
Never remake one: add the next format's beside it.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from hypertab.io import load_study
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study
from hypertab.runs.safe_files import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT))
def test_a_stored_run_opens_and_predicts_as_it_did(version, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "stored" / f"simulated_format_{version}.zip", tmp_path)
    folder = RunFolder(tmp_path / "run")
    stored = {
        name: pd.read_csv(folder.path / name) for name in ("scores.csv", "predictions.csv", "importance.csv")
    }
    results = execute(folder, on_progress=lambda progress: pytest.fail("a stored fit was not recognised"))
    for name, table in stored.items():
        pd.testing.assert_frame_equal(pd.read_csv(folder.path / name), table)
    assert "Inside HyperTab" in folder.report_file.read_text(encoding="utf-8")

    new = load_study([tmp_path / "new.csv"], columns=["age"])
    tables = [
        predict_study(folder, new, model).table.assign(model=model) for model in results.settings.models
    ]
    expected = pd.read_csv(tmp_path / "expected.csv")
    pd.testing.assert_frame_equal(
        pd.concat(tables, ignore_index=True), expected, check_dtype=False, atol=1e-5
    )
