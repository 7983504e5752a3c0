"""Finished runs side by side."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.evaluation.stats.inference import Estimate
from hypertab.evaluation.stats.metrics import METRICS
from hypertab.evaluation.stats.ranking import rank_models
from hypertab.report.benchmark_page import ranking_blocks
from hypertab.report.blocks import Block, Note, Table
from hypertab.report.phrases import label
from hypertab.runs.folder import RunFolder
from hypertab.settings import Settings

_RUN = "Run"
_TELLING_VALUES, _TELLING_CELLS = 8, 20


def comparison(runs: Sequence[tuple[str, RunFolder]]) -> list[Block]:
    names, folders = [name for name, _ in runs], [folder for _, folder in runs]
    summaries = [folder.summary() for folder in folders]
    estimates = [estimates_in(summary) for summary in summaries]
    rows = [
        {
            _RUN: name,
            "Outcome": summary["target"],
            "Samples": summary["samples"],
            "Score": METRICS[summary["metric"]].label,
            **{label(model): f"{estimate:.2f}" for model, estimate in scores.items()},
        }
        for name, summary, scores in zip(names, summaries, estimates, strict=True)
    ]
    reading = "Scores on held-out samples, with their 95% intervals in brackets. Higher is better."
    return [
        Table("Scores", pd.DataFrame(rows), reading),
        *_differences(names, [folder.settings() for folder in folders]),
        *_ranking(names, folders, {summary["metric"] for summary in summaries}, estimates),
    ]


def estimates_in(summary: dict[str, Any]) -> dict[str, Estimate]:
    return {
        model: Estimate(
            **{key: np.nan if value is None else value for key, value in scores[summary["metric"]].items()}
        )
        for model, scores in summary["scores"].items()
    }


def _differences(names: list[str], settings: list[Settings]) -> list[Block]:
    def text(value: object) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{name}={text(own)}" for name, own in value.items())
        return ", ".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)

    records = [
        dict(each.reading)
        | {name: value for name, value in each if name not in ("target", "models", "reading")}
        for each in settings
    ]
    table = pd.DataFrame(
        [
            {key.replace("_", " ").capitalize(): text(value) for key, value in record.items()}
            for record in records
        ]
    )
    table = table.loc[:, table.nunique() > 1]
    if table.columns.empty:
        return []
    table.insert(0, _RUN, names)
    return [
        Table("Settings that differ", table, "Apart from the outcome and the models, the rest are the same.")
    ]


def _ranking(
    names: list[str], folders: list[RunFolder], metrics: set[str], estimates: list[dict[str, Estimate]]
) -> list[Block]:
    datasets = [folder.dataset() for folder in folders]
    profiles = [_profiles(dataset) for dataset in datasets]
    for one, other in combinations(range(len(names)), 2):
        if profiles[one] & profiles[other] or _same_ids(datasets[one], datasets[other]):
            return [
                Note(
                    f"“{names[one]}” and “{names[other]}” share samples, so they cannot count as separate "
                    "studies to rank the models on. If you report the best of several settings, its score is "
                    "too high: say how many you tried.",
                    "caution",
                )
            ]
    if len(metrics) > 1:
        return [
            Note("To rank the models over studies, choose only runs that predict classes, or only numbers.")
        ]
    scores = pd.DataFrame([{model: estimate.value for model, estimate in run.items()} for run in estimates])
    if (ranking := rank_models(scores.dropna(axis=1))) is None:
        return [Note("To rank the models over studies, choose runs that have at least two models in common.")]
    return ranking_blocks(ranking, METRICS[metrics.pop()].label)


def _profiles(dataset: Dataset) -> set[int]:
    """A mark for each sample whose values no unrelated sample would have."""
    marks = set()
    for row in dataset.values:
        present = np.sort(row[(row != 0) & ~np.isnan(row)])
        fine = len(np.unique(present)) >= _TELLING_VALUES and (present[-1] >= 100 or (present % 1).any())
        if fine:  # this mark stays the same whatever the samples and taxa are called
            marks.add(hash(present.tobytes()))
        elif (
            np.count_nonzero(row != np.median(row)) >= _TELLING_CELLS
        ):  # flags and codes tell by their places
            marks.add(hash(row.tobytes()))
    return marks


def _same_ids(one: Dataset, other: Dataset) -> bool:
    """IDs such as S1 recur in unrelated studies, so they count only with a file or the depths in common."""
    _, mine, theirs = np.intersect1d(one.samples, other.samples, return_indices=True)
    if not len(mine):
        return False
    same_file = {digest for _, digest in one.files} & {digest for _, digest in other.files}
    # Shares and rarefied counts have equal totals everywhere.
    totals = one.totals[mine]
    uneven = totals.std() > 0.01 * abs(totals.mean())
    return bool(same_file or (uneven and np.allclose(totals, other.totals[theirs])))
