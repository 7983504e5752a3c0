from collections.abc import Callable
from itertools import takewhile
from typing import Any

import streamlit as st

from hypertab.evaluation.screening import detected_codes
from hypertab.report import certainty, performance
from hypertab.report.blocks import Block, Note
from hypertab.report.clinical import clinical_use
from hypertab.report.confounders import confounders
from hypertab.report.exploration import exploration
from hypertab.report.panel_curve import panel
from hypertab.report.results_text import results_paragraph
from hypertab.report.sections import account, first_screen, not_yet_said, verdict_details, who_was_studied
from hypertab.report.source_charts import sources
from hypertab.report.studies import studies
from hypertab.ui.navigation import next_button
from hypertab.ui.runs.downloads import all_downloads, main_downloads
from hypertab.ui.runs.run_again import run_again_button
from hypertab.ui.runs.run_sections import (
    choose_class,
    choose_model,
    is_owner,
    kept,
    open_run,
    remembered,
    section,
)
from hypertab.ui.widgets import one_of, show

folder, results = open_run("Results")
settings = results.settings
opening = kept(first_screen, results)
verdict = list(takewhile(lambda block: isinstance(block, Note), opening))
show(verdict)
with st.container(horizontal=True):
    next_button(
        "explain", "Next: which taxa?" if results.dataset.units != "numeric" else "Next: which features?"
    )
    main_downloads(folder, results)
    if is_owner():
        run_again_button(folder.path.name)


def class_and_specificity() -> tuple[tuple[int, ...], float]:
    """No class for a numeric outcome."""
    if not results.dataset.classes:
        return (), settings.specificity
    code, usual = choose_class(results), min(99, max(1, round(100 * settings.specificity)))
    percent = st.slider("Specificity", 1, 99, usual, format="%d%%", width=320, **remembered("specificity"))
    return (code,), settings.specificity if percent == usual else percent / 100


def summary() -> None:
    show(opening[len(verdict) :])
    if details := kept(verdict_details, results):
        with st.expander("More on the verdict"):
            show(details)


def gains(build: Callable[..., list[Block]], *arguments: Any) -> None:
    show(not_yet_said(kept(build, results, *arguments), verdict))


def sureness() -> None:
    section(certainty.tests, results)
    codes, specificity = class_and_specificity()
    for code in codes:
        section(certainty.sensitivity_table, results, code, specificity)
        section(certainty.calibration_chart, results, code)


def text_to_paste() -> None:
    for title, build in (("Results", results_paragraph), ("Methods", account)):
        st.subheader(title, anchor=False)
        section(build, results)


tabs = {
    "Summary": summary,
    "Scores": lambda: section(performance.scores, results),
    "Curves": lambda: section(performance.ranking_curves, results, choose_class(results)),
    "Mistakes": lambda: section(performance.errors, results),
    "How sure?": sureness,
    "Clinical use": lambda: section(clinical_use, results),
    "Sources": lambda: gains(sources, choose_model(settings.models), *class_and_specificity()),
    "Confounders": lambda: gains(
        confounders,
        *(class_and_specificity() if results.of("inputs") else ((), settings.specificity)),
    ),
    "Studies": lambda: section(studies, results),
    "Panel": lambda: section(panel, results),
    "Further analyses": lambda: section(exploration, results),
    "Who was studied": lambda: section(who_was_studied, results),
    "Methods": text_to_paste,
    "Downloads": lambda: all_downloads(folder),
}
applies = {
    "Curves": results.dataset.classes,
    "Clinical use": detected_codes(results) or settings.subgroups,
    "Sources": results.alone(results.of("main", settings.lead_model)),
    "Studies": results.dataset.studies,
    "Panel": results.of("panel"),
    "Further analyses": settings.tune or settings.learning_curve or settings.mask_grid,
}
one_of({name: fill for name, fill in tabs.items() if applies.get(name, True)}, "results tab")
