"""The visitor's current run: starting it, waiting for it and opening it."""

from typing import TYPE_CHECKING, NoReturn

import streamlit as st

from hypertab.errors import InputError, RunError
from hypertab.hosting import recovery
from hypertab.hosting.instance import Instance
from hypertab.hosting.launcher import keep_worker
from hypertab.hosting.store import UNDER_WAY, Run
from hypertab.hosting.workspace import NoSuchRunError
from hypertab.ui import navigation, state
from hypertab.ui.server import access
from hypertab.ui.widgets import literal, plain_errors, without_flags

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.runs.folder import RunFolder
    from hypertab.settings import Settings

_CURRENT = "current_run"


def submit(dataset: "Dataset", settings: "Settings") -> None:
    """Queue a run and make it the current one; raises InputError if there is no room for it."""
    workspace = access.workspace()
    open_run(workspace.submit(dataset, settings))
    keep_worker(workspace.instance)


def open_run(run_id: str) -> None:
    access.workspace().open(run_id)
    st.session_state[_CURRENT] = run_id


def current_run() -> Run | None:
    """The run that this tab has open; in a new tab, the one that the visitor had open last."""
    workspace = access.workspace()
    if (run_id := st.session_state.get(_CURRENT) or workspace.last_open()) is None:
        return None
    st.session_state[_CURRENT] = run_id
    try:
        return workspace.run(run_id)
    except NoSuchRunError:
        close_run(run_id)
        raise


def close_run(run_id: str) -> None:
    """Drop what the session holds of a run that is gone."""
    state.forget_memos()
    if st.session_state.get(_CURRENT) == run_id:
        del st.session_state[_CURRENT]


def finished_run() -> "RunFolder":
    """The current run; if it is not finished, the page shows why and ends here."""
    with plain_errors():
        run = current_run()
    if run is None and state.study() is None:
        navigation.needs("load", "There are no results yet. Load a study first.")
    if run is None:
        navigation.needs("train", "There are no results yet. Train the models first.")
    workspace = access.workspace()
    st.caption(literal(f"Run: {run.name}" + ("" if workspace.owns(run) else " (shared with you, read-only)")))
    if run.state != "finished":
        _show_unfinished(run)
    if not workspace.owns(run):
        _close_when_unshared(run.id)
    with plain_errors():
        return workspace.folder(run.id)


def is_owner() -> bool:
    with plain_errors():
        run = current_run()
    return run is not None and access.workspace().owns(run)


def training_cores() -> int:
    return Instance.configured().policy().usable_cores()


def follow_link() -> None:
    """Take up the share link or recovery link that the visitor came by, if any."""
    link = access.take_link()
    try:
        if "share" in link:
            st.session_state[_CURRENT] = access.workspace().open_shared(link["share"])
            navigation.go_to("results")
        if "recover" in link:
            recovery.redeem(access.workspace(), link["recover"])
            navigation.go_to("runs")
    except (InputError, RunError) as error:
        st.title("This link does not work")
        navigation.needs("runs", literal(error))


def status(run: Run, places: dict[str, int]) -> str:
    if run.state == "queued":
        return f"Waiting: number {places.get(run.id, 1)} in the queue"
    if run.state != "running":
        return run.state.capitalize()
    if run.seconds_left is None:
        return "Starting"
    if run.done > 0.999:
        return "Writing the report"
    from hypertab.report.phrases import duration

    return f"Training: {run.done:.0%} done, about {duration(run.seconds_left)} left"


def _show_unfinished(run: Run) -> NoReturn:
    if run.state in UNDER_WAY:
        _show_progress(run.id)
        st.stop()
    if run.state == "failed":
        st.error(without_flags(run.message))
    else:
        st.info("This run was cancelled. Its finished folds are kept, so it can go on from there.")
    if st.button("Resume", type="primary"):
        with plain_errors():
            access.workspace().resume(run.id)
        st.rerun()
    st.stop()


@st.fragment(run_every=0.5)
def _show_progress(run_id: str) -> None:
    run, workspace = _still_there(run_id), access.workspace()
    if run.state not in UNDER_WAY:
        st.rerun()
    st.progress(run.done, literal(status(run, workspace.places())))
    st.caption("You can close this tab. The run goes on, and you will find it on the Runs page.")
    if st.button("Cancel"):
        with plain_errors():
            workspace.cancel(run_id)
        st.rerun()


@st.fragment(run_every=2)
def _close_when_unshared(run_id: str) -> None:
    _still_there(run_id)


def _still_there(run_id: str) -> Run:
    try:
        return access.workspace().run(run_id)
    except NoSuchRunError:
        st.rerun()
