"""Fitting one model to given rows, and predicting others."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from hypertab.design.dataset import Dataset, Inputs
from hypertab.models.registry import make_model
from hypertab.preprocessing.filters import varying
from hypertab.settings import Settings


def train(
    dataset: Dataset,
    settings: Settings,
    model: str,
    rows: np.ndarray,
    y: np.ndarray,
    *,
    inputs: Inputs,
    seed: int,
    params: Mapping[str, Any],
) -> Any:
    """Fit the whole pipeline on `rows` alone. `y` has an entry for every row of the dataset."""
    table = dataset.table(rows, inputs, as_counts=settings.transform == "ancombc")
    only_covariates = inputs == "covariates"
    if only_covariates and not varying(table.to_numpy()).any():
        return _guesser(dataset).fit(table, y[rows])
    pipeline: Pipeline = make_model(
        model,
        dataset.task,
        seed,
        transform=settings.transform,
        units="numeric" if only_covariates else dataset.units,
        min_prevalence=settings.min_prevalence,
        lineages=dataset.lineages,
        covariates=() if only_covariates else table.columns[len(dataset.features) :].tolist(),
        check=False,  # held-out rows are of the same table, and new ones are checked against the run
        **params,
    )
    takes_groups = has_fit_parameter(pipeline["model"], "groups")
    return pipeline.fit(table, y[rows], **({"model__groups": dataset.groups[rows]} if takes_groups else {}))


def _guesser(dataset: Dataset) -> Any:
    """The model for covariates that are constant in a training fold, as a study's country can be."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    return DummyRegressor() if dataset.continuous else DummyClassifier(strategy="uniform")


def predict(model: Any, table: pd.DataFrame, classes: int) -> np.ndarray:
    """(samples,) of numbers if there are no classes, or else (samples, classes) of probabilities."""
    if not classes:
        return np.asarray(model.predict(table), dtype=np.float64)
    probabilities = np.zeros((len(table), classes))
    # The model's own order decides, and a class that it never saw gets no probability.
    probabilities[:, model.classes_] = model.predict_proba(table)
    return probabilities


@contextmanager
def one_thread(model: str | None) -> Iterator[None]:
    """Small fits are quickest on one thread, and their rounding then depends on no core count."""
    with _thread_pools(model).limit(limits=1):
        torch = sys.modules.get("torch")
        if torch is None:
            yield
            return
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


@cache
def _thread_pools(model: str | None) -> ThreadpoolController:
    # Only libraries that are loaded can be found; this also keeps their import out of the fit's time.
    if model:
        make_model(model)
    return ThreadpoolController()
