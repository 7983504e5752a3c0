import streamlit as st

from hypertab.report import certainty, performance
from hypertab.report.confounders import confounders
from hypertab.report.exploration import exploration
from hypertab.report.sections import account
from hypertab.report.source_charts import sources
from hypertab.report.studies import studies
from hypertab.report.verdict import verdict
from hypertab.ui.navigation import next_button
from hypertab.ui.runs.run_again import run_again_button
from hypertab.ui.runs.run_sections import (
    choose_class,
    choose_model,
    downloads,
    is_owner,
    open_run,
    remembered,
    section,
)
from hypertab.ui.widgets import one_of

folder, results = open_run("Results")
settings = results.settings
section(verdict, results)
with st.container(horizontal=True):
    next_button(
        "explain", "Next: which taxa?" if results.dataset.units != "numeric" else "Next: which features?"
    )
    st.download_button("Download the report", folder.report_file.read_bytes, "report.html", on_click="ignore")
    if is_owner():
        run_again_button(folder.path.name)


def class_and_specificity() -> tuple[tuple[int, ...], float]:
    """No class for a numeric outcome."""
    if not results.dataset.classes:
        return (), settings.specificity
    code = choose_class(results)
    percent = st.slider(
        "Specificity",
        1,
        99,
        round(100 * settings.specificity),
        format="%d%%",
        width=320,
        **remembered("specificity"),
    )
    return (code,), percent / 100


def sureness() -> None:
    section(certainty.tests, results)
    codes, specificity = class_and_specificity()
    for code in codes:
        section(certainty.sensitivity_table, results, code, specificity)
        section(certainty.calibration_chart, results, code)


tabs = {
    "Scores": lambda: section(performance.scores, results),
    "Curves": lambda: section(performance.ranking_curves, results, choose_class(results)),
    "Mistakes": lambda: section(performance.errors, results),
    "How sure?": sureness,
    "Sources": lambda: section(sources, results, choose_model(settings.models), *class_and_specificity()),
    "Confounders": lambda: section(
        confounders,
        results,
        *(class_and_specificity() if results.of("inputs") else ((), settings.specificity)),
    ),
    "Studies": lambda: section(studies, results),
    "Further analyses": lambda: section(exploration, results),
    "Methods": lambda: section(account, results),
    "Downloads": lambda: downloads(folder),
}
applies = {
    "Curves": results.dataset.classes,
    "Sources": results.alone(results.of("main", settings.lead_model)),
    "Studies": results.dataset.studies,
    "Further analyses": settings.tune or settings.learning_curve or settings.mask_grid,
}
one_of({name: fill for name, fill in tabs.items() if applies.get(name, True)}, "results tab")
