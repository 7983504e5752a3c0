from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hypertab.design.outcome import define_outcome
from hypertab.design.preparation import prepare
from hypertab.errors import InputError
from hypertab.metadata.type_inference import type_column
from hypertab.report.losses import losses
from hypertab.report.verdict import verdict
from tests.studies import evaluate, quick, simulated, with_columns


def outcome(values, task=None, positive=None):
    return define_outcome(type_column(pd.Series([str(value) for value in values], name="y")), task, positive)


def test_case_and_spaces_make_one_class_and_blanks_are_set_aside():
    labels = ["CRC", "CRC", " crc ", "Control", "control", "Control", "", "NA"]
    dataset, settings = prepare(with_columns(simulated(8), diagnosis=labels), quick())
    assert dataset.classes == ["Control", "CRC"]
    assert dataset.y.tolist() == [1, 1, 1, 0, 0, 0]
    assert settings.positive == "CRC"
    assert "2 samples with no diagnosis: 'sim0_007', 'sim0_008'" in dataset.warnings[1]
    assert "'crc' as 'CRC'" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        (["ACVD"] * 3 + ["control"], "ACVD"),
        (["smoker"] * 3 + ["non-smoker"], "smoker"),
        (["Healthy", "Tumor", "Tumor"], "Tumor"),
        *(
            ([control] + ["PD"] * 2, "PD")
            for control in ("No disease", "CTL", "control group", "cancer-free")
        ),
        (["disease control", "healthy control", "disease control"], "disease control"),
        (["nodule", "nodule", "clear"], "clear"),
        (["+", "+", "-"], "+"),
        ([2, 2, 1], "2"),
        (["left", "right", "right"], "left"),
    ],
)
def test_the_positive_class_is_the_one_that_is_no_control(values, positive):
    assert outcome(values).classes[-1] == positive


def test_the_user_names_the_positive_class_in_any_case():
    assert outcome(["CRC", "control", "CRC"], positive="Control").classes == ("CRC", "control")
    assert outcome(["0.0", "1.0", "1.0"], positive="0").classes == ("1.0", "0.0")
    with pytest.raises(InputError, match="no class 'cancer'"):
        outcome(["CRC", "control", "CRC"], positive="cancer")


def test_numeric_codes_are_classes_and_measurements_are_not():
    assert outcome([0, 1, 5, "1.0", 0, 5]).classes == ("0", "1", "5")
    assert outcome([0, 1, 5] * 3, task="regression").task == "regression"
    assert outcome([4.0, 4.4, 5.3] * 3).task == "regression"
    assert outcome(range(30)).task == "regression"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["a"] * 4, "same y"),
        ([*(f"{n} kg" for n in range(30)), "9 lb"], "mixes units"),
        (list("abcdef"), "too many to be classes"),
    ],
)
def test_an_unusable_outcome_is_explained(values, message):
    with pytest.raises(InputError, match=message):
        outcome(values)


def test_a_misspelled_column_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'diagnosis'"):
        prepare(simulated(10), quick(target="diagnoses"))


def test_empty_and_shallow_samples_are_named_and_set_aside():
    study = simulated(12)
    study.table.iloc[0] = 0
    study.table.iloc[1] //= 100
    dataset, _ = prepare(study, quick(min_depth=2000))
    assert dataset.samples == study.table.index[2:].tolist()
    assert "every taxon is zero): 'sim0_001'" in dataset.warnings[0]
    assert "fewer than 2,000 reads: 'sim0_002'" in dataset.warnings[1]


def test_ancombc_on_proportions_takes_depths_from_the_metadata_or_explains():
    counts = simulated(12)
    depths = counts.table.sum(axis=1)
    shares = replace(counts, table=counts.table.div(depths, axis=0) * 100, units="proportions")
    with pytest.raises(InputError, match="read depth"):
        prepare(shares, quick(transform="ancombc"))
    dataset, _ = prepare(with_columns(shares, number_reads=depths), quick(transform="ancombc"))
    np.testing.assert_array_equal(dataset.counts(np.arange(12)), counts.table)


SITES = ["ileum", "Ileum", "rectum", "colon, left", "colon", "", "stool", "stool"]
AGES = ["<1", "1", "2", "3", "4", "None", "89", ">89"]


