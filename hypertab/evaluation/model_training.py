"""Fitting one model to given rows, and predicting others."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from hypertab.design.dataset import Dataset, Inputs
from hypertab.design.sources import COVARIATES
from hypertab.models.held_out import fit_with_groups
from hypertab.models.registry import load_libraries, make_model
from hypertab.models.sources.combination import combination_in, combined
from hypertab.models.sources.covariate_model import covariate_model
from hypertab.preprocessing.covariates import WithCovariates
from hypertab.preprocessing.normal_scores import NormalScores
from hypertab.settings import Settings


@dataclass(frozen=True, eq=False)
class BySource:
    """Predictions with a first axis for the sources, in the order of the models' table."""

    alone: np.ndarray
    without: np.ndarray
    """Those of all the other sources together."""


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
    as_format_1: bool = False,
) -> Any:
    """Fit the whole pipeline on `rows` alone. `y` has an entry for every row of the dataset."""
    table = dataset.table(rows, inputs, as_counts=settings.transform == "ancombc")
    if inputs == "covariates":
        return covariate_model(dataset.task).fit(table, y[rows])

    def table_model(units: str, lineages: Mapping[str, str], transform: str) -> Pipeline:
        return make_model(
            model,
            dataset.task,
            seed,
            transform=transform,
            units=units,
            min_prevalence=settings.min_prevalence,
            lineages=lineages,
            check=False,  # held-out rows are of the same table, and new ones are checked against the run
            **params,
        )

    others = {}
    for added in dataset.added:
        # Only the main table has read depths, which ANCOM-BC needs.
        transform = "auto" if settings.transform == "ancombc" else settings.transform
        pipeline = table_model(added.units, added.column_lineages, transform)
        if added.units == "numeric":  # concentrations span orders of magnitude
            pipeline.steps.insert(0, ("ranks", NormalScores()))
        others[added.name] = pipeline, added.columns
    if covariates := dataset.covariate_table(inputs).columns.tolist():
        others[COVARIATES] = covariate_model(dataset.task), covariates
    taxa = table_model(dataset.units, dataset.lineages, settings.transform)
    if as_format_1 and covariates:
        taxa, others = taxa.set_params(prepare=WithCovariates(taxa["prepare"], covariates)), {}
    return fit_with_groups(combined(dataset.task, taxa, others, seed), table, y[rows], dataset.groups[rows])


def predict(model: Any, table: pd.DataFrame, classes: int) -> np.ndarray:
    """(samples,) of numbers if there are no classes, or else (samples, classes) of probabilities."""
    if not classes:
        return np.asarray(model.predict(table), dtype=np.float64)
    return _for_all_classes(model, model.predict_proba(table), classes)


def predict_by_source(model: Any, table: pd.DataFrame, classes: int) -> BySource | None:
    if (combination := combination_in(model)) is None:
        return None
    found = combination.predict_by_source(table)
    return BySource(*(_for_all_classes(model, each, classes) if classes else each for each in found))


def _for_all_classes(model: Any, known: np.ndarray, classes: int) -> np.ndarray:
    """The model's own order decides, and a class that it never saw gets no probability."""
    probabilities = np.zeros((*known.shape[:-1], classes))
    probabilities[..., model.classes_] = known
    return probabilities


@contextmanager
def one_thread(model: str | None, training: bool = True) -> Iterator[None]:
    """Small fits are quickest on one thread, and their rounding then depends on no core count."""
    with _thread_pools(model, training).limit(limits=1):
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
def _thread_pools(model: str | None, training: bool) -> ThreadpoolController:
    # Only libraries that are loaded can be found; this also keeps their import out of the fit's time.
    if model:
        load_libraries(model, training)
    return ThreadpoolController()
