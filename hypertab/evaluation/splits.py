"""The splits that all models share, and the resampling that respects subjects."""

from dataclasses import dataclass, field

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from hypertab.design.dataset import Dataset
from hypertab.design.grouping_words import group_count
from hypertab.design.preparation import tested_rows
from hypertab.design.subjects import subjects_in_each_class
from hypertab.errors import InputError
from hypertab.settings import NO_COLUMN, Settings
from hypertab.wording import count

MIN_CLASS_SIZE = 3
OWN_SHARE = 0.25
_REGRESSION_STRATA = 10


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    borrowed: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    """Rows of other studies that join the training side."""
    study: str = ""
    """The held-out study, when a whole one is."""

    @property
    def training_rows(self) -> np.ndarray:
        """The study's own rows, repeated so that the borrowed ones do not drown them, and the borrowed."""
        copies = round(len(self.borrowed) / len(self.train) * OWN_SHARE / (1 - OWN_SHARE))
        return np.concatenate([np.tile(self.train, max(1, copies)), self.borrowed])


def derived_seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0] >> 1)


def assign_folds(y: np.ndarray, groups: np.ndarray, continuous: bool, folds: int, seed: int) -> np.ndarray:
    """Each row's fold, with outcomes spread evenly and each group in one fold."""
    _, first, subject = np.unique(groups, return_index=True, return_inverse=True)
    assigned = np.empty(len(y), dtype=int)
    if continuous:
        means = np.bincount(subject, y) / np.bincount(subject)
        bins = max(1, min(_REGRESSION_STRATA, len(means) // folds))
        strata = np.argsort(np.argsort(means, kind="stable")) * bins // len(means)
    elif np.array_equal(y[first][subject], y):
        strata = y[first]
    else:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        for fold, (_, test) in enumerate(splitter.split(y, y, groups)):
            assigned[test] = fold
        return assigned
    for fold, (_, test) in enumerate(
        StratifiedKFold(folds, shuffle=True, random_state=seed).split(strata, strata)
    ):
        assigned[np.isin(subject, test)] = fold
    return assigned


def cross_validation(
    dataset: Dataset, rows: np.ndarray, folds: int, repeats: int, seed: int, y: np.ndarray | None = None
) -> list[Split]:
    y = dataset.y if y is None else y
    splits = []
    for repeat in range(1, repeats + 1):
        fold_of = assign_folds(
            y[rows], dataset.groups[rows], dataset.continuous, folds, derived_seed(seed, repeat)
        )
        splits += [
            Split(repeat, fold + 1, rows[fold_of != fold], rows[fold_of == fold]) for fold in range(folds)
        ]
    return splits


def study_rows(dataset: Dataset) -> dict[str, np.ndarray]:
    studies = np.array(dataset.studies)
    return {name: np.flatnonzero(studies == name) for name in sorted(set(dataset.studies))}


def evaluated_rows(dataset: Dataset, settings: Settings) -> np.ndarray:
    return tested_rows(dataset.studies, len(dataset.y), settings)


def unrelated(dataset: Dataset, rows: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Those of `rows` that share no subject with `to`, and duplicate none of it."""
    return rows[~np.isin(dataset.groups[rows], dataset.groups[to])]


def make_splits(dataset: Dataset, settings: Settings, y: np.ndarray | None = None) -> list[Split]:
    """Repeated stratified folds or, with several studies, one split for each study left out."""
    everything = np.arange(len(dataset.y))
    if dataset.studies and settings.borrow_for is None:
        return [
            Split(1, fold, unrelated(dataset, everything, rows), rows, study=name)
            for fold, (name, rows) in enumerate(study_rows(dataset).items(), start=1)
        ]
    rows = evaluated_rows(dataset, settings)
    borrowed = unrelated(dataset, everything, rows)
    return [
        Split(split.repeat, split.fold, split.train, split.test, borrowed)
        for split in cross_validation(dataset, rows, settings.folds, settings.repeats or 1, settings.seed, y)
    ]


def shortage(dataset: Dataset, rows: np.ndarray, folds: int, group: str | None = None) -> str | None:
    """Why these rows are too few for this many folds, if they are."""
    groups = dataset.groups[rows]

    def counted(number: int) -> str:
        if len(np.unique(groups)) == len(rows):
            return count(number, "sample")
        return (
            count(number, "independent sample") if group in (None, NO_COLUMN) else group_count(number, group)
        )

    if dataset.continuous:
        subjects, needed = len(np.unique(groups)), 3 * folds
        return f"there are {counted(subjects)}, and {needed} are needed" if subjects < needed else None
    sizes = subjects_in_each_class(dataset.y[rows], groups, len(dataset.classes))
    # Two folds leave only half of a class to train on.
    needed = max(folds, MIN_CLASS_SIZE + (folds == 2))
    if sizes.min() >= needed:
        return None
    return (
        f"the class {dataset.classes[sizes.argmin()]!r} has {counted(sizes.min())}, and {needed} are needed"
    )


def check_splittable(dataset: Dataset, settings: Settings) -> None:
    """Refuse, before any training, a dataset that is too small for its splits."""
    if dataset.studies and settings.borrow_for is None:
        for split in make_splits(dataset, settings):
            if reason := shortage(dataset, split.train, MIN_CLASS_SIZE, settings.group):
                raise InputError(
                    f"With {split.study} left out, too little remains to train on: {reason}. Samples that "
                    "share a subject ID with the left-out study, or duplicate it, do not count. "
                    "Add a study, leave the class out, or give different people different IDs."
                )
        return
    rows = evaluated_rows(dataset, settings)
    if reason := shortage(dataset, rows, settings.folds, settings.group):
        raise InputError(_too_few(dataset, rows, settings, reason))
    if settings.borrow_for is not None:
        borrowed = unrelated(dataset, np.arange(len(dataset.y)), rows)
        if reason := shortage(dataset, borrowed, MIN_CLASS_SIZE):
            raise InputError(
                f"The other studies have too little to lend to {settings.borrow_for}: {reason}. "
                "Add a study with the same classes, spelled the same way."
            )


def _too_few(dataset: Dataset, rows: np.ndarray, settings: Settings, reason: str) -> str:
    workable = [folds for folds in range(2, settings.folds) if not shortage(dataset, rows, folds)]
    cures = [f"use fewer folds, at most {workable[-1]} (--folds)"] if workable else []
    if len(dataset.classes) > 2:
        cures.append("leave that class out, or merge it with another (--classes)")
    if not dataset.grouped:
        cure = "; or ".join([*cures, "add samples"])
        return f"Too few samples for {settings.folds} folds: {reason}. You can {cure}."
    goal = f"for {settings.folds} folds" if workable else "to validate a model"
    reason = reason if workable else shortage(dataset, rows, MIN_CLASS_SIZE, settings.group) or reason
    return (
        f"Too few independent groups {goal}: {reason}. Samples that belong together count as one, since a "
        "model tested on them would only need to recognise the group. "
        f"You can {'; or '.join([*cures, 'add more groups to the study'])}."
    )


def subsample(dataset: Dataset, rows: np.ndarray, share: float, seed: int) -> np.ndarray:
    """About `share` of the subjects of `rows`, from each class alike. Smaller shares nest in larger ones."""
    subjects, first = np.unique(dataset.groups[rows], return_index=True)
    strata = np.zeros(len(first)) if dataset.continuous else dataset.y[rows][first]
    rng = np.random.default_rng(seed)
    chosen = []
    for stratum in np.unique(strata):
        members = rng.permutation(subjects[strata == stratum])
        chosen.append(members[: round(share * len(members))])
    return rows[np.isin(dataset.groups[rows], np.concatenate(chosen))]


def permute_outcome(dataset: Dataset, seed: int) -> np.ndarray:
    """Shuffle the outcome within each study, keeping the design of subjects and pairs."""
    rng = np.random.default_rng(seed)
    shuffled = dataset.y.copy()
    for rows in study_rows(dataset).values() or [np.arange(len(dataset.y))]:
        ordered = rows[np.argsort(dataset.groups[rows], kind="stable")]
        subjects = np.split(ordered, np.flatnonzero(np.diff(dataset.groups[ordered])) + 1)
        # Subjects with one outcome swap it freely. The others swap their sets of outcomes with
        # subjects that have as many samples, and shuffle them among their own.
        kinds: dict[int, list[np.ndarray]] = {}
        for own in subjects:
            kinds.setdefault(len(own) if np.ptp(dataset.y[own]) else 0, []).append(own)
        for size, members in kinds.items():
            for own, donor in zip(members, rng.permutation(len(members)), strict=True):
                outcomes = dataset.y[members[donor]]
                shuffled[own] = rng.permutation(outcomes) if size else outcomes[0]
    return shuffled
