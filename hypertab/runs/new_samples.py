"""New samples through a run's final model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.covariate_encoding import encode
from hypertab.design.dataset import Dataset
from hypertab.design.likeness import strangers
from hypertab.design.preparation import with_named_columns
from hypertab.design.selection import all_columns
from hypertab.design.sources import AddedTable, lacking_samples
from hypertab.errors import InputError
from hypertab.evaluation.explain.importance import mean_costs
from hypertab.evaluation.model_training import one_thread, predict
from hypertab.evaluation.new_sample_scores import Prediction
from hypertab.io import OTU_NUMBER
from hypertab.metadata.column import Column, column_named, find_column
from hypertab.metadata.kinds import Declared
from hypertab.preprocessing.filters import FeatureFilter
from hypertab.preprocessing.table_check import Checked, TableCheck
from hypertab.reading_options import ReadOptions
from hypertab.runs.external_validation import known_outcomes
from hypertab.runs.final_models import final_model
from hypertab.runs.folder import RunFolder
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.wording import count, examples


def reading_for(training: Dataset, settings: Settings) -> ReadOptions:
    """Read new samples as the training table was: at its rank, and without what was dropped from it."""
    reading, numeric = settings.reading, training.units == "numeric"
    return ReadOptions(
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
) -> Prediction:
    """Predict each sample on its own, and score those that have a known outcome and are truly new.

    `target` is the new samples' outcome column, and `classes` their values for each of the run's classes,
    where these are not named as in training.
    """
    folder.check_finished()
    settings, training = folder.settings(), folder.dataset()
    model = model or next(name for name in settings.models if name in folder.summary()["ranking"])
    if model not in settings.models:
        raise InputError(f"This run has no model {model!r}. Choose from {', '.join(settings.models)}.")
    study = with_named_columns(study, settings.model_copy(update={"target": target or settings.target}))
    columns = _under_training_names(study, training)
    if target:
        columns[settings.target] = replace(
            find_column(study.columns, target, "the outcome"), name=settings.target
        )
    relied_on = _relied_on(folder, training, model)
    checked = _checked(training, training, study, relied_on[0])
    warnings = [*study.warnings, *checked.warnings, *_cautions(training, training.groups, checked)]
    added, has_added, cautions = _added_tables(training, study, relied_on[1:])
    checked, warnings = replace(checked, usable=checked.usable & has_added), warnings + cautions
    if not checked.usable.any():
        raise InputError(f"No sample can be predicted. {' '.join(warnings)}")
    covariates = encode(columns, training.covariates, checked.table.index)
    warnings += _unknown_covariates(columns, training, checked.table.index)

    table, usable = pd.concat([checked.table, *added, covariates], axis=1), checked.usable
    predicted = np.full((len(table), len(training.classes)) if training.classes else len(table), np.nan)
    fitted, refitted = final_model(folder, training, settings, model)
    with one_thread(model):
        predicted[usable] = predict(fitted, table[usable], len(training.classes))
    outcomes = known_outcomes(training, settings, study, columns, checked, classes or {})
    warnings += [*refitted, *outcomes.warnings]
    return Prediction(
        settings, model, training, table.index.tolist(), predicted, checked.overlap, warnings, outcomes
    )


def _relied_on(folder: RunFolder, training: Dataset, model: str) -> list[np.ndarray | None]:
    """For each source. Without a signal, what a model relies on is noise, and says nothing of a new table."""
    if not folder.summary()["better_than_chance"]:
        return [None] * len(training.blocks)
    fits = [
        fit.importance for fit in folder.stored_fits(f"*main-{model}*").values() if fit.key.model == model
    ]
    costs = mean_costs(filter(None, fits), training)
    return [costs[block.columns] for block in training.blocks]


def _checked(
    training: Dataset, old: Dataset | AddedTable, new: Study, relied_on: np.ndarray | None
) -> Checked:
    numeric = old.units == "numeric"
    if new.units == "numeric" and not numeric:
        raise InputError(
            "The model was trained on abundances, and the new table holds plain or transformed numbers. "
            "Use the untransformed table or, if these are abundances, set the units (--units)."
        )
    table = pd.DataFrame(old.values, columns=old.features, copy=False)
    y = training.y if training.continuous else training.labels(training.y)
    return TableCheck(numeric, old.lineages).fit(table, y).check(new.table, new.lineages, relied_on)


def _added_tables(
    training: Dataset, study: Study, relied_on: Sequence[np.ndarray | None]
) -> tuple[list[pd.DataFrame], np.ndarray, list[str]]:
    """Each as the model takes it, the samples that have them all, and cautions."""
    names, ids = [old.name for old in training.added], study.table.index
    if set(names) != study.added.keys():
        wanted = f"the added tables {examples(names, 10)}" if names else "no added table"
        raise InputError(
            f"The models were trained with {wanted}, so the new samples need just the same (--add-table "
            "NAME=FILE)."
        )
    tables, complete, cautions = [], np.ones(len(ids), dtype=bool), []
    for old, relied in zip(training.added, relied_on, strict=False):
        new = study.added[old.name]
        if (lacking := lacking_samples(new, ids)).any():
            cautions.append(
                f"No prediction for {count(lacking.sum(), 'sample')} with nothing in the table {old.name}: "
                f"{examples(ids[lacking], 10)}."
            )
        try:
            checked = _checked(training, old, replace(new, table=new.table.loc[ids[~lacking]]), relied)
            if old.units == "numeric":  # it refuses a table that lacks a feature, which is not thereby 0
                FeatureFilter(absent_is_zero=False).fit(
                    pd.DataFrame(old.values, columns=old.features)
                ).transform(checked.table)
        except InputError as error:
            raise InputError(f"{old.name}: {error}") from error
        cautions += [
            f"{old.name}: {text}" for text in (*checked.warnings, *_cautions(old, training.groups, checked))
        ]
        table = checked.table.reindex(index=ids, columns=old.features, fill_value=0).set_axis(
            old.columns, axis=1
        )
        tables.append(table)
        complete &= ids.isin(checked.table.index[checked.usable])
    return tables, complete, cautions


def _cautions(training: Dataset | AddedTable, groups: np.ndarray, checked: Checked) -> list[str]:
    ids, usable, known, cautions = checked.table.index, checked.usable, checked.known, []
    if not usable.all():
        cautions.append(
            f"No prediction for {count((~usable).sum(), 'sample')} with nothing in them, or almost no taxon "
            f"that the model knows: {examples(ids[~usable], 10)}."
        )
    if not training.lineages and OTU_NUMBER.fullmatch(training.features[0]):
        cautions.append(
            "Taxa were matched by OTU number, which is right only if both tables were clustered together."
        )
    new = np.zeros((usable.sum(), len(training.features)), np.float32)
    new[:, known[known >= 0]] = checked.table.to_numpy()[np.ix_(usable, known >= 0)]
    if len(odd := ids[usable][strangers(training.values, groups, new, training.units == "numeric")]):
        cautions.append(
            f"Unlike every training sample: {count(len(odd), 'sample')}, {examples(odd, 10)}. The model has "
            "seen nothing like them, so their predictions are guesses, however sure they look."
        )
    return cautions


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
