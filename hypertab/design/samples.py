"""Which samples a run uses. Every exclusion is counted from the files as loaded."""

from dataclasses import dataclass

import numpy as np

from hypertab.design.outcome import in_classes
from hypertab.design.selection import unwanted_samples
from hypertab.design.sources import lacking_samples
from hypertab.errors import InputError
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.wording import count, examples


@dataclass(frozen=True, eq=False)
class Selection:
    kept: np.ndarray
    set_aside: dict[str, int]
    warnings: list[str]


def read_depths(study: Study, settings: Settings) -> np.ndarray:
    """Each sample's reads; NaN where they are not known."""
    if study.units == "counts":
        return study.totals
    if settings.depth_column is None or study.units == "numeric":
        return np.full(len(study.table), np.nan)
    return study.columns[settings.depth_column].sure_numbers()


def select_samples(study: Study, settings: Settings, depths: np.ndarray) -> Selection:
    chosen, warnings = unwanted_samples(study, settings.keep, settings.leave_out)
    target = study.columns[settings.target]
    if settings.classes:
        unlisted = target.known & ~in_classes(target, settings.classes).known
        chosen[f"{target.name} in none of the chosen classes"] = unlisted
    unmatched = study.table.index.isin(study.match.only_in_table if study.match else ()) & ~target.known
    lost = _losses(study, settings, depths)
    # Reading the files has named the unmatched already, and what the user chose needs no warning.
    reasons = ({"no metadata": unmatched} if unmatched.any() else {}) | chosen | lost

    kept, set_aside = np.ones(len(study.table), dtype=bool), dict(study.left_out)
    for reason, applies in reasons.items():
        names = study.table.index[kept & applies]
        if len(names) and reason in lost:
            warnings.append(f"Set aside {count(len(names), 'sample')} with {reason}: {examples(names, 10)}.")
        set_aside[reason] = set_aside.get(reason, 0) + len(names)
        kept &= ~applies
        if not kept.any():
            raise InputError(
                f"No sample is left once those with {reason} are set aside. Check the chosen columns and "
                "filters, and that the IDs of the two files match."
            )
    return Selection(kept, set_aside, warnings)


def _losses(study: Study, settings: Settings, depths: np.ndarray) -> dict[str, np.ndarray]:
    if settings.min_depth and np.isnan(depths).all():
        raise InputError(
            "The read-depth filter needs counts, or a metadata column with each sample's read depth "
            "(--depth-column). Name one, or switch the filter off."
        )
    target = study.columns[settings.target]
    named = in_classes(target, settings.classes).known
    if target.doubt and not settings.classes and settings.task != "classification":
        raise InputError(target.doubt)
    reasons = {f"no {target.name}": ~(target.known | named | (bool(target.doubt) & (target.labels != "")))}
    if study.units != "numeric":
        reasons["nothing in them (every taxon is zero)"] = study.totals == 0
    for name, added in study.added.items():
        reasons[f"nothing in the table {name}"] = lacking_samples(added, study.table.index)
    if settings.min_depth:
        reasons[f"fewer than {settings.min_depth:,} reads"] = depths < settings.min_depth
    if settings.study not in (None, NO_COLUMN):
        reasons[f"no {settings.study}"] = study.columns[settings.study].labels == ""
    return reasons
