"""Our forest must be scikit-learn's, tree for tree."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from hypertab.models.baselines import forest

RNG = np.random.default_rng(0)
VALUES = RNG.random((60, 25)) * (RNG.random((60, 25)) < 0.4)
LABELS = np.array(["mild", "none", "severe"])[(np.arange(60) % 7).clip(0, 2)]


def assert_the_same(X, y, weights=None, **settings):
    classes = np.asarray(y).dtype.kind != "f"
    ours = (forest.classifier if classes else forest.regressor)(**{"n_estimators": 6} | settings)
    theirs = (RandomForestClassifier if classes else RandomForestRegressor)(**ours.get_params())
    for model in (ours, theirs):
        model.fit(pd.DataFrame(VALUES).add_prefix("earlier"), y)
        make_pipeline(model).fit(X, y) if weights is None else model.fit(X, y, weights)
    assert (ours.get_params(), vars(ours).keys()) == (theirs.get_params(), vars(theirs).keys())
    for one, other in zip(ours, theirs, strict=True):
        assert one.get_params() == other.get_params()
        for part in ("feature", "threshold", "value", "weighted_n_node_samples"):
            np.testing.assert_array_equal(getattr(one.tree_, part), getattr(other.tree_, part))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@given(
    random_state=st.integers(0, 2**31 - 1),
    max_features=st.sampled_from(["sqrt", 0.3, 4, None]),
    max_depth=st.sampled_from([None, 2]),
    y=st.sampled_from([LABELS, pd.Series(LABELS), LABELS == "none", VALUES[:, 0] + VALUES[:, 1]]),
    X=st.sampled_from([VALUES, VALUES.astype(np.float32, order="F"), pd.DataFrame(VALUES).add_prefix("t")]),
)
def test_every_tree_is_the_one_that_scikit_learn_grows(X, y, **settings):
    assert_the_same(X, y, **settings)


@pytest.mark.parametrize(
    "other",
    [
        {"min_samples_leaf": 5},
        {"criterion": "entropy"},
        {"bootstrap": False},
        {"class_weight": None},
        {"class_weight": "balanced_subsample"},
        {"n_estimators": 1},
        {"weights": np.arange(60.0)},
        {"X": csr_matrix(VALUES)},
        {"X": np.where(VALUES > 0.8, np.nan, VALUES)},
    ],
    ids=lambda other: next(iter(other)),
)
def test_so_it_is_with_other_settings_and_tables(other):
    assert_the_same(**{"X": VALUES, "y": LABELS, "random_state": 3} | other)


@pytest.mark.parametrize(("release", "checks"), [(f"{forest.SHORTCUT_RELEASE}0", 1), ("9.0.0", 6)])
def test_only_the_known_release_takes_the_shortcut(monkeypatch, release, checks):
    if checks == 1 and not sklearn.__version__.startswith(forest.SHORTCUT_RELEASE):
        pytest.skip("this scikit-learn has no shortcut")
    checked, fit = [], DecisionTreeClassifier._fit
    monkeypatch.setattr(DecisionTreeClassifier, "_fit", lambda *a, **k: checked.append(fit(*a, **k)))
    monkeypatch.setattr(sklearn, "__version__", release)
    assert len(forest.classifier(n_estimators=6).fit(VALUES, LABELS)) == 6
    assert len(checked) == checks
