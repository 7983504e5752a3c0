"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from hypertab.errors import InputError

Metadata = Annotated[list[Path] | None, Option(help="A metadata file; repeat for several.")]
Models = Annotated[
    str | None, Option(help="Comma-separated. [default: hypertab,random-forest,svc,xgboost,ridge]")
]
Transform = Annotated[
    str | None,
    Option(
        help="One for all models: proportions, log, presence, clr, ancombc or views. [default: each "
        "model's own]"
    ),
]
Task = Annotated[str | None, Option(help="classification or regression. [default: detected]")]
Folds = Annotated[int | None, Option(help="Folds of the cross-validation. [default: 5]")]
Seed = Annotated[int | None, Option(help="Decides the splits and the models' randomness. [default: 0]")]
Jobs = Annotated[int | None, Option(min=1, help="Processes. [default: as cores and memory allow]")]
Tune = Annotated[bool | None, Option("--tune", help="Tune each model inside each training fold.")]
Trials = Annotated[int | None, Option(help="Trials for each model when tuning. [default: 20]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask scheduler.")]

Orientation = Annotated[str | None, Option(help="samples-in-rows or samples-in-columns. [default: detected]")]
Units = Annotated[str | None, Option(help="counts, proportions, abundances or numeric. [default: detected]")]
Rank = Annotated[str | None, Option(help="Pick, or collapse to, a rank such as genus.")]
Cutoff = Annotated[str | None, Option(help="The label to take from a mothur file. [default: 0.03]")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook that holds the table.")]
IdColumn = Annotated[str | None, Option(help="The column that holds the sample IDs. [default: detected]")]
RepairIds = Annotated[
    bool | None, Option("--repair-ids", help="Match IDs that R or Excel altered, if one-to-one.")
]
MetadataFields = Annotated[
    list[str] | None,
    Option("--metadata-field", help="A column or row of the table that is metadata; repeatable."),
]
DropOrganelles = Annotated[
    bool | None, Option("--drop-organelles", help="Drop chloroplasts and mitochondria.")
]
LeaveOut = Annotated[
    list[str] | None, Option(metavar="COL=VALUE", help="Leave these samples out; repeatable.")
]


def names(text: str) -> tuple[str, ...]:
    return () if text == "none" else tuple(name.strip() for name in text.split(",") if name.strip())


def given_reading(arguments: dict[str, Any]) -> dict[str, Any]:
    """The reading options among a command's arguments that the user gave."""
    from hypertab.reading_options import ReadOptions

    given = {name: arguments[name] for name in ReadOptions.model_fields if arguments.get(name)}
    left_out: dict[str, list[str]] = {}
    for pair in given.pop("leave_out", ()):
        column, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--leave-out takes COLUMN=VALUE, such as diagnosis=adenoma, not {pair!r}.")
        left_out.setdefault(column, []).append(value)
    return given | ({"leave_out": left_out} if left_out else {})


def given_settings(arguments: dict[str, Any]) -> dict[str, Any]:
    """The settings among a command's arguments that the user gave."""
    from hypertab.settings import Settings

    given = {name: arguments[name] for name in Settings.model_fields if arguments.get(name) is not None}
    given |= {name: names(given[name]) for name in ("models", "covariates", "confounders") if name in given}
    return given | ({"reading": reading} if (reading := given_reading(arguments)) else {})
