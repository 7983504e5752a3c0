"""Widgets that are bound to a field of Settings, and the dataset that those choices give."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from hypertab.design.dataset import Dataset
from hypertab.design.preparation import check_transform, prepare
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.ui import state
from hypertab.ui.navigation import needs

# The settings that decide which samples and columns are used; changing another prepares nothing anew.
_DATA_FIELDS = (
    *("keep", "leave_out", "target", "task", "classes", "positive", "outcome_scale"),
    *("group", "study", "borrow_for", "covariates", "confounders", "depth_column", "min_depth"),
)
# What no longer holds once a field changes.
_DEPENDENTS = {
    "target": ("task", "classes", "positive", "outcome_scale"),
    "classes": ("task", "positive", "outcome_scale"),
    "task": ("positive", "outcome_scale"),
    "study": ("borrow_for",),
}


def chosen(field: str) -> Any:
    return state.choices().get(field, Settings.model_fields[field].default)


def store(field: str, value: Any) -> None:
    held = state.choices()
    held[field] = value
    for dependent in _DEPENDENTS.get(field, ()):
        held.pop(dependent, None)
    if field == "target":
        # The outcome can play no other part.
        for name in ("group", "study"):
            if held.get(name) == value:
                store(name, None)
        for name in held.keys() & {"covariates", "confounders"}:
            held[name] = tuple(column for column in held[name] if column != value)


def _bind(field: str, shown: Any, convert: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """A widget's key and callback. The choices hold the value: Streamlit forgets widgets off the page."""
    key = f"setting {field}"
    st.session_state[key] = shown
    return {"key": key, "on_change": lambda: store(field, convert(st.session_state[key]))}


def select(field: str, label: str, options: Sequence[Any], automatic: Any = None, **widget: Any) -> Any:
    """`automatic` is shown until the visitor chooses, or once the choice is no longer on offer."""
    if state.choices().get(field) not in options:
        state.choices().pop(field, None)
    shown = state.choices().get(field, automatic)
    return st.selectbox(
        label, options, index=None if automatic is None else 0, **_bind(field, shown), **widget
    )


def select_several(
    field: str, label: str, options: Sequence[str], automatic: Sequence[str] = (), **widget: Any
) -> None:
    held = state.choices().get(field)
    if held is not None:
        held = state.choices()[field] = tuple(name for name in held if name in options)
    shown = [name for name in (automatic if held is None else held) if name in options]
    st.multiselect(label, options, **_bind(field, shown, tuple), **widget)


def number(field: str, label: str, low: int, high: int, **widget: Any) -> None:
    st.number_input(label, low, high, **_bind(field, chosen(field)), **widget)


def percent(field: str, label: str, high: int, **widget: Any) -> None:
    st.slider(
        label,
        0,
        high,
        format="%d%%",
        **_bind(field, round(100 * chosen(field)), lambda value: value / 100),
        **widget,
    )


def tick(field: str, label: str, ticked: Any = True, **widget: Any) -> bool:
    default = Settings.model_fields[field].default
    return st.checkbox(
        label, **_bind(field, bool(chosen(field)), lambda on: ticked if on else default), **widget
    )


def labelled_study() -> Study:
    """The study, for a page that cannot do without it and its outcome."""
    study = state.study()
    if study is None or not state.choices().get("target"):
        needs("load", "First load a table and choose what to predict.")
    return study


def data_key() -> str:
    return repr((state.generation(), [state.choices().get(field) for field in _DATA_FIELDS]))


def prepared(study: Study) -> tuple[Dataset, Settings]:
    choices = {field: value for field, value in state.choices().items() if value is not None}
    of_data = {field: choices.pop(field) for field in _DATA_FIELDS if field in choices}

    def prepare_anew() -> tuple[Dataset, Settings]:
        with st.spinner("Checking the samples"):
            return prepare(study, Settings.checked(reading=state.read_options(), **of_data))

    dataset, resolved = state.memo("dataset", data_key(), prepare_anew)
    settings = Settings.checked(**resolved.model_dump() | choices)
    check_transform(dataset, settings)
    return dataset, settings
