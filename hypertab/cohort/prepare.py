"""Turn a study and settings into a dataset, making every automatic choice and saying so."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from hypertab.cohort import columns
from hypertab.cohort.columns import find_column, tidy
from hypertab.cohort.confounders import Association, associations
from hypertab.cohort.covariates import plan_encoding
from hypertab.cohort.dataset import READ_DEPTH, Dataset
from hypertab.cohort.duplicates import NO_PAIRS, find_duplicates
from hypertab.cohort.outcome import Outcome, define_outcome
from hypertab.cohort.subjects import link_samples
from hypertab.errors import InputError
from hypertab.preprocessing.ancombc import NEEDS_COUNTS
from hypertab.preprocessing.filters import kept_features
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.wording import count, examples

_PURPOSES = {
    "target": "the outcome",
    "group": "the subject",
    "study": "the study",
    "depth_column": "read depth",
}
# The slow part of preparing a large study, kept for as long as the study lives: the app prepares it anew
# for every changed option.
_LAST_KEPT: WeakKeyDictionary[Study, tuple[np.ndarray, np.ndarray, np.ndarray]] = WeakKeyDictionary()


@dataclass
class _Remarks:
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    set_aside: dict[str, int] = field(default_factory=dict)


def prepare(study: Study, settings: Settings) -> tuple[Dataset, Settings]:
    """Return the labelled samples, and the settings with each automatic choice written out."""
    study = study.with_metadata_columns(_table_columns(study, settings))
    remarks = _Remarks([note for note in study.notes if note not in study.warnings], list(study.warnings))
    settings = _find_columns(study, settings)
    depths = _read_depths(study, settings)
    kept = _select_samples(study, settings, depths, remarks)

    values, duplicates = _kept_values(study, kept)
    metadata, depths = study.metadata[kept], depths[kept]
    if study.units == "counts" and READ_DEPTH not in metadata:
        metadata = metadata.assign(**{READ_DEPTH: [f"{depth:.0f}" for depth in depths]})

    outcome = define_outcome(tidy(metadata[settings.target]), settings.task, settings.positive)
    remarks.notes.extend(outcome.notes)
    kept_features(values, settings.min_prevalence)
    settings = _choose_groupings(metadata, settings, outcome)
    studies = [] if settings.study == NO_COLUMN else tidy(metadata[settings.study]).tolist()
    _check_studies(studies, settings, remarks)
    groups = _link(duplicates, metadata, settings, remarks)
    settings = _choose_covariates(metadata, settings, outcome, groups, remarks)

    dataset = Dataset(
        values=values,
        samples=metadata.index.tolist(),
        features=study.table.columns.tolist(),
        lineages=study.lineages,
        units=study.units,
        metadata={name: metadata[name].tolist() for name in metadata},
        depths=depths if (depths > 0).all() else None,
        task=outcome.task,
        classes=list(outcome.classes),
        y=outcome.y,
        groups=groups,
        studies=studies,
        covariates=plan_encoding(metadata, settings.covariates),
        confounders=plan_encoding(metadata, settings.confounders or ()),
        files=list(study.files),
        set_aside=remarks.set_aside,
        notes=remarks.notes,
        warnings=remarks.warnings,
    )
    check_transform(dataset, settings)
    return dataset, settings


def covariate_associations(dataset: Dataset, settings: Settings) -> list[Association]:
    candidates = _candidates(dataset.metadata_frame(), settings)
    return associations(candidates, dataset.y, dataset.groups, dataset.continuous)


def describe_outcome(study: Study, settings: Settings) -> dict[str, object]:
    """What a run would make of the outcome, as plain values."""
    dataset, settings = prepare(study, settings)
    sizes = [] if dataset.continuous else np.bincount(dataset.y).tolist()
    return {
        "column": settings.target,
        "task": dataset.task,
        "labelled": len(dataset.y),
        "classes": dict(zip(dataset.classes, sizes, strict=True)),
        "positive": settings.positive,
        "subject_column": None if settings.group == NO_COLUMN else settings.group,
        "linked_covariates": [
            each.column for each in covariate_associations(dataset, settings) if each.linked
        ],
        "notes": [note for note in (*dataset.notes, *dataset.warnings) if note not in study.notes],
    }


def _candidates(metadata: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return metadata.drop(columns=[settings.target, settings.group], errors="ignore")


def _table_columns(study: Study, settings: Settings) -> list[str]:
    """The named columns that sit among the features, whatever case the user typed them in."""
    wanted = {name.strip().casefold() for name in settings.named_columns}
    return [name for name in study.table.columns.tolist() if name.casefold() in wanted]


def _find_columns(study: Study, settings: Settings) -> Settings:
    def find(name: str, purpose: str) -> str:
        derived = name == READ_DEPTH and study.units == "counts" and purpose == "a covariate"
        return name if derived else find_column(study.metadata, name, purpose)

    found: dict[str, object] = {
        setting: find(name, purpose)
        for setting, purpose in _PURPOSES.items()
        if (name := getattr(settings, setting)) not in (None, NO_COLUMN)
    }
    for setting in ("covariates", "confounders"):
        if names := getattr(settings, setting):
            found[setting] = tuple(dict.fromkeys(find(name, "a covariate") for name in names))
    if settings.depth_column is None and study.units in ("proportions", "abundances"):
        found["depth_column"] = columns.guess_depth_column(study.metadata)
    settings = settings.model_copy(update=found)
    if settings.target in (
        *settings.covariates,
        *(settings.confounders or ()),
        settings.group,
        settings.study,
    ):
        raise InputError(
            f"{settings.target} is the outcome, so it cannot also be a covariate, the subject or the study. "
            "Choose another column for that."
        )
    return settings


def _read_depths(study: Study, settings: Settings) -> np.ndarray:
    """Each sample's reads; NaN where they are not known."""
    if study.units == "counts":
        return study.table.to_numpy().sum(axis=1)
    if settings.depth_column is None or study.units == "numeric":
        return np.full(len(study.table), np.nan)
    depths = columns.as_numbers(tidy(study.metadata[settings.depth_column]))
    if depths is None:
        raise InputError(
            f"{settings.depth_column} must hold numbers to be the read depth. Choose another column."
        )
    return depths


