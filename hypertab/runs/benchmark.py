"""Cross-validate models over a folder of studies, resumably."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hypertab.conditions import Condition
from hypertab.design.dataset import Dataset
from hypertab.design.name_hints import guess_outcome_column
from hypertab.design.preparation import prepare
from hypertab.design.subjects import subjects_in_each_class
from hypertab.errors import InputError, RunError
from hypertab.evaluation.fit_plan import Fit
from hypertab.evaluation.run_results import score_table
from hypertab.evaluation.splits import check_splittable, make_splits
from hypertab.io import load_study
from hypertab.report.benchmark_page import benchmark_sections, benchmark_tables
from hypertab.report.html import render_page
from hypertab.runs.dataset_files import fingerprint
from hypertab.runs.pool import run_fits, sensible_jobs
from hypertab.runs.safe_files import csv_bytes, read_record, write_bytes, write_record
from hypertab.runs.software import current_versions
from hypertab.settings import NO_COLUMN, Settings
from hypertab.wording import examples

_NOT_DATA = (".md", ".json", ".html")


@dataclass(frozen=True)
class Benchmark:
    folds: pd.DataFrame
    """One row for each study, model, repeat and fold."""
    remarks: list[str]


def find_studies(folder: Path, only: Sequence[str] = ()) -> dict[str, list[Path]]:
    """Each subfolder's files are one study. Without subfolders, each file is one."""

    def data_files(place: Path) -> list[Path]:
        files = (path for path in sorted(place.iterdir()) if path.is_file() and not path.name.startswith("."))
        return [path for path in files if path.suffix not in _NOT_DATA]

    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder. Name one that holds a subfolder, or a table, for each study."
        )
    places = (
        place for place in sorted(folder.iterdir()) if place.is_dir() and not place.name.startswith(".")
    )
    studies = {place.name: files for place in places if (files := data_files(place))} or {
        Path(path.name.removesuffix(".gz")).stem: [path] for path in data_files(folder)
    }
    if not studies:
        raise InputError(f"{folder} holds no studies. Give it a subfolder, or a table, for each.")
    if unknown := [name for name in only if name not in studies]:
        raise InputError(f"{folder} has no study {unknown[0]!r}. It has {examples(studies, 30)}.")
    return {name: studies[name] for name in only} or studies


def run_benchmark(
    studies: dict[str, list[Path]],
    settings: Settings,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_study: Callable[[str], None] = lambda name: None,
) -> Benchmark:
    """An empty `settings.target` stands for each study's column named label, outcome or the like."""
    (out / "cache").mkdir(parents=True, exist_ok=True)
    rows, remarks = [], []
    for name, files in studies.items():
        try:
            dataset, resolved = _load(files, settings)
        except InputError as error:
            remarks.append(f"{name} was left out. {error}")
        else:
            remarks += [
                f"{name}: too few samples for the folds in the classes {examples(condition.values)}."
                for condition in resolved.leave_out
            ]
            facts = _scores(dataset, resolved, out / "cache" / name, jobs, scheduler)
            rows += [row | {"study": name, "task": dataset.task} for row in facts]
        on_study(name)
    if not rows:
        raise InputError(remarks[0])
    folds = pd.DataFrame(rows)
    front = ["study", "task", "model", "repeat", "fold"]
    folds = folds[[*front, *folds.columns.drop(front)]]
    for file, table in benchmark_tables(folds).items():
        write_bytes(out / file, csv_bytes(table))
    page = render_page("Models over many studies", benchmark_sections(folds, remarks))
    write_bytes(out / "report.html", page.encode())
    return Benchmark(folds, remarks)


def _load(files: list[Path], settings: Settings) -> tuple[Dataset, Settings]:
    study = load_study(files, (), settings.reading, settings.named_columns)
    target = settings.target or guess_outcome_column(study.columns)
    if target is None:
        raise InputError("It has no column named label or outcome. Name the outcome with --target.")
    settings = settings.model_copy(update={"target": target, "confounders": (), "study": NO_COLUMN})
    dataset, resolved = prepare(study, settings)
    sizes = subjects_in_each_class(dataset.y, dataset.groups, len(dataset.classes)) if dataset.classes else ()
    if small := [name for name, size in zip(dataset.classes, sizes, strict=True) if size < settings.folds]:
        too_small = Condition(column=resolved.target, operator="=", values=tuple(small))
        dataset, resolved = prepare(study, settings.model_copy(update={"leave_out": (too_small,)}))
    check_splittable(dataset, resolved)
    return dataset, resolved


def _scores(
    dataset: Dataset, settings: Settings, cache: Path, jobs: int | None, scheduler: str | None
) -> Iterator[dict[str, object]]:
    splits = make_splits(dataset, settings)
    # The list of models is left out, so that a later call can add one.
    identity = fingerprint(dataset, settings.model_copy(update={"models": ()}))
    for model in settings.models:
        file = cache / f"{model}.json"
        if not file.exists():
            fits = [Fit.of("main", model, split) for split in splits]
            expected = sum(fit.expected_seconds(dataset, settings) for fit in fits)
            made = run_fits(
                dataset, settings, fits, jobs or sensible_jobs(dataset, 10 * expected), scheduler, False
            )
            ordered = sorted(made, key=lambda result: result.key)
            if reason := next(filter(None, (result.refusal or result.failure for result in ordered)), None):
                raise RunError(f"{model} could not be trained on {cache.name}. {reason}")
            table = score_table(ordered).assign(
                trained=[result.trained for result in ordered],
                tested=[len(result.rows) for result in ordered],
            )
            folds = table.to_dict("records")
            write_record(file, {"fingerprint": identity, "versions": current_versions(), "folds": folds})
        record = read_record(file)
        if record["fingerprint"] != identity or record["versions"] != current_versions():
            raise InputError(
                f"{cache.parents[1]} holds scores from other data, settings or software. "
                "Name a new folder, so that the two do not mix."
            )
        yield from record["folds"]
