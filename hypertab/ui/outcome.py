"""Choosing what to predict."""

from contextlib import suppress

import numpy as np
import streamlit as st

from hypertab.cohort.columns import as_numbers, guess_outcome_column, tidy
from hypertab.cohort.dataset import Dataset
from hypertab.cohort.outcome import Outcome, define_outcome
from hypertab.errors import InputError
from hypertab.settings import NO_COLUMN, Settings
from hypertab.study import Study
from hypertab.ui import choices, state
from hypertab.ui.widgets import literal
from hypertab.wording import listed

_TASKS = {"classification": "Codes for classes", "regression": "A measurement"}
_NARROW_TABLE = 200


def choose_outcome(study: Study) -> None:
    """Ends the page until an outcome is chosen."""
    options = study.metadata.columns.tolist()
    if study.units == "numeric" or study.table.shape[1] <= _NARROW_TABLE:
        options += [name for name in study.table.columns.tolist() if "__" not in name]
    if study.metadata.columns.empty:
        st.info("Add a metadata file with the outcome: one row for each sample, with its ID first.")
    guess = guess_outcome_column(study.metadata)
    if state.choices().get("target") not in options:
        state.choices()["target"] = guess
    first, second, third = st.columns(3)
    with first:
        target = choices.select(
            "target", "What should be predicted?", options, guess, placeholder="Choose a column"
        )
    if target is None:
        st.stop()
    values = tidy(
        study.metadata[target] if target in study.metadata else study.table[target].dropna().astype(str)
    )
    values = values[values != ""]
    outcome: Outcome | None = None
    # Preparing the dataset raises the same error, below the widgets that can cure it.
    with suppress(InputError):
        outcome = define_outcome(values, choices.chosen("task"), None) if len(values) else None
    if as_numbers(values) is not None and values.nunique() > 2:
        with third:
            choices.select(
                "task", "These numbers are", list(_TASKS), outcome and outcome.task, format_func=_TASKS.get
            )
    if outcome and len(outcome.classes) == 2:
        with second:
            help_text = "Sensitivity, precision and the direction of each vote refer to this class."
            choices.select(
                "positive",
                "Class to detect (positive class)",
                outcome.classes,
                outcome.classes[-1],
                help=help_text,
            )


def describe(dataset: Dataset, settings: Settings, study: Study) -> None:
    if dataset.continuous:
        found = f"{settings.target} runs from {dataset.y.min():g} to {dataset.y.max():g}"
    else:
        found = listed(
            (f"{size} {name}" for name, size in zip(dataset.classes, np.bincount(dataset.y), strict=True)), 12
        )
    st.markdown(literal(f"{len(dataset.y):,} samples have an outcome: {found}."))
    if settings.group != NO_COLUMN and dataset.grouped:
        st.markdown(
            literal(
                f"Samples with the same {settings.group} are one subject's, and are tested together. You "
                "can change that in Prepare."
            )
        )
    if dataset.studies:
        st.markdown(
            literal(
                f"There are {len(set(dataset.studies))} studies. Each is tested by models trained on the "
                "others, unless you change that in Prepare."
            )
        )
    for warning in dataset.warnings:
        if warning not in study.warnings:
            st.warning(literal(warning))
