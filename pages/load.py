import streamlit as st

from hypertab.ui import state
from hypertab.ui.heading import heading
from hypertab.ui.load import file_list
from hypertab.ui.load.examples import example_buttons
from hypertab.ui.load.study_summary import study_summary
from hypertab.ui.navigation import next_button
from hypertab.ui.runs.run_again import offer_open_run
from hypertab.ui.runs.study_list import study_list
from hypertab.ui.widgets import plain_errors

heading("Load your study")
held = state.tab().study
if held is None or held.is_empty:
    st.write(
        "HyperTab tells you whether the microbiome predicts your outcome, how well, and through which taxa."
    )
    file_list.uploader(held)
    if held is not None:
        file_list.messages(held)
    example_buttons()
    offer_open_run()
    study_list("Or go on with a study", most=3)
    st.stop()

files, more = st.columns(2, gap="large")
with more:
    file_list.uploader(held)
with files:
    listed = st.container()
    if st.button("Start a new study", help="This one is kept, and listed on the Runs page."):
        state.tab().show_study(None)
        st.rerun()
with listed, plain_errors(), st.spinner("Reading the files"):
    study = held.reading.study
    file_list.file_list(held)
with st.container():
    file_list.messages(held)
if held.saved.waiting:
    file_list.ask_about_waiting(held)
    st.stop()
study_summary(held)
if study is None:
    st.stop()

# Imported only now, so that the first page does not wait for scikit-learn.
from hypertab.ui.load.design_step import design_step  # noqa: E402
from hypertab.ui.runs.train_button import train_button  # noqa: E402

design = design_step(study)
with st.container(horizontal=True):
    next_button("prepare", "Next: look at the data")
    train_button(design, "secondary", "Go straight to the results, with the usual settings.")
