from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.io import load_study
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study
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
