"""One fit: a pure function of the dataset, the settings and the split."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError, failure_text
from hypertab.evaluation.explain.differential import differential_abundance
from hypertab.evaluation.explain.importance import held_out_importance, link_q_values
from hypertab.evaluation.explain.votes import has_ensemble, record_ensemble
from hypertab.evaluation.fit_plan import Fit, split_seed
from hypertab.evaluation.fit_result import FitResult
from hypertab.evaluation.model_training import one_thread, predict, predict_by_source, train
from hypertab.evaluation.panel_fits import fit_panels
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.evaluation.tuning import tune
from hypertab.models.sources.combination import combination_in
from hypertab.models.storage import dump_model
from hypertab.settings import Settings


def run_fit(dataset: Dataset, settings: Settings, fit: Fit, explain: bool = True) -> FitResult:
    """Whatever goes wrong is recorded and not raised, so that the run's other fits still count."""
    try:
        return _result(dataset, settings, fit, explain)
    except InputError as error:
        return FitResult(fit.key, refusal=str(error))
    except MemoryError:
        raise
    except Exception as error:
        return FitResult(fit.key, failure=failure_text(error))


def _result(dataset: Dataset, settings: Settings, fit: Fit, explain: bool) -> FitResult:
    """Train, predict the held-out rows and score them; with `explain`, also record what drove it."""
    key, split = fit.key, fit.split
    if key.purpose in ("differential", "links"):
        with one_thread(None):
            if key.purpose == "links":
                return FitResult(key, link_q_values=link_q_values(dataset, split.train))
            return FitResult(key, differential=differential_abundance(dataset, split.train))
    with one_thread(key.model):
        if key.purpose == "panel":
            return FitResult(key, rows=split.test, panels=fit_panels(dataset, settings, split))
        started = time.perf_counter()
        model, params = _fitted_model(dataset, settings, fit)
        if key.purpose == "final":
            return FitResult(key, params, model=dump_model(model))
        table = dataset.table(split.test, key.inputs)
        predicted = predict(model, table, len(dataset.classes))
        seconds = time.perf_counter() - started
        if not np.isfinite(predicted).all():
            raise ArithmeticError("its predictions are not all numbers")

        y = (dataset.y if fit.y is None else fit.y)[split.test]
        names = metric_names(dataset.continuous)[: 1 if key.purpose == "permutation" else None]
        scores = {name: METRICS[name].compute(y, predicted) for name in names}
        result = FitResult(key, params, seconds, len(split.train), split.study, split.test, predicted, scores)
        if key.purpose == "main":
            result = replace(result, by_source=predict_by_source(model, table, len(dataset.classes)))
        if not (explain and key.purpose == "main"):
            return result
        try:
            importance = held_out_importance(model, dataset, split, predicted, split_seed(settings, split))
            if (combination := combination_in(model)) and result.by_source:
                model, table = combination.models_[0], combination.tables(table)[0]
                predicted = result.by_source.alone[0]
            inside = split.repeat == 1 and has_ensemble(model)
            ensemble = record_ensemble(model, table, split.test, predicted, y) if inside else None
        except Exception as error:
            return replace(result, failure=failure_text(error))
    return replace(result, importance=importance, ensemble=ensemble)


def _fitted_model(dataset: Dataset, settings: Settings, fit: Fit) -> tuple[Any, dict[str, Any]]:
    """The model and its parameters."""
    key, split, seed = fit.key, fit.split, split_seed(settings, fit.split)
    y, params = dataset.y if fit.y is None else fit.y, dict[str, Any](fit.params)
    if settings.tune and not params and key.inputs != "covariates":
        params = tune(dataset, settings, key.model, split.train, y, key.inputs, seed)
    rows = split.training_rows
    return train(dataset, settings, key.model, rows, y, inputs=key.inputs, seed=seed, params=params), params
