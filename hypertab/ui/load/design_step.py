"""The study's design: what is proposed, why, and the controls that change it."""

from contextlib import suppress

import streamlit as st

from hypertab.design.dataset import Dataset
from hypertab.design.statement import design_lines
from hypertab.errors import InputError
from hypertab.evaluation.splits import check_splittable
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.ui import choices
from hypertab.ui.load import grouping_controls, outcome_controls
from hypertab.ui.load.sample_controls import sample_controls
from hypertab.ui.widgets import literal, plain_errors, without_flags


def design_step(study: Study) -> tuple[Dataset, Settings]:
    """The controls come before any error, since they are what cures it."""
    st.subheader("The design")
    target, together, detail = st.columns(3)
    with target:
        outcome_controls.choose_target(study)
    column = study.columns.get(choices.chosen("target"))
    dataset, resolved = prepared_if_possible(study)
    with target:
        outcome_controls.task_control(column, dataset)
    with detail:
        outcome_controls.positive_or_scale_control(dataset)
    with together:
        grouping_controls.group_control(study, resolved)
    statement = st.container()
    with st.expander("Choose the samples"):
        sample_controls(study)
    if column and outcome_controls.has_classes(column):
        with st.expander("Choose, merge or rename the classes"):
            outcome_controls.class_controls(column)
    with st.expander("Confounders, batches and studies"):
        grouping_controls.study_and_covariate_controls(study, resolved)
    with statement, plain_errors():
        dataset, settings = choices.prepared(study)
        show_design(dataset, settings)
        for warning in dataset.warnings:
            if warning not in study.warnings:
                st.warning(without_flags(warning))
    return dataset, settings


def prepared_if_possible(study: Study) -> tuple[Dataset, Settings] | tuple[None, None]:
    with suppress(InputError):
        return choices.prepared(study)
    return None, None


def show_design(dataset: Dataset, settings: Settings) -> None:
    """Every way to the button that trains leads past this."""
    lines = design_lines(dataset, settings)
    st.markdown("\n".join(f"- **{topic}:** {literal(text)}" for topic, text in lines.items()))
    grouping_controls.batch_buttons(dataset)
    grouping_controls.questions(dataset, settings)
    try:
        check_splittable(dataset, settings)
    except InputError as error:
        st.warning(without_flags(error))
