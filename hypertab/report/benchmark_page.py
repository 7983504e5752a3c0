"""Models compared over many studies."""

import numpy as np
import pandas as pd

from hypertab.evaluation.stats.inference import ALPHA
from hypertab.evaluation.stats.metrics import METRICS, metric_names
from hypertab.evaluation.stats.ranking import Ranking, rank_models
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.performance import model_series
from hypertab.report.phrases import label, p_text
from hypertab.wording import listed


def ranking_blocks(ranking: Ranking, score: str) -> list[Block]:
    series = [model_series(str(model), np.array([rank])) for model, rank in ranking.mean_ranks.items()]
    best = [each.name for each in series if each.values[0] == series[0].values[0]]
    leads = "has" if len(best) == 1 else "share"
    summary = f"Over {len(ranking.scores)} studies, {listed(best)} {leads} the best mean rank by {score}."
    if not np.isnan(ranking.friedman_p_value):
        finding = (
            "The models differ" if ranking.friedman_p_value < ALPHA else "There is no detectable difference"
        )
        summary += f" {finding} (Friedman test, {p_text(ranking.friedman_p_value)})."
    return [
        Note(summary),
        Chart(
            "ranks",
            "Mean rank over the studies (critical-difference diagram)",
            plots.critical_difference(series, ranking.alike()),
            "Further left is better. Models joined by a grey bar cannot be told apart: that takes a gap of "
            f"{ranking.critical_difference:.2f} ranks (Nemenyi test). The studies should not share samples.",
        ),
    ]


def _study_means(folds: pd.DataFrame) -> pd.DataFrame:
    numbers = [name for name in (*METRICS, "fit_seconds") if name in folds]
    return folds.groupby(["task", "study", "model"], sort=False)[numbers].mean().reset_index()


def _by_task(folds: pd.DataFrame) -> list[tuple[str, pd.DataFrame, pd.DataFrame, Ranking | None]]:
    """For each task: the studies x models scores, a summary row for each model, and the ranking."""
    found = []
    for task, means in _study_means(folds).groupby("task"):
        metrics = metric_names(task == "regression")
        scores = means.pivot_table(metrics[0], "study", "model", sort=False)
        # Errors are in each outcome's own units, so only R² can be averaged over studies.
        averaged = [*(metrics[:1] if task == "regression" else metrics), "fit_seconds"]
        summary = means.groupby("model", sort=False)[averaged].mean()
        if ranking := rank_models(scores):
            lead = summary.index[0]
            summary["mean_rank"] = ranking.mean_ranks
            summary["wilcoxon_p"] = [
                np.nan if model == lead else ranking.wilcoxon(lead, model) for model in summary.index
            ]
            summary["friedman_p"] = ranking.friedman_p_value
        found.append((str(task), scores, summary.reset_index(), ranking))
    return found


def benchmark_tables(folds: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tasks = _by_task(folds)
    tables = {
        "folds.csv": folds,
        "scores.csv": _study_means(folds),
        "ranks.csv": pd.concat([summary.assign(task=task) for task, _, summary, _ in tasks]),
    }
    if tests := [
        ranking.nemenyi().reset_index(names="model").assign(task=task)
        for task, _, _, ranking in tasks
        if ranking
    ]:
        tables["nemenyi.csv"] = pd.concat(tests)
    return tables


def benchmark_sections(folds: pd.DataFrame, remarks: list[str]) -> dict[str, list[Block]]:
    sections: dict[str, list[Block]] = {"Left out": [Note(remark, "caution") for remark in remarks]}
    headings = {
        "fit_seconds": "Seconds a fit",
        "mean_rank": "Mean rank",
        "wilcoxon_p": "Wilcoxon p",
        "model": "Model",
    }
    for task, scores, summary, ranking in _by_task(folds):
        score = METRICS[metric_names(task == "regression")[0]].label
        shown = summary.drop(columns="friedman_p", errors="ignore").assign(model=summary["model"].map(label))
        sections[task.capitalize()] = [
            *(ranking_blocks(ranking, score) if ranking else []),
            Table(
                "Means over the studies",
                shown.round(4).rename(
                    columns=headings | {name: metric.label for name, metric in METRICS.items()}
                ),
                "The Wilcoxon test sets each model against the first, and is not corrected.",
            ),
            Table(
                f"{score} in each study",
                scores.round(3).rename(columns=label).reset_index(names="Study"),
                "Means over the same folds for every model.",
            ),
        ]
    return sections
