"""Table 1: who was studied. It holds aggregates only, since it goes where the metadata may not."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.covariate_encoding import MAX_LEVELS
from hypertab.design.dataset import Dataset
from hypertab.design.name_hints import name_hint
from hypertab.design.preparation import tested_rows
from hypertab.design.selection import READ_DEPTH
from hypertab.design.strata import FEW_VALUES, MISSING, UNNAMED, is_aggregate, is_amount, strata
from hypertab.metadata.column import Column
from hypertab.preprocessing.base import distinct_names
from hypertab.settings import NO_COLUMN, Settings, comma_separated
from hypertab.wording import readable_number

HEADINGS = ("characteristic", "value", "statistic", "all")
TOO_FEW = "too few"
SHANNON = "Shannon diversity"
Row = tuple[str, ...]


def subjects_noun(settings: Settings) -> str:
    """What the groups of samples that belong together are called."""
    return "groups of replicates" if settings.group in (None, NO_COLUMN) else f"groups by {settings.group}"


def table_1(dataset: Dataset, settings: Settings) -> pd.DataFrame:
    """Text to paste: a column for the tested samples, then one for each class of them, and each study."""
    tested, studies = tested_rows(dataset.studies, len(dataset.y), settings), np.array(dataset.studies)
    names = [*dataset.classes, *(f"{settings.study} = {study}" for study in np.unique(studies))]
    by_sample = [
        tested,
        *(tested[dataset.y[tested] == code] for code in range(len(dataset.classes))),
        *(np.flatnonzero(studies == study) for study in np.unique(studies)),
    ]
    by_subject = [rows[np.unique(dataset.groups[rows], return_index=True)[1]] for rows in by_sample]
    _, first, subject = np.unique(dataset.groups, return_index=True, return_inverse=True)

    rows: list[Row] = [("samples", "", "n", *(f"{len(own):,}" for own in by_sample))]
    if dataset.grouped:
        rows.append((subjects_noun(settings), "", "n", *(f"{len(own):,}" for own in by_subject)))
    for at, own in enumerate(by_sample):
        if not is_aggregate(dataset.groups[own]):
            by_sample[at] = by_subject[at] = own[:0]
    for name, numbers in _measured(dataset):
        rows += _amount_rows(name, numbers, by_sample, dataset.groups, " of samples" * dataset.grouped)
    for column in _described(dataset, settings):
        # What is the same in all of a subject's samples counts once, however often they were sampled.
        once = dataset.grouped and bool((column.labels[first][subject] == column.labels).all())
        parts = by_subject if once else by_sample
        unit = (" of groups" if once else " of samples") * dataset.grouped
        if column.name == settings.target:
            rows += _amount_rows(column.name, dataset.labels(dataset.y), parts, dataset.groups, unit)
        elif is_amount(column):
            rows += _amount_rows(column.name, column.sure_numbers(), parts, dataset.groups, unit)
        elif len(column.levels) <= MAX_LEVELS or column.name == settings.study:
            members = strata(column, dataset.groups)
            if len(members) > 1 and members.keys() - UNNAMED:
                rows += (_count_row(column.name, *each, parts, unit) for each in members.items())
    return pd.DataFrame(rows, columns=distinct_names([*HEADINGS, *names]))


def _measured(dataset: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    if dataset.depths is not None:
        yield READ_DEPTH, dataset.depths
    if dataset.units != "numeric":
        yield SHANNON, np.array([_shannon(row[row > 0]) for row in dataset.values])


def _shannon(amounts: np.ndarray) -> float:
    shares = amounts / amounts.sum(dtype=np.float64)
    return float(-shares @ np.log(shares))


def _described(dataset: Dataset, settings: Settings) -> Iterator[Column]:
    """Those that the run uses come first, and then the rest in the files' order."""
    used = [
        *[settings.target] * dataset.continuous,
        settings.study,
        *dataset.confounders,
        *settings.subgroups,
    ]
    candidates = _candidates(dataset, settings)
    for name in dict.fromkeys([*used, *dataset.columns]):
        if name in candidates:
            column = dataset.columns[name]
            if name in used or not (column.doubt or _names_the_people(column)):
                yield replace(column, numbers=None) if name == settings.study else column


def _candidates(dataset: Dataset, settings: Settings) -> set[str]:
    """The columns that the table's heading and first rows do not show already."""
    shown = [settings.group, *comma_separated(settings.group or "")]
    shown += [settings.target] * (not dataset.continuous)
    if dataset.depths is not None:
        shown.append(READ_DEPTH if dataset.units == "counts" else settings.depth_column)
    return dataset.columns.keys() - shown


def undescribed(dataset: Dataset, settings: Settings, table: pd.DataFrame) -> list[str]:
    """The columns that differ between samples, and yet are not in Table 1."""
    absent = _candidates(dataset, settings) - set(table[HEADINGS[0]])
    return [name for name, column in dataset.columns.items() if name in absent and len(column.levels) > 1]


def _names_the_people(column: Column) -> bool:
    """The groups hide such a column already, unless it numbers people or the user has switched them off."""
    fractions = column.numbers is not None and (column.numbers % 1 > 0).any()
    return (
        name_hint(column.name) in ("subject", "study") and not fractions and len(column.levels) > FEW_VALUES
    )


def _amount_rows(
    name: str, numbers: np.ndarray, parts: list[np.ndarray], groups: np.ndarray, unit: str
) -> Iterator[Row]:
    missing = np.isnan(numbers)

    def summary(rows: np.ndarray) -> str:
        if not is_aggregate(groups[rows]):
            return TOO_FEW if len(rows) else ""
        # np.quantile gives the same, but its checks would take most of the time with hundreds of columns.
        places = np.array([0.5, 0.25, 0.75]) * (len(rows) - 1)
        quartiles = np.interp(places, np.arange(len(rows)), np.sort(numbers[rows]))
        return "{} ({} to {})".format(*map(readable_number, quartiles.tolist()))

    yield name, "", f"median (quartiles){unit}", *(summary(rows[~missing[rows]]) for rows in parts)
    if missing.any():
        yield _count_row(name, MISSING, missing, parts, unit)


def _count_row(name: str, value: str, members: np.ndarray, parts: list[np.ndarray], unit: str) -> Row:
    counts = [(np.count_nonzero(members[rows]), len(rows)) for rows in parts]
    return name, value, f"n (%){unit}", *(f"{n:,} ({n / whole:.0%})" if whole else "" for n, whole in counts)
