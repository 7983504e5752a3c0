"""Taking a run's study up again."""

import streamlit as st

from hypertab.ui import navigation, state
from hypertab.ui.server import access
from hypertab.ui.widgets import literal, plain_errors


def run_again_button(run_id: str, place: str = "") -> None:
    hint = "Opens its study, with its files and choices. Fits that still apply are not made again."
    if st.button("Change and run again", key=f"again-{run_id}{place}", help=hint):
        with plain_errors():
            _take_up(run_id)
        navigation.go_to("load")


def _take_up(run_id: str) -> None:
    tab, workspace = state.tab(), access.workspace()
    tab.open_run(run_id)
    if not (tab.study and tab.study.is_trained and tab.study.saved.runs[-1] == run_id):
        tab.open_study(workspace.take_up(run_id))
        assert tab.study is not None
        tab.study.note_run(run_id)


def offer_open_run() -> None:
    """For a page that needs a study, while only a run is open."""
    tab = state.tab()
    for run in tab.workspace.runs():
        if run.id == tab.run and tab.workspace.owns(run):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"The open run is **{literal(run.name)}**.", width="content")
                run_again_button(run.id)
