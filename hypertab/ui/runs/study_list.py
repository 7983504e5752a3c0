"""The studies that the visitor has loaded, to go on with or to delete."""

import math
import time

import streamlit as st

from hypertab.hosting.quotas import size_text
from hypertab.hosting.study_shelf import DAY, ShelvedStudy
from hypertab.ui import navigation, state
from hypertab.ui.server import access
from hypertab.ui.widgets import literal, plain_errors
from hypertab.wording import count, listed


def study_list(title: str, most: int | None = None) -> None:
    workspace = access.workspace()
    if not (studies := [each for each in workspace.shelf.studies() if each.saved.name][:most]):
        return
    days = workspace.instance.policy().study_days
    st.subheader(title)
    st.caption(
        f"A study's files and choices are kept for {days:g} days from when you last opened or changed it. "
        "Each run has a copy of its own, which does not expire."
    )
    for study in studies:
        left = math.ceil(days - (time.time() - study.used) / DAY)
        outcome = study.saved.choices.get("target")
        facts = (
            listed((file.name for file in study.saved.files), 4),
            outcome and f"Outcome: {outcome}",
            size_text(study.size),
            f"Kept for {count(max(left, 1), 'more day')}",
        )
        with st.container(border=True, key=f"study-{study.id}", horizontal=True, vertical_alignment="center"):
            with st.container(gap=None):
                st.markdown(f"**{literal(study.saved.name)}**")
                st.caption(literal(" · ".join(filter(None, facts))))
            if st.button("Go on", key=f"go-on-{study.id}"):
                with plain_errors():
                    state.tab().open_study(study.id)
                navigation.go_to("load")
            if st.button("Delete", key=f"delete-study-{study.id}"):
                _delete(study)


def delete_study(study_id: str) -> None:
    tab = state.tab()
    if tab.study and tab.study.id == study_id:
        tab.study, tab.memos = None, {}
    access.workspace().shelf.delete(study_id)


@st.dialog("Delete the study", on_dismiss="rerun")
def _delete(study: ShelvedStudy) -> None:
    state.tab().in_dialog = True
    st.write(literal(f"The files and choices of {study.saved.name} will be removed. Its runs stay."))
    if st.button("Delete for good", type="primary"):
        delete_study(study.id)
        st.rerun()
