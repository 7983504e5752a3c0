"""A run's design in a few lines: the same in the app, the terminal and the report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.design.name_hints import name_hint
from hypertab.design.preparation import covariate_associations
from hypertab.settings import NO_COLUMN, Settings
from hypertab.wording import count, listed, quoted, readable_number


def design_lines(dataset: Dataset, settings: Settings) -> dict[str, str]:
    lines = {
        "Samples": used_samples_text(len(dataset.y), dataset.set_aside),
        "Outcome": outcome_text(dataset, settings),
        "Belong together": dataset.together,
        "Studies": studies_text(dataset, settings),
        "Sources": sources_text(dataset),
        "Confounders": f"{confounders_text(dataset)} {batches_text(dataset, settings)}".strip(),
    }
    return {topic: text for topic, text in lines.items() if text}


def used_samples_text(used: int, set_aside: Mapping[str, int]) -> str:
    lost = [f"{number:,} with {reason}" for reason, number in set_aside.items() if number]
    if not lost:
        return f"All {used:,} are used."
    return f"{used:,} of {used + sum(set_aside.values()):,} are used. Set aside: {'; '.join(lost)}."


def class_sizes(dataset: Dataset) -> dict[str, int]:
    return dict(
        zip(dataset.classes, [] if dataset.continuous else np.bincount(dataset.y).tolist(), strict=True)
    )


def classes_text(sizes: Mapping[str, int], settings: Settings, most: int | None = 12) -> str:
    def described(name: str) -> str:
        members = settings.classes.get(name, (name,))
        made_of = "" if members == (name,) else f" with {listed(map(quoted, members), None, 'or')}"
        return f"{name} ({count(sizes[name], 'sample')}{made_of})"

    return listed(map(described, sizes), most)


def outcome_text(dataset: Dataset, settings: Settings) -> str:
    if dataset.continuous:
        low, high = dataset.labels(np.array([dataset.y.min(), dataset.y.max()]))
        span = f"{readable_number(low, 7)} to {readable_number(high, 7)}"
        return f"{settings.target} runs from {span}. {scale_text(dataset, settings)}".strip()
    positive = f" The class to detect is {settings.positive}." if settings.positive else ""
    return f"{settings.target} has the classes {classes_text(class_sizes(dataset), settings)}.{positive}"


def scale_text(dataset: Dataset, settings: Settings) -> str:
    if dataset.log_offset is None:
        return ""
    return (
        f"It is modelled and scored on a log scale, as {dataset.on_model_scale(settings.target)}, so that a "
        "few huge values do not decide the result. Predictions are in its own units."
    )


def study_noun(settings: Settings) -> str:
    """What is left out in turn: a study, or else the user's own word."""
    column = settings.study or NO_COLUMN
    return "study" if column == NO_COLUMN or name_hint(column) == "study" else column


def studies_text(dataset: Dataset, settings: Settings) -> str:
    if not dataset.studies:
        return ""
    noun = "studies" if study_noun(settings) == "study" else "values"
    found = f"There are {len(set(dataset.studies))} {noun} in {settings.study}."
    if settings.borrow_for is not None:
        return f"{found} Only {settings.borrow_for} is tested; the others add to its training."
    return f"{found} Each is tested by models trained on the others."


def sources_text(dataset: Dataset) -> str:
    further = [f"{table.name} ({count(len(table.features), 'feature')})" for table in dataset.added]
    if not (further := [*further, *dataset.covariates]):
        return ""
    return f"The {dataset.blocks[0].name} are scored alone, and together with {listed(further, None)}."


def confounders_text(dataset: Dataset) -> str:
    if not dataset.confounders:
        return "None is compared with the microbiome."
    return f"Compared with the microbiome: {listed(dataset.confounders, None)}."


def batches_text(dataset: Dataset, settings: Settings) -> str:
    if not dataset.batches:
        return ""
    go, that = ("goes", "that") if len(dataset.batches) == 1 else ("go", "those")
    return (
        f"{listed(dataset.batches, None)} {go} with {settings.target}, so a model could be recognising "
        f"{that} and not {settings.target} itself."
    )


def design_facts(dataset: Dataset, settings: Settings) -> dict[str, Any]:
    """As plain values, for `inspect --json`."""
    found = covariate_associations(dataset, settings)
    return {
        "column": settings.target,
        "task": dataset.task,
        "scale": settings.outcome_scale,
        "labelled": len(dataset.y),
        "set_aside": {reason: number for reason, number in dataset.set_aside.items() if number},
        "classes": class_sizes(dataset),
        "positive": settings.positive,
        "subject_column": None if settings.group == NO_COLUMN else settings.group,
        "subjects": len(np.unique(dataset.groups)),
        "study_column": None if settings.study == NO_COLUMN else settings.study,
        "confounders": list(dataset.confounders),
        "other_covariates": [
            each.column for each in found if each.column not in dataset.confounders and not each.gives_away
        ],
        "linked_covariates": [each.column for each in found if each.linked],
        "batches": list(dataset.batches),
        "design": design_lines(dataset, settings),
    }
