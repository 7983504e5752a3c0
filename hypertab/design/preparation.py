"""The design step: a study and settings -> a dataset, with every automatic choice made and explained."""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from hypertab.design.analysis_checks import check_analyses
from hypertab.design.associations import Association, associations
from hypertab.design.confounding import linked_batches, usual_confounders
from hypertab.design.covariate_encoding import plan_encoding
from hypertab.design.dataset import Dataset
from hypertab.design.likeness import Likeness
from hypertab.design.name_hints import guess_depth_column, name_hint
from hypertab.design.outcome import Outcome, define_outcome, in_classes, resolved_classes
from hypertab.design.repeats import enough_repeats
from hypertab.design.samples import read_depths, select_samples
from hypertab.design.selection import all_columns, resolved, selectable_columns
from hypertab.design.sources import added_tables
from hypertab.design.subjects import crossed
from hypertab.design.together import find_together
from hypertab.errors import InputError
from hypertab.metadata.column import Column, column_named, find_column
from hypertab.preprocessing.ancombc import NEEDS_COUNTS
from hypertab.preprocessing.filters import kept_features
from hypertab.settings import NO_COLUMN, Settings, comma_separated
from hypertab.study import Study
from hypertab.wording import examples, listed

_PURPOSES = {"target": "the outcome", "study": "the study", "depth_column": "read depth"}
_LIST_PURPOSES = {"covariates": "a covariate", "confounders": "a covariate", "subgroups": "subgroups"}
_FEW_STUDIES = 5
# The slow part of preparing a large study, kept for as long as the study lives: the app prepares it anew
# for every changed option.
_LAST_KEPT: WeakKeyDictionary[Study, tuple[np.ndarray, np.ndarray, Likeness]] = WeakKeyDictionary()


def prepare(study: Study, settings: Settings) -> tuple[Dataset, Settings]:
    """Return the labelled samples, and the settings with each automatic choice written out."""
    study = with_named_columns(study, settings)
    settings = _with_exact_names(study, settings)
    depths = read_depths(study, settings)
    selection = select_samples(study, settings, depths)
    kept, samples = selection.kept, study.table.index[selection.kept].tolist()
    values, likeness = kept_values(study, kept)
    kept_features(values, settings.min_prevalence)
    columns = {name: column[kept] for name, column in all_columns(study).items()}

    target = columns[settings.target]
    target = in_classes(target, settings.classes) if settings.classes else target
    outcome = define_outcome(
        target, settings.task, settings.positive, settings.outcome_scale, settings.classes
    )
    settings = _with_outcome(settings, outcome)
    others = {name: column for name, column in columns.items() if name != settings.target}

    study_column = others.pop(settings.study or _guess_study(others, outcome), None)
    settings = settings.model_copy(update={"study": study_column.name if study_column else NO_COLUMN})
    studies = study_column.labels.tolist() if study_column else []
    _check_studies(studies, settings)
    study_codes = study_column.codes if study_column else None
    together = find_together(
        others,
        samples,
        likeness,
        settings.group,
        outcome,
        settings.target,
        study_codes,
    )
    settings = settings.model_copy(update={"group": together.group})

    tested = tested_rows(studies, len(samples), settings)
    candidates = _candidates(columns, settings, tested)
    found = associations(candidates.values(), outcome.y[tested], together.groups[tested], outcome.continuous)
    candidates.pop(settings.study or "", None)
    confounders = settings.confounders
    if confounders is None:
        confounders = usual_confounders(candidates, found, outcome[tested])
    confounders = tuple(dict.fromkeys((*confounders, *settings.covariates)))
    repeats = settings.repeats or enough_repeats(
        outcome.y[tested], together.groups[tested], len(outcome.classes)
    )
    settings = settings.model_copy(update={"confounders": confounders, "repeats": repeats})

    used = dict.fromkeys((*(each.column for each in (*settings.keep, *settings.leave_out)), *confounders))
    added, copies = added_tables(study, samples, columns, settings.target)
    dataset = Dataset(
        values=values,
        samples=samples,
        features=study.table.columns.tolist(),
        lineages=study.lineages,
        units=study.units,
        columns=columns,
        depths=depths[kept] if (depths[kept] > 0).all() else None,
        task=outcome.task,
        classes=list(outcome.classes),
        y=outcome.y,
        log_offset=outcome.log_offset,
        groups=together.groups,
        together=together.answer,
        questions=together.questions,
        studies=studies,
        covariates=plan_encoding(columns, settings.covariates),
        added=added,
        confounders=plan_encoding(columns, confounders),
        batches=linked_batches(
            candidates, [each for each in found if each.column in candidates], together.others
        ),
        files=list(study.files),
        set_aside=selection.set_aside,
        only_in_metadata=len(study.match.only_in_metadata) if study.match else None,
        how_read={name: value for name in ("rank", "cutoff") if (value := getattr(study, name))},
        costs=list(study.costs),
        notes=[
            *(note for note in study.notes if note not in study.warnings),
            *outcome.notes,
            *(note for name in used if name in others for note in columns[name].notes),
        ],
        warnings=[
            *study.warnings,
            *columns[settings.target].notes,
            *selection.warnings,
            *together.warnings,
            *copies,
            *_giveaway_warnings(found, settings),
        ],
    )
    check_transform(dataset, settings)
    check_analyses(dataset, settings, tested)
    return dataset, settings


