"""What one browser tab has open: at most one study, and one run, which is of that study if there is one."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from hypertab.errors import InputError
from hypertab.hosting.workspace import Workspace
from hypertab.ui.widgets import plain_errors

if TYPE_CHECKING:
    from hypertab.ui.study.open_study import OpenStudy

T = TypeVar("T")
_TAB = "tab"


@dataclass
class Tab:
    workspace: Workspace
    study: "OpenStudy | None" = None
    run: str | None = None
    notices: list[str] = field(default_factory=list)
    """Shown once, at the top of the next page."""
    in_dialog: bool = False
    """Rerunning the page would close it, perhaps while the visitor types."""
    memos: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def show_study(self, study: "OpenStudy | None") -> None:
        """With its last run. The study that was open stays on the shelf."""
        if (left := self.study) is not None and left is not study:
            left.save()
            if left.is_empty:
                self.workspace.shelf.delete(left.id)
        runs = {run.id for run in self.workspace.runs()}
        own = [run for run in study.saved.runs if run in runs] if study else []
        self.study, self.run, self.memos = study, own[-1] if own else None, {}

    def open_study(self, study_id: str) -> None:
        from hypertab.ui.study.open_study import OpenStudy

        here = self.study if self.study and self.study.id == study_id else None
        self.show_study(here or OpenStudy.from_shelf(self.workspace, study_id))

    def open_run(self, run_id: str) -> None:
        """With the study that it was made from, if that is still on the shelf."""
        self.workspace.open(run_id)
        if not (self.study and run_id in self.study.saved.runs):
            holders = [each.id for each in self.workspace.shelf.studies() if run_id in each.saved.runs]
            if holders:
                self.open_study(holders[0])
            else:
                self.show_study(None)
        self.run = run_id

    def close_run(self, run_id: str) -> None:
        """Drop what is held of a run that is gone."""
        self.memos = {}
        if self.run == run_id:
            self.show_study(self.study)

    def restore(self, study_id: str | None, run_id: str | None) -> None:
        """What the address names; in a new tab, whatever was used last."""
        if not (study_id or run_id):
            last = next(iter(self.workspace.shelf.studies()), None)
            run_id = self.workspace.last_open(since=last.used if last else 0)
            study_id = last.id if last and not run_id else None
        for held, take_up in ((study_id, self.open_study), (run_id, self.open_run)):
            with suppress(InputError):  # gone meanwhile, or someone else's
                if held:
                    take_up(held)

    def catch_up(self) -> bool:
        """Follow what another tab did to the study, and say whether it did anything."""
        if self.study is None:
            return False
        study_id = self.study.id
        try:
            if not self.study.changed_elsewhere():
                return False
            self.study = None
            self.open_study(study_id)
            self.notices.append("This study was changed in another tab. The page shows it as it is now.")
        except InputError as error:
            self.study, self.memos = None, {}
            self.notices.append(str(error))
        return True


def tab() -> Tab:
    return st.session_state[_TAB]


@contextmanager
def keeping_tab(workspace: Workspace, page: str) -> Iterator[None]:
    """Around each page, once the visitor is admitted. Nothing that a click changed is stored before that."""
    # A session can be taken up by a new connection, which must not inherit another person's tables.
    if _TAB in st.session_state and tab().workspace != workspace:
        st.session_state.clear()
    if _TAB not in st.session_state:
        st.session_state[_TAB] = Tab(workspace)
        with plain_errors():
            tab().restore(st.query_params.get("study"), st.query_params.get("run"))
    here = tab()
    here.in_dialog = False
    if here.catch_up():
        st.rerun()  # the click was meant for what the page showed before
    _save(here)
    with st.sidebar:
        _name_in_address(here, page)
    try:
        yield
    finally:
        _save(here)


def _save(here: Tab) -> None:
    if here.study is not None:
        try:
            here.study.save()
        except (OSError, RuntimeError):
            st.toast("The disk is full, so a reload would lose the last changes to this study.")


def _name_in_address(here: Tab, page: str) -> None:
    """So that a reload finds this tab's study. `st.query_params` would add a step to the Back button."""
    held = {"study": here.study and here.study.id, "run": here.run}
    query = "&".join(f"{name}={value}" for name, value in held.items() if value)
    script = f'history.replaceState(history.state, "", location.pathname + "{"?" * bool(query)}{query}")'
    st.html(f"<script>/* {page} */ {script}</script>", unsafe_allow_javascript=True)


def memo(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, kept until `key` changes. One value is held for each name, so memory stays level."""
    held = tab().memos
    if name not in held or held[name][0] != key:
        held.pop(name, None)
        held[name] = (key, compute())
    return held[name][1]
