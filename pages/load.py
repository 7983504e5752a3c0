import streamlit as st

from hypertab.ui.load.examples import example_buttons
from hypertab.ui.load.upload_box import load_section
from hypertab.ui.navigation import next_button

st.title("Load your study")
st.write("HyperTab tells you whether the microbiome predicts your outcome, how well, and through which taxa.")
study = load_section()
if study is None:
    example_buttons()
    st.stop()

# Imported only now, so that the first page does not wait for scikit-learn.
from hypertab.ui.load.design_step import design_step  # noqa: E402
from hypertab.ui.runs.train_button import train_button  # noqa: E402

dataset, settings = design_step(study)
with st.container(horizontal=True):
    next_button("prepare", "Next: look at the data")
    train_button(dataset, settings, "secondary", "Go straight to the results, with the usual settings.")
