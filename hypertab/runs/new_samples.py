"""New samples through a run's final model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.covariate_encoding import encode
from hypertab.design.dataset import Dataset
from hypertab.design.grouping import grouping_columns
from hypertab.design.likeness import Likeness, nearest_rows
from hypertab.design.name_hints import name_hint
from hypertab.design.outcome import Outcome, class_codes, to_model_scale
from hypertab.design.preparation import with_named_columns
from hypertab.design.selection import all_columns
from hypertab.design.together import Together, find_together
from hypertab.errors import InputError
from hypertab.evaluation.model_training import one_thread, predict
from hypertab.evaluation.new_sample_scores import Overlap, Prediction
from hypertab.evaluation.stats.inference import Evidence
from hypertab.io import OTU_NUMBER, match_features
from hypertab.metadata.column import Column, column_named
from hypertab.metadata.kinds import Declared
from hypertab.metadata.spellings import spelling_key
from hypertab.preprocessing.base import closure
from hypertab.reading_options import ReadOptions
from hypertab.runs.final_models import final_model
from hypertab.runs.folder import RunFolder
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.wording import count, examples

# One profile lists only its own taxa, so it may lack much of a study's; but most of it must be known.
MIN_SHARE_OF_TRAINING = 0.2
MIN_KNOWN_SHARE = 0.5
MIN_KNOWN_SHARE_OF_A_SAMPLE = 0.1


def reading_for(training: Dataset, settings: Settings) -> ReadOptions:
    """Read new samples as the training table was: at its rank, and without what was dropped from it."""
    reading, numeric = settings.reading, training.units == "numeric"
    return ReadOptions(
        rank=reading.rank, drop_organelles=reading.drop_organelles, units="numeric" if numeric else None
    )


def predict_study(folder: RunFolder, study: Study, model: str | None = None) -> Prediction:
    """Predict each sample on its own, and score those that have a known outcome and are truly new."""
    folder.check_finished()
    settings, training = folder.settings(), folder.dataset()
    model = model or settings.lead_model
    if model not in settings.models:
        raise InputError(f"This run has no model {model!r}. Choose from {', '.join(settings.models)}.")
    study = with_named_columns(study, settings)
    columns = _under_training_names(study, training)
    table, known = _aligned(training, study)
    values, warnings = table.to_numpy(), list(study.warnings)
    overlap, usable = _overlap(training, values, known, study)
    if not usable.all():
        warnings.append(
            f"No prediction for {count((~usable).sum(), 'sample')} with nothing in them, or almost no taxon "
            f"that the model knows: {examples(table.index[~usable], 10)}."
        )
    if not training.lineages and OTU_NUMBER.fullmatch(training.features[0]):
        warnings.append(
            "Taxa were matched by OTU number, which is right only if both tables were clustered together."
        )

    used = [name for name in (settings.target, *training.covariates) if name in columns]
    warnings += [note for name in used for note in columns[name].notes]
    table = pd.concat([table, encode(columns, training.covariates, table.index)], axis=1)
    predicted = np.full((len(table), len(training.classes)) if training.classes else len(table), np.nan)
    fitted, refitted = final_model(folder, training, settings, model)
    warnings += refitted
    with one_thread(model):
        predicted[usable] = predict(fitted, table[usable], len(training.classes))

    y, scored = _outcome(columns.get(settings.target), len(table), training, settings, warnings)
    scored &= usable
    if scored.any():
        scored &= ~_seen_in_training(training, settings, study, columns, values, known, warnings)
    groups, answer = np.empty(0, dtype=int), ""
    if scored.any():
        outcome = Outcome(training.task, tuple(training.classes), y[scored])
        together = _together(study, columns, scored, outcome, settings)
        groups, answer = together.groups, together.answer
        warnings += together.warnings
    evidence = Evidence(y[scored], groups, len(training.classes))
    samples = table.index.tolist()
    return Prediction(
        settings, model, training, samples, predicted, overlap, warnings, scored, evidence, answer
    )


def _aligned(training: Dataset, study: Study) -> tuple[pd.DataFrame, np.ndarray]:
    """The table under the training table's names, and each column's place there, or -1."""
    if study.units == "numeric" != training.units:
        raise InputError(
            "The model was trained on abundances, and the new table holds plain or transformed numbers. "
            "Use the untransformed table or, if these are abundances, set the units (--units)."
        )
    names = study.table.columns.tolist()
    matches = match_features(training.features, training.lineages, names, study.lineages)
    # Unknown taxa stay, as they are part of the sample's total, under names that cannot clash.
    columns = [matches.get(name, f"\0{position}") for position, name in enumerate(names)]
    table = pd.DataFrame(study.table.to_numpy(dtype=np.float32), study.table.index, columns, copy=False)
    return table, pd.Index(training.features).get_indexer(columns)


def _overlap(
    training: Dataset, values: np.ndarray, known: np.ndarray, study: Study
) -> tuple[Overlap, np.ndarray]:
    found = known[known >= 0]
    if training.units == "numeric":
        return Overlap(len(found), len(training.features), None, None), np.ones(len(values), dtype=bool)
    abundance = (1 / training.totals).astype(np.float32) @ training.values / len(training.y)
    seen = (known >= 0) & (abundance[known] > 0)
    filled = values.any(axis=1)
    if not filled.any():
        raise InputError("Every new sample is empty: all of its taxa are zero. Check the table and its rank.")
    known_shares = closure(values) @ seen.astype(np.float32)
    overlap = Overlap(
        len(found),
        len(training.features),
        float(abundance[found].sum()),
        float(np.median(known_shares[filled])),
    )
    if abundance[found].sum() < MIN_SHARE_OF_TRAINING or np.median(known_shares[filled]) < MIN_KNOWN_SHARE:
        raise InputError(
            f"The overlap is too small for a prediction to mean anything. {overlap} The model knows taxa "
            f"such as {examples(training.features[:2])}; the new table has "
            f"{examples(study.table.columns[:2])}. Profile the new samples with the same tool, database and "
            "rank as the training samples."
        )
    return overlap, known_shares >= MIN_KNOWN_SHARE_OF_A_SAMPLE


def _under_training_names(study: Study, training: Dataset) -> dict[str, Column]:
    """The new metadata, named and typed as the training metadata was."""
    old_names = {new: old for old in training.columns if (new := column_named(all_columns(study), old))}
    kinds = {
        new: Declared(kind)
        for new, old in old_names.items()
        # A few new samples cannot show their type, as many can.
        if (kind := training.columns[old].kind) != "category" and new in study.columns
        if study.columns[new].kind != kind and new not in study.declared
    }
    columns = all_columns(replace(study, declared=study.declared | kinds) if kinds else study)
    return {
        old_names.get(name, name): replace(each, name=old_names.get(name, name))
        for name, each in columns.items()
    }


def _outcome(
    column: Column | None, samples: int, training: Dataset, settings: Settings, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's outcome, and whether it has one that the model knows."""
    if column is None:
        return np.zeros(samples, dtype=int), np.zeros(samples, dtype=bool)
    if training.continuous:
        y = to_model_scale(column.sure_numbers(), training.log_offset)
        known = ~np.isnan(y)
    else:
        y = class_codes(column, training.classes, settings.classes)
        known = y >= 0
    if strange := column.labels[~known & (column.labels != "")].tolist():
        warnings.append(
            f"Predicted but did not score {count(len(strange), 'sample')}, as the model does not know their "
            f"{settings.target}: {examples(dict.fromkeys(strange))}."
        )
    return y, known