def tested_rows(studies: list[str], samples: int, settings: Settings) -> np.ndarray:
    """All rows or, where one study borrows from the others, that study's."""
    if settings.borrow_for is None:
        return np.arange(samples)
    return np.flatnonzero(np.array(studies, dtype=object) == settings.borrow_for)


def covariate_associations(dataset: Dataset, settings: Settings) -> list[Association]:
    rows = tested_rows(dataset.studies, len(dataset.y), settings)
    candidates = _candidates(dataset.columns, settings, rows)
    return associations(candidates.values(), dataset.y[rows], dataset.groups[rows], dataset.continuous)


def _candidates(columns: Mapping[str, Column], settings: Settings, rows: np.ndarray) -> dict[str, Column]:
    taken = (settings.target, settings.group, *comma_separated(settings.group or ""))
    whole = settings.borrow_for is None
    return {name: each if whole else each[rows] for name, each in columns.items() if name not in taken}


def with_named_columns(study: Study, settings: Settings) -> Study:
    """Move the named columns that sit among the features, whatever case the user typed them in."""
    wanted = {name.strip().casefold() for name in settings.named_columns}
    return study.with_metadata_columns(
        name for name in study.table.columns.tolist() if name.casefold() in wanted
    )


def _with_exact_names(study: Study, settings: Settings) -> Settings:
    """Columns and values as the files spell them."""
    columns = all_columns(study)
    found: dict[str, object] = {
        setting: find_column(study.columns, name, purpose).name
        for setting, purpose in _PURPOSES.items()
        if (name := getattr(settings, setting)) not in (None, NO_COLUMN)
    }
    for setting, purpose in _LIST_PURPOSES.items():
        if names := getattr(settings, setting):
            found[setting] = tuple(dict.fromkeys(find_column(columns, each, purpose).name for each in names))
    for setting in ("keep", "leave_out"):
        found[setting] = tuple(
            resolved(each, selectable_columns(study)) for each in getattr(settings, setting)
        )
    if settings.depth_column is None and study.units in ("proportions", "abundances"):
        found["depth_column"] = guess_depth_column(study.columns)
    settings = settings.model_copy(update=found)
    groups = [column_named(columns, name) for name in comma_separated(settings.group or "")]
    if settings.target in (*settings.covariates, *(settings.confounders or ()), *groups, settings.study):
        raise InputError(
            f"{settings.target} is the outcome, so it cannot also be a covariate, the subject or the study. "
            "Choose another column for that."
        )
    if settings.classes and settings.task == "regression":
        raise InputError("Classes cannot be predicted as a number. Leave the task unset.")
    return settings.model_copy(
        update={"classes": resolved_classes(columns[settings.target], settings.classes)}
    )


