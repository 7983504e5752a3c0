from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from hypertab.design.characteristics import table_1
from hypertab.design.preparation import prepare
from hypertab.design.sample_flow import flow_table
from hypertab.design.strata import strata
from hypertab.io import load_study
from hypertab.metadata.column import Column
from hypertab.report.participants import participants
from tests.studies import evaluate, quick, several_studies, simulated, with_columns


def described(study, /, **settings):
    return table_1(*prepare(study, quick(**settings))).set_index(["characteristic", "value"]).sort_index()


def quartiles(cell):
    return [
        float(part.replace(",", ""))
        for part in cell.replace("(", "").replace(")", "").replace("to ", "").split()
    ]


def test_the_flow_starts_from_the_files_and_adds_up():
    study = simulated(60)
    metadata = study.metadata.copy()
    metadata.iloc[10:13, 0] = ""
    study = load_study(study.table[4:], metadata[:-2])
    dataset, settings = prepare(study, quick(leave_out="sex=male"))
    flow = flow_table(dataset, settings).set_index("step")
    assert flow["samples"].iloc[[0, -1]].tolist() == [60, len(dataset.y)]
    assert flow.loc[["Only in the metadata", "Only in the table"], "removed"].tolist() == [4, 2]
    assert flow.loc["With sex 'male'", "removed"] == (metadata["sex"][4:-2] == "male").sum()
    assert (-flow["samples"].diff()[1:] == flow["removed"][1:]).all()


def test_borrowed_samples_are_not_counted_as_analysed():
    results = evaluate(several_studies(2, 30), False, borrow_for="study_0")
    chart, table = participants(results)
    assert chart.drawing.steps == [
        ("60 samples in the table", "Not of study_0, so used for training only: 30"),
        ("Analysed: 30 samples (15 control and 15 case)", ""),
    ]
    assert table.frame.iloc[0].tolist() == ["samples, n", "", "30", "15", "15"]
    assert table_1(results.dataset, results.settings).iloc[0]["study = study_1"] == "30"


def test_table_1_agrees_with_the_files():
    study = simulated(80)
    study.metadata.iloc[:7, study.metadata.columns.get_loc("bmi")] = "NA"
    table, case = described(study), study.metadata["diagnosis"] == "case"
    expected = {
        "bmi": pd.to_numeric(study.metadata["bmi"], errors="coerce"),
        "read depth": study.table.sum(axis=1),
        "Shannon diversity": study.table.apply(entropy, axis=1),
    }
    for name, numbers in expected.items():
        assert quartiles(table.loc[(name, ""), "case"]) == pytest.approx(
            numbers[case].quantile([0.5, 0.25, 0.75]).tolist(), rel=0.005
        )
    assert table.loc[("bmi", "(missing)"), "all"] == "7 (9%)"
    women = (study.metadata["sex"][~case] == "female").sum()
    assert table.loc[("sex", "female"), "control"] == f"{women} ({women / 40:.0%})"


def test_a_subject_counts_once_and_nobody_is_named():
    study = simulated(20, visits=6)
    study = with_columns(
        study,
        surname=np.repeat([f"Name{number}" for number in range(20)], 6),
        visit=[*"abc"] * 40,
        illness=["rare disorder"] * 6 + ["gout"] * 114,
        marker=[*np.linspace(77.1, 77.6, 6), *["NA"] * 113, 5],
    )
    table = described(study, group="subject_id")
    assert table.loc[[("samples", ""), ("groups by subject_id", "")], "all"].tolist() == ["120", "20"]
    assert table.loc[("illness", "gout"), "all"] == "19 (95%)"
    assert table.loc[("visit", "a"), "all"] == "40 (33%)"
    assert table.loc[("marker", ""), "all"] == "too few"
    assert not any(secret in table.to_csv() for secret in ("Name", "person", "sim0", "rare disorder", "77.3"))
    assert "person" not in described(study, group="none").to_csv()


def test_a_study_of_one_sample_is_only_counted():
    table = described(with_columns(simulated(41), cohort=[1, 2] * 20 + [3]), study="cohort")
    assert table["cohort = 3"].value_counts().to_dict() == {"": len(table) - 1, "1": 1}


def test_a_number_is_described_by_study_in_its_own_units():
    study = several_studies(2, 30)
    table = described(study, target="bmi", outcome_scale="log")
    assert list(table) == ["statistic", "all", "study = study_0", "study = study_1"]
    median = study.metadata["bmi"][30:].astype(float).median()
    assert quartiles(table.loc[("bmi", ""), "study = study_1"])[0] == pytest.approx(median, abs=0.06)


def test_the_report_shows_the_columns_in_use_first_and_the_file_has_all():
    study = simulated(40)
    many = pd.DataFrame(np.random.default_rng(0).random((40, 200)), study.table.index).add_prefix("m")
    classes = study.metadata[["diagnosis"]].replace({"case": "all", "control": "value"})
    results = evaluate(replace(study, metadata=classes.join(many.astype(str))), False, subgroups="m150")
    shown, whole = participants(results)[1], table_1(results.dataset, results.settings)
    assert (len(shown.frame), len(whole), whole.columns.is_unique) == (16, 203, True)
    assert shown.frame["characteristic"][3].startswith("m150")
    assert "187 further characteristics" in shown.reading


@given(st.lists(st.sampled_from([np.nan, -1.5, *range(9), 9, 9, 9, 9, 9, 9]), min_size=1, max_size=60))
def test_strata_share_out_every_sample_once(values):
    labels = np.array(["" if np.isnan(value) else str(value) for value in values], dtype=object)
    parts = strata(Column("x", labels, np.array(values, dtype=float)), np.arange(len(values)))
    assert (sum(parts.values()) == 1).all()


def test_table_1_names_what_it_leaves_out_and_a_subgroup_brings_it_back():
    study = with_columns(simulated(80), study=np.arange(80) // 10, ward="A")
    hidden, shown = (
        participants(evaluate(study, False, study="none", group="none", **chosen))[1]
        for chosen in ({}, {"subgroups": "study"})
    )
    assert "may identify people: subject_id and study." in hidden.reading
    assert "may identify people: subject_id." in shown.reading
    named = [table.frame["characteristic"].str.startswith("study").any() for table in (hidden, shown)]
    assert named == [False, True]
