"""Everything that a model file may hold, by stable name. A file names kinds, never code.

The fields of one of our own classes are its attributes. To add, rename or redefine one, append to the
class's `stored_upgrades` a function from the old fields to the new, which raises the kind's version by one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import numpy as np

from hypertab.models.registry import MODELS
from hypertab.models.storage.refusals import UnusableModelError, never_written, too_new

Fields = dict[str, Any]

_resolve = cache(resolve_name)
_LIBRARY_MODULES = {"scikit-learn": "sklearn"}
# These promise to load what their earlier versions saved. Any other must have the version that saved.
_BACKWARD_COMPATIBLE = {"xgboost"}


def _with_attributes(cls: Any, fields: Fields) -> Any:
    made = cls.__new__(cls)
    vars(made).update(fields)
    return made


@dataclass(frozen=True)
class Kind:
    home: str  # "module:class", where it is today
    library: str = ""  # whose own opaque state the fields hold, if any
    fields_of: Callable[[Any], Fields] = vars
    build: Callable[[Any, Fields], Any] = _with_attributes

    @property
    def cls(self) -> Any:
        return _resolve(self.home)

    @property
    def upgrades(self) -> tuple[Callable[[Fields], Fields], ...]:
        return getattr(self.cls, "stored_upgrades", ())

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)


def _named(*names: str) -> Callable[[Any], Fields]:
    """Pick these attributes. A step may lack the fitted ones: a combination keeps an unfitted copy."""
    return lambda value: {name: getattr(value, name) for name in names if hasattr(value, name)}


def _documented(home: str, parameters: tuple[str, ...], fitted: tuple[str, ...] = ()) -> Kind:
    """A library's class that is rebuilt from documented names alone, and so under any of its versions."""

    def build(cls: Any, fields: Fields) -> Any:
        made = cls(**{name: fields[name] for name in parameters})
        vars(made).update({name: fields[name] for name in fitted if name in fields})
        return made

    return Kind(home, "", _named(*parameters, *fitted), build)


def _imputer(cls: Any, fields: Fields) -> Any:
    imputer = cls(strategy="median", keep_empty_features=fields["keep_empty_features"])
    if "statistics_" in fields:
        # Fitting it to its own medians sets whatever private state the installed version needs.
        imputer.fit(fields["statistics_"].astype(np.float32)[None])
    return imputer


def _sparse(cls: Any, fields: Fields) -> Any:
    matrix = cls((fields["data"], fields["indices"], fields["indptr"]), shape=fields["shape"])
    matrix.check_format()
    return matrix


def _tree_fields(tree: Any) -> Fields:
    _, arguments, state = tree.__reduce__()
    return {"arguments": arguments, "state": state}


def _tree(cls: Any, fields: Fields) -> Any:
    tree = cls(*fields["arguments"])
    tree.__setstate__(fields["state"])
    return tree


_LINE = ("coef_", "intercept_", "n_features_in_")

