"""The button that starts a run."""

from typing import Literal

import streamlit as st

from hypertab.ui.navigation import go_to
from hypertab.ui.runs.current_run import submit
from hypertab.ui.study.chosen_design import Design
from hypertab.ui.widgets import plain_errors


def train_button(design: Design, kind: Literal["primary", "secondary"], hint: str | None = None) -> None:
    if st.button("Train the models", type=kind, help=hint):
        with plain_errors():
            submit(design.dataset, design.settings)
        go_to("results")
