from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab import InputError
from hypertab.design.preparation import prepare
from hypertab.evaluation.fit_plan import plan_fits
from hypertab.evaluation.fitting import run_fit
from hypertab.evaluation.smallest_panel import panel_table, smallest_panel
from hypertab.report.panel_curve import panel
from hypertab.simulation import INFORMATIVE_COLUMN, synthetic_task
from tests.claims import is_planted
from tests.clinical_claims import spread_out
from tests.studies import evaluate, quick, simulated, study_of, with_columns


def test_a_few_markers_make_the_panel():
    results = evaluate(simulated(150, effect=1.5), False, panel=True)
    curve, table = smallest_panel(results), panel_table(results).set_index("panel")
    assert 2 <= len(curve.members) <= 5
    assert is_planted(curve.members).all()
    assert table.loc["smallest", "features"].split(" | ") == list(curve.members)
    assert table.loc["smallest", "auroc"] == curve.nested.value > 0.85
    assert table.loc["all", "auroc"] == pytest.approx(results.scores["auroc"].mean())
    assert "share of the whole sample" in panel(results)[-1].reading


def test_no_panel_is_named_for_a_signal_that_needs_all_taxa():
    results = evaluate(study_of(*spread_out(200, 0, 0.8)), False, panel=True, models="hypertab")
    assert (results.has_signal, smallest_panel(results).finding) == (True, "none as good")


def test_a_covariates_signal_names_no_taxa():
    study = simulated(80, effect=0)
    study = with_columns(study, marker=(study.metadata["diagnosis"] == "case") * 99 + np.arange(80) * 2)
    results = evaluate(study, False, covariates="marker", panel=True)
    assert (results.has_signal, smallest_panel(results).finding) == (True, "no signal")
    assert panel_table(results)["names"].isna().all()


def test_a_plain_table_with_gaps_and_five_classes():
    task = synthetic_task()
    table = task.drop(columns="label").mask(np.eye(50, k=20) > 0)
    study = study_of(table, pd.DataFrame({"diagnosis": task["label"]}), "numeric")
    assert list(smallest_panel(evaluate(study, False, panel=True)).members) == [INFORMATIVE_COLUMN]


def test_a_panel_needs_the_total_of_the_other_taxa_and_nothing_else_of_them():
    dataset, settings = prepare(simulated(60), quick(panel=True))
    fit = plan_fits(dataset, settings)[-1]
    before = run_fit(dataset, settings, fit).panels
    others = np.ix_(fit.split.test, np.setdiff1d(np.arange(len(dataset.features)), before.columns[:5]))
    values = dataset.values.copy()
    values[others] = values[others][:, ::-1]
    after = run_fit(replace(dataset, values=values), settings, fit).panels
    np.testing.assert_array_equal(after.predicted[:4], before.predicted[:4])
    assert not np.allclose(after.predicted[4], before.predicted[4])


def test_too_small_a_study_is_refused_before_training():
    with pytest.raises(InputError, match="too small to choose a panel"):
        plan_fits(*prepare(simulated(6), quick(panel=True, folds=3)))
