"""A plain network whose mix of regularisers is searched for, after Kadra and others (2021).

Each mix is trained on 80% of the training rows and judged on the rest; the best is refitted on them all.
"""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
import torch
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from torch import Tensor

from hypertab.models.challengers.both_tasks import EncodedOutcome, OutcomeClassifier, OutcomeRegressor
from hypertab.models.challengers.neural import NeuralModel
from hypertab.models.challengers.neural_training import (
    Arrays,
    Rng,
    Weights,
    dense_layers,
    input_dropout,
    perceptron,
)

INGREDIENTS: dict[str, BaseDistribution] = {
    "input_dropout": FloatDistribution(0.0, 0.8),
    "hidden_dropout": FloatDistribution(0.0, 0.5),
    "weight_decay": FloatDistribution(1e-3, 3.0, log=True),
    "mixup": CategoricalDistribution((0.0, 0.2, 1.0)),
    "average_weights": CategoricalDistribution((False, True)),
}
# Trials before the Bayesian model (a tree-structured Parzen estimator) takes over.
OPENING_TRIALS = 4


def _usual_mix(features: int) -> dict[str, Any]:
    """The first mix tried, and the one used if the rows are too few to split."""
    return {
        "input_dropout": input_dropout(features),
        "hidden_dropout": 0.1,
        "weight_decay": 0.1,
        "mixup": 0.2,
        "average_weights": True,
    }


def _quiet_study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(
            sampler=optuna.samplers.TPESampler(n_startup_trials=OPENING_TRIALS, seed=seed)
        )
    finally:
        optuna.logging.set_verbosity(verbosity)


@dataclass(eq=False, repr=False)
class _Cocktail(NeuralModel):
    """`trials` mixes are tried. The chosen one is `mix_`."""

    trials: int = 8
    hidden_size: int = 64
    epochs: int = 50
    batch_size: int = 64
    learning_rate: float = 5e-3
    random_state: int | None = None

    def _learn(self, X: np.ndarray, outcome: EncodedOutcome, rng: Rng) -> None:
        self.mix_ = self._search(X, outcome, rng)
        super()._learn(X, outcome, rng)

    def _search(self, X: np.ndarray, outcome: EncodedOutcome, rng: Rng) -> dict[str, Any]:
        splits = outcome.inner_splits(rng)
        if not splits:
            return _usual_mix(X.shape[1])
        train, held = splits[len(splits) // 2]
        seed = int(rng.integers(2**31))
        study = _quiet_study(seed)
        study.enqueue_trial(_usual_mix(X.shape[1]))
        candidate = copy(self)
        for _ in range(self.trials):
            trial = study.ask(INGREDIENTS)
            candidate.mix_ = trial.params
            # Every mix starts from the same weights, so that the mix is what differs.
            NeuralModel._learn(candidate, X[train], outcome[train], np.random.default_rng(seed))
            errors = outcome[held].errors(candidate._outputs(X[held]))
            study.tell(trial, float(np.average(errors, weights=outcome.weights[held])))
        return study.best_params

    def _training_options(self) -> dict:
        return {name: self.mix_[name] for name in ("weight_decay", "average_weights")}

    def _initial_weights(self, inputs: np.ndarray, outputs: int, rng: Rng) -> Arrays:
        return dense_layers([inputs.shape[1], self.hidden_size, self.hidden_size, outputs], rng)

    def _forward(self, weights: Weights, inputs: Tensor, rng: Rng | None) -> Tensor:
        hidden = self.mix_["hidden_dropout"]
        return perceptron(weights, inputs, (self.mix_["input_dropout"], hidden, hidden), rng)

    def _loss(self, weights: Weights, inputs: Tensor, targets: Tensor, rng: Rng) -> Tensor:
        if strength := self.mix_["mixup"]:
            # Batches come shuffled, so a row's neighbour is a random partner.
            share = torch.from_numpy(rng.beta(strength, strength, (len(inputs), 1))).float()
            inputs, targets = (rows.lerp(rows.roll(1, dims=0), share) for rows in (inputs, targets))
        return super()._loss(weights, inputs, targets, rng)


class CocktailClassifier(OutcomeClassifier, _Cocktail):
    pass


class CocktailRegressor(OutcomeRegressor, _Cocktail):
    pass
