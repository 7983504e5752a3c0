"""The top of each page: its title, and which study and run it is about."""

import streamlit as st

from hypertab.hosting.store import Run
from hypertab.ui import state
from hypertab.ui.widgets import literal


def heading(title: str, run: Run | None = None) -> None:
    """A page about a run gives it; the others are about the open study."""
    st.title(title)
    tab = state.tab()
    with st.container():
        facts = _of_run(run) if run else _of_study()
        if facts:
            st.markdown(" · ".join(f"{name}: **{literal(text)}**" for name, text in facts.items()))
        if run and tab.study and not (tab.study.is_trained and tab.study.saved.runs[-1] == run.id):
            st.info(
                "The study's files or choices have changed since this run. These results do not show that."
            )
        while tab.notices:
            st.info(literal(tab.notices.pop(0)))


def _of_run(run: Run) -> dict[str, str]:
    workspace = state.tab().workspace
    if not workspace.owns(run):
        return {"Run": f"{run.name} (shared with you, read-only)"}
    inputs = workspace.inputs(run.id)
    return ({"Study": inputs.name} if inputs else {}) | {"Run": run.name}


def _of_study() -> dict[str, str]:
    tab = state.tab()
    if tab.study is None or not tab.study.saved.name:
        return {}
    runs = [run.name for run in tab.workspace.runs() if run.id == tab.run]
    return {"Study": tab.study.saved.name} | ({"Its run": runs[0]} if runs else {})
