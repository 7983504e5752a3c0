"""The skops files of format-1 runs, which name each class by where it then was.

skops would import those paths, so its schema is read here, as version 1 of each kind.
"""

import json
import re
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from hypertab.models.storage.refusals import never_written
from hypertab.models.storage.stored_kinds import Fields, restore

# A record of what was released: it stays as it is when classes move.
_KIND_OF_OLD_PATH = {
    "hypertab.models.hypertab.estimator.HyperTabClassifier": "hypertab classifier",
    "hypertab.models.hypertab.estimator.HyperTabRegressor": "hypertab regressor",
    "hypertab.models.svm.KernelClassifier": "svc classifier",
    "hypertab.models.svm.KernelRegressor": "svc regressor",
    "hypertab.models.boosting.BoostedClassifier": "xgboost classifier",
    "hypertab.models.boosting.BoostedRegressor": "xgboost regressor",
    "hypertab.models.ridge.RidgeLogistic": "ridge classifier",
    "hypertab.models.ridge.RidgeLinear": "ridge regressor",
    "hypertab.models.lasso.LassoClassifier": "lasso classifier",
    "hypertab.models.lasso.LassoRegressor": "lasso regressor",
    "hypertab.models.dropout_net.DropoutNetClassifier": "dropout-net classifier",
    "hypertab.models.dropout_net.DropoutNetRegressor": "dropout-net regressor",
    "hypertab.models.node.NodeClassifier": "node classifier",
    "hypertab.models.node.NodeRegressor": "node regressor",
    "hypertab.models.cocktail.CocktailClassifier": "cocktail-mlp classifier",
    "hypertab.models.cocktail.CocktailRegressor": "cocktail-mlp regressor",
    "hypertab.models.transformer.BinnedTransformerClassifier": "binned-transformer classifier",
    "hypertab.models.transformer.BinnedTransformerRegressor": "binned-transformer regressor",
    "hypertab.models.binary_net.BinaryNetClassifier": "binary-net classifier",
    "hypertab.models.binary_net.BinaryNetRegressor": "binary-net regressor",
    "hypertab.preprocessing.ancombc.AncomBC": "ancombc",
    "hypertab.preprocessing.compositional.CenteredLogRatio": "clr",
    "hypertab.preprocessing.compositional.Log": "log",
    "hypertab.preprocessing.compositional.Presence": "presence",
    "hypertab.preprocessing.compositional.Proportions": "proportions",
    "hypertab.preprocessing.compositional.Values": "values",
    "hypertab.preprocessing.covariates.WithCovariates": "with covariates",
    "hypertab.preprocessing.filters.FeatureFilter": "feature filter",
    "hypertab.preprocessing.views.AbundanceViews": "views",
    "scipy.sparse._csr.csr_matrix": "sparse rows",
    "sklearn.calibration.CalibratedClassifierCV": "calibration",
    "sklearn.calibration._CalibratedClassifier": "calibrated classifier",
    "sklearn.calibration._TemperatureScaling": "temperature",
    "sklearn.ensemble._forest.RandomForestClassifier": "random-forest classifier",
    "sklearn.ensemble._forest.RandomForestRegressor": "random-forest regressor",
    "sklearn.impute._base.SimpleImputer": "median imputer",
    "sklearn.linear_model._logistic.LogisticRegression": "logistic line",
    "sklearn.linear_model._ridge.Ridge": "ridge line",
    "sklearn.linear_model._ridge.RidgeCV": "searched ridge line",
    "sklearn.pipeline.Pipeline": "pipeline",
    "sklearn.preprocessing._data.StandardScaler": "scaler",
    "sklearn.svm._classes.SVC": "libsvm classifier",
    "sklearn.svm._classes.SVR": "libsvm regressor",
    "sklearn.tree._classes.DecisionTreeClassifier": "classification tree",
    "sklearn.tree._classes.DecisionTreeRegressor": "regression tree",
    "sklearn.tree._tree.Tree": "tree nodes",
}
# Format 1 has xgboost's version only in the booster, which ends with it as three one-byte numbers.
_BOOSTER_VERSION = re.compile(rb"version\[#L\x00{7}\x03i(.)i(.)i(.)\}\Z", re.DOTALL)

Node = dict[str, Any]


def read_skops(archive: ZipFile) -> Any:
    return _read(json.loads(archive.read("schema.json")), archive, "")


def _read(node: Node, archive: ZipFile, sklearn_version: str) -> Any:
    """`sklearn_version` is the enclosing estimator's: trees and calibrators record none of their own."""
    path, content = f"{node['__module__']}.{node['__class__']}", node.get("content", [])
    match node["__loader__"], path:
        case "JsonNode", _:
            return json.loads(content)
        case "ListNode", "builtins.list":
            return [_read(item, archive, sklearn_version) for item in content]
        case "TupleNode", "builtins.tuple":
            return tuple(_read(item, archive, sklearn_version) for item in content)
        case "DictNode", "builtins.dict":
            return {key: _read(item, archive, sklearn_version) for key, item in content.items()}
        case "DTypeNode", "numpy.dtype":
            return _read(content, archive, sklearn_version).dtype
        case "NdArrayNode", "numpy.ndarray" if node["type"] == "json":
            return np.array([_read(item, archive, sklearn_version) for item in content], dtype=object)
        case "NdArrayNode", _ if node["__module__"] == "numpy":
            array = _load(archive, node)
            return array if path == "numpy.ndarray" else array[()]
        case "ObjectNode" | "TreeNode" | "SparseMatrixNode", _ if path in _KIND_OF_OLD_PATH:
            return _object(_KIND_OF_OLD_PATH[path], node, archive, sklearn_version)
    raise never_written(path)


def _object(kind: str, node: Node, archive: ZipFile, sklearn_version: str) -> Any:
    if kind == "sparse rows":
        arrays = dict(_load(archive, node))
        return restore(kind, 1, "", lambda: arrays | {"shape": tuple(arrays["shape"])})
    attributes = node["content"]["content"]
    if recorded := attributes.pop("_sklearn_version", None):
        sklearn_version = json.loads(recorded["content"])

    def fields() -> Fields:
        state = _read(node["content"], archive, sklearn_version)
        if kind == "tree nodes":
            return {"arguments": _read(node["__reduce__"]["args"], archive, sklearn_version), "state": state}
        return state

    if kind.startswith("xgboost"):
        return restore(kind, 1, _xgboost_version(_load(archive, attributes["booster_"])), fields)
    return restore(kind, 1, sklearn_version, fields)


def _xgboost_version(booster: np.ndarray) -> str:
    found = _BOOSTER_VERSION.search(booster.tobytes())
    # Without one, it is taken for the oldest that could write format 1.
    return ".".join(str(ord(part)) for part in found.groups()) if found else "3.0.0"


def _load(archive: ZipFile, node: Node) -> Any:
    return np.load(BytesIO(archive.read(node["file"])), allow_pickle=False)
