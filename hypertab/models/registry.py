"""Every model by name, and the pipeline that runs it on raw abundances."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, get_args

from hypertab.errors import InputError
from hypertab.models.spec import ModelSpec, Range, Task

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_HYPERTAB = ModelSpec(
    label="HyperTab",
    description="Many small networks, each reading some of the taxa, whose votes are averaged.",
    colour="#0072B2",
    citation="Wydmański et al., 2023",
    classifier="hypertab.models.hypertab:HyperTabClassifier",
    regressor="hypertab.models.hypertab:HyperTabRegressor",
    trains_with="hypertab.models.hypertab.ensemble_fitting",
    transform="views",
    search_space={
        "n_masks": Range(10, 200),
        "mask_size": Range(2, 200, log=True),
        "hidden_size": (5, 10, 20, 50),
        "learning_rate": Range(3e-3, 0.3, log=True),
    },
    seconds=(0.03, 0.15),
)

# Runs and model files hold these names, so they never change.
MODELS: dict[str, ModelSpec] = {
    "hypertab": _HYPERTAB,
    "hypertab-paper": replace(
        _HYPERTAB,
        label="HyperTab, paper's architecture",
        description="The paper's architecture (uniform masks, every weight generated) with our optimiser.",
        colour="#56B4E9",
        transform="log",
        params={"architecture": "paper"},
        seconds=(0.06, 0.1),
    ),
    "random-forest": ModelSpec(
        label="Random forest",
        description="500 decision trees that vote; the field's usual choice.",
        colour="#009E73",
        citation="Breiman, 2001",
        classifier="hypertab.models.baselines.forest:classifier",
        regressor="hypertab.models.baselines.forest:regressor",
        transform="proportions",
        search_space={
            "max_features": ("sqrt", 0.2, 0.3, 0.5, 0.7),
            "max_depth": (None, 2, 4, 8, 16),
            "n_estimators": Range(50, 500, log=True),
        },
        seconds=(0.08, 0.55),
    ),
    "svc": ModelSpec(
        label="Support vector machine",
        description="Draws a smooth boundary by comparing whole samples (SVC, or SVR for a number).",
        colour="#CC79A7",
        classifier="hypertab.models.baselines.svm:KernelClassifier",
        regressor="hypertab.models.baselines.svm:KernelRegressor",
        transform="clr",
        standardise="numeric tables",
        search_space={"C": Range(0.1, 100.0, log=True), "width": Range(0.1, 10.0, log=True)},
        seconds=(0.02, 0.1),
    ),
    "xgboost": ModelSpec(
        label="XGBoost",
        description="Decision trees built one after another, each correcting the last.",
        colour="#E69F00",
        citation="Chen and Guestrin, 2016",
        classifier="hypertab.models.baselines.boosting:BoostedClassifier",
        regressor="hypertab.models.baselines.boosting:BoostedRegressor",
        opaque_library="xgboost",
        transform="proportions",
        search_space={
            "n_estimators": Range(50, 500, log=True),
            "max_depth": (2, 3, 5, 10, 15),
            "learning_rate": Range(0.01, 0.3, log=True),
            "min_child_weight": (1, 2, 4, 8),
            "gamma": (0, 0.001, 0.1, 1),
            "subsample": Range(0.5, 1.0),
            "reg_lambda": Range(1e-5, 10.0, log=True),
            "reg_alpha": Range(1e-5, 10.0, log=True),
        },
        seconds=(0.1, 1.7),
    ),
    "ridge": ModelSpec(
        label="Ridge",
        description="A weighted sum of all taxa, with every weight kept small.",
        colour="#D55E00",
        classifier="hypertab.models.baselines.ridge:RidgeLogistic",
        regressor="hypertab.models.baselines.ridge:RidgeLinear",
        transform="log",
        standardise="always",
        search_space={"penalty_scale": Range(0.01, 100.0, log=True)},
        seconds=(0.01, 0.03),
    ),
    "lasso": ModelSpec(
        label="Lasso",
        description="A weighted sum of a few taxa, with all other weights set to zero.",
        colour="#882255",
        classifier="hypertab.models.challengers.lasso:LassoClassifier",
        regressor="hypertab.models.challengers.lasso:LassoRegressor",
        transform="log",
        standardise="always",
        search_space={"penalty_scale": Range(0.1, 2.0, log=True)},
        seconds=(0.03, 1.0),
    ),
    "dropout-net": ModelSpec(
        label="Dropout network",
        description="One ordinary neural network, trained with random taxa and units hidden.",
        colour="#332288",
        classifier="hypertab.models.challengers.dropout_net:DropoutNetClassifier",
        regressor="hypertab.models.challengers.dropout_net:DropoutNetRegressor",
        transform="log",
        standardise="numeric tables",
        search_space={
            **{f"dropout_{layer}": (0.1, 0.3, 0.5, 0.7) for layer in (1, 2, 3, 4)},
            "epochs": (100, 150),
            "batch_size": (32, 64),
            "learning_rate": Range(3e-5, 3e-2, log=True),
        },
        seconds=(0.07, 1.2),
    ),
    "node": ModelSpec(
        label="NODE",
        description="Soft decision trees, trained together like a neural network.",
        colour="#117733",
        citation="Popov et al., 2020",
        classifier="hypertab.models.challengers.node:NodeClassifier",
        regressor="hypertab.models.challengers.node:NodeRegressor",
        transform="log",
        standardise="numeric tables",
        search_space={
            "n_trees": (16, 32, 64, 128),
            "n_layers": Range(1, 3),
            "depth": Range(2, 6),
            "learning_rate": Range(3e-3, 1e-1, log=True),
        },
        seconds=(0.12, 1.0),
    ),
    "cocktail-mlp": ModelSpec(
        label="Cocktail network",
        description="A plain neural network that searches for its own mix of guards against overfitting.",
        colour="#999933",
        classifier="hypertab.models.challengers.cocktail:CocktailClassifier",
        regressor="hypertab.models.challengers.cocktail:CocktailRegressor",
        transform="log",
        standardise="numeric tables",
        search_space={
            "hidden_size": (32, 64, 128),
            "epochs": (25, 50, 100),
            "learning_rate": Range(3e-4, 3e-2, log=True),
        },
        seconds=(0.3, 2.8),
    ),
    "binned-transformer": ModelSpec(
        label="Binned transformer",
        description="A small transformer that reads the levels of the most telling taxa as words.",
        colour="#AA4499",
        classifier="hypertab.models.challengers.binned_transformer:BinnedTransformerClassifier",
        regressor="hypertab.models.challengers.binned_transformer:BinnedTransformerRegressor",
        transform="log",
        search_space={
            "max_features": (16, 32, 64, 96),
            "bins": (6, 12, 24, 48),
            "masked_share": Range(0.05, 0.5),
            "learning_rate": Range(3e-4, 3e-2, log=True),
        },
        seconds=(0.4, 0.8),
    ),
    "binary-net": ModelSpec(
        label="Binary network",
        description="A neural network with one bit for each weight, so that the saved model is tiny.",
        colour="#44AA99",
        classifier="hypertab.models.challengers.binary_net:BinaryNetClassifier",
        regressor="hypertab.models.challengers.binary_net:BinaryNetRegressor",
        transform="log",
        standardise="numeric tables",
        search_space={
            "hidden_size": (64, 128, 256),
            "binary_inputs": (False, True),
            "epochs": (50, 100, 150),
            "learning_rate": Range(3e-4, 3e-2, log=True),
        },
        seconds=(0.06, 1.2),
    ),
}

DEFAULT_MODELS = ("hypertab", "random-forest", "svc", "xgboost", "ridge")


def model_spec(name: str) -> ModelSpec:
    """Look a model up. "NAME+views" is that model on HyperTab's features, to show what those add."""
    base = name.removesuffix("+views")
    if base not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    spec = MODELS[base]
    if base == name:
        return spec
    return replace(spec, label=f"{spec.label} on HyperTab's features", transform="views", colour="#8C8C8C")