def kept(**settings):
    study = with_columns(simulated(24), site=SITES * 3, **{"age": AGES * 3, "age>50": list("ny") * 12})
    study = with_columns(study, age=[*AGES, *map(str, range(10, 26))], diagnosis=list("aaaabbbb") * 3)
    dataset, _ = prepare(study, quick(**settings))
    assert len(dataset.y) + sum(dataset.set_aside.values()) == 24
    return [int(name[-3:]) - 1 for name in dataset.samples if int(name[-3:]) <= 8]


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"keep": "SITE=ileum, stool"}, [0, 1, 6, 7]),
        ({"keep": "site=colon, left,stool"}, [3, 6, 7]),
        ({"keep": "site!=ileum"}, [2, 3, 4, 5, 6, 7]),
        ({"leave_out": ["site=", "site=ileum", "site=absent"]}, [2, 3, 4, 6, 7]),
        ({"keep": ["age>=2", "age<=89"]}, [2, 3, 4, 6]),
        ({"leave_out": ["age<1", "age>89"]}, [1, 2, 3, 4, 5, 6]),
        ({"leave_out": "sample_id=sim0_002,sim0_003"}, [0, 3, 4, 5, 6, 7]),
        ({"keep": "age>50=y"}, [1, 3, 5, 7]),
    ],
    ids=str,
)
def test_samples_are_chosen_by_value_range_and_id(settings, rows):
    assert kept(**settings) == rows


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"keep": "site=ileum,rectm"}, "Did you mean 'rectum'"),
        ({"keep": "site>3"}, "should hold numbers"),
        ({"keep": "age<=old"}, "one number"),
        ({"keep": "ileum"}, "is no condition"),
        ({"keep": "sight=ileum"}, "no column 'sight'"),
        ({"classes": ["x=a", "y=a,b"]}, "in two classes"),
        ({"classes": ["x=a", "y=c"]}, "No sample has diagnosis = 'c'"),
        ({"classes": ["x=a", "y=b"], "keep": "diagnosis=a"}, "same diagnosis"),
    ],
    ids=str,
)
def test_a_choice_that_cannot_be_meant_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        kept(**settings)


def test_every_exclusion_is_counted_from_the_files_as_loaded():
    study = with_columns(simulated(40), diagnosis=["a", "b", "c", ""] * 10, visit=[1] * 32 + [2] * 8)
    study = study.without(np.arange(40) < 4, "kind = blank")
    frame = losses(*prepare(study, quick(keep="visit=1", classes="a,b")))[-1].frame
    assert frame["Samples left"].tolist()[:5] == [40, 36, 28, 21, 14]


def test_merged_and_renamed_classes_reach_the_sentences_and_the_tables():
    study = simulated(60, effect=2)
    study.metadata.loc[study.metadata["diagnosis"] == "case", "diagnosis"] = ["adenoma", "cancer"] * 15
    results = evaluate(
        study, explain=False, classes=["well=control", "lesion=Adenoma,cancer"], confounders=None
    )
    assert "diagnosis (lesion against well)" in verdict(results)[0].text
    assert list(results.predictions)[-2:] == ["p_well", "p_lesion"]
    assert "diagnosis" not in results.dataset.confounders


def viral_load():
    study = simulated(100)
    marker = (study.table > 0).iloc[:, 40:100].sum(axis=1)
    logs = 4 + 1.2 * (marker - marker.mean()) / marker.std() + np.random.default_rng(0).normal(0, 0.4, 100)
    return with_columns(study, copies=(10**logs).round().where(logs > 2.5, 0))


def test_a_skewed_outcome_is_scored_on_a_log_scale_and_predicted_in_its_own_units():
    study = viral_load()
    logged, linear = (
        evaluate(study, False, target="copies", outcome_scale=each) for each in (None, "linear")
    )
    assert logged.scores["r2"].mean() > 0.1 > linear.scores["r2"].mean()
    assert "on a log scale" in " ".join(note.text for note in verdict(logged))
    table = logged.predictions.set_index("sample_id")
    np.testing.assert_allclose(
        table["truth"], study.metadata["copies"].astype(float)[table.index], rtol=1e-11
    )
    assert table["prediction"].min() >= 0
    assert 1e3 < table["prediction"].median() < 1e5


@pytest.mark.parametrize("target", ["age", "bmi"])
def test_an_ordinary_measurement_stays_on_its_own_scale(target):
    assert prepare(simulated(), quick(target=target))[1].outcome_scale == "linear"
