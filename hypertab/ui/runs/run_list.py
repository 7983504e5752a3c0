"""The Runs page: each run with what can be done to it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import urljoin

import streamlit as st

from hypertab.errors import InputError, RunError
from hypertab.hosting.instance import GB
from hypertab.hosting.quotas import size_text
from hypertab.hosting.store import UNDER_WAY, Run
from hypertab.hosting.workspace import NAME_LENGTH, Workspace, unused_name
from hypertab.ui import navigation, state
from hypertab.ui.runs.current_run import close_run, open_run, status
from hypertab.ui.server import access
from hypertab.ui.widgets import literal, plain_errors, show, without_flags

_RUNS_A_PAGE = 10
_DIALOG_OPEN = "run_dialog_open"


def run_list() -> None:
    st.session_state[_DIALOG_OPEN] = False
    workspace = access.workspace()
    with plain_errors():
        runs = workspace.runs()
    if not runs:
        navigation.needs("load", "You have no runs yet. Load a study and train the models.")
    holder = "this browser" if workspace.email is None else "your account"
    st.caption(
        f"Only {holder} can open your runs. They take {size_text(workspace.stored_bytes())} of the "
        f"{size_text(workspace.instance.policy().storage_gb * GB)} that you may store."
    )
    _compare(workspace, [run for run in runs if run.state == "finished"])
    listed, pages = st.container(), range(1, (len(runs) - 1) // _RUNS_A_PAGE + 2)
    page = st.selectbox("Page", pages, width=120) if len(pages) > 1 else 1
    with listed:
        for run in runs[(page - 1) * _RUNS_A_PAGE : page * _RUNS_A_PAGE]:
            _card(run, workspace.owns(run))


def _compare(workspace: Workspace, finished: list[Run]) -> None:
    if len(finished) < 2:
        return
    names: dict[str, str] = {}
    for run in reversed(finished):  # the widget tells its options apart by their labels
        names = {run.id: unused_name(run.name, set(names.values())), **names}
    hint = "Choose runs to see their scores side by side"
    chosen = st.multiselect("Compare", names, format_func=names.__getitem__, placeholder=hint, key="compared")
    if len(chosen) > 1:
        from hypertab.ui.runs.run_comparison import comparison

        with plain_errors():
            runs = tuple((names[run_id], workspace.folder(run_id)) for run_id in chosen)
            show(state.memo("comparison", runs, lambda: comparison(runs)))


def _card(run: Run, own: bool) -> None:
    with st.container(border=True, key=f"run-{run.id}"):
        about, actions = st.columns((4, 3), vertical_alignment="center")
        with about:
            st.markdown(f"**{literal(run.name)}**")
            if run.state in UNDER_WAY:
                _progress(run.id)
            else:
                sharing = "Shared with you" if not own else run.share and "Shared by link"
                facts = (status(run, {}), _started(run), size_text(run.size), sharing)
                st.caption(literal(" · ".join(filter(None, facts))))
        with actions, st.container(horizontal=True, horizontal_alignment="right"):
            if st.button("Open", key=f"open-{run.id}"):
                with plain_errors():
                    open_run(run.id)
                navigation.go_to("results")
            if own:
                _owner_actions(run)
        if run.state == "failed":
            st.error(without_flags(run.message))


def _owner_actions(run: Run) -> None:
    if run.state in UNDER_WAY:
        st.button("Cancel", key=f"cancel-{run.id}", on_click=_act, args=(Workspace.cancel, run.id))
    elif run.state != "finished":
        st.button("Resume", key=f"resume-{run.id}", on_click=_act, args=(Workspace.resume, run.id))
    elif st.button("Share", key=f"share-{run.id}"):
        _share(run.id)
    if st.button("Rename", key=f"rename-{run.id}"):
        _rename(run)
    if st.button("Delete", key=f"delete-{run.id}"):
        _delete(run)


def _act(action: Callable[[Workspace, str], object], run_id: str) -> None:
    try:
        action(access.workspace(), run_id)
    except (InputError, RunError) as error:
        st.toast(literal(error), duration="long")


@st.fragment(run_every=1)
def _progress(run_id: str) -> None:
    workspace = access.workspace()
    run = next((run for run in workspace.runs() if run.id == run_id), None)
    if run is None or run.state not in UNDER_WAY:
        # Rerunning the page would close a dialog that the visitor is typing in.
        if not st.session_state.get(_DIALOG_OPEN):
            st.rerun()
        return
    st.progress(run.done, literal(status(run, workspace.places())))


def _started(run: Run) -> str:
    offset = st.context.timezone_offset
    zone = UTC if offset is None else timezone(timedelta(minutes=-offset))
    return datetime.fromtimestamp(run.created, zone).strftime("%d %b %Y, %H:%M")


@st.dialog("Rename the run", on_dismiss="rerun")
def _rename(run: Run) -> None:
    st.session_state[_DIALOG_OPEN] = True
    with st.form("rename", border=False):
        name = st.text_input("Name", run.name, max_chars=NAME_LENGTH)
        if st.form_submit_button("Save", type="primary"):
            with plain_errors():
                access.workspace().rename(run.id, name)
            st.rerun()


@st.dialog("Share the results", on_dismiss="rerun")
def _share(run_id: str) -> None:
    st.session_state[_DIALOG_OPEN] = True
    workspace = access.workspace()
    with plain_errors():
        token = workspace.run(run_id).share
    who = "Anyone who has the link" + ("" if workspace.email is None else " and may sign in")
    st.write(
        f"{who} can read this run's results and figures, including each sample's ID, outcome and "
        "prediction. They cannot change the run, download your table or use the models."
    )
    if token is None:
        st.button("Make a link", type="primary", on_click=_act, args=(Workspace.share, run_id))
    else:
        st.code(urljoin(st.context.url or "", f"results?share={token}"), language=None, wrap_lines=True)
        st.button("Stop sharing", on_click=_act, args=(Workspace.unshare, run_id))


@st.dialog("Delete the run", on_dismiss="rerun")
def _delete(run: Run) -> None:
    st.session_state[_DIALOG_OPEN] = True
    st.write(
        literal(f"{run.name} will be removed, with its data, models and results. This cannot be undone.")
    )
    if st.button("Delete for good", type="primary"):
        with plain_errors():
            access.workspace().delete(run.id)
        close_run(run.id)
        st.rerun()
