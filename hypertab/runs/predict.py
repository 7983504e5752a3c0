"""New samples through a run's final model."""

import re

import numpy as np
import pandas as pd

from hypertab.cohort.columns import find_column, guess_subject_column, is_subject_name, numbers_in, tidy
from hypertab.cohort.covariates import encode
from hypertab.cohort.dataset import READ_DEPTH, Dataset
from hypertab.cohort.duplicates import find_duplicates, nearest_rows
from hypertab.cohort.outcome import class_codes
from hypertab.cohort.subjects import link_samples
from hypertab.errors import InputError
from hypertab.evaluation.statistics import Evidence
from hypertab.evaluation.training import one_thread, predict
from hypertab.evaluation.validation import Overlap, Prediction
from hypertab.io import match_features
from hypertab.models.storage import load_model
from hypertab.preprocessing.base import closure
from hypertab.reading_options import ReadOptions
from hypertab.runs.folder import RunFolder
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.wording import count, examples

# One profile lists only its own taxa, so it may lack much of a study's; but most of it must be known.
MIN_SHARE_OF_TRAINING = 0.2
MIN_KNOWN_SHARE = 0.5
MIN_KNOWN_SHARE_OF_A_SAMPLE = 0.1
_NUMBERED = re.compile(r"(z?otu|asv|denovo)[ _.-]?\d+", re.IGNORECASE)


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
    study = study.with_metadata_columns(settings.named_columns)
    table, known = _aligned(training, study)
    values, warnings = table.to_numpy(), list(study.warnings)
    overlap, usable = _overlap(training, values, known, study)
    if not usable.all():
        warnings.append(
            f"No prediction for {count((~usable).sum(), 'sample')} with nothing in them, or almost no taxon "
            f"that the model knows: {examples(table.index[~usable], 10)}."
        )
    if not training.lineages and _NUMBERED.fullmatch(training.features[0]):
        warnings.append(
            "Taxa were matched by OTU number, which is right only if both tables were clustered together."
        )

    table = pd.concat([table, encode(_metadata(study, training), training.covariates)], axis=1)
    predicted = np.full((len(table), len(training.classes)) if training.classes else len(table), np.nan)
    with one_thread(model):
        predicted[usable] = predict(_load(folder, model), table[usable], len(training.classes))

    y, scored = _outcome(study, training, settings, warnings)
    scored &= usable
    if scored.any():
        scored &= ~_seen_in_training(training, settings, study, values, known, warnings)
    subject = guess_subject_column(study.metadata)
    groups = link_samples(len(y), None if subject is None else study.metadata[subject])
    evidence = Evidence(y[scored], groups[scored], len(training.classes))
    return Prediction(
        settings,
        model,
        training.classes,
        table.index.tolist(),
        predicted,
        overlap,
        warnings,
        scored,
        evidence,
    )


def _load(folder: RunFolder, model: str) -> object:
    if not folder.model_file(model).exists():
        raise InputError(f"{folder.model_file(model)} is missing. Start the run again to write it.")
    return load_model(folder.model_file(model).read_bytes())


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


def _column(study: Study, name: str) -> pd.Series | None:
    try:
        return tidy(study.metadata[find_column(study.metadata, name, "")])
    except InputError:
        return None


def _metadata(study: Study, training: Dataset) -> pd.DataFrame:
    columns = {name: values for name in training.covariates if (values := _column(study, name)) is not None}
    metadata = pd.DataFrame(columns, index=study.table.index)
    if study.units == "counts" and READ_DEPTH not in metadata:
        metadata[READ_DEPTH] = study.table.sum(axis=1).astype(str)
    return metadata


def _outcome(
    study: Study, training: Dataset, settings: Settings, warnings: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's outcome, and whether it has one that the model knows."""
    values = _column(study, settings.target)
    if values is None:
        return np.zeros(len(study.table), dtype=int), np.zeros(len(study.table), dtype=bool)
    if training.continuous:
        y = numbers_in(values)
        known = ~np.isnan(y)
    else:
        y = class_codes(values, training.classes)
        known = y >= 0
    if len(strange := values[~known & (values != "")]):
        warnings.append(
            f"Predicted but did not score {count(len(strange), 'sample')}, as the model does not know their "
            f"{settings.target}: {examples(strange.unique())}."
        )
    return y, known


def _seen_in_training(
    training: Dataset,
    settings: Settings,
    study: Study,
    values: np.ndarray,
    known: np.ndarray,
    warnings: list[str],
) -> np.ndarray:
    """Samples that the model was trained on, under any ID, or whose subject it was; they would flatter it."""
    old, new = training.values[:, known[known >= 0]], values[:, known >= 0]
    rows = {row.tobytes() for row in old}
    seen = np.array([row.tobytes() in rows for row in new])
    if training.units != "numeric":
        pairs = find_duplicates(np.vstack([old, new])) - len(old)
        seen[pairs[(pairs[:, 0] < 0) & (pairs[:, 1] >= 0), 1]] = True
        # A shared ID alone proves nothing, as many studies have an S1.
        seen |= np.array(training.samples)[nearest_rows(old, new)] == study.table.index
    for column in (name for name in training.metadata if name == settings.group or is_subject_name(name)):
        if (subjects := _column(study, column)) is not None:
            seen |= subjects.isin(set(tidy(pd.Series(training.metadata[column]))) - {""}).to_numpy()
    if seen.any():
        warnings.append(
            f"Predicted but did not score {count(seen.sum(), 'sample')} that the model was trained on, or "
            f"whose subject it was: {examples(study.table.index[seen])}. If these are other people, give "
            "them subject IDs of their own."
        )
    return seen
