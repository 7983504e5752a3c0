import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hypertab.errors import InputError
from hypertab.preprocessing.ancombc import AncomBC, outcome_design, run_ancombc
from hypertab.preprocessing.compositional import CenteredLogRatio, Proportions
from hypertab.preprocessing.filters import FeatureFilter
from hypertab.preprocessing.normal_scores import NormalScores
from hypertab.preprocessing.pipeline import make_preprocessing
from hypertab.simulation import simulate_study

TRANSFORMS = ["views", "proportions", "log", "presence", "clr", "ancombc"]
STUDY = simulate_study(50)
TRAIN, NEW = STUDY.counts[:40], STUDY.counts[40:]
LABELS = STUDY.metadata["diagnosis"].to_numpy()
samples = arrays(np.int64, (3, TRAIN.shape[1]), elements=st.integers(0, 10**6)).map(
    lambda counts: pd.DataFrame(counts + np.eye(1, counts.shape[1], dtype=int), columns=TRAIN.columns)
)


@pytest.fixture(scope="module", params=TRANSFORMS)
def fitted(request):
    return make_preprocessing(request.param).fit(TRAIN, LABELS[:40])


@given(table=samples)
def test_a_sample_transforms_the_same_alone_and_among_any_others(fitted, table):
    alone = fitted.transform(table[:1])
    assert np.isfinite(alone).all()
    np.testing.assert_allclose(fitted.transform(pd.concat([table, NEW]))[:1], alone, atol=1e-5)


@given(table=samples, depth=st.sampled_from([0.25, 2, 64]))
def test_depth_and_column_order_change_nothing(fitted, table, depth):
    np.testing.assert_allclose(
        fitted.transform(table.iloc[:, ::-1] * depth), fitted.transform(table), atol=1e-4
    )


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_twins_with_opposite_labels_get_the_same_transform_in_training(transform):
    table = pd.concat([TRAIN, TRAIN[:1], TRAIN[:1]])
    transformed = make_preprocessing(transform).fit_transform(table, [*LABELS[:40], "case", "control"])
    np.testing.assert_allclose(transformed[-1], transformed[-2], atol=1e-6)


@given(table=samples)
def test_clr_sums_to_zero_and_puts_absent_below_rare(table):
    shares = Proportions().transform(table)
    logs = CenteredLogRatio().fit_transform(shares)
    np.testing.assert_allclose(logs.mean(axis=1), 0, atol=1e-4)
    for row, present in zip(logs, shares.to_numpy() > 0, strict=True):
        assert row[~present].max(initial=-np.inf) < row[present].min()


def test_clr_matches_scikit_bio():
    from skbio.stats.composition import clr

    shares = Proportions().transform(TRAIN)
    ours = CenteredLogRatio().fit(shares)
    np.testing.assert_allclose(ours.transform(shares), clr(shares.to_numpy(float) + ours.floor_), atol=1e-4)


def test_filter_learns_from_training_rows_and_matches_new_tables_by_name():
    train = pd.DataFrame({"flat": [1, 1, 1, 1], "rare": [0, 0, 0, 2], "a": [1, 2, 0, 4], "b": [4, 3, 2, 0]})
    kept = FeatureFilter(min_prevalence=0.5).fit(train)
    new = kept.transform(pd.DataFrame({"novel": [9], "b": [7], "flat": [5]}))
    assert new.to_dict("list") == {"a": [0], "b": [7]}
    with pytest.raises(InputError, match="lacks 2 of the 2"):
        kept.transform(pd.DataFrame({"novel": [9]}))
    with pytest.raises(InputError, match="lacks 1 of the 3"):
        FeatureFilter(absent_is_zero=False).fit(train).transform(train.drop(columns="a"))


@pytest.mark.parametrize(("row", "message"), [([0, 0], "'s2' is empty"), ([1, -1], "'s2' has -1 for 'b'")])
def test_unusable_samples_are_named(row, message):
    with pytest.raises(InputError, match=message):
        Proportions().transform(pd.DataFrame([[1, 2], row], ["s1", "s2"], ["a", "b"]))


def test_ancombc_refuses_proportions():
    with pytest.raises(InputError, match="needs read counts"):
        AncomBC().fit(Proportions().transform(TRAIN), LABELS[:40])


def test_ancombc_recovers_a_fold_change_despite_a_depth_that_follows_the_class():
    rng = np.random.default_rng(0)
    case = np.arange(80) % 2
    means = np.full((80, 30), 200.0) * np.where(case, 5, 1)[:, None]
    means[:, 0] *= np.where(case, np.e**2, 1)
    counts = rng.poisson(means * rng.lognormal(0, 0.2, means.shape))
    _, result = run_ancombc(counts, outcome_design(case, False))
    assert result["Log(FC)"][0, 0] == pytest.approx(2, abs=0.15)
    assert np.abs(result["Log(FC)"][1:]).max() < 0.2
    assert 0 not in AncomBC().fit(counts, case).reference_


@given(
    st.lists(st.integers(1, 50), min_size=3, max_size=30),
    st.lists(st.integers(1, 60), min_size=1, max_size=5),
)
def test_normal_scores_keep_the_order_and_know_no_scale(trained, new):
    def scores(change):
        fitted = NormalScores().fit(change(pd.DataFrame({"marker": [*trained, np.nan]})))
        return fitted.transform(change(pd.DataFrame({"marker": [*sorted(new), np.nan]})))["marker"]

    plain = scores(lambda table: table)
    assert np.isfinite(plain).all()
    assert plain[:-1].is_monotonic_increasing
    assert plain.equals(scores(np.log))
