"""The Runs page: each run with what can be done to it."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import urljoin, urlparse

import streamlit as st

from hypertab.errors import InputError, RunError
from hypertab.hosting.instance import GB
from hypertab.hosting.quotas import size_text
from hypertab.hosting.run_names import NAME_LENGTH, unused_name
from hypertab.hosting.store import UNDER_WAY, Run
from hypertab.hosting.workspace import LostRunError, Workspace
from hypertab.ui import navigation, state
from hypertab.ui.runs.current_run import status
from hypertab.ui.runs.run_again import run_again_button
from hypertab.ui.runs.study_list import delete_study
from hypertab.ui.server import access
from hypertab.ui.widgets import bound, literal, plain_errors, show, without_flags

_RUNS_A_PAGE = 10
_HOW = (
    "can be recovered. On the computer that runs the app, `hypertab workspaces` lists them, and `hypertab "
    "recover` makes a link that brings them here."
)
_RECOVERY = f"Runs that you made in another browser, or before its cookies were cleared, {_HOW}"
_RECOVERY_WITH_SIGN_IN = f"Runs that you made with another account, or before sign-in was needed, {_HOW}"
_COMPARED = "compared runs"


def run_list() -> None:
    workspace = access.workspace()
    with plain_errors():
        runs = workspace.runs()
    _follow_changes([run.id for run in runs])
    if not runs:
        st.info("You have no runs yet. Load a study and train the models.")
        navigation.link("load")
        st.caption(_RECOVERY if workspace.email is None else _RECOVERY_WITH_SIGN_IN)
        return
    holder = "this browser" if workspace.email is None else "your account"
    st.caption(
        f"Only {holder} can open your runs and studies. They take {size_text(workspace.stored_bytes())} of "
        f"the {size_text(workspace.instance.policy().storage_gb * GB)} that you may store."
    )
    _compare(workspace, [run for run in runs if run.state == "finished" and not workspace.is_lost(run)])
    listed, pages = st.container(), range(1, (len(runs) - 1) // _RUNS_A_PAGE + 2)
    page = st.selectbox("Page", pages, width=120) if len(pages) > 1 else 1
    with listed:
        for run in runs[(page - 1) * _RUNS_A_PAGE : page * _RUNS_A_PAGE]:
            _card(workspace, run)


@st.fragment(run_every=2)
def _follow_changes(shown: list[str]) -> None:
    """A run that is deleted, or no longer shared, leaves the page at once."""
    if not set(shown) <= {run.id for run in access.workspace().runs()}:
        state.tab().memos = {}
        st.rerun()


def _compare(workspace: Workspace, finished: list[Run]) -> None:
    if len(finished) < 2:
        return
    names: dict[str, str] = {}
    for run in reversed(finished):  # the widget tells its options apart by their labels
        names = {run.id: unused_name(run.name, set(names.values())), **names}
    hint = "Choose runs to see their scores side by side"
    # The IDs are held apart, since the widget drops a choice whose label has changed.
    chosen = [run_id for run_id in st.session_state.get(_COMPARED, ()) if run_id in names]
    held = bound(
        f"compare {list(names.values())}", chosen, lambda ids: st.session_state.update({_COMPARED: ids})
    )
    st.multiselect("Compare", names, format_func=names.__getitem__, placeholder=hint, **held)
    if len(chosen) > 1:
        from hypertab.ui.runs.run_comparison import comparison

        with plain_errors():
            runs = tuple((names[run_id], workspace.folder(run_id)) for run_id in chosen)
            show(state.memo("comparison", runs, lambda: comparison(runs)))


def _card(workspace: Workspace, run: Run) -> None:
    from hypertab.ui.runs.run_facts import run_facts

    own, lost = workspace.owns(run), workspace.is_lost(run)
    with st.container(border=True, key=f"run-{run.id}"):
        about, actions = st.columns(2, vertical_alignment="center")
        with about, st.container(gap="xxsmall"):
            st.markdown(f"**{literal(run.name)}**")
            st.markdown(literal(" · ".join(run_facts(workspace, run))))
            if run.state in UNDER_WAY:
                _progress(run.id)
            else:
                sharing = "Shared with you" if not own else run.share and "Shared by link"
                facts = (status(run, {}), _started(run), size_text(run.size), sharing)
                st.caption(literal(" · ".join(filter(None, facts))))
        with actions, st.container(horizontal=True, horizontal_alignment="right"):
            if not lost and st.button("Open", key=f"open-{run.id}"):
                with plain_errors():
                    state.tab().open_run(run.id)
                navigation.go_to("results")
            if own and not lost:
                _owner_actions(run)
            if own and st.button("Delete", key=f"delete-{run.id}"):
                _delete(run)
        if lost or run.state == "failed":
            st.error(without_flags(LostRunError(run.id) if lost else run.message))


def _owner_actions(run: Run) -> None:
    run_again_button(run.id)
    if run.state in UNDER_WAY:
        st.button("Cancel", key=f"cancel-{run.id}", on_click=_act, args=(Workspace.cancel, run.id))
    elif run.state != "finished":
        st.button("Resume", key=f"resume-{run.id}", on_click=_act, args=(Workspace.resume, run.id))
    elif st.button("Share", key=f"share-{run.id}"):
        _share(run.id)
    if st.button("Rename", key=f"rename-{run.id}"):
        _rename(run)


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
        if not state.tab().in_dialog:
            st.rerun()
        return
    st.progress(run.done, literal(status(run, workspace.places())))


def _started(run: Run) -> str:
    offset = st.context.timezone_offset
    zone = UTC if offset is None else timezone(timedelta(minutes=-offset))
    return datetime.fromtimestamp(run.created, zone).strftime("%d %b %Y, %H:%M")


@st.dialog("Rename the run", on_dismiss="rerun")
def _rename(run: Run) -> None:
    state.tab().in_dialog = True
    with st.form("rename", border=False):
        name = st.text_input("Name", run.name, max_chars=NAME_LENGTH)
        if st.form_submit_button("Save", type="primary"):
            with plain_errors():
                access.workspace().rename(run.id, name)
            st.rerun()


@st.dialog("Share the results", on_dismiss="rerun")
def _share(run_id: str) -> None:
    state.tab().in_dialog = True
    workspace = access.workspace()
    with plain_errors():
        token = workspace.run(run_id).share
    who = "Anyone who has the link" + ("" if workspace.email is None else " and may sign in")
    st.write(
        f"{who} can read this run's results and figures, including each sample's ID, outcome and "
        "prediction, and the summaries of your metadata in Table 1. They cannot change the run, download "
        "your table or use the models."
    )
    if urlparse(st.context.url or "").hostname in ("127.0.0.1", "localhost", "::1"):
        st.warning(
            "The link works only on this computer, where the app is running. To show someone else, send them "
            "the report from the Results page."
        )
    if token is None:
        st.button("Make a link", type="primary", on_click=_act, args=(Workspace.share, run_id))
    else:
        link = urljoin(st.context.url or "", f"results?share={token}")
        st.code(link, language=None, wrap_lines=True)
        st.button("Stop sharing", on_click=_act, args=(Workspace.unshare, run_id))


@st.dialog("Delete the run", on_dismiss="rerun")
def _delete(run: Run) -> None:
    state.tab().in_dialog = True
    st.write(
        literal(f"{run.name} will be removed, with its data, models and results. This cannot be undone.")
    )
    studies = [each for each in access.workspace().shelf.studies() if run.id in each.saved.runs]
    with_study = bool(studies) and st.checkbox(
        literal(f"Also delete the loaded study {studies[0].saved.name}, which has its own copy of the files")
    )
    if st.button("Delete for good", type="primary"):
        with plain_errors():
            access.workspace().delete(run.id)
        for study in studies if with_study else ():
            delete_study(study.id)
        state.tab().close_run(run.id)
        st.rerun()
