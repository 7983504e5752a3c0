"""The open run, and the widgets that its pages share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import streamlit as st

from hypertab import __version__
from hypertab.evaluation.run_results import Results
from hypertab.report.blocks import Block
from hypertab.report.early_look import early_blocks
from hypertab.report.phrases import label
from hypertab.runs.folder import RunFolder
from hypertab.runs.partial_results import partial_results
from hypertab.ui import state
from hypertab.ui.runs.current_run import finished_run, run_design
from hypertab.ui.widgets import plain_errors, show

_SECTIONS_KEPT = 30


def open_run(title: str, with_partial: bool = True) -> tuple[RunFolder, Results]:
    """Head the page, and give the finished run. Until there is one, the page ends here."""
    _, folder = finished_run(title, _partial if with_partial else None)
    with plain_errors(way_back="runs"):
        if (made_by := folder.record()["versions"]["hypertab"]) != __version__:
            st.caption(
                f"HyperTab {made_by} trained these models. These pages judge their predictions by today's "
                "tests; the downloads are as they were."
            )
        return folder, state.memo(
            "results", (folder.path, folder.summary_file.stat().st_mtime_ns), folder.results
        )


def _partial(folder: RunFolder, tested: tuple[str, ...]) -> None:
    dataset, settings = run_design(folder)
    if results := state.memo(
        "partial", (folder, tested), lambda: partial_results(folder, dataset, settings, tested)
    ):
        section(early_blocks, results, settings.models)


def is_owner() -> bool:
    tab = state.tab()
    with plain_errors():
        return tab.workspace.owns(tab.workspace.run(tab.run or ""))


def remembered(name: str) -> dict[str, Any]:
    """For a widget that keeps its value across tabs and pages, for as long as the same run is open."""
    return {"key": f"{name} of {state.tab().run}", "persist_state": "session"}


def kept(build: Callable[..., Any], results: Results, *arguments: Any) -> Any:
    """`build(results, *arguments)`, made once and not on every click."""
    made: dict[Any, Any] = state.memo("sections", results, dict)
    if (key := (build, *arguments)) not in made:
        if len(made) >= _SECTIONS_KEPT:
            del made[next(iter(made))]
        made[key] = build(results, *arguments)
    return made[key]


def section(build: Callable[..., Block | Iterable[Block]], results: Results, *arguments: Any) -> None:
    blocks = kept(build, results, *arguments)
    show(blocks if isinstance(blocks, Iterable) else [blocks])


def choose_model(models: Sequence[str]) -> str:
    if len(models) == 1:
        return models[0]
    return st.selectbox("Model", models, format_func=label, width=320, **remembered(f"one of {list(models)}"))


def choose_class(results: Results) -> int:
    """The class to show against the rest; of two, the positive one."""
    classes = results.dataset.classes
    if len(classes) <= 2:
        return max(0, len(classes) - 1)
    start = classes.index(results.settings.positive or classes[0])
    return classes.index(
        st.selectbox("Class, against the rest", classes, start, width=320, **remembered("class"))
    )