def kept_values(study: Study, kept: np.ndarray) -> tuple[np.ndarray, Likeness]:
    """The kept rows in single precision, and how alike they are."""
    if study not in _LAST_KEPT or not np.array_equal(_LAST_KEPT[study][0], kept):
        values = study.table.to_numpy().astype(np.float32, order="C")
        values = values if kept.all() else values[kept]
        _LAST_KEPT[study] = kept, values, Likeness(values, study.units == "numeric")
    return _LAST_KEPT[study][1:]


def _with_outcome(settings: Settings, outcome: Outcome) -> Settings:
    if empty := [name for name in settings.classes if name not in outcome.classes]:
        raise InputError(f"No sample of the class {examples(empty)} is left. Keep some, or drop the class.")
    named_positive = outcome.classes and (len(outcome.classes) == 2 or settings.positive)
    scale = "linear" if outcome.log_offset is None else "log"
    return settings.model_copy(
        update={
            "task": outcome.task,
            "positive": outcome.classes[-1] if named_positive else None,
            "outcome_scale": scale if outcome.continuous else None,
        }
    )


def _guess_study(columns: Mapping[str, Column], outcome: Outcome) -> str:
    """Folds that mix studies would reward a model for recognising the study."""
    for name, column in columns.items():
        if name_hint(name) == "study" and len(column.levels) > 1 and (column.labels != "").all():
            # A "study number" with one outcome to each value, or few samples, is a person's.
            outcomes = crossed(column.codes, np.unique(outcome.y, return_inverse=True)[1]).max() + 1
            large = len(outcome.y) >= 10 * len(column.levels)
            if len(column.levels) <= _FEW_STUDIES or (large and outcomes > len(column.levels)):
                return name
    return NO_COLUMN


def _check_studies(studies: list[str], settings: Settings) -> None:
    names = sorted(set(studies))
    if len(names) == 1:
        raise InputError(
            f"{settings.study} names only one study, {names[0]}. Add another study, or set the study to none."
        )
    if settings.borrow_for is not None and settings.borrow_for not in names:
        cure = (
            f"Choose from {examples(names, 20)}."
            if names
            else "Load several tables, or name the study column."
        )
        raise InputError(f"There is no study {settings.borrow_for!r} to borrow for. {cure}")


def _giveaway_warnings(found: list[Association], settings: Settings) -> list[str]:
    names = [each.column for each in found if each.gives_away]
    consequences = {
        "It is among the models' features, so the scores say nothing about the microbiome.": [
            name for name in names if name in settings.covariates
        ],
        "Unless it just restates the outcome, no model can tell its effect from the outcome's.": [
            name for name in names if name not in settings.covariates
        ],
    }
    return [
        f"{'Each of ' * (len(own) > 1)}{listed(own)} alone gives {settings.target} away. {consequence}"
        for consequence, own in consequences.items()
        if own
    ]


def check_transform(dataset: Dataset, settings: Settings) -> None:
    if dataset.units == "numeric" and (settings.transform != "auto" or settings.min_prevalence):
        raise InputError(
            "This is a plain numeric table, so transforms and filters for abundances do not apply. "
            "Switch them off or, if these are abundances, correct the units (--units)."
        )
    if settings.transform == "ancombc" and dataset.depths is None:
        if settings.depth_column is None:
            raise InputError(NEEDS_COUNTS)
        raise InputError(
            f"ANCOM-BC needs every sample's read depth, and {settings.depth_column} is blank or zero for "
            "some. Fill it in, or choose another transform, such as CLR."
        )
