"""The results of the extra fits: permutations, studies, sample sizes and masks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hypertab.evaluation.run_results import Results
from hypertab.evaluation.stats.holdout import holdout_estimate
from hypertab.evaluation.stats.inference import Estimate, holm, paired_difference
from hypertab.evaluation.stats.metrics import METRICS


@dataclass(frozen=True, eq=False)
class PermutationTest:
    observed: float
    shuffled: np.ndarray

    @property
    def as_good(self) -> int:
        return int((self.shuffled >= self.observed - 1e-12).sum())

    @property
    def p_value(self) -> float:
        return (1 + self.as_good) / (1 + len(self.shuffled))


def permutation_test(results: Results) -> PermutationTest | None:
    """Each shuffle gets one round of folds, so it is set against the first round on the true outcome."""
    if not (fits := results.of("permutation")):
        return None
    true = results.scores_of(
        fit for fit in results.of("main", results.settings.lead_model) if fit.key.repeat == 1
    )
    shuffled = pd.Series(results.scores_of(fits)).groupby([fit.key.permutation for fit in fits]).mean()
    return PermutationTest(float(pd.Series(true).mean()), shuffled.to_numpy())


def study_estimates(results: Results) -> dict[str, dict[str, Estimate]]:
    """By left-out study, then by model."""
    found: dict[str, dict[str, Estimate]] = {}
    for fit in (fit for model in results.settings.models for fit in results.of("main", model)):
        evidence = results.evidence_of(fit.rows)
        estimate = holdout_estimate(fit.predicted, results.metrics[0], evidence)
        found.setdefault(fit.study, {})[fit.key.model] = estimate
    return found


def transfer_matrix(results: Results) -> pd.DataFrame:
    """Scores by the study trained on (rows) and tested on (columns); the diagonal is cross-validated."""
    dataset, metric = results.dataset, METRICS[results.metrics[0]].compute
    studies, names = np.array(dataset.studies), sorted(set(dataset.studies))
    records = []
    for fit in results.of("transfer"):
        rows, predicted = fit.rows, fit.predicted
        for name in np.unique(studies[rows]):
            own = studies[rows] == name
            records.append((fit.key.trained_on, name, metric(dataset.y[rows[own]], predicted[own])))
    table = pd.DataFrame(records, columns=["trained_on", "tested_on", "score"]).astype({"score": float})
    return (
        table.groupby(["trained_on", "tested_on"])["score"]
        .mean()
        .unstack()
        .reindex(index=names, columns=names)
    )


def borrowing_gains(results: Results) -> dict[str, tuple[Estimate, float]]:
    """For each model, the gain over not borrowing, and its p-value corrected for the number of models."""
    models = results.settings.models if results.of("alone") else ()
    tests = [
        paired_difference(
            results.fold_scores(model), results.fold_scores(model, purpose="alone"), results.evidence
        )
        for model in models
    ]
    corrected = holm([p_value for _, p_value in tests])
    return {
        model: (gain, p_value) for model, (gain, _), p_value in zip(models, tests, corrected, strict=True)
    }


def learning_scores(results: Results) -> dict[int, dict[str, np.ndarray]]:
    """Fold scores by the number of training samples, rising, and then by model."""
    fits, found = [*results.of("learning"), *results.of("main")], {}
    for percent in sorted({fit.key.percent for fit in fits}):
        own = [fit for fit in fits if fit.key.percent == percent]
        found[round(float(np.mean([fit.trained for fit in own])))] = {
            model: results.scores_of(fit for fit in own if fit.key.model == model)
            for model in results.settings.models
        }
    return found


def mask_grid(results: Results) -> pd.DataFrame:
    """Mean scores by mask size (rows) and number of masks (columns)."""
    fits = results.of("masks")
    cells = [np.array([getattr(fit.key, name) for fit in fits]) for name in ("mask_size", "n_masks")]
    return pd.Series(results.scores_of(fits)).groupby(cells).mean().unstack()
