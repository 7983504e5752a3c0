import streamlit as st

from hypertab.design.preparation import covariate_associations
from hypertab.report.blocks import Note
from hypertab.report.confounders import association_blocks
from hypertab.report.losses import losses
from hypertab.report.preview import Preview
from hypertab.ui import state
from hypertab.ui.heading import heading
from hypertab.ui.load.grouping_controls import group_control, study_and_covariate_controls
from hypertab.ui.navigation import next_button
from hypertab.ui.runs.model_controls import filter_options
from hypertab.ui.study.chosen_design import design_if_possible, design_of, labelled_study, with_a_way_out
from hypertab.ui.widgets import one_of, show

heading("Look at the data")
study = labelled_study()
summary = st.container()

# The options come before any error, since they are what cures it.
possible = design_if_possible(study)
resolved = possible.settings if possible else None
if study.units != "numeric":
    with st.expander("Filters and transform"):
        filter_options(study)
with st.expander("Subjects, studies and covariates"):
    group_control(study, resolved)
    study_and_covariate_controls(study, resolved)

with summary, with_a_way_out(study, "prepare"):
    design = design_of(study)
    dataset, settings = design.dataset, design.settings
    preview = state.memo("preview", dataset, lambda: Preview(dataset))
    found = state.memo("associations", dataset, lambda: covariate_associations(dataset, settings))
    confounders = association_blocks(found, settings.target)
    cautions = (Note(text, "caution") for text in (*design.resting, *dataset.warnings))
    show([preview.filter_note(settings), confounders[0], *cautions])
    next_button("train", "Next: train")

view = (dataset, settings.min_prevalence, settings.transform)
tabs = {
    "Samples": lambda: show(state.memo("ordination", view, lambda: preview.ordination(settings))),
    "Filters": lambda: show(
        state.memo("filters", view, lambda: [*preview.filters(settings), losses(dataset, settings)[-1]])
    ),
    "Before and after": lambda: show(
        state.memo("transform", view, lambda: preview.before_and_after(settings))
    ),
    "Confounders": lambda: show(confounders[1:] or confounders),
}
one_of(tabs, "prepare tab")
