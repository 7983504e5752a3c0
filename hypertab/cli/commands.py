"""The commands that read tables: inspect, evaluate, predict and benchmark."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hypertab.cli.flags import (
    ANALYSES,
    COMPARISON,
    DESIGN,
    MACHINES,
    READING,
    SAMPLES,
    Metadata,
    only,
    taking,
)
from hypertab.errors import InputError

_TABLES = "The table, and any taxonomy; several tables are merged."
Tables = Annotated[list[Path], Argument(help=_TABLES)]


@taking(DESIGN | SAMPLES | READING | only(COMPARISON, "folds"))
def inspect(
    tables: Tables,
    metadata: Metadata = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    all_columns: Annotated[bool, Option("--all-columns", help="List every metadata column.")] = False,
    **options: Any,
) -> None:
    """Show the study's design and what is understood of the files, without training."""
    from hypertab.cli.inspection import as_text, findings
    from hypertab.io import load_study
    from hypertab.settings import Settings

    settings = Settings.from_options(options | {"target": options["target"] or ""})
    facts = findings(load_study(tables, metadata or (), settings.reading, settings.named_columns), settings)
    print(json.dumps(facts, indent=1) if as_json else as_text(facts, all_columns))


@taking(DESIGN | SAMPLES | COMPARISON | ANALYSES | MACHINES | READING)
def evaluate(
    out: Annotated[Path, Option(help="The folder for the results. Given again, the run is resumed.")],
    tables: Annotated[list[Path] | None, Argument(help=_TABLES)] = None,
    metadata: Metadata = None,
    settings_file: Annotated[
        Path | None, Option("--settings", help="Repeat the run of this settings.json.")
    ] = None,
    **options: Any,
) -> None:
    """Compare the models on held-out samples, and write the scores, a report and the final models."""
    jobs, scheduler = options.pop("jobs"), options.pop("scheduler")
    if settings_file is not None and (
        given := [name for name, value in options.items() if value is not None]
    ):
        raise InputError(
            f"--settings repeats a run as it was, so leave out {', '.join(given)}, or edit a copy "
            "of the file."
        )
    if settings_file is None and not (tables and options["target"]):
        raise InputError(
            "Name the table and the column to predict: hypertab evaluate TABLE --target COLUMN --out DIR"
        )
    from hypertab.settings import Settings

    settings = None if settings_file else Settings.from_options(options)

    from hypertab.cli.terminal import progress_bar, show
    from hypertab.report.blocks import Note
    from hypertab.report.phrases import duration
    from hypertab.report.sections import brief, design_notes
    from hypertab.runs.engine import execute
    from hypertab.runs.start import repeat_run, start_run

    if settings_file is not None:
        folder = repeat_run(settings_file, tables or (), metadata or (), out)
    elif settings is not None:
        folder = start_run(tables or (), metadata or (), settings, out)
    show([*map(Note, folder.dataset().notes), *design_notes(folder.dataset(), folder.settings())])
    with progress_bar("Training") as update:
        results = execute(
            folder, jobs, scheduler, lambda now: update(now.share, f"about {duration(now.seconds_left)} left")
        )
    show([*brief(results), Note(f"The full report is {folder.report_file}")])


@taking(SAMPLES | {name: flag for name, flag in READING.items() if name != "drop_organelles"})
def predict(
    run: Annotated[Path, Argument(help="The folder of a finished run.")],
    tables: Tables,
    out: Annotated[Path, Option(help="The CSV file for the predictions.")],
    model: Annotated[str | None, Option(help="Which model. [default: the run's first]")] = None,
    metadata: Metadata = None,
    **options: Any,
) -> None:
    """Predict new samples. Those with a known outcome give an external validation."""
    from hypertab.cli.terminal import show
    from hypertab.design.selection import selected
    from hypertab.io import load_study
    from hypertab.report.prediction_notes import prediction_blocks
    from hypertab.runs.folder import TABLES, RunFolder
    from hypertab.runs.new_samples import predict_study, reading_for
    from hypertab.runs.safe_files import csv_bytes, write_bytes
    from hypertab.settings import Settings

    folder = RunFolder(run)
    folder.check_finished()
    if out.resolve() in {
        path.resolve()
        for path in (*tables, *(metadata or ()), folder.settings_file, *(run / name for name in TABLES))
    }:
        raise InputError(
            f"{out} is one of the input files, or part of the run. Name another file for the predictions."
        )
    usual = reading_for(folder.dataset(), folder.settings()).model_dump(exclude_defaults=True)
    new = Settings.from_options(usual | {"target": ""} | {k: v for k, v in options.items() if v is not None})
    study = load_study(
        tables, metadata or (), new.reading, folder.settings().named_columns + new.named_columns
    )
    prediction = predict_study(folder, selected(study, new.keep, new.leave_out), model)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(out, csv_bytes(prediction.table))
    show(prediction_blocks(prediction))


@taking(COMPARISON | only(DESIGN, "task", "outcome_scale", "group") | only(READING, "units") | MACHINES)
def benchmark(
    folder: Annotated[Path, Argument(help="Holds a subfolder, or one table, for each study.")],
    out: Annotated[
        Path, Option(help="The folder for the results. Given again, only what is missing is run.")
    ],
    target: Annotated[str, Option(help="The column to predict. [default: label, outcome or the like]")] = "",
    only: Annotated[str, Option(help="Comma-separated studies. [default: all]")] = "",
    repeats: Annotated[int, Option(help="Repeats of the cross-validation.")] = 2,
    **options: Any,
) -> None:
    """Compare models over many studies: scores, mean ranks, tests and a critical-difference diagram."""
    from hypertab.cli.terminal import progress_bar, show
    from hypertab.report.benchmark_page import benchmark_sections
    from hypertab.runs.benchmark import find_studies, run_benchmark
    from hypertab.settings import Settings, comma_separated

    jobs, scheduler = options.pop("jobs"), options.pop("scheduler")
    settings = Settings.from_options(options | {"target": target, "repeats": repeats})
    studies = find_studies(folder, comma_separated(only))
    shares = {name: number / len(studies) for number, name in enumerate(studies, start=1)}
    with progress_bar("Benchmark") as update:
        done = run_benchmark(
            studies, settings, out, jobs, scheduler, lambda name: update(shares[name], f"{name} done")
        )
    show(block for blocks in benchmark_sections(done.folds, done.remarks).values() for block in blocks)
