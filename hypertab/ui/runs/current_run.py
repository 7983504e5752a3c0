"""The visitor's current run: starting it, waiting for it and opening it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

import streamlit as st

from hypertab.errors import InputError, RunError
from hypertab.hosting import recovery
from hypertab.hosting.instance import Instance
from hypertab.hosting.launcher import keep_worker
from hypertab.hosting.store import UNDER_WAY, Run
from hypertab.hosting.workspace import LostRunError, NoSuchRunError
from hypertab.ui import navigation, state
from hypertab.ui.heading import heading
from hypertab.ui.runs.run_again import run_again_button
from hypertab.ui.server import access
from hypertab.ui.widgets import literal, plain_errors, without_flags
from hypertab.wording import count

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.runs.folder import RunFolder
    from hypertab.settings import Settings

    Meanwhile = Callable[[RunFolder, tuple[str, ...]], None]
    """Shows what there is of a run that is training, given the models that are tested so far."""

_POLL_SECONDS, _POLL_SECONDS_IN_A_LONG_WAIT, _POLL_SECONDS_IN_A_QUEUE = 0.4, 1, 2
_REDRAW_SECONDS, _LONG_WAIT_SECONDS = 5, 10


def submit(dataset: "Dataset", settings: "Settings") -> None:
    """Queue a run of the open study, and open it; raises InputError if there is no room for it."""
    tab, workspace = state.tab(), access.workspace()
    assert tab.study is not None
    tab.study.save()
    run_id = workspace.submit(dataset, settings, tab.study.id)
    tab.study.note_run(run_id)
    tab.open_run(run_id)
    keep_worker(workspace.instance)


def finished_run(title: str, meanwhile: "Meanwhile | None" = None) -> tuple[Run, "RunFolder"]:
    """Head the page, and give the open run. If that is not finished, the page shows why and ends here."""
    tab, workspace = state.tab(), access.workspace()
    try:
        run = workspace.run(tab.run) if tab.run else None
    except NoSuchRunError as error:
        tab.close_run(tab.run or "")
        heading(title)
        navigation.needs("runs", literal(error))
    heading(title, run)
    if run is None and tab.study and not tab.study.is_empty:
        navigation.needs("train", "This study has no results yet. Train the models first.")
    if run is None and workspace.runs():
        navigation.needs("runs", "No run is open. Open one of yours, or load a new study.")
    if run is None:
        navigation.needs("load", "There are no results yet. Load a study first.")
    if workspace.is_lost(run):
        navigation.needs("runs", literal(LostRunError(run.id)))
    if run.state != "finished":
        _show_unfinished(run, meanwhile)
    if not workspace.owns(run):
        _close_when_unshared(run.id)
    return run, workspace.folder(run.id)


def training_cores() -> int:
    return Instance.configured().policy().usable_cores()


def follow_link() -> None:
    """Take up the share link or recovery link that the visitor came by, if any."""
    link = access.take_link()
    try:
        if "recover" in link:
            runs, studies = recovery.redeem(access.workspace(), link["recover"])
            loaded = f" and {studies} loaded {'study' if studies == 1 else 'studies'}" * bool(studies)
            state.tab().notices.append(f"Recovered {count(runs, 'run')}{loaded}. From now on they open here.")
        if "share" in link:
            state.tab().open_run(access.workspace().open_shared(link["share"]))
        if link:
            navigation.go_to("results" if "share" in link else "runs")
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


def _show_unfinished(run: Run, meanwhile: "Meanwhile | None") -> NoReturn:
    if run.state in UNDER_WAY:
        tested = _tested(run) if meanwhile else None
        far_back = _is_far_back(run, access.workspace().places())
        every = _poll_seconds(run, far_back, has_result=bool(tested))
        st.fragment(_show_progress, run_every=every)(run.id, tested, time.monotonic(), far_back)
        if meanwhile and tested:
            meanwhile(access.workspace().folder(run.id), tested)
        st.stop()
    if run.state == "failed":
        st.error(without_flags(run.message))
    else:
        st.info("This run was cancelled. Its finished folds are kept, so it can go on from there.")
    with st.container(horizontal=True):
        if st.button("Resume", type="primary"):
            with plain_errors():
                access.workspace().resume(run.id)
            st.rerun()
        run_again_button(run.id)
    st.stop()


def _tested(run: Run) -> tuple[str, ...]:
    from hypertab.runs.partial_results import models_done

    if run.state == "saving":
        return ()
    with plain_errors():
        folder = access.workspace().folder(run.id)
        return models_done(folder, *run_design(folder))


def run_design(folder: "RunFolder") -> tuple["Dataset", "Settings"]:
    return state.memo("run design", folder, lambda: (folder.dataset(), folder.settings()))


def _poll_seconds(run: Run, far_back: bool, has_result: bool) -> float:
    """Each look takes the processor from the training, so only a result that is near is watched closely."""
    if far_back:
        return _POLL_SECONDS_IN_A_QUEUE
    long_wait = has_result and (run.seconds_left or 0) > _LONG_WAIT_SECONDS
    return _POLL_SECONDS_IN_A_LONG_WAIT if long_wait else _POLL_SECONDS


def _is_far_back(run: Run, places: dict[str, int]) -> bool:
    return places.get(run.id, 1) > 1


def _show_progress(run_id: str, tested: tuple[str, ...] | None, drawn: float, far_back: bool) -> None:
    run, workspace = _still_there(run_id), access.workspace()
    places = workspace.places()
    # Drawing takes the processor from the training, so further models' scores are added only now and then.
    due = tested is not None and (not tested or time.monotonic() - drawn > _REDRAW_SECONDS)
    moved = _is_far_back(run, places) != far_back
    if run.state not in UNDER_WAY or moved or (due and _tested(run) != tested):
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(run.done, literal(status(run, places)))
        if st.button("Cancel"):
            with plain_errors():
                workspace.cancel(run_id)
            st.rerun()
    st.caption("You can close this tab. The run goes on, and you will find it on the Runs page.")


@st.fragment(run_every=2)
def _close_when_unshared(run_id: str) -> None:
    _still_there(run_id)


def _still_there(run_id: str) -> Run:
    try:
        return access.workspace().run(run_id)
    except NoSuchRunError:
        st.rerun()
