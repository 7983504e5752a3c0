"""The library as a notebook uses it."""

import doctest
import gc

import pandas as pd
import pytest

import hypertab
from hypertab import api
from hypertab.simulation import simulate_study

MADE, NEW = simulate_study(40, effect=2), simulate_study(6, seed=3)
QUICK = {"target": "diagnosis", "models": ["hypertab", "ridge"], "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def run():
    return hypertab.evaluate(MADE.counts, MADE.metadata.sample(frac=1, random_state=0), **QUICK)


def test_the_public_names_are_listed_and_documented():
    assert {"evaluate", "load_run", "make_model", "read_table", "Study"} <= set(dir(hypertab))
    for name in hypertab.__all__:
        assert "\n    ----------" in getattr(hypertab, name).__doc__, name
    failed, tried = doctest.testmod(api)
    assert tried and not failed


def test_a_run_has_the_tables_of_its_files_and_shows_itself(run):
    for name in ("scores", "predictions", "importance", "differential"):
        table = pd.read_csv(run.path / f"{name}.csv")
        pd.testing.assert_frame_equal(getattr(run, name).reset_index(drop=True), table, check_dtype=False)
    assert "better than chance" in run.verdict[0]
    assert repr(run).startswith(run.verdict[0])
    assert run.figures["roc"].layout.title.text == "ROC curve: case against control"
    assert {"scores", "importance", "votes", "confusion", "confusion_2"} <= run.figures.keys()
    assert run.verdict[0].replace("<", "&lt;") in run._repr_html_()


def test_frames_files_and_a_study_give_the_same_predictions(run, tmp_path):
    MADE.counts.T.to_csv(tmp_path / "counts.tsv", sep="\t")
    MADE.metadata.to_csv(tmp_path / "metadata.csv")
    for inputs in (
        (str(tmp_path / "counts.tsv"), tmp_path / "metadata.csv"),
        ([tmp_path / "metadata.csv", tmp_path / "counts.tsv"],),
        (MADE.metadata[["diagnosis"]].join(MADE.counts),),
        (MADE.counts, MADE.metadata["diagnosis"]),
        (hypertab.Study(MADE.counts, MADE.metadata[::-1]),),
    ):
        other = hypertab.evaluate(*inputs, **QUICK, confounders="none")
        pd.testing.assert_frame_equal(other.predictions, run.predictions)


def test_a_saved_run_opens_repeats_and_predicts_the_same(run, tmp_path):
    opened = hypertab.load_run(run.save(tmp_path / "kept"))
    pd.testing.assert_frame_equal(opened.predict(NEW.counts), run.predict(NEW.counts))
    again = hypertab.evaluate(settings=tmp_path / "kept" / "settings.json", jobs=1)
    pd.testing.assert_frame_equal(again.predictions, run.predictions)
    scratch = again.path
    del again
    gc.collect()
    assert not scratch.exists()


def test_predicting_has_the_checks_of_the_command(run):
    with pytest.warns(UserWarning, match="No prediction for 1 sample"):
        table = run.predict(NEW.counts.mul([0, 1, 1, 1, 1, 1], axis=0), model="ridge")
    assert table["prediction"].isna().tolist() == [True] + [False] * 5
    with pytest.raises(hypertab.InputError, match="overlap is too small"):
        run.predict(NEW.counts.iloc[:, 100:])
    with pytest.raises(hypertab.InputError, match="folds was settled"):
        run.predict(NEW.counts, folds=3)


@pytest.mark.parametrize(
    ("inputs", "options", "cause"),
    [
        ((MADE.counts, MADE.metadata), {}, "the column to predict"),
        ((MADE.counts, MADE.metadata), {"target": "diagnosis", "repeat": 1}, "Did you mean 'repeats'"),
        (
            (MADE.counts, MADE.metadata.reset_index(drop=True)),
            {"target": "diagnosis"},
            "No sample ID is in both",
        ),
        ((MADE.counts.to_numpy(), MADE.metadata), {"target": "diagnosis"}, "not a ndarray"),
    ],
)
def test_a_bad_call_is_explained(inputs, options, cause):
    with pytest.raises(hypertab.InputError, match=cause):
        hypertab.evaluate(*inputs, **options)


def test_no_two_modules_share_a_name():
    root = api.Path(hypertab.__file__).parent
    names = [file.name for folder in (root, root.parent / "pages") for file in folder.rglob("[!_]*.py")]
    assert sorted(names) == sorted(set(names))
