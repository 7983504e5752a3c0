"""Which new samples can test a model: those with a known outcome that it has never met."""

from collections.abc import Mapping, Sequence

import numpy as np

from hypertab.design.dataset import Dataset
from hypertab.design.grouping import grouping_columns
from hypertab.design.likeness import Likeness, nearest_rows
from hypertab.design.name_hints import name_hint
from hypertab.design.outcome import Outcome, class_codes, to_model_scale
from hypertab.design.together import Together, find_together
from hypertab.errors import InputError
from hypertab.evaluation.new_sample_scores import KnownOutcomes
from hypertab.metadata.column import Column
from hypertab.metadata.spellings import spelling_key
from hypertab.preprocessing.table_check import Checked
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.wording import count, examples


def known_outcomes(
    training: Dataset,
    settings: Settings,
    study: Study,
    columns: Mapping[str, Column],
    checked: Checked,
    classes: Mapping[str, Sequence[str]],
) -> KnownOutcomes:
    ids = study.table.index
    column = columns.get(settings.target, Column(settings.target, np.full(len(ids), "", dtype=object)))
    y, known = _outcome(column, training, settings, classes)
    warnings = list(column.notes)
    if strange := column.labels[~known & (column.labels != "")].tolist():
        cure = " Say which class each is (--classes)." if training.classes else ""
        warnings.append(
            f"Predicted but did not score {count(len(strange), 'sample')}, as the model does not know their "
            f"{settings.target}: {examples(dict.fromkeys(strange))}.{cure}"
        )
    scored = known & checked.usable
    if scored.any() and (seen := _seen_in_training(training, settings, columns, checked)).any():
        scored &= ~seen
        warnings.append(
            f"Predicted but did not score {count(seen.sum(), 'sample')} that the model was trained on, or "
            f"whose subject it was: {examples(ids[seen])}. If these are other people, give them subject IDs "
            "of their own."
        )
    if not scored.any():
        return KnownOutcomes(y, known, scored, np.empty(0, dtype=int), "", warnings)
    outcome = Outcome(training.task, tuple(training.classes), y[scored])
    together = _together(study, columns, scored, outcome, settings)
    return KnownOutcomes(y, known, scored, together.groups, together.answer, warnings + together.warnings)


def _outcome(
    column: Column, training: Dataset, settings: Settings, classes: Mapping[str, Sequence[str]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's outcome, and whether it has one that the model knows."""
    if unknown := [name for name in classes if name not in training.classes]:
        raise InputError(
            f"The model has no class {examples(unknown)}. Write CLASS=VALUE, with one of "
            f"{examples(training.classes, 10) or 'its classes; it has none'}."
        )
    if training.continuous:
        y = to_model_scale(column.sure_numbers(), training.log_offset)
        return y, ~np.isnan(y)
    stated = class_codes(
        column, training.classes, {name: column.values_in(texts) for name, texts in classes.items()}, False
    )
    y = np.where(stated >= 0, stated, class_codes(column, training.classes, settings.classes))
    return y, y >= 0


def _run_grouping(settings: Settings, columns: Mapping[str, Column], ids: list[str]) -> list[Column]:
    """Empty if the run has none, or these samples lack its columns."""
    try:
        return grouping_columns(settings.group or NO_COLUMN, columns, ids)
    except InputError:
        return []


def _together(
    study: Study, columns: Mapping[str, Column], scored: np.ndarray, outcome: Outcome, settings: Settings
) -> Together:
    """By the run's grouping. Only where that says nothing of these samples are their own data asked."""
    ids = study.table.index[scored].tolist()
    columns = {name: column[scored] for name, column in columns.items() if name != settings.target}
    # Another cohort's IDs are built in another way, so a part of them may be the same for all.
    applies = any(len(column.levels) > 1 for column in _run_grouping(settings, columns, ids))
    likeness = Likeness(study.table.to_numpy(dtype=np.float32)[scored], study.units == "numeric")
    return find_together(
        columns, ids, likeness, settings.group if applies else None, outcome, settings.target
    )


def _seen_in_training(
    training: Dataset, settings: Settings, columns: Mapping[str, Column], checked: Checked
) -> np.ndarray:
    """Samples that the model was trained on, under any ID, or whose subject it was; they would flatter it."""
    known, ids = checked.known, checked.table.index
    old, new = training.values[:, known[known >= 0]], checked.table.to_numpy(dtype=np.float32)[:, known >= 0]
    rows = {row.tobytes() for row in old}
    seen = np.array([row.tobytes() in rows for row in new])
    if training.units != "numeric":
        replicates = Likeness(np.vstack([old, new])).replicates
        seen |= np.isin(replicates[len(old) :], replicates[: len(old)])
        # A shared ID alone proves nothing, as many studies have an S1.
        seen |= np.array(training.samples)[nearest_rows(old, new)] == ids
    before = {column.name: column for column in _run_grouping(settings, training.columns, training.samples)}
    # A column that told the training samples apart grouped nothing, yet a person may return in it.
    before |= {
        name: column
        for name, column in training.columns.items()
        if name_hint(name) == "subject" and len(column.levels) > len(column.labels) / 2
    }
    now = {**columns, **{each.name: each for each in _run_grouping(settings, columns, ids.tolist())}}
    for name in before.keys() & now.keys():
        trained = set(map(spelling_key, before[name].levels))
        seen |= np.array([spelling_key(label) in trained for label in now[name].labels])
    return seen
