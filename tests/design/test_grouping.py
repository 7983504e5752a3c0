"""Which samples belong together."""

from dataclasses import replace

import numpy as np
import pytest

from hypertab.design.likeness import Likeness
from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.evaluation.splits import check_splittable
from hypertab.io import load_study
from tests import clustered
from tests.studies import evaluate, quick, simulated, study_of, with_columns

UNITS = {"households": 30, "animals": 20, "animals, a measured outcome": 20, "subjects in the IDs": 20}


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("design", clustered.SIMULATED)
def test_the_largest_unit_is_found_under_any_name(design, numeric):
    for seed in range(500, 503):
        dataset, _ = prepare(clustered.SIMULATED[design](np.random.default_rng(seed), numeric), quick())
        assert (len(set(dataset.groups)), dataset.questions) == (UNITS.get(design, 12), {})


def test_clusters_with_random_labels_are_seldom_called_a_signal():
    studies = [
        make(np.random.default_rng(seed), seed) for make in clustered.SIMULATED.values() for seed in (0, 1)
    ]
    assert sum(evaluate(study, explain=False).has_signal for study in studies) <= 1
    assert sum(evaluate(study, explain=False, group="none").has_signal for study in studies) >= 8


@pytest.mark.parametrize("seed", range(500, 505))
def test_plates_barcodes_and_ages_are_no_subjects_and_the_signal_stays(seed):
    results = evaluate(clustered.independent(np.random.default_rng(seed)), explain=False)
    assert (results.settings.group, results.dataset.grouped, results.has_signal) == ("none", False, True)


def test_neither_a_subjects_name_nor_a_part_of_the_outcome_makes_a_subject():
    study, rng = simulated(120), np.random.default_rng(0)
    case = (study.metadata["diagnosis"] == "case").to_numpy()
    study = with_columns(
        study,
        child=rng.choice(["yes", "no"], 120),
        extent=np.where(case, rng.choice(list("ABCDEFGH"), 120), "none"),
        score=np.where(case, rng.integers(30, 60, 120), rng.integers(0, 30, 120)),
    )
    assert prepare(study, quick())[1].group == "none"


def test_the_evidence_is_shown_and_a_finer_choice_is_warned_of():
    study = clustered.cages(np.random.default_rng(0), False, 12, 3, 2, 1.5)
    levels = {len(column.levels): name for name, column in study.columns.items() if name != "diagnosis"}
    cage = prepare(study, quick())[1].group
    study = replace(study, metadata=study.metadata.rename(columns={cage: "cage", levels[36]: "mouse"}))
    assert prepare(study, quick())[0].together.startswith("72 samples, 12 cages; each cage has one diagnosis")
    dataset, _ = prepare(study, quick(group="Mouse"))
    assert len(set(dataset.groups)) == 36
    assert "same cage belong together" in dataset.warnings[0]


def test_a_part_of_the_ids_can_be_stated():
    study = clustered.animals(np.random.default_rng(0), False, in_ids=True)
    found, settings = prepare(study, quick())
    assert settings.group.startswith("sample_id ")
    np.testing.assert_array_equal(prepare(study, quick(group=settings.group))[0].groups, found.groups)


def test_too_few_clusters_are_asked_about_and_refused_without_advice_that_would_leak():
    dataset, settings = prepare(clustered.cages(np.random.default_rng(0), False, 4, 10, 1, 1.5), quick())
    assert list(dataset.questions) == [settings.group]
    with pytest.raises(InputError, match=r"Too few independent groups to validate.*has 2 groups") as refusal:
        check_splittable(dataset, settings)
    assert "none" not in str(refusal.value)


def test_a_study_number_is_a_subject_and_no_study():
    study = simulated(20, visits=3)
    study = replace(study, metadata=study.metadata.rename(columns={"subject_id": "study_no"}))
    _, settings = prepare(study, quick())
    assert (settings.study, settings.group) == ("none", "study_no")


def resequenced(counts, times, depth):
    rng = np.random.default_rng(0)
    return np.vstack([rng.multinomial(depth, row / row.sum(), times) for row in counts]).astype(float)


def test_a_resequenced_sample_is_a_replicate_and_no_other_is():
    counts = simulated(60).table.to_numpy()
    replicates = Likeness(np.vstack([counts, resequenced(counts[[7]], 1, 40_000)])).replicates
    assert replicates.tolist() == [*range(60), 7]


@pytest.mark.parametrize(("times", "depth"), [(2, 40_000), (8, 3_000), (25, 10_000)])
def test_any_number_of_replicates_is_found(times, depth):
    made = simulated(12)
    table = made.table.iloc[np.repeat(range(12), times)].reset_index(drop=True)
    table[:] = resequenced(made.table.to_numpy(), times, depth)
    labels = table[[]].assign(diagnosis=np.repeat(made.metadata["diagnosis"].to_numpy(), times))
    dataset, _ = prepare(study_of(table, labels), quick())
    assert dataset.groups.tolist() == np.repeat(range(12), times).tolist()
    assert f"Found {12 * times * (times - 1) // 2:,} pairs" in dataset.warnings[0]


def test_one_real_cohort_is_found_inside_another(shared):
    folders = [shared / "cohorts" / "paper" / name for name in ("ThomasAM_2019c", "YachidaS_2019")]
    study = load_study([file for folder in folders for file in sorted(folder.iterdir())])
    dataset, _ = prepare(study, quick(target="label"))
    inner = np.array(dataset.studies) == "ThomasAM_2019c"
    assert np.isin(dataset.groups[inner], dataset.groups[~inner]).sum() == 80