_PARTS = {
    "proportions": Kind("hypertab.preprocessing.compositional:Proportions"),
    "values": Kind("hypertab.preprocessing.compositional:Values"),
    "presence": Kind("hypertab.preprocessing.compositional:Presence"),
    "log": Kind("hypertab.preprocessing.compositional:Log"),
    "clr": Kind("hypertab.preprocessing.compositional:CenteredLogRatio"),
    "ancombc": Kind("hypertab.preprocessing.ancombc:AncomBC"),
    "views": Kind("hypertab.preprocessing.views:AbundanceViews"),
    "table check": Kind("hypertab.preprocessing.table_check:TableCheck"),
    "feature filter": Kind("hypertab.preprocessing.filters:FeatureFilter"),
    "with covariates": Kind("hypertab.preprocessing.covariates:WithCovariates"),
    "normal scores": Kind("hypertab.preprocessing.normal_scores:NormalScores"),
    "covariate classifier": Kind("hypertab.models.sources.covariate_model:CovariateClassifier"),
    "covariate regressor": Kind("hypertab.models.sources.covariate_model:CovariateRegressor"),
    "combined classifier": Kind("hypertab.models.sources.combination:CombinedClassifier"),
    "combined regressor": Kind("hypertab.models.sources.combination:CombinedRegressor"),
    "pipeline": _documented("sklearn.pipeline:Pipeline", ("steps",)),
    "scaler": _documented(
        "sklearn.preprocessing:StandardScaler",
        ("with_mean", "with_std"),
        ("mean_", "scale_", "var_", "n_features_in_"),
    ),
    "median imputer": Kind(
        "sklearn.impute:SimpleImputer", "", _named("keep_empty_features", "statistics_"), _imputer
    ),
    "logistic line": _documented(
        "sklearn.linear_model:LogisticRegression", ("C", "class_weight"), (*_LINE, "classes_")
    ),
    "ridge line": _documented("sklearn.linear_model:Ridge", ("alpha",), _LINE),
    "searched ridge line": _documented("sklearn.linear_model:RidgeCV", ("alphas",), (*_LINE, "alpha_")),
    "sparse rows": Kind("scipy.sparse:csr_matrix", "", _named("data", "indices", "indptr", "shape"), _sparse),
    "random-forest classifier": Kind("hypertab.models.baselines.forest:ForestClassifier", "scikit-learn"),
    "random-forest regressor": Kind("hypertab.models.baselines.forest:ForestRegressor", "scikit-learn"),
    "classification tree": Kind("sklearn.tree:DecisionTreeClassifier", "scikit-learn"),
    "regression tree": Kind("sklearn.tree:DecisionTreeRegressor", "scikit-learn"),
    "tree nodes": Kind("sklearn.tree._tree:Tree", "scikit-learn", _tree_fields, _tree),
    "libsvm classifier": Kind("sklearn.svm:SVC", "scikit-learn"),
    "libsvm regressor": Kind("sklearn.svm:SVR", "scikit-learn"),
    "calibration": Kind("sklearn.calibration:CalibratedClassifierCV", "scikit-learn"),
    "calibrated classifier": Kind("sklearn.calibration:_CalibratedClassifier", "scikit-learn"),
    "temperature": Kind("sklearn.calibration:_TemperatureScaling", "scikit-learn"),
}

# The forest holds a library's own state, and so has its entry above.
KINDS = {
    f"{name} {task}": Kind(getattr(spec, task), spec.opaque_library)
    for name, spec in MODELS.items()
    for task in ("classifier", "regressor")
} | _PARTS


def kind_name(value: Any) -> str:
    cls = type(value)
    for name, kind in KINDS.items():
        # Names are compared first, so that saving one model does not load the libraries of all.
        if kind.home.endswith(f":{cls.__name__}") and kind.cls is cls:
            return name
    raise TypeError(f"A {cls.__name__} cannot be saved. Keep it as arrays, or give it an entry in KINDS.")


def installed_version(library: str) -> str:
    return import_module(_LIBRARY_MODULES.get(library, library)).__version__


def restore(name: str, version: int, library_version: str, read_fields: Callable[[], Fields]) -> Any:
    """Rebuild an object. Its fields are read only once it is known to be safe to build."""
    if name not in KINDS:
        raise never_written(repr(name))
    kind = KINDS[name]
    if kind.library:
        _check_library(kind.library, library_version)
    if version > kind.version:
        raise too_new(name, version, kind.version)
    fields = read_fields()
    for upgrade in kind.upgrades[version - 1 :]:
        fields = upgrade(fields)
    return kind.build(kind.cls, fields)


def _check_library(library: str, saved: str) -> None:
    installed = installed_version(library)
    if saved == installed or (library in _BACKWARD_COMPATIBLE and _release(saved) <= _release(installed)):
        return
    raise UnusableModelError(f"it was saved with {library} {saved}, and {installed} is installed")


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]
