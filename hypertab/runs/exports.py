"""The files of a finished run that people read."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from hypertab.design.characteristics import table_1
from hypertab.design.sample_flow import flow_table
from hypertab.evaluation.analyses import permutation_test
from hypertab.evaluation.explain.taxon_tables import differential_table, importance_table
from hypertab.evaluation.run_results import Results
from hypertab.evaluation.screening import Screening, detected_codes
from hypertab.evaluation.smallest_panel import panel_table
from hypertab.evaluation.stats.inference import Estimate
from hypertab.evaluation.subgroup_scores import subgroup_table
from hypertab.report.html import render_report
from hypertab.report.verdict import finding, verdict
from hypertab.runs.folder import TABLES, RunFolder
from hypertab.runs.safe_files import csv_bytes, write_bytes, write_record, zip_bytes


def result_table(results: Results, name: str) -> pd.DataFrame | None:
    """One of TABLES; None if the run has no such analysis."""
    makers: dict[str, Callable[[], pd.DataFrame | None]] = {
        "scores.csv": lambda: results.scores,
        "predictions.csv": lambda: results.predictions,
        "importance.csv": lambda: importance_table(results).drop(columns="column"),
        "differential.csv": lambda: differential_table(results),
        "table1.csv": lambda: table_1(results.dataset, results.settings),
        "flow.csv": lambda: flow_table(results.dataset, results.settings),
        "subgroups.csv": lambda: subgroup_table(results),
        "panel.csv": lambda: panel_table(results),
    }
    return makers[name]()


def write_results(folder: RunFolder, results: Results, only_missing: bool = False) -> None:
    def wanted(path: Path) -> bool:
        return not (only_missing and path.exists())

    for name in TABLES:
        if wanted(folder.path / name) and (table := result_table(results, name)) is not None:
            write_bytes(folder.path / name, csv_bytes(table))
    if wanted(folder.report_file):
        write_bytes(folder.report_file, render_report(results).encode())
    if wanted(folder.bundle_file):
        bundled = [folder.report_file, folder.settings_file, *(folder.path / name for name in TABLES)]
        write_bytes(folder.bundle_file, zip_bytes(filter(Path.exists, bundled), folder.path))
    if wanted(folder.summary_file):
        write_record(folder.summary_file, _summary(results))


def _summary(results: Results) -> dict[str, object]:
    def plain(value: float) -> float | None:
        return None if math.isnan(value) else float(value)

    def ends(estimate: Estimate) -> dict[str, float | None]:
        return {name: plain(value) for name, value in asdict(estimate).items()}

    def cut_off(model: str) -> dict[str, object]:
        test = Screening.of(results, model, codes[0], results.settings.specificity)
        scores = {"sensitivity": ends(test.sensitivity), "specificity": ends(test.specificity)}
        return {"probability": plain(test.cut_off.probability), **scores}

    permutations, codes = permutation_test(results), detected_codes(results)
    return {
        "verdict": [note.text for note in verdict(results)],
        "better_than_chance": results.has_signal,
        "target": results.settings.target,
        "task": results.dataset.task,
        "positive": results.settings.positive,
        "samples": len(results.evidence.y),
        "metric": results.metrics[0],
        "ranking": results.ranking,
        "scores": {
            model: {metric: ends(estimate) for metric, estimate in estimates.items()}
            for model, estimates in results.estimates.items()
        },
        "cut_offs": {model: cut_off(model) for model in results.settings.models if len(codes) == 1},
        "finding": finding(results),
        "left_out": results.left_out,
        "chance_p_values": results.chance_p_values,
        "permutation_p_value": permutations and permutations.p_value,
    }
