"""A run that a released version stored must open whole in every later one.

Each zip is a tiny run on simulated data, without its report, and what its models predicted for new.csv.
Never remake one: add the next format's beside it.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn

from hypertab import InputError, evaluate, load_run
from hypertab.evaluation import analyses
from hypertab.evaluation.source_gains import against_confounders
from hypertab.models.baselines import forest
from hypertab.runs.safe_files import FORMAT

STORED = Path(__file__).parent / "stored"
EVERY_FORMAT = [f"simulated_format_{version}" for version in range(1, FORMAT + 1)]
WITH_ANALYSES = "simulated_analyses_format_1"


def unpacked(name, place):
    shutil.unpack_archive(STORED / f"{name}.zip", place)
    return place / "run"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def assert_predicts_as_it_did(run, place, tolerance=1e-5):
    added = {table.name: place / f"{table.name}.csv" for table in run.results.dataset.added}
    tables = [
        run.predict(place / "new.csv", model=name, add_table=added).assign(model=name)
        for name in run.results.settings.models
    ]
    expected = pd.read_csv(place / "expected.csv")
    pd.testing.assert_frame_equal(
        pd.concat(tables, ignore_index=True), expected, check_dtype=False, atol=tolerance
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", [*EVERY_FORMAT, WITH_ANALYSES])
def test_a_stored_run_opens_and_predicts_as_it_did(name, tmp_path):
    folder = unpacked(name, tmp_path)
    before, run = contents(folder), load_run(folder)
    for table in ("scores", "predictions", "importance", "differential"):
        stored = pd.read_csv(folder / f"{table}.csv")
        pd.testing.assert_frame_equal(
            getattr(run, table)[stored.columns].reset_index(drop=True), stored, check_dtype=False
        )
    assert {"scores", "volcano"} <= run.figures.keys()
    assert_predicts_as_it_did(run, tmp_path)

    evaluate(settings=folder / "settings.json", out=folder, on_progress=lambda _: pytest.fail("fitted again"))
    assert contents(folder).items() >= before.items()
    assert "Verdict" in (folder / "report.html").read_text(encoding="utf-8")


def test_the_analyses_of_format_1_are_known_by_what_they_hold(tmp_path):
    results = load_run(unpacked(WITH_ANALYSES, tmp_path)).results
    stored = json.loads((tmp_path / "analyses.json").read_text())
    np.testing.assert_allclose(analyses.transfer_matrix(results), stored["transfer"])
    np.testing.assert_allclose(analyses.permutation_test(results).shuffled, stored["shuffled"])
    learning = analyses.learning_scores(results)
    assert {str(size): scores["ridge"].tolist() for size, scores in learning.items()} == stored["learning"]
    comparison = against_confounders(results)
    sides = [*comparison.alone.values(), comparison.together]
    for side, folds in zip(("covariates", "microbiome", "both"), sides, strict=True):
        np.testing.assert_allclose(comparison.scores(folds), stored["inputs"][side])


def test_an_unfinished_run_of_format_1_is_finished_without_mixing_or_losing_a_fit(tmp_path):
    folder = unpacked(WITH_ANALYSES, tmp_path)
    expected = pd.read_csv(folder / "predictions.csv")
    (folder / "summary.json").unlink()
    next(folder.glob("fits/*-main-*")).unlink()
    fits = {file.name: file.read_bytes() for file in folder.glob("fits/*")}
    run = evaluate(settings=folder / "settings.json", out=folder, jobs=1)
    assert {file.name: file.read_bytes() for file in folder.glob("earlier-1/fits/*")} == fits
    same = ["sample_id", "model", "repeat", "fold", "truth"]
    pd.testing.assert_frame_equal(run.predictions[same], expected[same], check_dtype=False)
    afresh = evaluate(settings=folder / "settings.json", out=tmp_path / "afresh", jobs=1)
    pd.testing.assert_frame_equal(run.predictions, afresh.predictions)
    assert load_run(folder).folder.record()["format"] == FORMAT


def test_a_finished_run_that_lost_a_fit_is_not_scored_without_it(tmp_path):
    folder = unpacked("simulated_format_1", tmp_path)
    next(folder.glob("fits/*-main-ridge*")).write_bytes(b"")
    with pytest.raises(InputError, match=r"main-ridge-r1-f\d in .* is damaged.*a new folder"):
        load_run(folder)
    assert len(evaluate(settings=folder / "settings.json", out=tmp_path / "again", jobs=1).scores) == 15


def test_a_damaged_model_is_fitted_again_with_what_tuning_chose(tmp_path):
    folder = unpacked(WITH_ANALYSES, tmp_path)
    (folder / "models" / "ridge.skops").write_bytes(b"cut short")
    for _ in range(2):
        with pytest.warns(
            UserWarning, match="Ridge cannot be used: its file is damaged. It was fitted again"
        ):
            assert_predicts_as_it_did(load_run(folder), tmp_path, 1e-3)
    assert (folder / "models" / "ridge.skops").read_bytes() == b"cut short"


def test_a_forest_of_another_scikit_learn_is_fitted_again(tmp_path, monkeypatch):
    run = load_run(unpacked("simulated_format_1", tmp_path))
    monkeypatch.setattr(forest, "TREES", 5)  # as in the stored run
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    with pytest.warns(UserWarning, match="Random forest cannot be used: it was saved with scikit-learn"):
        table = run.predict(tmp_path / "new.csv", model="random-forest")
    expected = pd.read_csv(tmp_path / "expected.csv").query("model == 'random-forest'")
    np.testing.assert_allclose(table["p_case"], expected["p_case"], atol=1e-6)
