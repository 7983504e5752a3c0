"""The commands that read tables: inspect, evaluate, predict and benchmark."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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

if TYPE_CHECKING:
    from hypertab.runs.folder import RunFolder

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
    from hypertab.io import load_study, with_added_tables
    from hypertab.settings import Settings

    files, added = with_added_tables(tables, options.pop("add_table") or ())
    settings = Settings.from_options(options | {"target": options["target"] or "", "added_tables": added})
    facts = findings(load_study(files, metadata or (), settings.reading, settings.named_columns), settings)
    print(json.dumps(facts, indent=1) if as_json else as_text(facts, all_columns))


@taking(DESIGN | SAMPLES | COMPARISON | ANALYSES | MACHINES | READING)
def evaluate(
    out: Annotated[Path, Option(help="The folder for the results. Given again, the run is resumed.")],
    tables: Annotated[list[Path] | None, Argument(help=_TABLES)] = None,
    metadata: Metadata = None,
    settings_file: Annotated[
        Path | None, Option("--settings", help="Repeat the run of this settings.json.")
    ] = None,
    figures: Annotated[
        bool, Option("--figures", help="Also write the figures as SVG, PDF and PNG, even for a finished run.")
    ] = False,
    **options: Any,
) -> None:
    """Compare the models on held-out samples, and write the scores, a report and the final models."""
    from hypertab import api
    from hypertab.cli.terminal import progress_bar, show
    from hypertab.report.blocks import Note
    from hypertab.report.phrases import duration
    from hypertab.report.sections import brief, design_notes
    from hypertab.runs.figure_files import write_figures

    def show_design(folder: "RunFolder") -> None:
        dataset = folder.dataset()
        show([*map(Note, dataset.notes), *design_notes(dataset, folder.settings())])

    with progress_bar("Training") as update:
        run = api.evaluate(
            tables,
            metadata,
            out=out,
            settings=settings_file,
            on_start=show_design,
            on_progress=lambda now: update(now.share, f"about {duration(now.seconds_left)} left"),
            **options,
        )
    show([*brief(run.results), Note(f"The full report is {out / run.folder.report_file.name}")])
    if figures:  # last, so that they delay no verdict
        show([Note(f"The figures are in {out / write_figures(run.folder, run.results).name}")])


@taking(SAMPLES | {name: flag for name, flag in READING.items() if name != "drop_organelles"})
def predict(
    run: Annotated[Path, Argument(help="The folder of a finished run.")],
    tables: Tables,
    out: Annotated[Path, Option(help="The CSV file for the predictions.")],
    model: Annotated[str | None, Option(help="Which model. [default: the run's first]")] = None,
    target: Annotated[
        str | None, Option(help="The column with any known outcomes. [default: as in training]")
    ] = None,
    classes: Annotated[
        list[str] | None,
        Option(metavar="CLASS=VALUES", help="What a class of the run is called here. Repeatable."),
    ] = None,
    specificity: Annotated[
        float | None,
        Option(
            help="Call by the run's cut-off for this one, such as 0.9. [default: the most probable class]"
        ),
    ] = None,
    metadata: Metadata = None,
    **options: Any,
) -> None:
    """Predict new samples. Those with a known outcome give an external validation."""
    from hypertab.api import predict_new
    from hypertab.cli.terminal import show
    from hypertab.report.prediction_notes import prediction_blocks
    from hypertab.runs.folder import TABLES, RunFolder
    from hypertab.runs.safe_files import csv_bytes, write_bytes

    folder = RunFolder(run)
    added = [Path(text.partition("=")[2]) for text in options["add_table"] or ()]
    if out.resolve() in {
        path.resolve()
        for path in (
            *tables,
            *added,
            *(metadata or ()),
            folder.settings_file,
            *(run / name for name in TABLES),
        )
    }:
        raise InputError(
            f"{out} is one of the input files, or part of the run. Name another file for the predictions."
        )
    prediction = predict_new(
        folder,
        tables,
        metadata,
        model,
        options | {"target": target, "classes": classes, "specificity": specificity},
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(out, csv_bytes(prediction.table))
    show(prediction_blocks(prediction))


@taking(
    COMPARISON
    | only(DESIGN, "task", "outcome_scale", "group")
    | only(READING, "units", "orientation")
    | MACHINES
)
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
