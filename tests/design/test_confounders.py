import numpy as np
import pytest

from hypertab.design.preparation import covariate_associations, prepare
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.report.verdict import verdict
from tests.clustered import shifted
from tests.studies import evaluate, quick, several_studies, simulated, study_of, with_columns


def test_covariates_that_go_with_the_outcome_or_give_it_away_are_flagged():
    study, rng = simulated(80, effect=0), np.random.default_rng(0)
    case = (study.metadata["diagnosis"] == "case").to_numpy()
    study = with_columns(
        study,
        age=60 + 10 * case + rng.normal(0, 8, 80),
        plate=np.where(case, 7, 3),
        stage=np.where(case, rng.integers(1, 5, 80).astype(str), ""),
    )
    study.table[case] *= 3
    dataset, settings = prepare(study, quick(confounders=None))
    found = {each.column: each for each in covariate_associations(dataset, settings)}
    assert {name for name, each in found.items() if each.gives_away} == {"plate", "stage"}
    assert found["age"].linked
    assert found["read depth"].linked
    assert not found["bmi"].linked
    assert settings.confounders == ("age", "sex", "bmi", "sequencing_run", "read depth")


def test_the_outcome_cannot_be_its_own_covariate():
    with pytest.raises(InputError, match="is the outcome"):
        prepare(simulated(10), quick(covariates=("Diagnosis",)))


def test_only_what_precedes_the_outcome_is_a_default_confounder():
    study, rng = simulated(80), np.random.default_rng(0)
    case = (study.metadata["diagnosis"] == "case").to_numpy()
    some_cases = case & (rng.random(80) < 0.6)
    study = with_columns(
        study_of(study.table, study.metadata[["diagnosis"]]),
        Age_years=rng.integers(20, 80, 80),
        qwerty=rng.choice(["Male", "female"], 80),
        extent=np.where(some_cases, "L3", "none"),
        tumour_site=rng.choice(["left", "right"], 80),
        site=np.where(some_cases, rng.choice(["left", "right"], 80), ""),
        BMI=rng.integers(1000, 2000, 80),
        butyrate=rng.random(80),
    )
    assert prepare(study, quick(confounders=None))[1].confounders == ("Age_years", "qwerty", "read depth")


def test_which_row_of_a_subject_comes_first_changes_no_association():
    study = simulated(30, visits=4)
    case = (study.metadata["diagnosis"] == "case").to_numpy()
    # Everyone gave both kinds of sample, but the cases' biopsies are listed first.
    study = with_columns(study, kind=np.where((np.arange(120) % 2 == 0) == case, "biopsy", "stool"))
    found = {each.column: each for each in covariate_associations(*prepare(study, quick()))}
    assert (found["kind"].gives_away, found["kind"].strength) == (False, pytest.approx(0))


def test_a_borrowing_run_checks_the_tested_study():
    study = several_studies(3, 30)
    own = (study.metadata["study"] == "study_0").to_numpy()
    study = with_columns(study, plate=np.where(own, study.metadata["diagnosis"].str[:2], ["ca", "co"] * 45))
    pooled, _ = prepare(study, quick())
    dataset, settings = prepare(study, quick(borrow_for="study_0", confounders=None))
    assert "plate alone gives diagnosis away" in " ".join(dataset.warnings)
    assert not pooled.warnings
    alone = [fit for fit in plan_fits(dataset, settings) if fit.key.inputs == "covariates"]
    assert alone and not any(len(fit.split.borrowed) for fit in alone)


@pytest.mark.parametrize(("name", "spread"), [("sequencing_run", 0), ("kxqzt", 1.5)])
def test_a_batch_that_goes_with_the_outcome_is_named_and_can_be_left_out_in_turn(name, spread):
    made, rng = simulated(120, effect=0), np.random.default_rng(0)
    batch = np.arange(120) % 3
    diagnosis = np.where(rng.random(120) < np.array([0.15, 0.5, 0.85])[batch], "case", "control")
    metadata = made.metadata[[]].assign(diagnosis=diagnosis, **{name: batch + 1})
    study = study_of(shifted(made.table, batch, spread, rng), metadata)
    assert f"{name} goes with diagnosis" in " ".join(note.text for note in verdict(evaluate(study, False)))
    in_turn = evaluate(study, False, study=name)
    assert (len(in_turn.scores), in_turn.has_signal, in_turn.dataset.batches) == (3, False, {})
