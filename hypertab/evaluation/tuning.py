"""Nested tuning: a search inside one training fold, with the same budget for every model."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hypertab.design.dataset import Dataset, Inputs
from hypertab.evaluation.fit_plan import INNER_FOLDS
from hypertab.evaluation.model_training import predict, train
from hypertab.evaluation.splits import cross_validation, shortage
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.models.registry import model_spec
from hypertab.models.spec import Range, SearchSpace
from hypertab.settings import Settings

if TYPE_CHECKING:
    from optuna import Trial


def tune(
    dataset: Dataset,
    settings: Settings,
    model: str,
    rows: np.ndarray,
    y: np.ndarray,
    inputs: Inputs,
    seed: int,
) -> dict[str, Any]:
    """The parameters that score best over inner folds of `rows`. The defaults are the first trial."""
    if shortage(dataset, rows, INNER_FOLDS):
        return {}
    splits = cross_validation(dataset, rows, INNER_FOLDS, 1, seed, y)
    metric = METRICS[metric_names(dataset.continuous)[0]].compute

    def score(params: dict[str, Any]) -> float:
        scores = []
        for split in splits:
            fitted = train(dataset, settings, model, split.train, y, inputs=inputs, seed=seed, params=params)
            predicted = predict(fitted, dataset.table(split.test, inputs), len(dataset.classes))
            scores.append(metric(y[split.test], predicted) if np.isfinite(predicted).all() else -np.inf)
        return float(np.nanmean(scores))

    best, best_score = _search(model_spec(model).search_space, score, settings.trials - 1, seed)
    return best if best_score > score({}) else {}


def _search(
    space: SearchSpace, score: Callable[[dict[str, Any]], float], trials: int, seed: int
) -> tuple[dict[str, Any], float]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=max(2, trials // 3))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(lambda trial: score(_suggest(trial, space)), n_trials=trials)
    return study.best_params, study.best_value


def _suggest(trial: "Trial", space: SearchSpace) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for name, values in space.items():
        if not isinstance(values, Range):
            params[name] = trial.suggest_categorical(name, values)
        elif isinstance(values.low, int) and isinstance(values.high, int):
            params[name] = trial.suggest_int(name, values.low, values.high, log=values.log)
        else:
            params[name] = trial.suggest_float(name, values.low, values.high, log=values.log)
    return params
