"""A finished run's fits, and the tables and tests made from them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.outcome import to_own_units
from hypertab.errors import InputError, RunError
from hypertab.evaluation.explain.differential import Differential
from hypertab.evaluation.explain.importance import link_q_values
from hypertab.evaluation.explain.votes import Ensemble
from hypertab.evaluation.fit_result import FitResult, Purpose
from hypertab.evaluation.splits import evaluated_rows
from hypertab.evaluation.stats import inference
from hypertab.evaluation.stats.inference import Estimate, Evidence
from hypertab.evaluation.stats.metrics import METRICS, chance_level, metric_names
from hypertab.models.registry import model_spec
from hypertab.settings import Settings

_ANALYSES: dict[Purpose, str] = {
    "differential": "Differential abundance",
    "links": "The test of taxa against noise",
    "inputs": "The comparison with the confounders",
    "alone": "The gain from borrowing",
    "transfer": "The heat map of studies",
    "permutation": "The permutation test",
    "learning": "The learning curve",
    "masks": "The grid of masks",
    "panel": "The smallest panel",
}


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
    left_out: dict[str, str] = field(default_factory=dict)
    """What could not be made, and why."""

    @classmethod
    def of_what_worked(
        cls, dataset: Dataset, settings: Settings, fits: Iterable[FitResult], versions: dict[str, str]
    ) -> "Results":
        """Without any model, or any analysis, that lacks a fit. Raises the reason if no model is left."""
        fits, left_out, purposes, models = sorted(fits, key=lambda fit: fit.key), {}, set(), set()
        for fit in (
            fit for fit in fits if fit.key.purpose in ("main", "final") and (fit.refusal or fit.failure)
        ):
            label = model_spec(fit.key.model).label
            if fit.scores:
                left_out[f"The explanation of {label}"] = fit.failure
            else:
                models.add(fit.key.model)
                left_out[label] = fit.refusal or fit.failure
        if not (working := tuple(model for model in settings.models if model not in models)):
            refusal = next((fit.refusal for fit in fits if fit.key.purpose == "main" and fit.refusal), None)
            raise (
                InputError(refusal)
                if refusal
                else RunError(f"No model could be trained. {min(left_out.values())}")
            )
        fits = [
            fit for fit in fits if fit.key.model not in models or fit.key.purpose in ("links", "differential")
        ]
        for fit in fits:
            # The differential table shows its own refusal.
            reason = fit.failure or (fit.refusal if fit.key.purpose != "differential" else "")
            if reason and fit.key.purpose in _ANALYSES:
                purposes.add(fit.key.purpose)
                left_out[_ANALYSES[fit.key.purpose]] = reason
        kept = [fit for fit in fits if fit.key.purpose not in purposes]
        return cls(dataset, settings.model_copy(update={"models": working}), kept, versions, left_out)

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

    @property
    def combines_sources(self) -> bool:
        """Version 0.1 gave the covariates to a model as further columns of the table."""
        return not self.versions.get("hypertab", "").startswith("0.1.")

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

    def evidence_of(self, rows: np.ndarray) -> Evidence:
        return Evidence(self.dataset.y[rows], self.dataset.groups[rows], len(self.dataset.classes))

    @cached_property
    def evidence(self) -> Evidence:
        dataset, folds = self.dataset, self.of("main", self.settings.lead_model)
        guesses = pd.Series(
            [
                inference.guess_variance(dataset.y[fit.rows], dataset.groups[fit.rows], len(dataset.classes))
                for fit in folds
            ]
            if dataset.classes
            else np.nan
        )
        return replace(
            self.evidence_of(evaluated_rows(dataset, self.settings)),
            test_to_train=float(np.mean([len(fit.rows) / fit.trained for fit in folds])),
            repeats=folds[-1].key.repeat,
            guess_variance=float(guesses.mean()),
            by_study=self.leaves_studies_out,
        )

    @cached_property
    def scores(self) -> pd.DataFrame:
        fits = [fit for model in self.settings.models for fit in self.of("main", model)]
        alone = {
            f"{source} alone: {metric}": [
                METRICS[metric].compute(self.dataset.y[fit.rows], predicted)
                for fit, predicted in zip(fits, folds, strict=True)
            ]
            for source, folds in self.alone(fits).items()
            for metric in self.metrics
        }
        return score_table(fits).assign(**alone)

    def alone(self, fits: list[FitResult]) -> dict[str, list[np.ndarray]]:
        """Each source's own predictions in these main fits; empty for one source, and in runs of format 1."""
        found = [fit.by_source.alone for fit in fits if fit.by_source]
        return {
            block.name: [each[at] for each in found] for at, block in enumerate(self.dataset.blocks) if found
        }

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
                **{
                    f"{source} alone: {name}": column
                    for source, folds in self.alone(fits).items()
                    for name, column in prediction_columns(np.concatenate(folds), self.dataset).items()
                },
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
        raw = [
            inference.chance_p_value(self.fold_scores(model), self.evidence) for model in self.settings.models
        ]
        corrected = inference.first_favoured(raw)
        return dict(zip(self.settings.models, corrected.tolist(), strict=True))

    def beats_chance(self, model: str) -> bool:
        if self.chance_p_values[model] >= inference.ALPHA:
            return False
        low = self.estimates[model][self.metrics[0]].low
        return not self.leaves_studies_out or low > chance_level(self.dataset.continuous)

    @property
    def has_signal(self) -> bool:
        return any(map(self.beats_chance, self.settings.models))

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

    @cached_property
    def link_q_values(self) -> np.ndarray:
        """Runs of format 1 did not store them."""
        stored = [fit.link_q_values for fit in self.of("links") if fit.link_q_values is not None]
        if not stored and _ANALYSES["links"] in self.left_out:
            return np.ones(self.dataset.table(np.arange(1)).shape[1])
        return (
            stored[0] if stored else link_q_values(self.dataset, evaluated_rows(self.dataset, self.settings))
        )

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
