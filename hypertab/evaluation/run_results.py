"""A finished run's fits, and the tables and tests made from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.outcome import to_own_units
from hypertab.evaluation.explain.differential import Differential
from hypertab.evaluation.explain.votes import Ensemble
from hypertab.evaluation.fit_result import FitResult, Purpose
from hypertab.evaluation.splits import evaluated_rows
from hypertab.evaluation.stats import inference
from hypertab.evaluation.stats.inference import Estimate, Evidence
from hypertab.evaluation.stats.metrics import metric_names
from hypertab.settings import Settings


@dataclass(frozen=True)
class Comparison:
    better: str
    worse: str
    lead: Estimate
    p_value: float
    """Corrected for the number of pairs."""


def prediction_columns(predicted: np.ndarray, dataset: Dataset) -> dict[str, np.ndarray]:
    """`prediction`, then `p_<class>` for each class."""
    if not (classes := dataset.classes):
        return {"prediction": to_own_units(predicted, dataset.log_offset)}
    called = np.array(classes, dtype=object)[predicted.argmax(axis=1)]
    return {"prediction": called} | {f"p_{name}": predicted[:, code] for code, name in enumerate(classes)}


def score_table(fits: Iterable[FitResult]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": fit.key.model, "repeat": fit.key.repeat, "fold": fit.key.fold, "fit_seconds": fit.seconds}
        | fit.scores
        | ({"study": fit.study} if fit.study else {})
        for fit in fits
    )


@dataclass(frozen=True, eq=False)
class Results:
    dataset: Dataset
    settings: Settings
    fits: list[FitResult]
    versions: dict[str, str]

    @property
    def metrics(self) -> tuple[str, ...]:
        return metric_names(self.dataset.continuous)

    @property
    def modelled_outcome(self) -> str:
        """The outcome's name, with its scale."""
        return self.dataset.on_model_scale(self.settings.target)

    @property
    def leaves_studies_out(self) -> bool:
        return bool(self.dataset.studies) and self.settings.borrow_for is None

    def of(self, purpose: Purpose, model: str | None = None) -> list[FitResult]:
        """In the order of their keys, so that two models' folds pair up."""
        return [fit for fit in self._by_purpose.get(purpose, ()) if model in (None, fit.key.model)]

    @cached_property
    def _by_purpose(self) -> dict[Purpose, list[FitResult]]:
        ordered = sorted(self.fits, key=lambda fit: fit.key)
        return {purpose: list(fits) for purpose, fits in groupby(ordered, lambda fit: fit.key.purpose)}

    def scores_of(self, fits: Iterable[FitResult], metric: str | None = None) -> np.ndarray:
        return np.array([fit.scores[metric or self.metrics[0]] for fit in fits], dtype=float)

    def fold_scores(self, model: str, metric: str | None = None, purpose: Purpose = "main") -> np.ndarray:
        return self.scores_of(self.of(purpose, model), metric)

    def evidence_of(self, rows: np.ndarray, test_to_train: float = 0.0) -> Evidence:
        return Evidence(
            self.dataset.y[rows], self.dataset.groups[rows], len(self.dataset.classes), test_to_train
        )

    @cached_property
    def evidence(self) -> Evidence:
        ratios = [len(fit.rows) / fit.trained for fit in self.of("main")]
        return self.evidence_of(evaluated_rows(self.dataset, self.settings), float(np.mean(ratios)))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return score_table([fit for model in self.settings.models for fit in self.of("main", model)])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        fits = [fit for model in self.settings.models for fit in self.of("main", model)]
        rows = np.concatenate([fit.rows for fit in fits])
        sizes = [len(fit.rows) for fit in fits]
        return pd.DataFrame(
            {
                "sample_id": np.array(self.dataset.samples, dtype=object)[rows],
                **{
                    name: np.repeat([getattr(fit.key, name) for fit in fits], sizes)
                    for name in ("model", "repeat", "fold")
                },
                "truth": self.dataset.labels(self.dataset.y[rows]),
                **prediction_columns(np.concatenate([fit.predicted for fit in fits]), self.dataset),
            }
        )

    def pooled(self, model: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the predictions of all held-out folds; a sample is there once for each repeat."""
        fits = self.of("main", model)
        return (
            np.concatenate([fit.rows for fit in fits]),
            np.concatenate([fit.predicted for fit in fits]),
        )

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """By model, then by metric."""
        return {
            model: {
                metric: inference.fold_estimate(self.fold_scores(model, metric), metric, self.evidence)
                for metric in self.metrics
            }
            for model in self.settings.models
        }

    @cached_property
    def ranking(self) -> list[str]:
        """The models, best first."""
        return sorted(
            self.settings.models,
            key=lambda model: -np.nan_to_num(self.estimates[model][self.metrics[0]].value, nan=-np.inf),
        )

    @cached_property
    def chance_p_values(self) -> dict[str, float]:
        """Whether each model beats chance, corrected for trying several."""
        raw = [self._chance_p_value(model) for model in self.settings.models]
        return dict(zip(self.settings.models, inference.holm(raw).tolist(), strict=True))

    def _chance_p_value(self, model: str) -> float:
        over_folds = inference.chance_p_value(self.fold_scores(model), self.evidence)
        if not self.leaves_studies_out:
            return over_folds
        # Two or three studies say little about their spread, yet each is a test in its own right.
        by_study = [
            inference.holdout_p_value(fit.predicted, self.evidence_of(fit.rows))
            for fit in self.of("main", model)
        ]
        return min(1.0, 2 * over_folds, 2 * len(by_study) * min(by_study))

    @property
    def has_signal(self) -> bool:
        return min(self.chance_p_values.values()) < inference.ALPHA

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every pair of models. All pairs are corrected for, since the best was picked by these scores."""
        pairs = list(combinations(self.ranking, 2))
        tests = [
            inference.paired_difference(self.fold_scores(better), self.fold_scores(worse), self.evidence)
            for better, worse in pairs
        ]
        corrected = inference.holm([p_value for _, p_value in tests])
        return [
            Comparison(*pair, lead, p) for pair, (lead, _), p in zip(pairs, tests, corrected, strict=True)
        ]

    @property
    def differential(self) -> Differential | None:
        return next((fit.differential for fit in self.of("differential")), None)

    @cached_property
    def ensembles(self) -> dict[str, list[Ensemble]]:
        """For each HyperTab model of the run, the ensembles of the first repeat."""
        found: dict[str, list[Ensemble]] = {}
        for fit in self.of("main"):
            if fit.ensemble is not None:
                found.setdefault(fit.key.model, []).append(fit.ensemble)
        return found
