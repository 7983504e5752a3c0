"""Widgets that are bound to a field of Settings. The open study holds their values."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from hypertab.settings import Settings
from hypertab.ui import state
from hypertab.ui.study.open_study import OpenStudy
from hypertab.ui.widgets import bound


def open_study() -> OpenStudy:
    """For the parts of a page that are shown only with a study."""
    study = state.tab().study
    assert study is not None
    return study


def chosen(field: str) -> Any:
    return open_study().choices.get(field, Settings.model_fields[field].default)


def store(field: str, value: Any) -> None:
    open_study().choose(field, value)


def _bind(field: str, shown: Any, convert: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    return bound(f"setting {field}", shown, lambda value: store(field, convert(value)))


def select(field: str, label: str, options: Sequence[Any], automatic: Any = None, **widget: Any) -> Any:
    """`automatic` is the value in force; it is None while the choices cannot be used."""
    held = open_study().choices.get(field)
    shown = held if held is not None and (held in options or automatic is None) else automatic
    options = [*options, *([shown] if shown is not None and shown not in options else [])]
    return st.selectbox(
        label, options, index=None if automatic is None else 0, **_bind(field, shown), **widget
    )


def select_several(
    field: str, label: str, options: Sequence[str], automatic: Sequence[str] = (), **widget: Any
) -> None:
    shown = [name for name in open_study().choices.get(field, automatic) if name != chosen("target")]
    st.multiselect(label, list(dict.fromkeys([*options, *shown])), **_bind(field, shown, tuple), **widget)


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


def share(field: str, label: str, **widget: Any) -> None:
    """Typed as a percentage, which may be far below one."""
    shown = None if (held := chosen(field)) is None else round(100 * held, 8)
    binding = _bind(field, shown, lambda typed: typed and round(typed / 100, 10))
    st.number_input(label, 0.0001, 99.9, None, 1.0, "%g", **binding, **widget)


def tick(field: str, label: str, ticked: Any = True, **widget: Any) -> bool:
    return st.checkbox(
        label, **_bind(field, bool(chosen(field)), lambda on: ticked if on else None), **widget
    )
