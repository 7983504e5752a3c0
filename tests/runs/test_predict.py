from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab.api import predict_new
from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.io import load_study
from hypertab.models.registry import make_model
from hypertab.report.prediction_notes import prediction_blocks
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study
from hypertab.simulation import PLANTED
from tests.studies import quick, several_studies, simulated, study_of, with_columns

NEW = simulated(40, seed=7, effect=1.5)


def trained(path, study, **settings):
    folder = RunFolder.create(path, *prepare(study, quick(**settings)))
    execute(folder, jobs=1)
    return folder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("run"), simulated(80, effect=1.5), models=("hypertab", "ridge"))


def test_labelled_samples_give_an_external_validation(run):
    prediction = predict_study(run, NEW)
    assert list(prediction.table) == ["sample_id", "prediction", "p_control", "p_case"]
    assert 0.7 < prediction.estimates["auroc"].low < prediction.estimates["auroc"].value


@pytest.mark.parametrize("model", ["hypertab", "ridge"])
def test_one_unlabelled_profile_scores_as_in_the_batch(run, model):
    profile = NEW.table.iloc[[3], ::-1]
    profile = profile.loc[:, profile.iloc[0] > 0]
    alone = predict_study(run, study_of(profile / profile.sum(axis=None), profile[[]], "proportions"), model)
    np.testing.assert_allclose(alone.predicted[0], predict_study(run, NEW, model).predicted[3], atol=1e-5)
    assert alone.overlap.matched == profile.shape[1]
    assert not alone.estimates


def test_lineages_match_across_spellings(run):
    piped = replace(NEW, table=NEW.table.rename(columns=lambda name: name.replace(";", "|")))
    np.testing.assert_array_equal(predict_study(run, piped).predicted, predict_study(run, NEW).predicted)


@pytest.mark.parametrize(
    "table",
    [NEW.table.set_axis([f"other_{n}" for n in range(NEW.table.shape[1])], axis=1), NEW.table.iloc[:, 100:]],
    ids=["other names", "few taxa"],
)
def test_too_little_overlap_is_refused(run, table):
    with pytest.raises(InputError, match="overlap is too small"):
        predict_study(run, replace(NEW, table=table))


def test_empty_samples_training_samples_and_unknown_classes_are_not_scored(run):
    old = simulated(80, effect=1.5)
    table = pd.concat([NEW.table, old.table[:5].add_prefix("again_", axis=0) * 2])
    table.iloc[0] = 0
    labels = ["adenoma"] * 2 + NEW.metadata["diagnosis"].str.upper().tolist()[2:] + ["case"] * 5
    prediction = predict_study(run, study_of(table, pd.DataFrame({"Diagnosis": labels}, table.index)))
    assert prediction.scored.tolist() == [False] * 2 + [True] * 38 + [False] * 5
    assert prediction.table["prediction"].isna().tolist() == [True] + [False] * 44
    assert len(prediction.warnings) == 4


def test_a_training_id_or_subject_is_not_scored_but_a_mere_namesake_is(run):
    old = simulated(80, effect=1.5)
    table = NEW.table.set_axis(old.table.index[:40])
    noise = np.random.default_rng(0).lognormal(0, 1.5, table.shape[1])
    table.iloc[0] = (old.table.iloc[0] * noise).round()
    metadata = NEW.metadata.set_axis(table.index)
    metadata.loc[table.index[1], "subject_id"] = old.metadata["subject_id"].iloc[50]
    scored = predict_study(run, study_of(table, metadata)).scored
    assert not scored[:2].any()
    assert scored[2:].sum() >= 36


def test_a_model_with_covariates_asks_for_them(tmp_path):
    run = trained(tmp_path, simulated(), target="bmi", covariates=("age", "sex", "read depth"))
    assert np.isfinite(predict_study(run, NEW).estimates["mae"].high)
    with pytest.raises(InputError, match="also needs 'age'"):
        predict_study(run, replace(NEW, metadata=NEW.metadata.drop(columns="age")))


