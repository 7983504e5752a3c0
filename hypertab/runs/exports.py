"""The files of a finished run that people read."""

import math
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from hypertab.evaluation.analyses import permutation_test
from hypertab.evaluation.explain.taxon_tables import differential_table, importance_table
from hypertab.evaluation.run_results import Results
from hypertab.report.html import render_report
from hypertab.report.verdict import finding, verdict
from hypertab.runs.folder import TABLES, RunFolder
from hypertab.runs.safe_files import csv_bytes, write_bytes, write_record, zip_bytes


def result_tables(results: Results) -> dict[str, pd.DataFrame | None]:
    importance = importance_table(results).drop(columns="column")
    tables = (results.scores, results.predictions, importance, differential_table(results))
    return dict(zip(TABLES, tables, strict=True))


def write_results(folder: RunFolder, results: Results, only_missing: bool = False) -> None:
    def wanted(path: Path) -> bool:
        return not (only_missing and path.exists())

    for name, table in result_tables(results).items():
        if table is not None and wanted(folder.path / name):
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

    permutations = permutation_test(results)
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
            model: {
                metric: {name: plain(value) for name, value in asdict(estimate).items()}
                for metric, estimate in estimates.items()
            }
            for model, estimates in results.estimates.items()
        },
        "finding": finding(results),
        "left_out": results.left_out,
        "chance_p_values": results.chance_p_values,
        "permutation_p_value": permutations and permutations.p_value,
    }
