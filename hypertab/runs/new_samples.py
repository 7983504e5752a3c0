"""New samples through a run's final model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.analysis_checks import detected_class
from hypertab.design.covariate_encoding import encode
from hypertab.design.dataset import Dataset
from hypertab.design.preparation import with_named_columns
from hypertab.design.selection import all_columns
from hypertab.errors import InputError
from hypertab.evaluation.fit_plan import main_keys
from hypertab.evaluation.model_training import one_thread, predict
from hypertab.evaluation.new_sample_scores import Prediction
from hypertab.evaluation.stats.cut_off import CutOff
from hypertab.metadata.column import Column, column_named, find_column
from hypertab.metadata.kinds import Declared
from hypertab.reading_options import ReadOptions
from hypertab.runs.external_validation import known_outcomes
from hypertab.runs.final_models import final_model
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_tables import checked_tables
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.wording import count, examples


def reading_for(training: Dataset, settings: Settings) -> ReadOptions:
    """Read new samples as the training table was: at its rank, and without what was dropped from it."""
    reading, numeric = settings.reading, training.units == "numeric"
    return ReadOptions(
        trained_on=(*training.features, *(name for table in training.added for name in table.features)),
        rank=reading.rank,
        drop_organelles=reading.drop_organelles,
        units="numeric" if numeric else None,
        added_units={table.name: "numeric" for table in training.added if table.units == "numeric"},
    )


def predict_study(
    folder: RunFolder,
    study: Study,
    model: str | None = None,
    target: str | None = None,
    classes: Mapping[str, Sequence[str]] | None = None,
    specificity: float | None = None,
) -> Prediction:
    """Predict each sample on its own, and score those that have a known outcome and are truly new.

    `target` is the new samples' outcome column, and `classes` their values for each of the run's classes,
    where these are not named as in training. With a `specificity`, the run's cut-off for it makes the calls.
    """
    folder.check_finished()
    settings, training = folder.settings(), folder.dataset()
    model = model or next(name for name in settings.models if name in folder.summary()["ranking"])
    if model not in settings.models:
        raise InputError(f"This run has no model {model!r}. Choose from {', '.join(settings.models)}.")
    cut_off = None if specificity is None else _cut_off(folder, training, settings, model, specificity)
    study = with_named_columns(study, settings.model_copy(update={"target": target or settings.target}))
    columns = _under_training_names(study, training)
    if target:
        columns[settings.target] = replace(
            find_column(study.columns, target, "the outcome"), name=settings.target
        )
    checked, added = checked_tables(folder, training, study, model)
    covariates = encode(columns, training.covariates, checked.table.index)
    warnings = [*checked.warnings, *_unknown_covariates(columns, training, checked.table.index)]

    table, usable = pd.concat([checked.table, *added, covariates], axis=1), checked.usable
    predicted = np.full((len(table), len(training.classes)) if training.classes else len(table), np.nan)
    fitted, refitted = final_model(folder, training, settings, model)
    with one_thread(model, training=False):
        predicted[usable] = predict(fitted, table[usable], len(training.classes))
    outcomes = known_outcomes(training, settings, study, columns, checked, classes or {})
    warnings += [*refitted, *outcomes.warnings]
    return Prediction(
        settings,
        model,
        training,
        table.index.tolist(),
        predicted,
        checked.overlap,
        warnings,
        outcomes,
        cut_off,
    )


def _cut_off(
    folder: RunFolder, training: Dataset, settings: Settings, model: str, specificity: float
) -> CutOff:
    code = detected_class(training, settings, "A cut-off (--specificity)")
    stored = folder.stored_fits(f"*main-{model}*")
    fits = [stored.get(key) for key in main_keys(training, settings) if key.model == model]
    if not all(fit and len(fit.rows) for fit in fits):
        raise InputError(
            f"The run lacks held-out predictions of {model}, so it has no cut-off. Choose another model, or "
            f"evaluate again with --settings {folder.settings_file}"
        )
    return CutOff.chosen_on(filter(None, fits), training.y, code, specificity)


def _under_training_names(study: Study, training: Dataset) -> dict[str, Column]:
    """The new metadata, named and typed as the training metadata was."""
    columns = all_columns(study)
    old_names = {new: old for old in training.columns if (new := column_named(columns, old))}
    # A few new samples cannot show their type, as many can.
    kinds = {
        new: Declared(kind)
        for new, old in old_names.items()
        if (kind := training.columns[old].kind) not in ("category", columns[new].kind)
        and new not in study.declared
    }
    if kinds:
        columns = all_columns(replace(study, declared=study.declared | kinds))
    return {
        old_names.get(name, name): replace(each, name=old_names.get(name, name))
        for name, each in columns.items()
    }


def _unknown_covariates(columns: Mapping[str, Column], training: Dataset, ids: pd.Index) -> list[str]:
    cautions = []
    for name, levels in training.covariates.items():
        column = columns[name]
        unknown = ~column.known if levels is None else column.codes_among(levels) < 0
        if unknown.any():
            values = examples(dict.fromkeys(label or "(blank)" for label in column.labels[unknown]))
            taken = "the training median" if levels is None else f"none of {examples(levels, 6)}"
            cautions.append(
                f"{name} is blank or unknown to the model ({values}) in {count(unknown.sum(), 'sample')}, "
                f"and was taken as {taken}: {examples(ids[unknown], 10)}."
            )
    return cautions