def test_external_validation_uses_the_runs_grouping_and_classes(tmp_path):
    def penned(seed):
        study = simulated(40, seed=seed, effect=1.5)
        return with_columns(study, pen=[f"{seed}-{row % 10}" for row in range(40)])

    run = trained(tmp_path, penned(0), group="pen", classes=["ill=case", "well=control"])
    prediction = predict_study(run, penned(1))
    assert (len(set(prediction.evidence.groups)), prediction.scored.all()) == (10, True)
    assert set(prediction.table["prediction"]) == {"ill", "well"}


def test_repeated_samples_of_a_new_cohort_count_once_though_the_run_had_none(run):
    new = simulated(12, seed=9, visits=4)
    new = replace(new, metadata=new.metadata.rename(columns={"subject_id": "zzz"}))
    assert len(set(predict_study(run, new).evidence.groups)) == 12


SHARES = NEW.table.div(NEW.totals, axis=0)
CENTRED = np.log(SHARES + 1e-5).sub(np.log(SHARES + 1e-5).mean(axis=1), axis=0)
MARKERS = [name for name in NEW.table if name.split("s__")[-1] in PLANTED]
UNSOUND = {
    "log": (np.log1p(NEW.table), "flatter values"),
    "roots": (np.sqrt(SHARES), "flatter values"),
    "clr": (CENTRED, "transformed numbers|log-ratios"),
    "presence": ((NEW.table > 0) * 1.0, "presence and absence"),
    "no markers": (NEW.table.drop(columns=MARKERS), "lacks taxa that the model relies on"),
    "renamed markers": (NEW.table.rename(columns={name: f"{name}_B" for name in MARKERS}), "relies on"),
    "one taxon": (NEW.table.iloc[:, :1], "overlap is too small"),
}


@pytest.fixture(scope="module")
def pipeline():
    study = simulated(80, effect=1.5)
    return make_model("ridge").fit(study.table, study.metadata["diagnosis"])


@pytest.mark.parametrize("kind", UNSOUND)
def test_a_run_and_a_pipeline_refuse_the_same_tables(run, pipeline, kind):
    table, cause = UNSOUND[kind]
    with pytest.raises(InputError, match=cause):
        predict_new(run, table, None, None, {})
    with pytest.raises(InputError, match=cause):
        pipeline.predict(table)


def test_a_pipeline_matches_lineages_and_takes_shares_for_counts(pipeline):
    renamed = SHARES.rename(columns=lambda name: name.replace("Firmicutes", "Bacillota").replace(";", "|"))
    assert list(renamed) != list(SHARES)
    np.testing.assert_allclose(pipeline.predict_proba(renamed), pipeline.predict_proba(NEW.table), atol=1e-5)


def test_a_model_of_log_ratios_refuses_other_scales(tmp_path):
    run = trained(tmp_path, study_of(CENTRED[:30], NEW.metadata, "numeric"))
    assert predict_new(run, CENTRED[30:], None, None, {}).table["prediction"].notna().all()
    for table in (
        NEW.table,
        SHARES,
        np.log1p(NEW.table),
        np.log(SHARES + 1e-5),
        (NEW.table > 0) * 1.0,
        SHARES[:1],
    ):
        with pytest.raises(InputError, match="another scale"):
            predict_new(run, table, None, None, {})


def test_a_sample_unlike_every_training_sample_is_named(run):
    table = NEW.table.copy()
    table.iloc[5] = table.iloc[5].to_numpy()[::-1]
    assert not predict_study(run, NEW).warnings
    assert (
        "Unlike every training sample: 1 sample, 'sim7_006'"
        in predict_study(run, replace(NEW, table=table)).warnings[0]
    )


def test_blank_and_unknown_covariates_are_named(tmp_path):
    run = trained(tmp_path, simulated(), covariates=("age", "sequencing_run"))
    new = with_columns(NEW, age=["", *NEW.metadata["age"][1:]], sequencing_run=["run_A"] * 39 + ["run_Z"])
    age, batch = predict_study(run, new).warnings
    assert "training median: 'sim7_001'" in age
    assert "('run_Z') in 1 sample" in batch


