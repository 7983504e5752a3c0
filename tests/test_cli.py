import json
import subprocess
import sys

import pandas as pd
import pytest

from hypertab import evaluate, load_run
from hypertab.cli import main
from tests.studies import write_study


@pytest.fixture
def hypertab(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["hypertab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


@pytest.fixture
def study(tmp_path):
    counts, metadata = write_study(tmp_path / "study", effect=2)
    return counts, "--metadata", metadata


def test_help_loads_no_heavy_library():
    code = "import sys, hypertab.cli; print({'numpy', 'pandas', 'pydantic', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_inspect_describes_the_table_and_the_outcome(hypertab, study):
    facts = json.loads(hypertab("inspect", *study, "--target", "diagnosis", "--json")[1])
    assert (facts["samples"], facts["matched"]) == (40, 40)
    assert facts["total"] == pd.read_csv(study[0], index_col=0).sum(axis=None)
    assert facts["outcome"]["classes"] == {"control": 20, "case": 20}
    assert "samples: 40" in hypertab("inspect", *study)[1]


def test_inspect_leads_with_the_design_in_a_few_lines_however_many_columns(hypertab, study):
    metadata = pd.read_csv(study[2], index_col=0)
    metadata.join(pd.DataFrame({f"m{n}": range(n, n + 40) for n in range(300)}, metadata.index)).to_csv(
        study[2]
    )
    design = [
        "--target",
        "diagnosis",
        "--keep",
        "age>=50",
        "--classes",
        "ill=case",
        "--classes",
        "well=control",
    ]
    lines = hypertab("inspect", *study, *design, "--column-type", "bmi=text")[1].splitlines()
    assert [line.split(":")[0] for line in lines[:4]] == [
        "Samples",
        "Outcome",
        "Belong together",
        "Confounders",
    ]
    assert f"{(metadata['age'] >= 50).sum()} of 40" in lines[0]
    assert "text columns: bmi" in lines
    assert len(lines) < 30
    assert max(map(len, lines)) < 200


def test_evaluate_writes_the_documented_files_and_predict_uses_them(hypertab, study, tmp_path):
    run, options = tmp_path / "run", ["--models", "hypertab,ridge", "--repeats", 1, "--jobs", 1]
    status, out, _ = hypertab(
        "evaluate", *study, "--target", "diagnosis", "--positive", "control", "--out", run, *options
    )
    assert (status, "control against case" in out) == (0, True)
    scores, predictions, importance = (
        pd.read_csv(run / f"{name}.csv") for name in ("scores", "predictions", "importance")
    )
    assert list(scores)[:6] == ["model", "repeat", "fold", "fit_seconds", "auroc", "balanced_accuracy"]
    assert list(predictions) == [
        "sample_id",
        "model",
        "repeat",
        "fold",
        "truth",
        "prediction",
        "p_case",
        "p_control",
    ]
    assert list(importance)[:4] == ["model", "feature", "importance", "direction"]
    assert (len(scores), len(predictions)) == (10, 80)

    assert (
        hypertab("evaluate", "--settings", run / "settings.json", "--out", tmp_path / "again", "--jobs", 1)[0]
        == 0
    )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "again" / "predictions.csv"), predictions)

    new, _ = write_study(tmp_path / "new", 6, seed=3)
    assert hypertab("predict", run, new, "--out", tmp_path / "new.csv", "--model", "ridge")[0] == 0
    assert pd.read_csv(tmp_path / "new.csv").shape == (6, 4)
    assert "input files" in hypertab("predict", run, new, "--out", new)[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "nothing"], "nothing"),
        (["--target", "diagnosis", "--models", "hypertab,forest"], "no model 'forest'"),
        (["--target", "diagnosis", "--folds", "1"], "folds"),
        (["--target", "diagnosis", "--folds", "30"], "has 20 sample"),
        (["--target", "diagnosis", "--transform", "sqrt"], "clr"),
        (["--target", "diagnosis", "--leave-out", "diagnosis=case"], "same diagnosis"),
        (["--target", "diagnosis", "--min-depth", "99999999"], "No sample is left"),
        (["--target", "diagnosis", "--metadata", "absent.csv"], "absent.csv"),
        ([], "--target"),
    ],
)
def test_bad_input_exits_with_one_message_and_writes_nothing(hypertab, study, tmp_path, options, cause):
    status, _, error = hypertab("evaluate", *study, "--out", tmp_path / "run", *options)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert not (tmp_path / "run").exists()


