"""One fit: a pure function of the dataset, the settings and the split."""

import time
from typing import Any

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.explain.differential import differential_abundance
from hypertab.evaluation.explain.importance import held_out_importance
from hypertab.evaluation.explain.votes import has_ensemble, record_ensemble
from hypertab.evaluation.fit_plan import Fit, split_seed
from hypertab.evaluation.fit_result import FitResult
from hypertab.evaluation.model_training import one_thread, predict, train
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.evaluation.tuning import tune
from hypertab.models.storage import dump_model
from hypertab.settings import Settings


def run_fit(dataset: Dataset, settings: Settings, fit: Fit, explain: bool = True) -> FitResult:
    """Train, predict the held-out rows and score them; with `explain`, also record what drove it."""
    key, split = fit.key, fit.split
    with one_thread(key.model):
        if key.purpose == "differential":
            return _differential(dataset, fit)
        started = time.perf_counter()
        model, params = fitted_model(dataset, settings, fit)
        if key.purpose == "final":
            return FitResult(key, params, model=dump_model(model))
        table = dataset.table(split.test, key.inputs)
        predicted = predict(model, table, len(dataset.classes))
        seconds = time.perf_counter() - started

        y = (dataset.y if fit.y is None else fit.y)[split.test]
        names = metric_names(dataset.continuous)[: 1 if key.purpose == "permutation" else None]
        scores = {name: METRICS[name].compute(y, predicted) for name in names}
        importance, ensemble = None, None
        if explain and key.purpose == "main":
            importance = held_out_importance(model, dataset, split, predicted, split_seed(settings, split))
            if split.repeat == 1 and has_ensemble(model):
                ensemble = record_ensemble(model, table, split.test, predicted)
    return FitResult(
        key,
        params,
        seconds,
        len(split.train),
        split.study,
        split.test,
        predicted,
        scores,
        importance,
        ensemble,
    )


def fitted_model(
    dataset: Dataset, settings: Settings, fit: Fit, tuned: dict[str, Any] | None = None
) -> tuple[Any, dict[str, Any]]:
    """The model and its parameters. `tuned` is what an earlier tuning of this fit chose."""
    key, split, seed = fit.key, fit.split, split_seed(settings, fit.split)
    y, params = dataset.y if fit.y is None else fit.y, fit.params if tuned is None else tuned
    with one_thread(key.model):
        if settings.tune and not params and tuned is None:
            params = tune(dataset, settings, key.model, split.train, y, key.inputs, seed)
        rows = split.training_rows
        return train(
            dataset, settings, key.model, rows, y, inputs=key.inputs, seed=seed, params=params
        ), params


def _differential(dataset: Dataset, fit: Fit) -> FitResult:
    try:
        return FitResult(fit.key, differential=differential_abundance(dataset, fit.split.train))
    except InputError as error:
        # The comparison does not depend on this table, so the reason is shown in its place.
        return FitResult(fit.key, refusal=str(error))
