import streamlit as st

from hypertab.design.statement import study_noun
from hypertab.report.phrases import duration, label
from hypertab.runs.engine import expected_core_seconds
from hypertab.ui import state
from hypertab.ui.choices import chosen, data_key, labelled_study, prepared
from hypertab.ui.load.design_step import show_design
from hypertab.ui.runs.current_run import training_cores
from hypertab.ui.runs.model_controls import check_options, model_options
from hypertab.ui.runs.train_button import train_button
from hypertab.ui.widgets import literal, plain_errors
from hypertab.wording import listed

st.title("Train the models")
study = labelled_study()
summary = st.container()
with st.expander("Choose the models"):
    model_options()
with st.expander("Further checks and options"):
    check_options()

with summary, plain_errors():
    if not chosen("models"):
        st.info("Tick at least one model.")
        st.stop()
    dataset, settings = prepared(study)
    plan = (data_key(), settings.model_dump_json())
    seconds = state.memo("expected time", plan, lambda: expected_core_seconds(dataset, settings))
    if dataset.studies and settings.borrow_for is None:
        design = (
            f"Each {study_noun(settings)} is left out in turn, and tested by models that learn from the rest."
        )
    else:
        design = (
            f"The samples are split into {settings.folds} parts. Each model learns from all but one part "
            "and is tested on that one, for each part in turn (cross-validation). So every score comes "
            "from samples that the model never saw."
        )
    st.write(literal(f"{listed(map(label, settings.models), 20)} will try to predict {settings.target}."))
    st.write(literal(design))
    show_design(dataset, settings)
    train_button(dataset, settings, "primary")
    st.caption(
        f"This should take about {duration(seconds / training_cores())}. You can close the tab and come back."
    )
