import streamlit as st

from hypertab.api import predict_new
from hypertab.io import load_study
from hypertab.report.prediction_notes import prediction_blocks
from hypertab.runs.new_samples import reading_for
from hypertab.runs.safe_files import csv_bytes
from hypertab.ui import state
from hypertab.ui.load.examples import NEW_SAMPLES, is_example_study
from hypertab.ui.load.upload_box import read_uploads
from hypertab.ui.runs.current_run import is_owner
from hypertab.ui.runs.run_sections import choose_model, open_run
from hypertab.ui.widgets import literal, plain_errors, show

st.title("Predict new samples")
folder, results = open_run()
if not is_owner():
    st.info("This run was shared for reading. Only its owner can use its models.")
    st.stop()

files = st.file_uploader(
    "The table of new samples, with any metadata and taxonomy", accept_multiple_files=True
)
st.caption(
    literal(
        f"One sample is enough. If {results.settings.target} is known for the samples, they also test the "
        "model on another cohort (an external validation)."
    )
)
example = not files and is_example_study(results.dataset.files) and st.toggle("Use 40 simulated new samples")
if not (files or example):
    st.stop()

model = choose_model(results.settings.models)
with plain_errors(), st.spinner("Predicting"):
    if example:
        study = state.memo("new example", None, lambda: load_study([NEW_SAMPLES]))
    else:
        study = read_uploads(files, reading_for(results.dataset, results.settings))
    prediction = state.memo(
        "prediction", (results, study, model), lambda: predict_new(folder, study, None, model, {})
    )
show(prediction_blocks(prediction))
st.download_button(
    "Download the predictions",
    csv_bytes(prediction.table),
    "predictions.csv",
    type="primary",
    on_click="ignore",
)
st.dataframe(prediction.table.round(3), hide_index=True)