def _run_grouping(settings: Settings, columns: dict[str, Column], ids: list[str]) -> list[Column]:
    """Empty if the run has none, or these samples lack its columns."""
    try:
        return grouping_columns(settings.group or NO_COLUMN, columns, ids)
    except InputError:
        return []


def _together(
    study: Study, columns: dict[str, Column], scored: np.ndarray, outcome: Outcome, settings: Settings
) -> Together:
    """By the run's grouping. Only where that says nothing of these samples are their own data asked."""
    ids = study.table.index[scored].tolist()
    columns = {name: column[scored] for name, column in columns.items() if name != settings.target}
    used = _run_grouping(settings, columns, ids)
    # Another cohort's IDs are built in another way, so a part of them may be the same for all.
    applies = any(len(column.levels) > 1 for column in used)
    likeness = Likeness(study.table.to_numpy(dtype=np.float32)[scored], study.units == "numeric")
    return find_together(
        columns, ids, likeness, settings.group if applies else None, outcome, settings.target
    )


def _seen_in_training(
    training: Dataset,
    settings: Settings,
    study: Study,
    columns: dict[str, Column],
    values: np.ndarray,
    known: np.ndarray,
    warnings: list[str],
) -> np.ndarray:
    """Samples that the model was trained on, under any ID, or whose subject it was; they would flatter it."""
    old, new = training.values[:, known[known >= 0]], values[:, known >= 0]
    rows = {row.tobytes() for row in old}
    seen = np.array([row.tobytes() in rows for row in new])
    if training.units != "numeric":
        replicates = Likeness(np.vstack([old, new])).replicates
        seen |= np.isin(replicates[len(old) :], replicates[: len(old)])
        # A shared ID alone proves nothing, as many studies have an S1.
        seen |= np.array(training.samples)[nearest_rows(old, new)] == study.table.index
    before = {column.name: column for column in _run_grouping(settings, training.columns, training.samples)}
    # A column that told the training samples apart grouped nothing, yet a person may return in it.
    before |= {
        name: column
        for name, column in training.columns.items()
        if name_hint(name) == "subject" and len(column.levels) > len(column.labels) / 2
    }
    now = columns | {each.name: each for each in _run_grouping(settings, columns, study.table.index.tolist())}
    for name in before.keys() & now.keys():
        trained = set(map(spelling_key, before[name].levels))
        seen |= np.array([spelling_key(label) in trained for label in now[name].labels])
    if seen.any():
        warnings.append(
            f"Predicted but did not score {count(seen.sum(), 'sample')} that the model was trained on, or "
            f"whose subject it was: {examples(study.table.index[seen])}. If these are other people, give "
            "them subject IDs of their own."
        )
    return seen
