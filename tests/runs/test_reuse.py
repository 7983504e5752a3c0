"""A changed run takes over the fits that still apply, and no others."""

import pytest

from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.runs.engine import execute
from hypertab.runs.folder import RunFolder
from hypertab.runs.partial_results import models_done, partial_results
from hypertab.runs.reuse import reuse_fits
from tests.studies import quick, simulated, with_columns

STUDY = simulated(30, taxa=30)
USUAL = {"folds": 3, "confounders": ("age",)}


def started(path, study=STUDY, **settings):
    return RunFolder.create(path, *prepare(study, quick(**USUAL | settings)))


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    execute(folder := started(tmp_path_factory.mktemp("earlier")), jobs=1)
    return folder


EVERYTHING = {"main", "final", "links", "differential", "inputs"}


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"models": ("ridge", "svc"), "repeats": 2, "specificity": 0.8}, EVERYTHING),
        ({"panel": True, "prevalence": 0.01, "subgroups": ("sex",)}, EVERYTHING),
        ({"study": with_columns(STUDY, note="new")}, EVERYTHING),
        ({"confounders": ("sex",)}, {"main", "final", "links"}),
        ({"study": with_columns(STUDY, age=range(30))}, {"main", "final", "links"}),
        ({"study": with_columns(STUDY, diagnosis=["case", "control", "control"] * 10)}, set()),
        *(({name: value}, set()) for name, value in {"seed": 1, "folds": 4, "transform": "clr"}.items()),
        ({"min_prevalence": 0.3}, set()),
        ({"covariates": ("age",)}, set()),
        ({"positive": "control"}, set()),
        ({"leave_out": ("age>60",)}, set()),
    ],
)
def test_the_results_are_those_of_a_fresh_run(earlier, tmp_path, change, reused):
    reuse_fits(earlier, folder := started(tmp_path / "again", **change))
    assert {key.purpose for key in folder.stored_fits()} == reused
    if reused:
        execute(folder, jobs=1)
        execute(fresh := started(tmp_path / "fresh", **change), jobs=1)
        for name in ("predictions.csv", "importance.csv", "differential.csv", "summary.json"):
            assert (folder.path / name).read_bytes() == (fresh.path / name).read_bytes()


def test_hypertab_is_tested_first_and_its_early_scores_are_final(tmp_path):
    folder, seen = started(tmp_path, models=("svc", "hypertab", "ridge")), []
    dataset, settings = folder.dataset(), folder.settings()

    def look(progress):
        tested = models_done(folder, dataset, settings)
        seen.append(tested and partial_results(folder, dataset, settings, tested))

    results = execute(folder, jobs=1, on_progress=look)
    assert len(seen) == len(plan_fits(dataset, settings)) + 1
    assert not any(seen[:3])
    assert seen[3].settings.models == ("hypertab",)
    assert seen[3].estimates["hypertab"] == results.estimates["hypertab"]
    assert seen[3].ensembles
