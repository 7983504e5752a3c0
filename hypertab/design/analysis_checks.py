"""Whether the analyses that were asked for suit the study. They are checked before any training."""

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.design.strata import check_subgroup
from hypertab.errors import InputError
from hypertab.metadata.column import find_column
from hypertab.settings import Settings
from hypertab.wording import examples


def check_analyses(dataset: Dataset, settings: Settings, tested: np.ndarray) -> None:
    if settings.prevalence is not None:
        detected_class(dataset, settings, "A prevalence (--prevalence)")
    for name in settings.subgroups:
        column = find_column(dataset.columns, name, "subgroups")
        if column.name == settings.target:
            raise InputError(
                f"{column.name} is the outcome, so it cannot also make the subgroups. Choose another column, "
                "such as sex, site or stage."
            )
        check_subgroup(column[tested], dataset.groups[tested])
    if settings.panel and len(dataset.features) < 2:
        raise InputError("The table has only one feature, so no panel is smaller. Leave out --panel.")


def detected_class(dataset: Dataset, settings: Settings, needed_for: str) -> int:
    """The position of the class that a test would detect."""
    if dataset.continuous:
        raise InputError(
            f"{needed_for} needs classes, and {settings.target} is predicted as a number. Leave it out."
        )
    if settings.positive is None:
        raise InputError(
            f"{needed_for} needs one class to detect, and {settings.target} has "
            f"{examples(dataset.classes, 10)}. Evaluate with one of them as the positive class (--positive)."
        )
    return dataset.classes.index(settings.positive)
