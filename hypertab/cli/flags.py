"""The options that several commands share. Their names are the keywords of `hypertab.evaluate`."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Metadata = Annotated[list[Path] | None, Option(help="A metadata file; repeat for several.")]
Command = Callable[..., None]


def _value(kind: Any, help: str, *names: str, **option: Any) -> Any:
    return Annotated[kind | None, Option(*names, help=help, **option)]


def _repeated(help: str, metavar: str, *names: str) -> Any:
    return _value(list[str], f"{help} Repeatable.", *names, metavar=metavar)


READING = {
    "orientation": _value(str, "samples-in-rows or samples-in-columns. [default: detected]"),
    "units": _value(str, "counts, proportions, abundances or numeric. [default: detected]"),
    "rank": _value(
        str, "Pick, or collapse to, a rank such as genus; sgb for MetaPhlAn's level below species."
    ),
    "cutoff": _value(str, "The label to take from a mothur file. [default: 0.03]"),
    "sheet": _value(str, "The sheet of a workbook, or the object of an .RData file, that holds the table."),
    "id_column": _value(str, "The column that holds the sample IDs. [default: detected]"),
    "repair_ids": _value(bool, "Match IDs that R or Excel altered, if one-to-one.", "--repair-ids"),
    "metadata_fields": _repeated(
        "A column or row of the table that is metadata.", "NAME", "--metadata-field"
    ),
    "drop_organelles": _value(bool, "Drop chloroplasts and mitochondria.", "--drop-organelles"),
    "roles": _repeated("Use a file as table, metadata or taxonomy.", "FILE=ROLE", "--role"),
    "add_table": _repeated("A further table of the same samples, such as metabolites=mtb.tsv.", "NAME=FILE"),
    "added_units": _repeated("The units of an added table. [default: detected]", "NAME=UNITS"),
    "column_types": _repeated("Read a column as number, category or text.", "COL=TYPE", "--column-type"),
}
SAMPLES = {
    "keep": _repeated(
        "Use only these samples: 'site=ileum,rectum', 'age<=3', 'sample_id!=S7'. All must hold.", "CONDITION"
    ),
    "leave_out": _repeated("Leave these samples out, written as for --keep.", "CONDITION"),
}
DESIGN = {
    "target": _value(str, "The column to predict."),
    "classes": _repeated(
        "A class and its values, such as 'lesion=adenoma,cancer'. Values in no class are set aside.",
        "NAME=VALUES",
    ),
    "positive": _value(str, "The class to detect. [default: the one that is no control]"),
    "task": _value(str, "classification or regression. [default: detected]"),
    "outcome_scale": _value(str, "log or linear, for a number. [default: log if it is strongly skewed]"),
    "group": _value(
        str, "The columns, or part of the IDs, whose samples belong together; or none. [default: found]"
    ),
    "study": _value(str, "Leave out each study, site or batch of this column in turn; or none."),
    "borrow_for": _value(str, "Test only this study; the rest train.", metavar="STUDY"),
    "covariates": _value(str, "Comma-separated columns to combine with the taxa, such as a clinical marker."),
    "confounders": _value(
        str, "Columns to compare with the microbiome, or none. [default: age, sex, BMI, batch, site, depth]"
    ),
    "min_depth": _value(int, "Set aside samples with fewer reads."),
    "depth_column": _value(str, "The read depths of a table of proportions."),
}
COMPARISON = {
    "models": _value(str, "Comma-separated. [default: hypertab,random-forest,svc,xgboost,ridge]"),
    "transform": _value(
        str,
        "One for all models: proportions, log, presence, clr, ancombc or views. [default: each model's own]",
    ),
    "folds": _value(int, "Folds of the cross-validation. [default: 5]"),
    "seed": _value(int, "Decides the splits and the models' randomness. [default: 0]"),
    "tune": _value(bool, "Tune each model inside each training fold.", "--tune"),
    "trials": _value(int, "Trials for each model when tuning. [default: 20]"),
}
ANALYSES = {
    "repeats": _value(int, "Repeats of the cross-validation. [default: 3, or fewer for a large study]"),
    "min_prevalence": _value(float, "Drop taxa in less than this share of samples."),
    "specificity": _value(float, "Report sensitivity at this one. [default: 0.9]"),
    "prevalence": _value(
        float, "The positive class's share of a population, such as 0.007, for predictive values."
    ),
    "subgroups": _value(str, "Comma-separated columns, such as sex,site: score each of their groups."),
    "panel": _value(bool, "Find the fewest taxa that do about as well as all.", "--panel"),
    "permutations": _value(int, "Rerun the first model on this many shuffles."),
    "learning_curve": _value(bool, "Also train on fewer samples.", "--learning-curve"),
    "mask_grid": _value(bool, "Explore HyperTab's mask count and size.", "--mask-grid"),
}
MACHINES = {
    "jobs": _value(int, "Processes. [default: as cores and memory allow]", min=1),
    "scheduler": _value(str, "Run the fits on this Dask scheduler.", metavar="ADDRESS"),
}


def only(flags: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: flags[name] for name in names}


def taking(flags: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which arrive in its **keywords; None where the user gave none."""

    def add(command: Command) -> Command:
        own = [each for each in signature(command).parameters.values() if each.kind != Parameter.VAR_KEYWORD]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=flags[name]) for name in flags
        ]
        vars(command)["__signature__"] = signature(command).replace(parameters=[*own, *added])
        command.__annotations__ |= flags
        return command

    return add