def _select_samples(study: Study, settings: Settings, depths: np.ndarray, remarks: _Remarks) -> np.ndarray:
    if settings.min_depth and np.isnan(depths).all():
        raise InputError(
            "The read-depth filter needs counts, or a metadata column with each sample's read depth "
            "(--depth-column). Name one, or switch the filter off."
        )
    reasons = {f"no {settings.target}": (tidy(study.metadata[settings.target]) == "").to_numpy()}
    if study.units != "numeric":
        reasons["nothing in them (every taxon is zero)"] = ~study.table.to_numpy().any(axis=1)
    if settings.min_depth:
        reasons[f"fewer than {settings.min_depth:,} reads"] = depths < settings.min_depth
    if settings.study not in (None, NO_COLUMN):
        reasons[f"no {settings.study}"] = (tidy(study.metadata[settings.study]) == "").to_numpy()
    kept = np.ones(len(study.table), dtype=bool)
    for reason, applies in reasons.items():
        if len(names := study.table.index[kept & applies]):
            remarks.warnings.append(
                f"Set aside {count(len(names), 'sample')} with {reason}: {examples(names, 10)}."
            )
        remarks.set_aside[reason] = len(names)
        kept &= ~applies
        if not kept.any():
            raise InputError(
                f"No sample is left once those with {reason} are set aside. Check the chosen columns and "
                "filters, and that the IDs of the two files match."
            )
    return kept


def _kept_values(study: Study, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kept rows in single precision, and the duplicates among them."""
    if study not in _LAST_KEPT or not np.array_equal(_LAST_KEPT[study][0], kept):
        values = study.table.to_numpy().astype(np.float32, order="C")
        values = values if kept.all() else values[kept]
        _LAST_KEPT[study] = kept, values, NO_PAIRS if study.units == "numeric" else find_duplicates(values)
    return _LAST_KEPT[study][1:]


def _choose_groupings(metadata: pd.DataFrame, settings: Settings, outcome: Outcome) -> Settings:
    others = metadata.drop(columns=settings.target)
    # Folds that mix studies would reward a model for recognising the study.
    study_column = settings.study or columns.guess_study_column(others) or NO_COLUMN
    others = others.drop(columns=study_column, errors="ignore")
    named_positive = outcome.classes and (len(outcome.classes) == 2 or settings.positive)
    return settings.model_copy(
        update={
            "task": outcome.task,
            "positive": outcome.classes[-1] if named_positive else None,
            "study": study_column,
            "group": settings.group or columns.guess_subject_column(others) or NO_COLUMN,
        }
    )


def _check_studies(studies: list[str], settings: Settings, remarks: _Remarks) -> None:
    names = sorted(set(studies))
    if settings.study != NO_COLUMN and len(names) < 2:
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
    if names and settings.borrow_for is None:
        remarks.notes.append(
            f"{settings.study} names {len(names)} studies, so each is tested by models trained on the "
            "others. To pool them instead, set the study to none."
        )


def _link(
    duplicates: np.ndarray, metadata: pd.DataFrame, settings: Settings, remarks: _Remarks
) -> np.ndarray:
    subjects = None if settings.group == NO_COLUMN else metadata[settings.group]
    by_subject = link_samples(len(metadata), subjects)
    if by_subject.max() + 1 < len(metadata):
        remarks.notes.append(
            f"{settings.group} marks the subject: {len(metadata)} samples come from {by_subject.max() + 1} "
            "subjects, and a subject's samples are never split between training and testing."
        )
    duplicates = duplicates[by_subject[duplicates[:, 0]] != by_subject[duplicates[:, 1]]]
    if len(duplicates):
        pairs = (f"{metadata.index[first]} = {metadata.index[second]}" for first, second in duplicates)
        remarks.warnings.append(
            f"Found {count(len(duplicates), 'pair')} of what looks like one sample under two IDs: "
            f"{examples(pairs)}. A model is never trained on one of a pair and tested on the other."
        )
    return link_samples(len(metadata), subjects, duplicates)


def _choose_covariates(
    metadata: pd.DataFrame, settings: Settings, outcome: Outcome, groups: np.ndarray, remarks: _Remarks
) -> Settings:
    found = associations(_candidates(metadata, settings), outcome.y, groups, outcome.task == "regression")
    for column in (each.column for each in found if each.gives_away):
        consequence = (
            "It is among the models' features, so the scores say nothing about the microbiome."
            if column in settings.covariates
            else "Unless it just restates the outcome, no model can tell its effect from the outcome's."
        )
        remarks.warnings.append(f"{column} alone gives {settings.target} away. {consequence}")
    confounders = settings.confounders
    if confounders is None:
        # All that are usable, and not those linked to the outcome: that choice would use held-out labels.
        usable = {each.column for each in found if not each.gives_away} - {settings.study}
        confounders = tuple(column for column in metadata if column in usable)
    return settings.model_copy(
        update={"confounders": tuple(dict.fromkeys((*confounders, *settings.covariates)))}
    )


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
