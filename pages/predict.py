import streamlit as st

from hypertab.api import predict_new
from hypertab.io import load_study
from hypertab.report.html import render_page
from hypertab.report.prediction_notes import prediction_blocks
from hypertab.runs.new_samples import reading_for
from hypertab.runs.safe_files import csv_bytes
from hypertab.ui import state
from hypertab.ui.load.examples import NEW_SAMPLES, is_example_study
from hypertab.ui.runs.new_sample_controls import (
    cut_off_control,
    outcome_controls,
    read_uploads,
    reading_controls,
)
from hypertab.ui.runs.run_sections import choose_model, is_owner, open_run
from hypertab.ui.widgets import literal, plain_errors, show

folder, results = open_run("Predict new samples", with_partial=False)
if not is_owner():
    st.info("This run was shared for reading. Only its owner can use its models.")
    st.stop()

files = st.file_uploader(
    "The table of new samples, with any metadata and taxonomy", accept_multiple_files=True
)
added = {
    table.name: st.file_uploader(literal(f"Their table of {table.name}"), accept_multiple_files=True)
    for table in results.dataset.added
}
st.caption(
    literal(
        f"One sample is enough. If {results.settings.target} is known for the samples, they also test the "
        "model on another cohort (an external validation)."
    )
)
example = not files and is_example_study(results.dataset.files) and st.toggle("Use 40 simulated new samples")
if not ((files or example) and all(added.values())):
    st.stop()

with plain_errors():
    if example:
        study = state.memo("new example", None, lambda: load_study([NEW_SAMPLES]))
    else:
        with st.expander("Corrections and options"):
            reading = reading_controls(reading_for(results.dataset, results.settings))
        study = read_uploads(files, reading, added)
model = choose_model(results.settings.models)
outcome = outcome_controls(study, results.dataset, results.settings)
outcome |= cut_off_control(results.settings)
with plain_errors(), st.spinner("Predicting"):
    prediction = state.memo(
        "prediction",
        (results, study, model, repr(outcome)),
        lambda: predict_new(folder, study, None, model, outcome),
    )
blocks = prediction_blocks(prediction)
show(blocks)
with st.container(horizontal=True):
    table = csv_bytes(prediction.table_with_truth)
    st.download_button(
        "Download the predictions", table, "predictions.csv", type="primary", on_click="ignore"
    )
    if prediction.scored.any():
        st.download_button(
            "Download the validation",
            lambda: render_page("External validation", {"Results": blocks}),
            "validation.html",
            on_click="ignore",
        )
st.dataframe(prediction.table_with_truth.round(3), hide_index=True)
