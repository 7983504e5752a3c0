"""One fit: a pure function of the dataset, the settings and the split."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.errors import InputError
from hypertab.evaluation.explain.differential import differential_abundance
from hypertab.evaluation.explain.importance import held_out_importance
from hypertab.evaluation.explain.votes import has_ensemble, record_ensemble
from hypertab.evaluation.fit_plan import Fit, split_seed
from hypertab.evaluation.model_training import one_thread, predict, train
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.evaluation.tuning import tune
from hypertab.models.storage import dump_model
from hypertab.settings import Settings


@dataclass(frozen=True, eq=False)
class FitResult:
    facts: dict[str, Any]
    """What was fitted, how long it took and how it scored: plain values, a row of a table."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    model: bytes | None = None


def run_fit(dataset: Dataset, settings: Settings, fit: Fit, explain: bool = True) -> FitResult:
    """Train, predict the held-out rows and score them; with `explain`, also record what drove it."""
    split = fit.split
    facts = {
        "purpose": fit.purpose,
        "model": fit.model,
        "repeat": split.repeat,
        "fold": split.fold,
        **fit.tags,
    }
    y = dataset.y if fit.y is None else fit.y
    seed = split_seed(settings, split)
    with one_thread(fit.model):
        if fit.purpose == "differential":
            return _differential(dataset, fit, facts)
        started = time.perf_counter()
        model, params = _fit_model(dataset, settings, fit, y, seed)
        details: dict[str, Any] = {"params": params}
        if fit.purpose == "final":
            return FitResult(facts, details=details, model=dump_model(model))
        table = dataset.table(split.test, fit.inputs)
        predicted = predict(model, table, len(dataset.classes))
        facts["fit_seconds"] = time.perf_counter() - started

        names = metric_names(dataset.continuous)[: 1 if fit.purpose == "permutation" else None]
        facts |= {name: METRICS[name].compute(y[split.test], predicted) for name in names}
        facts |= {"study": split.study, "trained": len(split.train), "tested": len(split.test)}
        arrays = {"rows": split.test, "predicted": predicted}
        if explain and fit.purpose == "main":
            arrays["tested_columns"], arrays["importance"] = held_out_importance(
                model, dataset, split, predicted, seed
            )
        if explain and fit.purpose == "main" and split.repeat == 1 and has_ensemble(model):
            details["sources"], inside = record_ensemble(model, table, predicted)
            arrays |= inside
    return FitResult(facts, arrays, details)


def _fit_model(
    dataset: Dataset, settings: Settings, fit: Fit, y: np.ndarray, seed: int
) -> tuple[Any, dict[str, Any]]:
    split, params = fit.split, dict(fit.params)
    if settings.tune and not params:
        params = tune(dataset, settings, fit.model, split.train, y, fit.inputs, seed)
    model = train(
        dataset, settings, fit.model, split.training_rows, y, inputs=fit.inputs, seed=seed, params=params
    )
    return model, params


def _differential(dataset: Dataset, fit: Fit, facts: dict[str, Any]) -> FitResult:
    try:
        return FitResult(facts, differential_abundance(dataset, fit.split.train))
    except InputError as error:
        # The comparison does not depend on this table, so the reason is shown in its place.
        return FitResult(facts, details={"refusal": str(error)})
