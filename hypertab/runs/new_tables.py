"""New tables set against those that a run was trained on: matched, refused or cautioned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.dataset import Dataset
from hypertab.design.likeness import strangers
from hypertab.design.sources import AddedTable, lacking_samples
from hypertab.errors import InputError
from hypertab.evaluation.explain.importance import mean_costs
from hypertab.io import OTU_NUMBER
from hypertab.preprocessing.filters import FeatureFilter
from hypertab.preprocessing.normal_scores import NormalScores
from hypertab.preprocessing.table_check import Checked, TableCheck
from hypertab.runs.folder import RunFolder
from hypertab.study import Study
from hypertab.wording import count, examples


def checked_tables(
    folder: RunFolder, training: Dataset, study: Study, model: str
) -> tuple[Checked, list[pd.DataFrame]]:
    """The main table, with the usable samples and the cautions of all tables; and the added ones."""
    relied_on = _relied_on(folder, training, model)
    checked = _checked(training, training, study, relied_on[0])
    warnings = [*study.warnings, *checked.warnings, *_cautions(training, training.groups, checked)]
    added, has_added, cautions = _added_tables(training, study, relied_on[1:])
    checked = replace(checked, usable=checked.usable & has_added, warnings=warnings + cautions)
    if not checked.usable.any():
        raise InputError(f"No sample can be predicted. {' '.join(checked.warnings)}")
    return checked, added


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
                trained = pd.DataFrame(old.values, columns=old.features)
                FeatureFilter(absent_is_zero=False).fit(trained).transform(checked.table)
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
    old, numeric = training.values, training.units == "numeric"
    if numeric and isinstance(training, AddedTable):  # its models see only the ranks
        old, new = (NormalScores().fit(old).transform(each).to_numpy() for each in (old, new))
    if len(odd := ids[usable][strangers(old, groups, new, numeric)]):
        cautions.append(
            f"Unlike every training sample: {count(len(odd), 'sample')}, {examples(odd, 10)}. The model has "
            "seen nothing like them, so their predictions are guesses, however sure they look."
        )
    return cautions