def test_benchmark_ranks_models_and_runs_only_what_is_missing(hypertab, tmp_path):
    for seed in range(3):
        write_study(tmp_path / "studies" / f"s{seed}", 30, seed=seed)
    write_study(tmp_path / "studies" / "tiny", 4)
    out = tmp_path / "out"
    command = ["benchmark", tmp_path / "studies", "--out", out, "--repeats", 1, "--jobs", 1, "--models"]
    assert "tiny was left out" in hypertab(*command, "ridge,svc")[1]
    first = pd.read_csv(out / "folds.csv")
    assert hypertab(*command, "ridge,svc,ridge+views")[0] == 0
    kept = pd.read_csv(out / "folds.csv").query("model != 'ridge+views'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, first)
    assert pd.read_csv(out / "ranks.csv")["mean_rank"].sum() == pytest.approx(6)
    assert len(pd.read_csv(out / "nemenyi.csv")) == 3
    assert "critical-difference" in (out / "report.html").read_text(encoding="utf-8")
    assert "other data, settings" in hypertab(*command, "ridge", "--seed", 1)[2]


def test_the_default_comparison_on_a_real_cohort(hypertab, shared, tmp_path):
    cohort = shared / "cohorts" / "paper" / "WirbelJ_2018"
    files = [cohort / "abundance.csv.gz", "--metadata", cohort / "metadata.csv"]
    assert hypertab("evaluate", *files, "--target", "label", "--out", tmp_path)[0] == 0
    means = pd.read_csv(tmp_path / "scores.csv").groupby("model")["auroc"].mean()
    assert len(means) == 5
    assert means[["hypertab", "random-forest"]].min() >= 0.86


def test_one_command_gives_the_tables_and_figures_can_be_added_later(hypertab, study, tmp_path, monkeypatch):
    metadata, run = pd.read_csv(study[2], index_col=0), tmp_path / "run"
    metadata.replace({"female": "=1+1"}).to_csv(study[2])
    options = (
        "--target diagnosis --models ridge --repeats 1 --jobs 1 --subgroups sex --panel --prevalence 0.007"
    )
    command = ["evaluate", *study, *options.split(), "--out", run]
    status, out, _ = hypertab(*command)
    assert (status, "Predictive values where 0.7%" in out, (run / "figures").exists()) == (0, True, False)
    for name in ("table1", "flow", "subgroups", "panel"):
        assert pd.read_csv(run / f"{name}.csv").shape == getattr(load_run(run), name).shape
    assert all("'=1+1" in (run / name).read_text() for name in ("table1.csv", "subgroups.csv"))

    monkeypatch.setattr("hypertab.runs.engine.run_fits", lambda *_: pytest.fail("fitted again"))
    monkeypatch.setattr("hypertab.runs.figure_files._files", lambda results: [("roc.svg", b"drawn")])
    for again in (command, ["evaluate", "--settings", run / "settings.json", "--out", run]):
        status, out, _ = hypertab(*again, "--figures")
        assert (status, out.splitlines()[-1]) == (0, f"The figures are in {run / 'figures'}")
        (run / "figures" / "roc.svg").unlink()
    evaluate(settings=run / "settings.json", out=run, figures=True)
    assert (run / "figures" / "roc.svg").exists()

    calls = tmp_path / "calls.csv"
    assert hypertab("predict", run, study[0], "--specificity", 0.8, "--out", calls)[0] == 0
    assert "cut_off" in pd.read_csv(calls)