def load_libraries(name: str, training: bool = True) -> None:
    make_model(name)
    if training and (module := model_spec(name).trains_with):
        import_module(module)


def transform_for(name: str, transform: str = "auto", units: str = "abundances") -> str:
    """The transform that a model gets: its own, unless the user chose one or the table is plain numbers."""
    if units == "numeric":
        return "none"
    return model_spec(name).transform if transform == "auto" else transform


def make_model(
    name: str,
    task: Task = "classification",
    random_state: int | None = None,
    *,
    transform: str = "auto",
    units: str = "abundances",
    min_prevalence: float = 0.0,
    lineages: Mapping[str, str] | None = None,
    covariates: Sequence[str] = (),
    check: bool = True,
    **params: Any,
) -> "Pipeline":
    """Build the pipeline from a raw samples x features table to predictions, as the app runs it.

    Parameters
    ----------
    name : str
        "hypertab", "hypertab-paper", "random-forest", "svc", "xgboost", "ridge", "lasso", "dropout-net",
        "node", "cocktail-mlp", "binned-transformer" or "binary-net". "NAME+views" is that model on
        HyperTab's features.
    task : {"classification", "regression"}, default="classification"
        Whether the outcome is a class or a number.
    random_state : int, optional
        The estimator's seed.
    transform : {"auto", "views", "proportions", "log", "presence", "clr", "ancombc"}, default="auto"
        What the abundances become. "auto" is the model's own choice; "ancombc" is fitted on read counts.
    units : str, default="abundances"
        "numeric" is for a table that does not hold abundances. Its gaps are filled with medians, and
        `transform` and `min_prevalence` are not applied.
    min_prevalence : float, default=0.0
        Taxa seen in a smaller share of the training samples are dropped.
    lineages : mapping of str to str, optional
        Each feature's lineage, for the clades of "views". Without an entry, its name is read as one.
    covariates : sequence of str, default=()
        Numeric columns of the table that are not taxa. They get a small model of their own, which is combined
        with that of the taxa as far as it helps on held-out training samples.
    check : bool, default=True
        Match a new table's taxa by lineage, and refuse one that is on another scale or lacks the taxa that
        the model relies on, as `hypertab predict` does.
    **params
        The estimator's own parameters.

    Returns
    -------
    sklearn.pipeline.Pipeline
        Unfitted, with the steps "prepare" and "model". Once it is fitted,
        ``model[:-1].get_feature_names_out()`` names the columns that the estimator sees. With covariates,
        "model" is the combination, and holds those two steps in its parameter ``taxa``.

    Raises
    ------
    InputError
        If there is no such model, task or transform.

    Examples
    --------
    >>> from hypertab import make_model
    >>> from hypertab.simulation import simulate_study
    >>> study = simulate_study(40)
    >>> model = make_model("ridge", transform="clr").fit(study.counts, study.metadata["diagnosis"])
    >>> model.predict_proba(study.counts).shape
    (40, 2)
    """
    from sklearn.pipeline import Pipeline

    from hypertab.models.sources.combination import combined
    from hypertab.models.sources.covariate_model import covariate_model
    from hypertab.preprocessing.pipeline import make_preprocessing
    from hypertab.preprocessing.table_check import TableCheck

    if task not in get_args(Task):
        raise InputError(f"The task must be 'classification' or 'regression', not {task!r}.")
    spec = model_spec(name)
    numeric = units == "numeric"
    preprocessing = make_preprocessing(
        transform_for(name, transform, units),
        continuous=task == "regression",
        standardise=spec.standardise == "always" or (numeric and spec.standardise == "numeric tables"),
        min_prevalence=0.0 if numeric else min_prevalence,
        lineages=lineages or None,
    )
    build = resolve_name(spec.classifier if task == "classification" else spec.regressor)
    estimator = build(**{**spec.params, **params}, random_state=random_state)
    guard = [("check", TableCheck(numeric, lineages or None, list(covariates)))] if check else []
    taxa = Pipeline([("prepare", preprocessing), ("model", estimator)])
    others = {"covariates": (covariate_model(task), list(covariates))} if covariates else {}
    return Pipeline([*guard, *combined(task, taxa, others, random_state).steps])