def test_the_outcome_may_have_another_name_and_other_classes(run):
    metadata = (
        NEW.metadata[["diagnosis"]].replace({"case": "CRC", "control": "well"}).set_axis(["dx"], axis=1)
    )
    assert not predict_new(run, NEW.table, metadata, None, {}).scored.any()
    mapped = predict_new(
        run, NEW.table, metadata, None, {"target": "dx", "classes": ["case=CRC", "control=well"]}
    )
    assert mapped.estimates == predict_study(run, NEW).estimates
    assert mapped.table_with_truth["truth"].tolist() == NEW.metadata["diagnosis"].tolist()
    one_class = predict_new(run, NEW.table, metadata, None, {"target": "dx", "classes": "case=CRC"})
    right = (one_class.table["prediction"] == "case")[one_class.scored].sum()
    assert f"are case. {right} of 20 were called right" in prediction_blocks(one_class)[-1].text


@pytest.mark.parametrize(
    ("case", "refused", "cause"),
    [
        ("predict-clr-model-on-counts", ["counts.csv", "prop.csv"], "another scale"),
        ("predict-renamed-taxa", ["gtdb.csv"], "relies on"),
    ],
)
def test_the_made_up_tables_that_once_got_a_prediction(shared, tmp_path, case, refused, cause):
    folder = shared / "cases" / case
    run = trained(
        tmp_path, load_study([folder / "t.csv"], [folder / "m.csv"]), target="dx", models=("hypertab",)
    )
    assert predict_new(run, folder / "same.csv", None, None, {}).table["prediction"].nunique() == 2
    for name in refused:
        with pytest.raises(InputError, match=cause):
            predict_new(run, folder / name, None, None, {})


def test_a_borrowing_model_is_saved_whole(tmp_path):
    run = trained(tmp_path, several_studies(effect=1.5), borrow_for="study_0")
    assert predict_study(run, NEW).estimates["auroc"].value > 0.75


def test_a_cancer_model_holds_in_another_cohort(shared, tmp_path):
    yu, wirbel = (
        load_study(sorted((shared / "cohorts/paper" / name).iterdir()))
        for name in ("YuJ_2015", "WirbelJ_2018")
    )
    run = trained(tmp_path, yu, target="label", models=("hypertab",))
    assert predict_study(run, wirbel).estimates["auroc"].value >= 0.8


def test_the_runs_cut_off_makes_the_calls_only_when_asked(run):
    usual, strict = (
        predict_new(run, NEW.table, NEW.metadata, "ridge", options) for options in ({}, {"specificity": 0.9})
    )
    held_out = pd.read_csv(run.path / "predictions.csv").query("model == 'ridge' and truth == 'control'")
    cut_off = run.summary()["cut_offs"]["ridge"]["probability"]
    assert cut_off == pytest.approx(held_out["p_case"].nlargest(5).min())
    assert list(strict.table) == [*usual.table, "cut_off"]
    assert (strict.table["cut_off"] == cut_off).all()
    assert ((strict.table["prediction"] == "case") == (usual.table["p_case"] > cut_off)).all()

    lax = predict_new(run, NEW.table, NEW.metadata, "ridge", {"specificity": 0.3})
    right = (lax.table["prediction"] == NEW.metadata["diagnosis"].to_numpy()).groupby(lax.evidence.y).mean()
    assert (
        lax.estimates["balanced_accuracy"].value == right.mean() < usual.estimates["balanced_accuracy"].value
    )
    assert f"its specificity is {right[0]:.0%}" in prediction_blocks(lax)[1].text


def test_a_cut_off_needs_one_class_to_detect(tmp_path):
    study = simulated(45)
    for name, message in (("bmi", "needs classes"), ("sequencing_run", "--positive")):
        with pytest.raises(InputError, match=message):
            predict_study(trained(tmp_path / name, study, target=name), NEW, specificity=0.9)
    run = trained(tmp_path / "named", study, target="sequencing_run", positive="run_A")
    table = predict_study(run, NEW, specificity=0.5).table
    others = table[["p_run_B", "p_run_C"]].idxmax(axis=1).str[2:]
    assert (table["prediction"] == others.mask(table["p_run_A"] > table["cut_off"], "run_A")).all()
