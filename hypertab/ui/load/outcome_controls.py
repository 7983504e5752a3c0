"""Choosing what to predict, and its classes."""

from functools import partial

import streamlit as st

from hypertab.design.dataset import Dataset
from hypertab.design.outcome import MAX_CLASSES
from hypertab.metadata.column import Column
from hypertab.study import Study
from hypertab.ui.study import choices
from hypertab.ui.widgets import bound, literal

_TASKS = {"classification": "Codes for classes", "regression": "A measurement"}
_SCALES = {"linear": "As measured", "log": "Log scale"}
_NARROW_TABLE = 200


def choose_target(study: Study) -> None:
    """Ends the page until an outcome is chosen."""
    options = list(study.columns)
    if study.units == "numeric" or study.table.shape[1] <= _NARROW_TABLE:
        options += [name for name in study.table.columns.tolist() if "__" not in name]
    if not study.columns:
        st.info("Add a metadata file with the outcome: one row for each sample, with its ID first.")
    held = choices.open_study().outcome()
    target = choices.select("target", "What should be predicted?", options, placeholder="Choose a column")
    if held is not None and held not in options and study.columns:
        st.warning(
            literal(f"These files have no column {held}. Choose another, or add the file that has it.")
        )
    if target not in options:
        st.stop()


def task_control(column: Column | None, dataset: Dataset | None) -> None:
    """`dataset` is None while the choices cannot be used; `column`, if the outcome is among the features."""
    numeric = column is None or (column.numbers is not None and len(column.levels) > 2)
    if numeric and not choices.chosen("classes"):
        choices.select(
            "task", "These numbers are", list(_TASKS), dataset and dataset.task, format_func=_TASKS.get
        )


def positive_or_scale_control(dataset: Dataset | None) -> None:
    if dataset and len(dataset.classes) == 2:
        choices.select(
            "positive",
            "Class to detect (positive class)",
            dataset.classes,
            dataset.classes[-1],
            help="Sensitivity, precision and the direction of each vote refer to this class.",
        )
    elif (dataset and dataset.continuous) or choices.chosen("outcome_scale"):
        choices.select(
            "outcome_scale",
            "Scale to model it on",
            list(_SCALES),
            "log" if dataset and dataset.log_offset is not None else "linear",
            format_func=_SCALES.get,
            help="On a log scale, a few huge values do not decide the result.",
        )


def has_classes(column: Column | None) -> bool:
    return column is not None and 1 < len(column.levels) <= MAX_CLASSES


def class_controls(column: Column) -> None:
    chosen = choices.chosen("classes") or {value: (value,) for value in column.levels}
    names = {value: name for name, values in chosen.items() for value in values if value in column.levels}

    def store(new: dict[str, str]) -> None:
        classes: dict[str, tuple[str, ...]] = {}
        for value, name in new.items():
            name = " ".join(name.split()) or value
            classes[name] = (*classes.get(name, ()), value)
        as_written = classes == {value: (value,) for value in column.levels}
        choices.store("classes", None if as_written else classes)

    def store_name(value: str, name: str) -> None:
        store(names | {value: name})

    st.multiselect(
        "Values to use",
        column.levels,
        help="Samples with any other value are set aside.",
        **bound(
            "class values",
            list(names),
            lambda values: store({each: names.get(each, each) for each in values}),
        ),
    )
    st.caption("Type a name for each class. Values with the same name become one class.")
    with st.container(horizontal=True):
        for value, name in names.items():
            rename = bound(f"class of {value}", name, partial(store_name, value))
            st.text_input(literal(f"Class of {value}"), width=220, **rename)
