"""The random forest."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

TREES = 500


def classifier(**params: Any) -> RandomForestClassifier:
    return RandomForestClassifier(**{"n_estimators": TREES, "class_weight": "balanced", **params})


def regressor(**params: Any) -> RandomForestRegressor:
    # A third of the features at each split is Breiman's default; scikit-learn's, all of them, is bagging.
    return RandomForestRegressor(**{"n_estimators": TREES, "max_features": 1 / 3, **params})
