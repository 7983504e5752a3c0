import streamlit as st

from hypertab.design.statement import study_noun
from hypertab.report.phrases import duration, label
from hypertab.runs.engine import expected_core_seconds
from hypertab.ui import state
from hypertab.ui.heading import heading
from hypertab.ui.load.design_step import show_design
from hypertab.ui.runs.current_run import training_cores
from hypertab.ui.runs.model_controls import check_options, model_options, paper_options
from hypertab.ui.runs.train_button import train_button
from hypertab.ui.study.choices import chosen
from hypertab.ui.study.chosen_design import design_if_possible, design_of, labelled_study, with_a_way_out
from hypertab.ui.widgets import literal
from hypertab.wording import listed

heading("Train the models")
study = labelled_study()
summary = st.container()
with st.expander("Choose the models"):
    model_options()
with st.expander("Further checks and options"):
    check_options()
with st.expander("For a paper: subgroups, clinical use and a small panel"):
    possible = design_if_possible(study)
    paper_options(study, possible.dataset if possible else None)

with summary, with_a_way_out(study, "train"):
    if not chosen("models"):
        st.info("Tick at least one model.")
        st.stop()
    design = design_of(study)
    dataset, settings = design.dataset, design.settings
    seconds = state.memo("expected time", design, lambda: expected_core_seconds(dataset, settings))
    if dataset.studies and settings.borrow_for is None:
        validation = (
            f"Each {study_noun(settings)} is left out in turn, and tested by models that learn from the rest."
        )
    else:
        validation = (
            f"The samples are split into {settings.folds} parts. Each model learns from all but one part "
            "and is tested on that one, for each part in turn (cross-validation). So every score comes "
            "from samples that the model never saw."
        )
    st.write(literal(f"{listed(map(label, settings.models), 20)} will try to predict {settings.target}."))
    st.write(literal(validation))
    show_design(design, other_page="load")
    train_button(design, "primary")
    st.caption(
        f"This should take about {duration(seconds / training_cores())}. You can close the tab and come back."
    )
