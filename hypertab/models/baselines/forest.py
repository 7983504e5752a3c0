"""The random forest: scikit-learn's, tree for tree, but with its input checked once and not for each tree.

On a study of usual size, those checks take four fifths of a forest's time.
"""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
import sklearn
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.utils import check_random_state

TREES = 500
# The shortcut uses this release's private classes. Any other release, or setting, takes the long way.
SHORTCUT_RELEASE = "1.9."
_SHORTCUT_SETTINGS = {"n_estimators", "max_features", "max_depth", "class_weight", "random_state"}
_LARGEST = np.iinfo(np.int32).max


class _CheckedOnce:
    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        long_way = (RandomForestClassifier if is_classifier(self) else RandomForestRegressor).fit
        if sample_weight is not None or not _has_shortcut(self, X, y):
            return long_way(self, X, y, sample_weight)
        # A forest of the first tree makes the checks, and sets all that a fitted forest holds.
        seeds, settings = check_random_state(self.random_state), self.get_params(deep=False)
        first = long_way(clone(self).set_params(n_estimators=1, random_state=seeds), X, y)
        vars(self).pop("feature_names_in_", None)  # of an earlier fit
        vars(self).update(vars(first) | settings)
        self.estimators_ += _further_trees(first, X, y, seeds.randint(_LARGEST, size=self.n_estimators - 1))
        return self


class ForestClassifier(_CheckedOnce, RandomForestClassifier):
    pass


class ForestRegressor(_CheckedOnce, RandomForestRegressor):
    pass


def classifier(**params: Any) -> ForestClassifier:
    return ForestClassifier(**{"n_estimators": TREES, "class_weight": "balanced", **params})


def regressor(**params: Any) -> ForestRegressor:
    # A third of the features at each split is Breiman's default; scikit-learn's, all of them, is bagging.
    return ForestRegressor(**{"n_estimators": TREES, "max_features": 1 / 3, **params})


def _has_shortcut(forest: Any, X: Any, y: Any) -> bool:
    usual, given = type(forest)().get_params(), forest.get_params()
    return (
        sklearn.__version__.startswith(SHORTCUT_RELEASE)
        and all(repr(given[name]) == repr(usual[name]) for name in usual.keys() - _SHORTCUT_SETTINGS)
        and given.get("class_weight") in (None, "balanced")
        and isinstance(forest.n_estimators, int)
        and forest.n_estimators > 1
        and np.ndim(y) == 1
        and not issparse(X)
        and not np.isnan(np.asarray(X, np.float32)).any()
    )


def _further_trees(forest: Any, X: Any, y: Any, seeds: np.ndarray) -> Iterator[Any]:
    from sklearn.ensemble._forest import _generate_sample_indices
    from sklearn.tree._criterion import MSE, Gini
    from sklearn.tree._splitter import BestSplitter
    from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

    first, values, samples, chance = forest[0], np.asarray(X, np.float32), len(y), np.random.RandomState()
    outcome = np.array(np.searchsorted(forest.classes_, y) if is_classifier(forest) else y, float)[:, None]
    classes, by_class = first.tree_.n_classes, is_classifier(first)
    for seed in seeds.tolist():
        # scikit-learn draws the samples, and then the features, from two generators with the tree's seed.
        chance.seed(seed)
        drawn = _generate_sample_indices(chance, samples, samples, forest._sample_weight)
        chance.seed(seed)
        criterion = Gini(1, classes) if by_class else MSE(1, samples)
        splitter = BestSplitter(criterion, first.max_features_, 1, 0, chance, None)
        tree = copy(first)
        tree.random_state, tree.tree_ = seed, Tree(first.n_features_in_, classes, 1)
        builder = DepthFirstTreeBuilder(splitter, 2, 1, 0, first.max_depth or _LARGEST, 0)
        builder.build(tree.tree_, values, outcome, np.bincount(drawn, minlength=samples).astype(float))
        yield tree
