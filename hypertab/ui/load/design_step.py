"""The study's design: what is proposed, why, and the controls that change it."""

import streamlit as st

from hypertab.design.statement import design_lines
from hypertab.errors import InputError
from hypertab.evaluation.splits import check_splittable
from hypertab.study import Study
from hypertab.ui import navigation
from hypertab.ui.load import grouping_controls, outcome_controls
from hypertab.ui.load.folds import fold
from hypertab.ui.load.sample_controls import sample_controls
from hypertab.ui.study import choices
from hypertab.ui.study.chosen_design import Design, design_if_possible, design_of, with_a_way_out
from hypertab.ui.widgets import literal, without_flags

_ELSEWHERE = {
    "train": "Set the folds on the Train page",
    "load": "Choose samples and classes on the Load page",
}


def design_step(study: Study) -> Design:
    """The controls come before any error, since they are what cures it."""
    st.subheader("The design")
    target, together, detail = st.columns(3)
    with target:
        outcome_controls.choose_target(study)
    column = study.columns.get(choices.chosen("target"))
    design = design_if_possible(study)
    dataset, resolved = (design.dataset, design.settings) if design else (None, None)
    with target:
        outcome_controls.task_control(column, dataset)
    with detail:
        outcome_controls.positive_or_scale_control(dataset)
    with together:
        grouping_controls.group_control(study, resolved)
    statement = st.container()
    fold("Choose the samples", lambda: sample_controls(study))
    if column and outcome_controls.has_classes(column):
        fold("Choose, merge or rename the classes", lambda: outcome_controls.class_controls(column))
    fold(
        "Confounders, batches and studies",
        lambda: grouping_controls.study_and_covariate_controls(study, resolved),
    )
    with statement, with_a_way_out(study, "load"):
        show_design(design := design_of(study), other_page="train")
        for warning in design.dataset.warnings:
            if warning not in study.warnings:
                st.warning(without_flags(warning))
    return design


def show_design(design: Design, other_page: str) -> None:
    """Every way to the button that trains leads past this. `other_page` has the other controls."""
    dataset, settings = design.dataset, design.settings
    lines = design_lines(dataset, settings)
    st.markdown("\n".join(f"- **{topic}:** {literal(text)}" for topic, text in lines.items()))
    for text in design.resting:
        st.info(literal(text))
    grouping_controls.batch_buttons(dataset)
    grouping_controls.questions(dataset, settings)
    try:
        check_splittable(dataset, settings)
    except InputError as error:
        st.warning(without_flags(error))
        navigation.link(other_page, _ELSEWHERE[other_page])
