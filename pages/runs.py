import streamlit as st

from hypertab.ui.runs.run_list import run_list

st.title("Runs")
run_list()
